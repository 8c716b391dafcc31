package result

import (
	"cmp"
	"slices"
)

// Reach is what a write changes, where that is more than its own counts show.
type Reach struct {
	Tables []Reached
	// Unseen names what could carry the write further, and was not looked at.
	Unseen []string
}

// Reached is one table that a write reaches.
type Reached struct {
	Table    string `json:"table"`
	Inserted int64  `json:"inserted,omitempty"`
	Updated  int64  `json:"updated,omitempty"`
	Deleted  int64  `json:"deleted,omitempty"`
	// How says by what way, where the engine has no count.
	How string `json:"how,omitempty"`
}

// Rows adds up the table's counts.
func (t Reached) Rows() int64 { return t.Inserted + t.Updated + t.Deleted }

// Rows adds up the counts of all tables.
func (r Reach) Rows() (rows int64) {
	for _, table := range r.Tables {
		rows += table.Rows()
	}
	return rows
}

// HasUncounted reports whether it reaches a table for which there is no count.
func (r Reach) HasUncounted() bool {
	return slices.ContainsFunc(r.Tables, func(table Reached) bool { return table.How != "" })
}

// Miss records something that was not looked at, once.
func (r *Reach) Miss(what string) {
	const most = 20
	if len(r.Unseen) < most && !slices.Contains(r.Unseen, what) {
		r.Unseen = append(r.Unseen, Clip(what, 400))
	}
}

// Tally sums counts by table.
type Tally map[string]Reached

// Add adds a table's counts.
func (t Tally) Add(more Reached) {
	sum := t[more.Table]
	sum.Table = more.Table
	sum.Inserted += more.Inserted
	sum.Updated += more.Updated
	sum.Deleted += more.Deleted
	sum.How = cmp.Or(sum.How, more.How)
	t[more.Table] = sum
}

// AddAll adds another tally.
func (t Tally) AddAll(other Tally) {
	for _, table := range other {
		t.Add(table)
	}
}

// Sorted lists the tables, the most changed first.
func (t Tally) Sorted() (tables []Reached) {
	for _, table := range t {
		tables = append(tables, table)
	}
	slices.SortFunc(tables, func(a, b Reached) int {
		return cmp.Or(cmp.Compare(b.Rows(), a.Rows()), cmp.Compare(a.Table, b.Table))
	})
	return tables
}
