package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// tidy has one table, with a clustered key on id and an index on (a, b).
func tidy() *audit {
	table := &catalog.Object{Dialect: tsql.Dialect, ID: 1, Schema: "dbo", Name: "Order Lines", Type: "U", Columns: []catalog.Column{{Name: "id", Bytes: 4}}}
	a := newAudit([]*catalog.Object{table})
	a.uptimeDays, a.known = 20, map[string]bool{"machine": true, "index_sizes": true, "index_usage": true}
	a.counters.CountedDays, a.history[1] = 20, tableHistory{UnchangedDays: 20}
	pk := a.add("id")
	pk.Type, pk.Unique, pk.PrimaryKey = "clustered", true, true
	a.add("a b")
	return a
}

// add makes an index that is read. A key that starts with - descends, and one with + is included.
func (a *audit) add(columns string) *catalog.Index {
	table := a.tables[0]
	index := catalog.Index{ID: len(table.Indexes) + 1, Name: fmt.Sprint("ix", len(table.Indexes)+1), Type: "nonclustered"}
	for column := range strings.FieldsSeq(columns) {
		if name, included := strings.CutPrefix(column, "+"); included {
			index.Included = append(index.Included, name)
		} else {
			index.Keys = append(index.Keys, catalog.IndexKey{Dialect: tsql.Dialect, Column: strings.TrimPrefix(column, "-"), Descending: column[0] == '-'})
		}
	}
	*a.of(1, index.ID) = figures{SizeKB: 2048, Rows: 50_000, Reads: 100, Writes: 10, storage: storage{Space: "PRIMARY", RowLocks: true, PageLocks: true}}
	table.Indexes = append(table.Indexes, index)
	return &table.Indexes[len(table.Indexes)-1]
}

func audited(a *audit) *Diagnosis {
	report := new(Diagnosis)
	a.judge(map[string]string{}, report)
	return report
}

func TestIndexChecks(t *testing.T) {
	type a = audit
	everyCheck(t, IndexChecks, tidy, func(f *a, r *Diagnosis) { *r = *audited(f) }, map[string]fixture[a]{
		"duplicate-index": {func(a *a, o bool) { a.add(pick(o, "-a -b", "a -b")) },
			"2 MB, 50K rows. 100 reads, 10 writes. | DROP INDEX ix3 ON dbo.[Order Lines]; | CREATE INDEX ix3 ON dbo.[Order Lines] (a DESC, b DESC) ON [PRIMARY];"},
		"prefix-index": {func(a *a, o bool) { a.add("a +b +id").Unique = !o }, "warning | dbo.[Order Lines].ix3 | Its keys (a) start those of ix2."},
		"many-indexes": {func(a *a, o bool) {
			for i := range pick(o, 9, 8) {
				a.add(fmt.Sprint("c", i))
			}
		}, "10 nonclustered"},
		"wide-index":         {func(a *a, o bool) { a.add("c d +e +f +g +h" + pick(o, " +i", "")) }, "2 key and 5 included"},
		"wide-clustered-key": {func(a *a, o bool) { a.tables[0].Columns[0].Bytes = pick(o, 17, 16) }, "up to 17 bytes"},
		"unindexed-foreign-key": {func(a *a, o bool) {
			a.tables[0].ForeignKeys = []catalog.ForeignKey{{Columns: pick(o, []string{"b"}, []string{"b", "a"}), Target: "dbo.p"}}
		}, "CREATE INDEX IX_OrderLines_b ON dbo.[Order Lines] (b); | DROP INDEX IX_OrderLines_b ON"},
		"disabled-index":       {func(a *a, o bool) { a.add(pick(o, "a b", "c")).Disabled = o }, "REBUILD; | ALTER INDEX ix3 ON dbo.[Order Lines] DISABLE;"},
		"hypothetical-index":   {func(a *a, o bool) { a.add(pick(o, "a b", "c")).Hypothetical = o }, "DROP INDEX ix3"},
		"low-fill-factor":      {func(a *a, o bool) { a.add("c").FillFactor = pick(o, 80, 81) }, "(FILLFACTOR = 80);"},
		"untrusted-constraint": {func(a *a, o bool) { a.tables[0].Checks = []catalog.Check{{Name: "ck", Untrusted: o}} }, "WITH CHECK CHECK CONSTRAINT ck;"},
		"unused-index": {func(a *a, o bool) {
			index, f := &a.tables[0].Indexes[1], a.of(1, 2)
			index.Unique, index.Filter, index.FillFactor = !o, "([a]>(0))", 90
			f.Reads, f.Writes, f.PartitionColumn, f.PageLocks, f.compressed = 0, 10_000, "a", false, []partition{{Number: 1, Compression: "PAGE"}, {Number: 3, Compression: "PAGE"}}
		}, "(a, b) WHERE ([a]>(0)) WITH (FILLFACTOR = 90, ALLOW_PAGE_LOCKS = OFF, DATA_COMPRESSION = PAGE ON PARTITIONS (1, 3)) ON [PRIMARY] (a);"},
		"write-heavy-index": {func(a *a, o bool) { a.of(1, 2).Writes = pick(o, 10_000.0, 9999) }, "100 times for each read"},
		"lock-waits":        {func(a *a, o bool) { a.of(1, 1).LockWaitMS = pick(o, 360_000.0, 300_000) }, "waited 6 min"},
		"missing-index": {func(a *a, o bool) {
			a.missing = []missingIndex{{1, "[x]", "", "[n]", 1000, 10, 100}, {1, "[x]", "[y, z]", "", pick(o, 1000.0, 999), 10, 100}, {1, "[b], [a]", "", "", 1e6, 10, 100}}
		}, "CREATE INDEX [IX_OrderLines_x_y,z] ON dbo.[Order Lines] (x, [y, z]) INCLUDE (n);"},
		"active-heap":       {func(a *a, o bool) { *a.of(1, 0) = figures{Rows: 1000, Reads: 5, Writes: pick(o, 1.0, 0)} }, "It is a heap."},
		"forwarded-fetches": {func(a *a, o bool) { a.of(1, 0).Forwarded = pick(o, 40_000.0, 20_000) }, "2000 forwarded fetches a day"},
		"identity-range": {func(a *a, o bool) {
			a.identities = []identity{{1, "id", "smallint", 5, -1, -1, pick(o, -30_000.0, -22_000)}}
		}, "critical | dbo.[Order Lines].id | It is at -30K of -32.8K: 8% left, or 2768 rows."},
		"stale-statistics": {func(a *a, o bool) {
			a.statistics = []statistic{{1, "s", 10_000, 10_000, 1000, pick(o, 31.0, 30), false}}
		}, "UPDATE STATISTICS dbo.[Order Lines];"},
		"thin-statistics": {func(a *a, o bool) { a.statistics = []statistic{{1, "s", pick(o, 1e6, 2e6), 50_000, 0, 1, false}} }, "s WITH FULLSCAN;"},
	})
}

func TestNoDropIsUnsafe(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*audit)
		sql    []string
	}{
		"three twins keep one":       {func(a *audit) { a.add("a b"); a.add("a b") }, []string{"DROP INDEX ix3", "DROP INDEX ix4"}},
		"the unique twin stays":      {func(a *audit) { a.add("a b").Unique = true }, []string{"DROP INDEX ix2"}},
		"two unique twins both stay": {func(a *audit) { a.add("id").Unique = true }, nil},
		"an unread keeper stays":     {func(a *audit) { a.add("a"); a.of(1, 2).Reads = 0 }, []string{"DROP INDEX ix3"}},
		"another filter":             {func(a *audit) { a.add("a b").Filter = "(a>0)" }, nil},
		"under a week of uptime":     {func(a *audit) { a.of(1, 2).Reads, a.uptimeDays = 0, 6.9 }, nil},
		"a new index":                {func(a *audit) { a.of(1, 2).Reads, a.history[1] = 0, tableHistory{UnchangedDays: 1} }, nil},
		"young counters":             {func(a *audit) { a.of(1, 2).Reads, a.counters.CountedDays = 0, 1 }, nil},
		"auto-close":                 {func(a *audit) { a.of(1, 2).Reads, a.counters.AutoClose = 0, true }, nil},
		"memory-optimized":           {func(a *audit) { a.of(1, 2).Reads, a.history[1] = 0, tableHistory{UnchangedDays: 20, InMemory: true} }, nil},
		"a merge, then a wish":       {func(a *audit) { a.add("a +x"); a.missing = []missingIndex{{1, "[a], [b]", "", "[y]", 1e6, 10, 100}} }, []string{"CREATE INDEX ix2 ON dbo.[Order Lines] (a, b) INCLUDE (x)"}},
		"a disabled table":           {func(a *audit) { a.tables[0].Indexes[0].Disabled, a.tables[0].Indexes[1].Disabled = true, true }, []string{"ALTER INDEX ALL ON"}},
		"no undo, no drop":           {func(a *audit) { a.add("a b"); a.of(1, 3).Space = "" }, nil},
		"one merge for each keeper":  {func(a *audit) { a.add("a +x"); a.add("a +y") }, []string{"CREATE INDEX ix2 ON dbo.[Order Lines] (a, b) INCLUDE (x) WITH (DROP_EXISTING = ON)"}},
	} {
		a := tidy()
		c.change(a)
		var got []string
		for _, f := range audited(a).Findings {
			if f.SQL != "" {
				got = append(got, f.SQL)
			}
		}
		if !slices.EqualFunc(got, c.sql, strings.HasPrefix) {
			t.Errorf("%s: %q", name, got)
		}
	}
}
