package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var codeRules = []Rule{
	{Rule: rule("scalar-function", "A scalar function is called for 100 rows or more",
		"It runs once for each row, its cost is hidden, and it prevents parallelism. Inline its logic."), operator: scalarFunction, evenIfSlight: true},
	{Rule: rule("scalar-function-time", "Scalar functions took time; critical at 1 s",
		"Rewrite them as inline table functions, called with APPLY."), statement: scalarFunctionTime},
	{Rule: rule("dynamic-cursor", "A cursor is dynamic",
		"Declare it LOCAL STATIC or FAST_FORWARD, or replace it with one statement."), statement: dynamicCursor, evenIfSlight: true},
	{Rule: rule("remote-query", "Rows come from a linked server, or go to one",
		"Filter on the remote side, and copy what is needed into a #temp table once."), operator: remoteQuery, evenIfSlight: true},
	{Rule: rule("forced-index", "A hint forces an index, a seek or a scan",
		"Try it without the hint: the data may have outgrown it."), operator: forcedIndex},
	{Rule: rule("forced-plan", "A plan guide or Query Store forces the plan",
		"Changing indexes or statistics will not change it until it is unforced."), statement: forcedPlan},
	{Rule: rule("many-indexes-modified", "One statement maintains 5 or more indexes of a table",
		"Each adds to every write. See whether all of them are read."), statement: manyIndexesModified},
}

// hasHint reports whether the statement has these words in a row, outside strings and comments.
func (s *Statement) hasHint(words ...string) bool {
	if !strings.Contains(strings.ToUpper(s.Text), words[len(words)-1]) {
		return false
	}
	tokens := tsql.NewStream(s.Text)
	for i := range tokens.Tokens {
		if tokens.Spells(i, words...) {
			return true
		}
	}
	return false
}

func scalarFunction(c *scope, op *Operator) {
	rows := max(op.RowsRead, op.child(0).source().Rows)
	if call := op.detail.First("UserDefinedFunction"); call != nil && rows >= 100 && !call.Flag("IsClrFunction") {
		c.report(op, finding.Warning, "%s is called for about %s rows.", tidy(call.Attr("FunctionName")), num(rows))
	}
}

func scalarFunctionTime(c *scope) {
	if ms := c.plan.Child("QueryTimeStats").Number("UdfElapsedTime"); ms > 0 && ms >= c.Elapsed/10 {
		c.report(nil, finding.Grade(ms, 0, 1000), "%s of the %s was spent in scalar functions.", millis(ms), millis(c.Elapsed))
	}
}

func dynamicCursor(c *scope) {
	if c.cursor.Attr("CursorActualType") == "Dynamic" {
		c.report(nil, finding.Warning, "Cursor %s reads the tables again at each fetch.", c.cursor.Attr("CursorName"))
	}
}

func remoteQuery(c *scope, op *Operator) {
	if strings.HasPrefix(op.Physical, "Remote ") {
		c.report(op, finding.Grade(max(op.Rows, 100*op.Runs), manyRows, 1e100), "%s rows in %s call(s) to [%s].",
			num(op.Rows), num(op.Runs), op.detail.Attr("RemoteSource"))
	}
}

func forcedIndex(c *scope, op *Operator) {
	// The engine sets these flags on its own reads too, so the statement must hold a hint.
	forced := op.detail.Flag("ForcedIndex") || op.detail.Flag("ForceSeek") || op.detail.Flag("ForceScan")
	if forced && op.Physical != "Key Lookup" && (c.hasHint("INDEX") || c.hasHint("FORCESEEK") || c.hasHint("FORCESCAN")) {
		c.report(op, finding.Info, "A hint chose %s, %s.", op.Object(), c.share(op.Share))
	}
}

func forcedPlan(c *scope) {
	if guide := c.elem.Attr("PlanGuideName"); guide != "" || c.plan.Flag("UsePlan") {
		c.report(nil, finding.Info, "The plan is forced by %s.", cmp.Or(guide, "Query Store or USE PLAN"))
	}
}

func manyIndexesModified(c *scope) {
	var tables []string
	indexes := map[string][]string{}
	for _, op := range c.Operators {
		if op.detail == nil || !slices.Contains([]string{"Update", "SimpleUpdate", "ScalarInsert"}, op.detail.Name) {
			continue
		}
		for object := range op.detail.Find("Object") {
			table, index := sqlName(object, "Schema", "Table"), object.Attr("Index")
			if indexes[table] == nil {
				tables = append(tables, table)
			}
			if !slices.Contains(indexes[table], index) {
				indexes[table] = append(indexes[table], index)
			}
		}
	}
	for _, table := range tables {
		if n := len(indexes[table]); n >= 5 {
			c.report(nil, finding.Info, "%d indexes of %s are maintained.", n, table)
		}
	}
}
