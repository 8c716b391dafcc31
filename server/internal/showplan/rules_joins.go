package showplan

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

var joinRules = []Rule{
	{Rule: rule("eager-index-spool", "The engine builds a temporary index at each execution",
		"It builds on one thread, and asks for no missing index. Create the index for good."), operator: eagerIndexSpool},
	{Rule: rule("lazy-spool", "A lazy spool has over 100 rebinds, and under 5 rewinds for each",
		"The cache rarely hits. Index the inner side, or try OPTION (NO_PERFORMANCE_SPOOL)."), operator: lazySpool},
	{Rule: rule("busy-inner-side", "A loop's inner side runs over 100,000 times; critical at 1,000,000",
		"A hash or merge join suits this many rows; see why the outer side was thought small, or what prevents one."), operator: busyInnerSide},
	{Rule: rule("loop-over-every-pair", "A loop tests its condition on 1,000,000 pairs, and keeps under 1%",
		"The inner side is replayed whole for each outer row. Join on bare, indexed columns of the same type."), operator: loopOverEveryPair},
	{Rule: rule("many-to-many-merge", "A many-to-many merge join takes 10% of the statement",
		"It replays duplicates through tempdb. Make one side unique, or use a hash join."), operator: manyToMany},
	{Rule: rule("or-in-join", "A join's OR is expanded into ranges for each outer row",
		"Write one join for each condition, and combine them with UNION."), operator: orInJoin},
	{Rule: rule("not-in-nullable", "NOT IN on a nullable column adds a search for NULLs",
		"Use NOT EXISTS, which also still returns rows when the list holds a NULL."), operator: notInNullable},
}

func eagerIndexSpool(c *scope, op *Operator) {
	source := op.child(0).source()
	if op.Physical != "Index Spool" || op.Logical != "Eager Spool" || source.Rows < 1000 {
		return
	}
	f := c.report(op, max(c.grade(op.subtreeShare), finding.Warning), "Indexes %s rows, %s.", num(source.Rows), c.share(op.subtreeShare))
	var keys, includes []string
	for columns := range op.detail.Find("RangeColumns") {
		keys = append(keys, columnsOf(columns)...)
	}
	keys = slices.Compact(keys)
	for _, name := range columnsOf(op.elem.Child("OutputList")) {
		if !slices.Contains(keys, name) {
			includes = append(includes, name)
		}
	}
	if source.object != nil && len(keys) > 0 {
		f.SQL = tsql.CreateIndex(sqlName(source.object, "Schema", "Table"), tsql.QuoteAll(keys), tsql.QuoteAll(includes))
	}
}

func lazySpool(c *scope, op *Operator) {
	isCache := op.Logical == "Lazy Spool" && op.Physical != "Row Count Spool" && op.onInnerSide() && !op.detail.Flag("Stack")
	// A spool under a window's Segment replays a group; it is no cache.
	if isCache && len(op.Children) > 0 && op.child(0).Physical != "Segment" && op.rebinds > 100 && op.rewinds < 5*op.rebinds && op.subtreeShare >= 0.1 {
		c.report(op, finding.Warning, "%s misses (rebinds) against %s hits (rewinds).", num(op.rebinds), num(op.rewinds))
	}
}

func busyInnerSide(c *scope, op *Operator) {
	inner := op.child(1)
	runs := inner.source().Executions
	if op.Physical != "Nested Loops" || runs <= 100_000 || inner.subtreeShare < 0.2 || op.onInnerSide() && runs <= op.Executions*2 ||
		strings.HasSuffix(inner.source().Physical, "Lookup") {
		return
	}
	f := c.report(op, min(finding.Grade(runs, 0, 1_000_000), c.grade(inner.subtreeShare)), "The inner side runs %s times, %s.", num(runs), c.share(inner.subtreeShare))
	f.Weight += inner.subtreeShare / 2 * max(c.Elapsed, c.Cost)
}

func loopOverEveryPair(c *scope, op *Operator) {
	inner := op.child(1).source()
	if share := op.Share + op.child(1).subtreeShare; op.Physical == "Nested Loops" && op.predicate() != nil && !strings.Contains(op.Logical, "Semi") &&
		inner.runs > 1 && inner.Rows >= 1e6 && op.Rows < inner.Rows/100 && share >= 0.2 {
		c.report(op, c.grade(share), "Tests %s pairs to keep %s, %s: %s", num(inner.Rows), num(op.Rows), c.share(share), excerpt(scalarText(op.predicate())))
	}
}

func manyToMany(c *scope, op *Operator) {
	// Without worktable reads, no duplicates were met.
	if op.Physical == "Merge Join" && op.detail.Flag("ManyToMany") && op.Share >= 0.1 && (!c.Timed || op.Reads > 0) {
		c.report(op, finding.Warning, "Returns %s rows, %s.", num(op.Rows), c.share(op.Share))
	}
}

func orInJoin(c *scope, op *Operator) {
	if op.Physical != "Concatenation" || !op.onInnerSide() || len(op.Children) < 2 || op.Executions < 100 ||
		slices.ContainsFunc(op.Children, func(child *Operator) bool { return child.source().Physical != "Constant Scan" }) {
		return
	}
	for up := op.Parent; up != nil && up.Physical != "Nested Loops"; up = up.Parent {
		if up.Physical == "Merge Interval" {
			c.report(op, finding.Warning, "%d ranges are built and merged %s times.", len(op.Children), num(op.Executions))
		}
	}
}

func notInNullable(c *scope, op *Operator) {
	if op.Physical != "Row Count Spool" || op.Parent == nil || !strings.Contains(op.Parent.Logical, "Anti Semi") {
		return
	}
	for below := op.child(0); below.elem != nil; below = below.child(0) {
		if strings.Contains(below.predicate().Attr("ScalarString"), "IS NULL") || strings.Contains(below.SeekKeys(), "NULL") {
			c.report(op, max(c.grade(op.subtreeShare), finding.Warning), "%s is checked for NULLs %s times, %s.", below.Table(), num(op.Executions), c.share(op.subtreeShare))
			return
		}
	}
}
