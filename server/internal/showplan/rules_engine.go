package showplan

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/waits"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// What the engine itself reports is always a finding; only its severity is ours.
var engineRules = []Rule{
	{Rule: rule("missing-index", "The engine asks for an index",
		"Check get_indexes first: extending an index often beats adding one."), evenIfSlight: true, statement: missingIndex},
	{Rule: rule("weak-missing-index", "That request has an impact under 25%, over 4 keys or over 5 includes",
		"Do not create it as given; keep the selective keys and the columns really needed."), evenIfSlight: true, statement: weakMissingIndex},
	{Rule: rule("overlapping-missing-indexes", "Several requests for one table",
		"One index may serve them all."), evenIfSlight: true, statement: overlappingMissingIndexes},
	{Rule: rule("implicit-conversion", "A conversion affects a seek or an estimate",
		"Give the parameter or the joined column the same type as this column."), evenIfSlight: true, statement: implicitConversion},
	{Rule: rule("no-join-predicate", "A join has no predicate",
		"Look for a missing ON condition. It is harmless if one side has a single row."), evenIfSlight: true, statement: noJoinPredicate},
	{Rule: rule("no-statistics", "A column has no statistics",
		"Create them, or turn on AUTO_CREATE_STATISTICS."), evenIfSlight: true, statement: noStatistics},
	{Rule: rule("unmatched-filtered-index", "A filtered index could not be used",
		"Compare with a literal instead of a parameter, or add OPTION (RECOMPILE)."), evenIfSlight: true, statement: unmatchedIndex},
	{Rule: rule("spill", "An operator spilled to tempdb; graded by its share of the time",
		"Mend the estimate that feeds it, carry fewer or narrower columns, or supply the order from an index."), evenIfSlight: true, statement: spill},
	{Rule: rule("waits", "A wait of 100 ms and 10% of the time",
		"This time is spent waiting, not in the operators' own work."), statement: significantWaits},
}

// warnings yields each Warnings element, with its operator if it has one.
func (s *Statement) warnings() iter.Seq2[*Operator, *xmltree.Node] {
	return func(yield func(*Operator, *xmltree.Node) bool) {
		if w := s.plan.Child("Warnings"); w != nil && !yield(nil, w) {
			return
		}
		for _, op := range s.Operators {
			if w := op.elem.Child("Warnings"); w != nil && !yield(op, w) {
				return
			}
		}
	}
}

// indexRequest is a missing index. Its names are quoted.
type indexRequest struct {
	table          string
	impact         float64
	keys, includes []string
}

func (s *Statement) indexRequests() (requests []indexRequest) {
	for _, group := range s.plan.Child("MissingIndexes").All() {
		for index := range group.Find("MissingIndex") {
			r := indexRequest{table: sqlName(index, "Schema", "Table"), impact: group.Number("Impact")}
			for _, columns := range index.Children { // equality first, then inequality
				for _, column := range columns.Children {
					if columns.Attr("Usage") == "INCLUDE" {
						r.includes = append(r.includes, sqlName(column, "Name"))
					} else {
						r.keys = append(r.keys, sqlName(column, "Name"))
					}
				}
			}
			// The engine asks once for each use of the table.
			if !slices.ContainsFunc(requests[max(len(requests)-50, 0):], func(other indexRequest) bool { return other.sql() == r.sql() }) {
				requests = append(requests, r)
			}
		}
	}
	return requests
}

func (r indexRequest) sql() string { return tsql.CreateIndex(r.table, r.keys, r.includes) }

func missingIndex(c *scope) {
	for _, r := range c.indexRequests() {
		severity := min(c.grade(r.impact/100), finding.Grade(r.impact, 25, 80))
		if c.slight() {
			severity = finding.Info
		}
		f := c.report(nil, severity, "An index on %s would save an estimated %s of the cost.", r.table, percent(r.impact/100))
		f.SQL, f.Weight = r.sql(), f.Weight*r.impact/50
	}
}

func weakMissingIndex(c *scope) {
	for _, r := range c.indexRequests() {
		if r.impact < 25 || len(r.keys) > 4 || len(r.includes) > 5 {
			c.report(nil, finding.Info, "The request on %s has %s impact, %d keys and %d includes.", r.table, percent(r.impact/100), len(r.keys), len(r.includes))
		}
	}
}

func overlappingMissingIndexes(c *scope) {
	requests := c.indexRequests()
	slices.SortStableFunc(requests, func(a, b indexRequest) int { return cmp.Or(cmp.Compare(a.table, b.table), len(b.keys)-len(a.keys)) })
	for len(requests) > 0 {
		merged, n := requests[0], 1
		// Only requests that lead with the same column can share a seek.
		for ; n < len(requests) && requests[n].table == merged.table; n++ {
			merged.includes = slices.Concat(merged.includes, requests[n].keys, requests[n].includes)
		}
		shared := !slices.ContainsFunc(requests[:n], func(r indexRequest) bool { return len(r.keys) == 0 || r.keys[0] != merged.keys[0] })
		if requests = requests[n:]; n > 1 && shared {
			merged.includes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(merged.includes))),
				func(name string) bool { return slices.Contains(merged.keys, name) })
			c.report(nil, finding.Info, "%d requests on %s lead with %s.", n, merged.table, merged.keys[0]).SQL = merged.sql()
		}
	}
}

func implicitConversion(c *scope) {
	var seeks, estimates []string
	for _, w := range c.warnings() {
		for convert := range w.Find("PlanAffectingConvert") {
			if text := excerpt(tidy(convert.Attr("Expression"))); convert.Attr("ConvertIssue") == "Seek Plan" {
				seeks = append(seeks, text)
			} else {
				estimates = append(estimates, text)
			}
		}
	}
	if len(seeks) > 0 {
		c.report(nil, finding.Warning, "May prevent a seek: %s.", finding.List(slices.Compact(seeks), 3))
	} else if len(estimates) > 0 {
		c.report(nil, finding.Info, "May affect an estimate, unless it is only output: %s.", finding.List(slices.Compact(estimates), 2))
	}
}

func noJoinPredicate(c *scope) {
	for op, w := range c.warnings() {
		if !w.Flag("NoJoinPredicate") {
			continue
		}
		if op == nil {
			c.report(nil, finding.Info, "The engine reports a join without a predicate.")
			continue
		}
		outer, inner := op.child(0).source().Rows, op.child(1).source().Rows/max(op.child(1).source().runs, 1)
		severity := finding.Info
		// With outer references, the condition was only pushed into the inner side.
		if outer > 1 && inner > 1 && op.detail.Child("OuterReferences") == nil {
			severity = finding.Grade(outer*inner, 0, 1e6)
		}
		c.report(op, severity, "%s rows are joined to %s each.", num(outer), num(inner))
	}
}

func noStatistics(c *scope) {
	for op, w := range c.warnings() {
		for _, column := range w.Child("ColumnsWithNoStatistics").All() {
			f := c.report(op, finding.Warning, "No statistics on %s, so its row counts are guesses.", sqlName(column, "Table", "Column"))
			if isTableColumn(column) {
				f.SQL = fmt.Sprintf("CREATE STATISTICS %s ON %s (%s);", tsql.QuoteIfNeeded("ST_"+column.Attr("Column")), sqlName(column, "Schema", "Table"), sqlName(column, "Column"))
			}
		}
	}
}

func unmatchedIndex(c *scope) {
	for index := range c.plan.Child("UnmatchedIndexes").Find("Object") {
		c.report(nil, finding.Warning, "Parameterization kept %s from being used.", sqlName(index, "Table", "Index"))
	}
}

func spill(c *scope) {
	for op, w := range c.warnings() {
		details := cmp.Or(w.Child("SortSpillDetails"), w.Child("HashSpillDetails"), w.Child("ExchangeSpillDetails"))
		if details == nil && w.Child("SpillToTempDb") == nil && w.Child("SpillOccurred") == nil {
			continue
		}
		facts, severity := []string{"Spilled"}, finding.Warning
		if pages := details.Number("WritesToTempDb"); pages > 0 {
			facts[0] += " " + size(pages*8)
		}
		if level := w.Child("SpillToTempDb").Number("SpillLevel"); level > 0 {
			facts[0] += " at level " + num(level)
		}
		if op != nil && len(op.Children) > 0 && op.child(0).source().Actual {
			input := op.child(0).source()
			facts = append(facts, fmt.Sprintf("%s rows came in, %s were expected", num(input.Rows), num(input.Expected())))
		}
		if op != nil && c.Timed {
			facts, severity = append(facts, c.share(op.Share)), c.grade(op.Share)
		}
		c.report(op, severity, "%s.", strings.Join(facts, "; "))
	}
}

const clientWait = "ASYNC_NETWORK_IO"

func (s *Statement) waitsOnClient() bool {
	return slices.ContainsFunc(s.plan.Child("WaitStats").All(), func(wait *xmltree.Node) bool {
		return wait.Attr("WaitType") == clientWait && wait.Number("WaitTimeMs") >= s.Elapsed/2
	})
}

func significantWaits(c *scope) {
	for _, wait := range c.plan.Child("WaitStats").All() {
		kind, ms := wait.Attr("WaitType"), wait.Number("WaitTimeMs")
		// Waits add up over threads, and threads always wait for one another.
		share := ms / max(c.Elapsed, 1)
		if kind != clientWait { // only one thread talks to the client
			share /= max(c.plan.Number("DegreeOfParallelism"), 1)
		}
		if ms >= 100 && share >= 0.1 && !waits.IsBenign(kind) && !waits.IsBetweenThreads(kind) {
			c.report(nil, c.grade(share), "%s for %s over all threads, in a run of %s: %s", kind, millis(ms), millis(c.Elapsed), waits.Explain(kind))
		}
	}
}
