package diagnose

import (
	"math"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var useChecks = []Check[audit]{
	check("unused-index", "machine index_usage index_history week", "A non-unique index was never read in 7 days or more (10,000 writes)",
		"It costs writes and space for nothing. Reads on other replicas, and rare jobs, are not counted here.", unusedIndexes),
	check("write-heavy-index", "index_usage", "10,000 or more writes, and 10 times the reads",
		"Find the few queries that read it, and whether they matter.", eachIndex(writeHeavy)),
	check("lock-waits", "index_operations", "Over 5 minutes of lock waits on an index",
		"Sessions block one another here. Shorten transactions, index what they filter on, or use read committed snapshot.", lockWaits),
	check("missing-index", "machine missing_indexes", "Uses x cost x impact reach 100,000 a day, once similar requests are merged",
		"Put the most selective equality column first, and test it. Building it blocks writes unless ONLINE.", missingIndexes),
	check("active-heap", "index_usage index_sizes", "A table of 1,000 rows or more with no clustered index is read and written",
		"A heap keeps emptied pages and gathers forwarded rows. Unless it is for staging, give it a clustered key.", activeHeaps),
	check("forwarded-fetches", "machine index_operations", "Over 1,000 forwarded fetches a day on a heap",
		"Each costs an extra read. A rebuild clears them for now, and rebuilds every index; a clustered index ends them.", forwardedFetches),
	check("identity-range", "identities", "An identity has 30% or less of its range left (10%)",
		"Inserts fail when it runs out. Widen the column, with those that refer to it.", identityRange),
	check("stale-statistics", "statistics", "Statistics over 30 days old with 10% changed, from 10,000 rows",
		"Estimates rest on old data. Updating recompiles the table's plans.", staleStatistics),
	check("thin-statistics", "statistics", "Statistics sampled under 10% (1% above a million rows), from 10,000 rows",
		"Skewed values may be missed. It matters only where estimates are wrong; a full scan reads the whole table.", thinStatistics),
}

func unusedIndexes(a *audit, report found) {
	// The drop of an overlapping index counts on its keeper.
	spokenFor := map[*catalog.Index]bool{}
	for _, o := range a.overlaps {
		spokenFor[o.extra], spokenFor[o.keeper] = true, spokenFor[o.keeper] || a.of(o.table.ID, o.extra.ID).Reads > 0
	}
	eachIndex(func(_ *audit, table *catalog.Object, index *catalog.Index, _ found) {
		if use := a.of(table.ID, index.ID); isRowstore(index) && mayDrop(index) && use.Reads == 0 && !spokenFor[index] && !a.history[table.ID].InMemory {
			f := a.about(report, finding.Grade(use.Writes, 10_000, math.Inf(1)), table, index, "Not read in %s.", days(a.uptimeDays))
			if seen := min(a.counters.CountedDays, a.history[table.ID].UnchangedDays); seen < leastDays {
				f.Evidence += " The index or its counters may be only " + days(seen) + " old, so no drop is offered."
			} else if use.Writes > 0 {
				a.offerDrop(f, table, index)
			}
		}
	})(a, report)
}

func writeHeavy(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if use := a.of(table.ID, index.ID); isRowstore(index) && mayDrop(index) && use.Reads > 0 && use.Writes >= max(10_000, 10*use.Reads) {
		a.about(report, info, table, index, "It is written %s times for each read.", number(use.Writes/use.Reads)).Weight = use.Writes
	}
}

func lockWaits(a *audit, report found) {
	for _, table := range a.tables {
		for _, index := range append([]catalog.Index{{Name: "heap"}}, table.Indexes...) {
			if ms := a.of(table.ID, index.ID).LockWaitMS; ms > 300_000 {
				a.about(report, warning, table, &index, "Sessions waited %s for its locks.", millis(ms)).Weight = ms
			}
		}
	}
}

func (a *audit) eachHeap(test func(*catalog.Object, *figures)) {
	for _, table := range a.tables {
		if heap := a.figures[indexID{table.ID, 0}]; heap != nil {
			test(table, heap)
		}
	}
}

func activeHeaps(a *audit, report found) {
	a.eachHeap(func(table *catalog.Object, heap *figures) {
		if heap.Reads > 0 && heap.Writes > 0 && heap.Rows >= 1000 {
			report(info, table.FullName(), "It is a heap.%s", a.facts(table, 0)).Weight = heap.SizeKB
		}
	})
}

func forwardedFetches(a *audit, report found) {
	a.eachHeap(func(table *catalog.Object, heap *figures) {
		if daily := heap.Forwarded / max(a.uptimeDays, 1); daily > 1000 {
			f := report(warning, table.FullName(), "%s forwarded fetches a day.%s", number(daily), a.facts(table, 0))
			f.SQL, f.Weight = "ALTER TABLE "+table.FullName()+" REBUILD;", daily
		}
	})
}

// integerRanges leave out decimals, whose range is their precision's.
var integerRanges = map[string][2]float64{
	"tinyint": {0, 255}, "smallint": {math.MinInt16, math.MaxInt16}, "int": {math.MinInt32, math.MaxInt32}, "bigint": {math.MinInt64, math.MaxInt64},
}

func identityRange(a *audit, report found) {
	for _, id := range a.identities {
		limits, isInteger := integerRanges[id.Type]
		if !isInteger {
			limits = [2]float64{1 - math.Pow10(id.Precision), math.Pow10(id.Precision) - 1}
		}
		// A high seed has used up what lies below it.
		start, end := min(id.Seed, 0), limits[1]
		if id.Step < 0 {
			start, end = max(id.Seed, 0), limits[0]
		}
		if table, left := a.byID[id.ID], (end-id.Value)/(end-start); table != nil && left <= 0.3 {
			report(gradeFrom(-left, -0.1), table.FullName()+"."+tsql.QuoteIfNeeded(id.Name), "It is at %s of %s: %s left, or %s rows.",
				number(id.Value), number(end), percent(left), number((end-id.Value)/id.Step)).Weight = -left
		}
	}
}

const leastStatisticRows = 10_000

// worstStatistics reports once for each table, since one statement mends all of its statistics.
func (a *audit) worstStatistics(isBad func(statistic) bool, report func(table *catalog.Object, count int, worst statistic)) {
	counts, worst := map[int64]int{}, map[int64]statistic{}
	for _, s := range a.statistics {
		if s.Rows >= leastStatisticRows && isBad(s) {
			if counts[s.ID]++; counts[s.ID] == 1 || s.Changes > worst[s.ID].Changes {
				worst[s.ID] = s
			}
		}
	}
	for _, table := range a.tables {
		if counts[table.ID] > 0 {
			report(table, counts[table.ID], worst[table.ID])
		}
	}
}

func staleStatistics(a *audit, report found) {
	a.worstStatistics(func(s statistic) bool { return s.AgeDays > 30 && s.Changes >= s.Rows/10 }, func(table *catalog.Object, count int, s statistic) {
		f := report(warning, table.FullName(), "%d are stale; %s is %s old, with %s changes to %s rows.", count, s.Name, days(s.AgeDays), number(s.Changes), number(s.Rows))
		f.SQL, f.Weight = "UPDATE STATISTICS "+table.FullName()+";", s.Changes
	})
}

func thinStatistics(a *audit, report found) {
	isThin := func(s statistic) bool { return s.Sampled < s.Rows/100 || s.Rows <= 1e6 && s.Sampled < s.Rows/10 }
	a.worstStatistics(isThin, func(table *catalog.Object, count int, s statistic) {
		f := report(info, table.FullName(), "%d are thin; %s sampled %s of %s rows.", count, s.Name, number(s.Sampled), number(s.Rows))
		f.SQL, f.Weight = "UPDATE STATISTICS "+table.FullName()+" "+tsql.QuoteIfNeeded(s.Name)+" WITH FULLSCAN;", s.Rows
	})
}
