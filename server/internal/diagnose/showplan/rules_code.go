package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var codeRules = []Rule{
	{
		Rule: finding.Rule{
			ID:     "scalar-function",
			When:   "A scalar function is called for 100 rows or more",
			Advice: "It runs once for each row, its cost is hidden, and it prevents parallelism. Inline its logic.",
		},
		operator:     scalarFunction,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "scalar-function-time",
			When:   "Scalar functions took time; critical at 1 s",
			Advice: "Rewrite them as inline table functions, called with APPLY.",
		},
		statement: scalarFunctionTime,
	},
	{
		Rule: finding.Rule{
			ID:     "dynamic-cursor",
			When:   "A cursor is dynamic",
			Advice: "Declare it LOCAL STATIC or FAST_FORWARD, or replace it with one statement.",
		},
		statement:    dynamicCursor,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "remote-query",
			When:   "Rows come from a linked server, or go to one",
			Advice: "Filter on the remote side, and copy what is needed into a #temp table once.",
		},
		operator:     remoteQuery,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "forced-index",
			When:   "A hint forces an index, a seek or a scan",
			Advice: "Try it without the hint: the data may have outgrown it.",
		},
		operator: forcedIndex,
	},
	{
		Rule: finding.Rule{
			ID:     "forced-plan",
			When:   "A plan guide or Query Store forces the plan",
			Advice: "Changing indexes or statistics will not change it until it is unforced.",
		},
		statement: forcedPlan,
	},
	{
		Rule: finding.Rule{
			ID:     "many-indexes-modified",
			When:   "One statement maintains 5 or more indexes of a table",
			Advice: "Each adds to every write. See whether all of them are read.",
		},
		statement: manyIndexesModified,
	},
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
	rows := max(op.RowsRead, op.child(0).producer().Rows)
	if call := op.detail.First("UserDefinedFunction"); call != nil && rows >= 100 && !call.Flag("IsClrFunction") {
		c.report(op, finding.Warning, "%s is called for about %s rows.", tidy(call.Attr("FunctionName")), num(rows))
	}
}

func scalarFunctionTime(c *scope) {
	if ms := c.plan.Child("QueryTimeStats").Number("UdfElapsedTime"); ms > 0 && ms >= c.Elapsed/10 {
		c.report(nil, finding.Grade(ms, 0, 1000), "%s of the %s was spent in scalar functions.",
			millis(ms), millis(c.Elapsed))
	}
}

func dynamicCursor(c *scope) {
	if c.cursor.Attr("CursorActualType") == "Dynamic" {
		c.report(nil, finding.Warning, "Cursor %s reads the tables again at each fetch.", c.cursor.Attr("CursorName"))
	}
}

func remoteQuery(c *scope, op *Operator) {
	if strings.HasPrefix(op.Physical, "Remote ") {
		const rowsPerCall = 100 // a round trip costs about as much as this many rows
		load := max(op.Rows, rowsPerCall*op.Runs)
		c.report(op, finding.Grade(load, manyRows, neverCritical), "%s rows in %s call(s) to [%s].",
			num(op.Rows), num(op.Runs), op.detail.Attr("RemoteSource"))
	}
}

func forcedIndex(c *scope, op *Operator) {
	// The engine sets these flags on its own reads too, so the statement must hold a hint.
	forced := op.detail.Flag("ForcedIndex") || op.detail.Flag("ForceSeek") || op.detail.Flag("ForceScan")
	if !forced || op.Physical == "Key Lookup" {
		return
	}
	if c.hasHint("INDEX") || c.hasHint("FORCESEEK") || c.hasHint("FORCESCAN") {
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
