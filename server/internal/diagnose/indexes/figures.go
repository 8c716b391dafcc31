package indexes

import (
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// ID names an index. Index 0 is a table's heap.
type ID struct {
	Table int64
	Index int
}

// Figure is the size and use of an index.
type Figure struct{ SizeKB, Rows, Reads, Writes float64 }

// Figures are those of every index, as far as they are known.
type Figures struct {
	HasSizes, HasUsage bool
	ByIndex            map[ID]Figure
}

// Of is all zeros for an index that has no figures.
func (f *Figures) Of(table int64, index int) Figure { return f.ByIndex[ID{table, index}] }

// Describe words what is known of an index, to follow a sentence.
func (f *Figures) Describe(table int64, index int) string {
	var text string
	figure := f.Of(table, index)
	if f.HasSizes {
		text = fmt.Sprintf(" %s, %s rows.", finding.Kilobytes(figure.SizeKB), finding.Number(figure.Rows))
	}
	if f.HasUsage {
		text += fmt.Sprintf(" %s reads, %s writes.", finding.Number(figure.Reads), finding.Number(figure.Writes))
	}
	return text
}

// Use is an index with its size and use, where the login may see them.
type Use struct {
	catalog.Index
	SizeKB *float64 `json:"sizeKB,omitempty"`
	Rows   *float64 `json:"rows,omitempty"`
	Reads  *float64 `json:"reads,omitempty"`
	Writes *float64 `json:"writes,omitempty"`
}

// Uses adds the figures to a table's indexes.
func (f *Figures) Uses(table *catalog.Object) []Use {
	var uses []Use
	for _, index := range table.Indexes {
		use := Use{Index: index}
		figure := f.Of(table.ID, index.ID)
		if f.HasSizes {
			use.SizeKB = &figure.SizeKB
			use.Rows = &figure.Rows
		}
		if f.HasUsage {
			use.Reads = &figure.Reads
			use.Writes = &figure.Writes
		}
		uses = append(uses, use)
	}
	return uses
}
