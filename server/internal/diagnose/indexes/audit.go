// Package indexes audits a database's indexes from its catalog, on any engine. An engine may add
// figures, checks of its own, and its way of writing an index.
package indexes

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// Audit is the view of a database's tables that index checks judge.
type Audit struct {
	// Asked is the one table to audit, or nil for the whole database.
	Asked  *catalog.Object
	Tables []*catalog.Object
	// Figures is empty, and Writer uses the engine's own definitions, until an engine sets them.
	Figures *Figures
	Writer  Writer
	// Overlaps is set by FindOverlaps.
	Overlaps []Overlap

	// claimed are the indexes that some finding's SQL drops or redefines. A second statement would undo the first.
	claimed map[*catalog.Index]bool
	// names are those of the indexes that exist or are offered.
	names map[indexName]bool
	// The partitions of each table and of each index.
	partitions      map[int64][]*catalog.Object
	indexPartitions map[int][]*catalog.Index
}

// NewAudit picks the tables from what SchemaAround has read, and notes what is and is not audited.
func NewAudit(objects []*catalog.Object, asked *catalog.Object, d *check.Diagnosis) *Audit {
	a := &Audit{
		Asked:           asked,
		Tables:          tablesToAudit(objects, asked, d),
		Figures:         new(Figures),
		claimed:         map[*catalog.Index]bool{},
		names:           map[indexName]bool{},
		partitions:      map[int64][]*catalog.Object{},
		indexPartitions: map[int][]*catalog.Index{},
	}
	a.Writer = ownDefinitions{a.indexPartitions}
	for _, o := range objects {
		a.register(o)
	}
	count := 0
	for _, table := range a.Tables {
		count += len(table.Indexes)
	}
	d.Note("%d tables with %d indexes.", len(a.Tables), count)
	a.noteUncompared(d)
	return a
}

// All visits each index of each table.
func (a *Audit) All() iter.Seq2[*catalog.Object, *catalog.Index] {
	return func(yield func(*catalog.Object, *catalog.Index) bool) {
		for _, table := range a.Tables {
			for i := range table.Indexes {
				if !yield(table, &table.Indexes[i]) {
					return
				}
			}
		}
	}
}

// About reports on one index. It adds the index's figures to the evidence, and ranks by its size.
func (a *Audit) About(report check.Found, table *catalog.Object, index *catalog.Index) Reporter {
	return func(severity finding.Severity, evidence string, args ...any) *finding.Finding {
		f := report(severity, placeOf(table, index.Name), evidence, args...)
		f.Evidence = strings.TrimSpace(f.Evidence + a.Figures.Describe(table.ID, index.ID))
		f.Weight = a.Figures.Of(table.ID, index.ID).SizeKB
		return f
	}
}

// Reporter is a check.Found that knows its place.
type Reporter func(severity finding.Severity, evidence string, args ...any) *finding.Finding

func placeOf(table *catalog.Object, member string) string {
	return table.FullName() + "." + table.Dialect.Quote(member)
}

// SchemaAround reads what an audit of the table needs. If its partitions are tables, that is the whole database.
func SchemaAround(ctx context.Context, reader catalog.Reader, table *catalog.Object) (*catalog.Schema, error) {
	const parts = catalog.Indexes | catalog.Constraints
	if table == nil || table.Partitioned {
		return reader.Schema(ctx, parts|catalog.Settings)
	}
	return &catalog.Schema{Objects: []*catalog.Object{table}, SeesAll: true}, reader.Load(ctx, table, parts)
}

// tablesToAudit picks the tables, or only one with its partitions, and notes what it leaves out.
func tablesToAudit(objects []*catalog.Object, only *catalog.Object, d *check.Diagnosis) (tables []*catalog.Object) {
	parents := map[int64]int64{}
	for _, o := range objects {
		parents[o.ID] = o.PartitionOf
	}
	isAsked := func(id int64) bool {
		for only != nil && id != only.ID && id != 0 {
			id = parents[id]
		}
		return id != 0
	}
	var virtual []string
	for _, o := range objects {
		switch {
		case !isAsked(o.ID):
		case o.Virtual != "" || o.ShadowOf != "":
			virtual = append(virtual, cmp.Or(o.ShadowOf, o.Name))
		case o.Kind() == catalog.Table || len(o.Indexes) > 0:
			tables = append(tables, o)
		}
	}
	if virtual != nil {
		slices.Sort(virtual)
		d.Note("Not audited: virtual tables and their shadow tables, which their modules index (%s).",
			finding.List(slices.Compact(virtual), 5))
	}
	if only != nil && only.PartitionOf != 0 {
		d.Note("It is a partition. The indexes and constraints it inherits are audited with its parent table.")
	}
	return tables
}

// register learns an object's place among the partitions, and the names that it takes.
func (a *Audit) register(o *catalog.Object) {
	if o.PartitionOf != 0 {
		a.partitions[o.PartitionOf] = append(a.partitions[o.PartitionOf], o)
	}
	for i, index := range o.Indexes {
		a.names[nameOf(o, index.Name)] = true
		if index.Inherited {
			a.indexPartitions[index.ParentID] = append(a.indexPartitions[index.ParentID], &o.Indexes[i])
		}
	}
}
