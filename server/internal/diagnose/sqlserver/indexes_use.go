package sqlserver

import (
	"cmp"
	"math"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/indexes"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var useChecks = []indexCheck{
	{
		ID:   "unused-index",
		When: "A non-unique index was never read in 7 days or more (10,000 writes)",
		Advice: "It costs writes and space for nothing. Reads on other replicas, and rare jobs, are not counted " +
			"here.",
		Requires: probes{machineProbe, indexUsageProbe, indexHistoryProbe},
		Uses:     offerProbes,
		Lacking:  tooFewDays,
		Run:      unusedIndexes,
	},
	{
		ID:       "write-heavy-index",
		When:     "10,000 or more writes, and 10 times the reads",
		Advice:   "Find the few queries that read it, and whether they matter.",
		Requires: probes{indexUsageProbe},
		Uses:     figureProbes,
		Run:      writeHeavy,
	},
	{
		ID:   "lock-waits",
		When: "Over 5 minutes of lock waits on an index",
		Advice: "Sessions block one another here. Shorten transactions, index what they filter on, or use read " +
			"committed snapshot.",
		Requires: probes{indexOperationsProbe},
		Uses:     figureProbes,
		Run:      lockWaits,
	},
	{
		ID:   "missing-index",
		When: "Uses x cost x impact reach 100,000 a day, once similar requests are merged",
		Advice: "Put the most selective equality column first, and test it. Building it blocks writes unless " +
			"ONLINE.",
		Requires: probes{machineProbe, missingIndexesProbe},
		Uses:     offerProbes,
		Run:      missingIndexes,
	},
	{
		ID:   "active-heap",
		When: "A table of 1,000 rows or more with no clustered index is read and written",
		Advice: "A heap keeps emptied pages and gathers forwarded rows. Unless it is for staging, give it a " +
			"clustered key.",
		Requires: probes{indexUsageProbe, indexSizesProbe},
		Uses:     figureProbes,
		Run:      activeHeaps,
	},
	{
		ID:   "forwarded-fetches",
		When: "Over 1,000 forwarded fetches a day on a heap",
		Advice: "Each costs an extra read. A rebuild clears them for now, and rebuilds every index; a clustered " +
			"index ends them.",
		Requires: probes{machineProbe, indexOperationsProbe},
		Uses:     figureProbes,
		Run:      forwardedFetches,
	},
	{
		ID:       "identity-range",
		When:     "An identity has 30% or less of its range left (10%)",
		Advice:   "Inserts fail when it runs out. Widen the column, with those that refer to it.",
		Requires: probes{identitiesProbe},
		Run:      identityRange,
	},
	{
		ID:       "stale-statistics",
		When:     "Statistics over 30 days old with 10% changed, from 10,000 rows",
		Advice:   "Estimates rest on old data. Updating recompiles the table's plans.",
		Requires: probes{statisticsProbe},
		Run:      staleStatistics,
	},
	{
		ID:   "thin-statistics",
		When: "Statistics sampled under 10% (1% above a million rows), from 10,000 rows",
		Advice: "Skewed values may be missed. It matters only where estimates are wrong; a full scan reads the " +
			"whole table.",
		Requires: probes{statisticsProbe},
		Run:      thinStatistics,
	},
}

// leastDays is how long an index must be seen unread before its drop is offered.
const leastDays = 7

func tooFewDays(a *audit) string {
	if a.Machine.UptimeDays < leastDays {
		return "needs 7 days of uptime"
	}
	return because(a.UsageAge.AutoClose, "AUTO_CLOSE keeps clearing the usage counters")
}

func isOptional(index *catalog.Index) bool {
	return indexes.IsRowstore(index) && indexes.MayDrop(index)
}

func unusedIndexes(a *audit, report check.Found) {
	// An overlapping index has a finding already. Once it is dropped, its reads go to the index that stays.
	spokenFor := map[*catalog.Index]bool{}
	for _, o := range a.Overlaps {
		spokenFor[o.Extra] = true
		if a.Figures.Of(o.Table.ID, o.Extra.ID).Reads > 0 {
			spokenFor[o.Keeper] = true
		}
	}
	for table, index := range a.All() {
		use := a.Figures.Of(table.ID, index.ID)
		history := a.history[table.ID]
		if !isOptional(index) || use.Reads > 0 || spokenFor[index] || history.InMemory {
			continue
		}
		severity := finding.Grade(use.Writes, 10_000, math.Inf(1))
		f := a.About(report, table, index)(severity, "Not read in %s.", days(a.Machine.UptimeDays))
		if seen := min(a.UsageAge.CountedDays, history.UnchangedDays); seen < leastDays {
			f.Evidence += " The index or its counters may be only " + days(seen) + " old, so no drop is offered."
		} else if use.Writes > 0 {
			a.OfferDrop(f, table, index)
		}
	}
}

func writeHeavy(a *audit, report check.Found) {
	for table, index := range a.All() {
		use := a.Figures.Of(table.ID, index.ID)
		if isOptional(index) && use.Reads > 0 && use.Writes >= max(10_000, 10*use.Reads) {
			ratio := number(use.Writes / use.Reads)
			f := a.About(report, table, index)(info, "It is written %s times for each read.", ratio)
			f.Weight = use.Writes
		}
	}
}

const heapID = 0

func lockWaits(a *audit, report check.Found) {
	for _, table := range a.Tables {
		for _, index := range append([]catalog.Index{{ID: heapID, Name: "heap"}}, table.Indexes...) {
			if ms := a.operations[idOf(table.ID, index.ID)].LockWaitMS; ms > 300_000 {
				f := a.About(report, table, &index)(warning, "Sessions waited %s for its locks.", millis(ms))
				f.Weight = ms
			}
		}
	}
}

func activeHeaps(a *audit, report check.Found) {
	for _, table := range a.Tables {
		heap := a.Figures.Of(table.ID, heapID)
		if heap.Reads > 0 && heap.Writes > 0 && heap.Rows >= 1000 {
			f := report(info, table.FullName(), "It is a heap.%s", a.Figures.Describe(table.ID, heapID))
			f.Weight = heap.SizeKB
		}
	}
}

func forwardedFetches(a *audit, report check.Found) {
	for _, table := range a.Tables {
		daily := a.operations[idOf(table.ID, heapID)].Forwarded / max(a.Machine.UptimeDays, 1)
		if daily > 1000 {
			figures := a.Figures.Describe(table.ID, heapID)
			f := report(warning, table.FullName(), "%s forwarded fetches a day.%s", number(daily), figures)
			f.SQL = "ALTER TABLE " + table.FullName() + " REBUILD;"
			f.Weight = daily
		}
	}
}

// limits are the lowest and highest values of the column's type.
func (i Identity) limits() (lowest, highest float64) {
	switch i.Type {
	case "tinyint":
		return 0, 255
	case "smallint":
		return math.MinInt16, math.MaxInt16
	case "int":
		return math.MinInt32, math.MaxInt32
	case "bigint":
		return math.MinInt64, math.MaxInt64
	}
	return 1 - math.Pow10(i.Precision), math.Pow10(i.Precision) - 1
}

// course is where the identity's range starts and ends. A seed past zero counts as range that is used up.
func (i Identity) course() (start, end float64) {
	lowest, highest := i.limits()
	if i.Step < 0 {
		return max(i.Seed, 0), lowest
	}
	return min(i.Seed, 0), highest
}

func identityRange(a *audit, report check.Found) {
	for _, identity := range a.Identities {
		table := a.byID[identity.ID]
		start, end := identity.course()
		remaining := end - identity.Value
		if left := remaining / (end - start); table != nil && left <= 0.3 {
			where := table.FullName() + "." + tsql.QuoteIfNeeded(identity.Name)
			f := report(gradeBelow(left, 0.1), where, "It is at %s of %s: %s left, or %s rows.",
				number(identity.Value), number(end), percent(left), number(remaining/identity.Step))
			f.Weight = -left
		}
	}
}

// badStatistics are those of one table, which one statement mends.
type badStatistics struct {
	table *catalog.Object
	count int
	worst Statistic // the one with the most changes
}

func (a *audit) statisticsThat(isBad func(Statistic) bool) []badStatistics {
	const leastRows = 10_000
	byTable := map[int64][]Statistic{}
	for _, s := range a.Statistics {
		if s.Rows >= leastRows && isBad(s) {
			byTable[s.ID] = append(byTable[s.ID], s)
		}
	}
	var all []badStatistics
	for _, table := range a.Tables {
		if bad := byTable[table.ID]; bad != nil {
			worst := slices.MaxFunc(bad, func(x, y Statistic) int { return cmp.Compare(x.Changes, y.Changes) })
			all = append(all, badStatistics{table: table, count: len(bad), worst: worst})
		}
	}
	return all
}

func staleStatistics(a *audit, report check.Found) {
	isStale := func(s Statistic) bool { return s.AgeDays > 30 && s.Changes >= s.Rows/10 }
	for _, bad := range a.statisticsThat(isStale) {
		s := bad.worst
		f := report(warning, bad.table.FullName(), "%d are stale; %s is %s old, with %s changes to %s rows.",
			bad.count, s.Name, days(s.AgeDays), number(s.Changes), number(s.Rows))
		f.SQL = "UPDATE STATISTICS " + bad.table.FullName() + ";"
		f.Weight = s.Changes
	}
}

func thinStatistics(a *audit, report check.Found) {
	isThin := func(s Statistic) bool { return s.Sampled < s.Rows/100 || s.Rows <= 1e6 && s.Sampled < s.Rows/10 }
	for _, bad := range a.statisticsThat(isThin) {
		s := bad.worst
		f := report(info, bad.table.FullName(), "%d are thin; %s sampled %s of %s rows.",
			bad.count, s.Name, number(s.Sampled), number(s.Rows))
		f.SQL = "UPDATE STATISTICS " + bad.table.FullName() + " " + tsql.QuoteIfNeeded(s.Name) + " WITH FULLSCAN;"
		f.Weight = s.Rows
	}
}
