package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// IndexChecks are the checks of AuditIndexes, in the order of the docs.
var IndexChecks = slices.Concat(structureChecks, useChecks)

// audit is the facts about a database's tables.
type audit struct {
	tables     []*catalog.Object
	byID       map[int64]*catalog.Object
	uptimeDays float64
	// known says which probes answered.
	known      map[string]bool
	figures    map[indexID]*figures
	missing    []missingIndex
	statistics []statistic
	identities []identity
	overlaps   []overlap
	counters   counters
	history    map[int64]tableHistory
	// claimed are the indexes that some finding's SQL drops or redefines. A second statement would undo the first.
	claimed map[*catalog.Index]bool
	// names are those of the indexes that exist or are offered.
	names map[indexName]bool
	// The partitions of each table and of each index.
	partitions      map[int64][]*catalog.Object
	indexPartitions map[int][]*catalog.Index
}

type counters struct {
	AutoClose   bool
	CountedDays float64
}

type tableHistory struct {
	ID            int64
	UnchangedDays float64
	InMemory      bool
}

// leastDays is how long an index must be seen unread before its drop is offered.
const leastDays = 7

type indexID struct {
	table int64
	index int
}

// figures are what the probes say of an index or a heap.
type figures struct {
	ID                          int64
	IndexID                     int
	SizeKB, Rows, Reads, Writes float64
	LockWaitMS, Forwarded       float64
	storage
}

type storage struct {
	Space, PartitionColumn      string
	Padded, RowLocks, PageLocks bool
	compressed                  []partition
}

type partition struct {
	ID              int64
	IndexID, Number int
	Compression     string
}

type missingIndex struct {
	ID                             int64
	Equality, Inequality, Included string
	Uses, Cost, Impact             float64
}

type statistic struct {
	ID                              int64
	Name                            string
	Rows, Sampled, Changes, AgeDays float64
	Hidden                          bool
}

type identity struct {
	ID                int64
	Name, Type        string
	Precision         int
	Seed, Step, Value float64
}

func newAudit(tables []*catalog.Object) *audit {
	a := &audit{
		tables:          tables,
		byID:            map[int64]*catalog.Object{},
		known:           map[string]bool{},
		figures:         map[indexID]*figures{},
		history:         map[int64]tableHistory{},
		claimed:         map[*catalog.Index]bool{},
		names:           map[indexName]bool{},
		partitions:      map[int64][]*catalog.Object{},
		indexPartitions: map[int][]*catalog.Index{},
	}
	for _, table := range tables {
		a.byID[table.ID] = table
	}
	return a
}

func (a *audit) of(table int64, index int) *figures {
	id := indexID{table, index}
	if a.figures[id] == nil {
		a.figures[id] = new(figures)
	}
	return a.figures[id]
}

// facts words what is known of an index's size and use.
func (a *audit) facts(table *catalog.Object, index int) (text string) {
	f := a.of(table.ID, index)
	if a.known["index_sizes"] {
		text = fmt.Sprintf(" %s, %s rows.", kilobytes(f.SizeKB), number(f.Rows))
	}
	if a.known["index_usage"] {
		text += fmt.Sprintf(" %s reads, %s writes.", number(f.Reads), number(f.Writes))
	}
	return text
}

// AuditIndexes runs every index check on one table, or on the whole database if that is nil.
func AuditIndexes(ctx context.Context, reader catalog.Reader, table *catalog.Object, rule string) (*Diagnosis, error) {
	schema, err := schemaAround(ctx, reader, table)
	if err != nil {
		return nil, err
	}
	report := new(Diagnosis)
	a := newAudit(tablesToAudit(schema.Objects, table, report))
	for _, o := range schema.Objects {
		a.register(o)
	}
	s := newSurvey(reader)
	ids := reader.IDs(table)
	s.readUse(ctx, a, ids)
	s.readUpkeep(ctx, a, ids, report)
	a.judge(s.failed, report)
	if !schema.SeesAll {
		report.skip("tables that the login cannot see", "needs GRANT VIEW DEFINITION TO "+s.Grantee)
	}
	report.keepRule(rule)
	return report, nil
}

// schemaAround reads what an audit of the table needs. If its partitions are tables, that is the whole database.
func schemaAround(ctx context.Context, reader catalog.Reader, table *catalog.Object) (*catalog.Schema, error) {
	const parts = catalog.Indexes | catalog.Constraints
	if table == nil || table.Partitioned {
		return reader.Schema(ctx, parts|catalog.Settings)
	}
	return &catalog.Schema{Objects: []*catalog.Object{table}, SeesAll: true}, reader.Load(ctx, table, parts)
}

// tablesToAudit picks the tables, or only one with its partitions, and notes what it leaves out.
func tablesToAudit(objects []*catalog.Object, only *catalog.Object, report *Diagnosis) (tables []*catalog.Object) {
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
		report.note("Not audited: virtual tables and their shadow tables, which their modules index (%s).",
			finding.List(slices.Compact(virtual), 5))
	}
	if only != nil && only.PartitionOf != 0 {
		report.note("It is a partition. The indexes and constraints it inherits are audited with its parent table.")
	}
	return tables
}

// register learns an object's place among the partitions, and the names that it takes.
func (a *audit) register(o *catalog.Object) {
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

func (a *audit) judge(failed map[string]string, report *Diagnosis) {
	const trustedDays = 14
	count := 0
	for _, table := range a.tables {
		count, a.overlaps = count+len(table.Indexes), append(a.overlaps, a.overlapsOf(table)...)
	}
	report.note("%d tables with %d indexes.", len(a.tables), count)
	if a.known["machine"] && a.uptimeDays < trustedDays {
		report.note("Reads and writes cover only the %s since the start: weekly and monthly work may be missing.", days(a.uptimeDays))
	} else if a.known["machine"] {
		report.note("Reads and writes cover the %s since the start.", days(a.uptimeDays))
	}
	if a.known["machine"] && a.uptimeDays < leastDays {
		failed["week"] = "needs 7 days of uptime"
	} else if a.counters.AutoClose {
		failed["week"] = "AUTO_CLOSE keeps clearing the usage counters"
	}
	judge(IndexChecks, a, failed, report)
}

// merge runs a probe that has a row for each index, and takes its part of the figures.
func (s *survey) merge(ctx context.Context, a *audit, name, needs string, ids map[string]any, take func(to, from *figures), more ...any) {
	var rows []figures
	a.known[name] = s.probe(ctx, name, needs, ids, append([]any{&rows}, more...)...)
	for i := range rows {
		take(a.of(rows[i].ID, rows[i].IndexID), &rows[i])
	}
}

func (s *survey) readUse(ctx context.Context, a *audit, ids map[string]any) {
	var machines []machine
	a.known["machine"] = s.probe(ctx, "machine", s.serverState(), nil, &machines) && len(machines) > 0
	a.uptimeDays = first(machines).UptimeDays
	s.merge(ctx, a, "index_sizes", s.databaseState(), ids, func(to, from *figures) { to.SizeKB, to.Rows = from.SizeKB, from.Rows })
	s.merge(ctx, a, "index_usage", s.serverState(), ids, func(to, from *figures) { to.Reads, to.Writes = from.Reads, from.Writes })
}

func (s *survey) readUpkeep(ctx context.Context, a *audit, ids map[string]any, report *Diagnosis) {
	var compressed []partition
	s.merge(ctx, a, "index_operations", s.databaseState(), ids, func(to, from *figures) { to.LockWaitMS, to.Forwarded = from.LockWaitMS, from.Forwarded })
	s.merge(ctx, a, "index_storage", "VIEW DEFINITION", ids, func(to, from *figures) { to.storage = from.storage }, &compressed)
	for _, p := range compressed {
		f := a.of(p.ID, p.IndexID)
		f.compressed = append(f.compressed, p)
	}
	var ages []counters
	var tables []tableHistory
	s.probe(ctx, "index_history", s.serverState(), ids, &ages, &tables)
	a.counters = first(ages)
	for _, table := range tables {
		a.history[table.ID] = table
	}
	s.probe(ctx, "missing_indexes", s.serverState(), ids, &a.missing)
	s.probe(ctx, "identities", "VIEW DEFINITION", ids, &a.identities)
	if s.probe(ctx, "statistics", "SELECT on the tables", ids, &a.statistics) {
		a.noteUnreadStatistics(report)
	}
}

func (a *audit) noteUnreadStatistics(report *Diagnosis) {
	hidden := map[int64]bool{}
	for _, s := range a.statistics {
		if s.Hidden && a.byID[s.ID] != nil {
			hidden[s.ID] = true
		}
	}
	if len(hidden) > 0 {
		why := fmt.Sprintf("skipped %d tables: needs SELECT on them", len(hidden))
		report.skip("stale-statistics", why)
		report.skip("thin-statistics", why)
	}
}

// IndexUse is an index with its size and use, where the login may see them.
type IndexUse struct {
	catalog.Index
	SizeKB *float64 `json:"sizeKB,omitempty"`
	Rows   *float64 `json:"rows,omitempty"`
	Reads  *float64 `json:"reads,omitempty"`
	Writes *float64 `json:"writes,omitempty"`
}

// IndexesOf reads a table's indexes with their figures, and says what those cover or why they are missing.
func IndexesOf(ctx context.Context, reader catalog.Reader, table *catalog.Object) (indexes []IndexUse, note string, _ error) {
	if err := reader.Load(ctx, table, catalog.Indexes); err != nil {
		return nil, "", err
	}
	s, a := newSurvey(reader), newAudit(nil)
	s.readUse(ctx, a, reader.IDs(table))
	for _, index := range table.Indexes {
		use, f := IndexUse{Index: index}, a.of(table.ID, index.ID)
		if a.known["index_sizes"] {
			use.SizeKB, use.Rows = &f.SizeKB, &f.Rows
		}
		if a.known["index_usage"] {
			use.Reads, use.Writes = &f.Reads, &f.Writes
		}
		indexes = append(indexes, use)
	}
	if !a.known["index_usage"] {
		return indexes, "Not shown: " + s.failed["index_usage"], nil
	}
	return indexes, "Statements in the " + days(a.uptimeDays) + " since the server started.", nil
}
