package showplan

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

var accessRules = []Rule{
	{
		Rule: finding.Rule{
			ID:     "key-lookup",
			When:   "100 or more key lookups that take 5% of the statement",
			Advice: "Add these columns to the index that feeds the lookup, or stop selecting them.",
		},
		operator:     lookup("Key Lookup"),
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "rid-lookup",
			When:   "The same on a heap",
			Advice: "Add these columns to the index that feeds the lookup, and consider a clustered index.",
		},
		operator:     lookup("RID Lookup"),
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "seek-with-filter",
			When:   "The same for a seek that keeps under 5%",
			Advice: "The seek is too wide: put the filtered columns in the index's key.",
		},
		operator: seekWithFilter,
	},
	{
		Rule: finding.Rule{
			ID:     "costly-scan",
			When:   "An unfiltered scan of 100,000 rows takes half of the statement",
			Advice: "If all rows are needed, a narrower or a columnstore index reads less.",
		},
		operator: costlyScan,
	},
	{
		Rule: finding.Rule{
			ID:     "function-on-column",
			When:   "A scan filters on a function of a column, or on arithmetic with it",
			Advice: "Leave the column bare and move the work to the other side, or index a computed column.",
		},
		operator: unsargable(isFunction),
	},
	{
		Rule: finding.Rule{
			ID:     "isnull-on-column",
			When:   "A scan filters on ISNULL of a column",
			Advice: "Write it as column = value OR column IS NULL.",
		},
		operator: unsargable(isNullTest),
	},
	{
		Rule: finding.Rule{
			ID:     "case-on-column",
			When:   "A scan filters on a CASE or COALESCE of a column",
			Advice: "Write it with AND and OR on the bare column.",
		},
		operator: unsargable(isCase),
	},
	{
		Rule: finding.Rule{
			ID:     "conversion-on-column",
			When:   "A scan converts the column that it filters on",
			Advice: "Convert the value to the column's type instead.",
		},
		operator: unsargable(isConversion),
	},
	{
		Rule: finding.Rule{
			ID:     "leading-wildcard",
			When:   "A scan filters with LIKE '%...'",
			Advice: "No index can seek this. Anchor the pattern, or use full-text search.",
		},
		operator: leadingWildcard,
	},
	{
		Rule: finding.Rule{
			ID:     "catch-all-predicate",
			When:   "A scan filters on column = @p OR @p IS NULL",
			Advice: "Add OPTION (RECOMPILE), or build the statement from the filters in use.",
		},
		operator: catchAll,
	},
	// This one comes after the rules on a filter's form, since its advice depends on them.
	{
		Rule: finding.Rule{
			ID:     "scan-with-filter",
			When:   "A scan reads 10,000 rows, keeps under 20%, and takes 10% of the statement; critical at 90%",
			Advice: "An index that leads with the filtered columns would read only what is kept.",
		},
		operator: scanWithFilter,
	},
	{
		Rule: finding.Rule{
			ID:     "mismatched-range-seek",
			When:   "A seek goes through a range, because types differ",
			Advice: "Give the value the column's type; most often nvarchar is compared with varchar.",
		},
		operator:     mismatchedSeek,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "late-filter",
			When:   "A filter drops 90% of 10,000 rows after they were joined, sorted or numbered",
			Advice: "Filter earlier: before an outer join or a window function, or with NOT EXISTS.",
		},
		operator: lateFilter,
	},
	{
		Rule: finding.Rule{
			ID:     "top-above-scan",
			When:   "A Top sits on a scan that reads 10,000 rows and 10x what is returned",
			Advice: "The plan counts on an early match. An index on the filter and the order makes that true.",
		},
		operator: topAboveScan,
	},
	{
		Rule: finding.Rule{
			ID:     "costly-sort",
			When:   "A sort of 100,000 rows takes 40% of the statement",
			Advice: "An index in this order removes the sort; otherwise sort fewer or narrower rows.",
		},
		operator: costlySort,
	},
}

const manyRows = 10_000

func lookup(physical string) func(*scope, *Operator) {
	return func(c *scope, op *Operator) {
		if op.Physical != physical || op.Runs < 100 || op.Share < 0.05 {
			return
		}
		columns := append(columnsOf(op.elem.Child("OutputList")), columnsOf(op.predicate())...)
		slices.Sort(columns)
		c.report(op, c.grade(op.Share), "%s lookups, %s, for %s.",
			num(op.Runs), c.share(op.Share), finding.List(slices.Compact(columns), 8))
	}
}

// reportWaste reports a costly read whose filter keeps less than mostKept of its rows.
func (c *scope) reportWaste(op *Operator, mostKept float64, severity finding.Severity) {
	if op.predicate() == nil || op.RowsRead < manyRows || op.Rows >= op.RowsRead*mostKept || op.Share < 0.1 {
		return
	}
	f := c.report(op, severity, "Reads %s rows to keep %s, %s; it filters on %s.",
		num(op.RowsRead), num(op.Rows), c.share(op.Share), finding.List(columnsOf(op.predicate()), 6))
	if op.unseekable {
		advise(f, "Mend the filter's form first: as it is written, no index can seek all of it.")
	}
}

// reportUnseekable reports a filter whose form rules out a seek.
func (c *scope) reportUnseekable(op *Operator, evidence string, args ...any) {
	op.unseekable = true
	c.report(op, c.grade(op.Share), evidence, args...)
}

// thinnedByBitmap reports whether a bitmap dropped some of the rows counted. The filter is not to blame for those.
func (op *Operator) thinnedByBitmap() bool { return op.Actual && op.probesBitmap() }

func scanWithFilter(c *scope, op *Operator) {
	if op.isScan() && !op.thinnedByBitmap() {
		c.reportWaste(op, 0.2, min(c.grade(op.Share), finding.Grade(op.Share, 0, 0.9)))
	}
}

func seekWithFilter(c *scope, op *Operator) {
	if op.isSeek() && !op.thinnedByBitmap() {
		c.reportWaste(op, 0.05, c.grade(op.Share))
	}
}

func costlyScan(c *scope, op *Operator) {
	if op.isScan() && op.detail.Child("Predicate") == nil && op.Rows >= 100_000 && op.Share >= 0.5 && op.Runs <= 1 {
		c.report(op, finding.Info, "Reads all %s rows, %s.", num(op.Rows), c.share(op.Share))
	}
}

func functionName(n *xmltree.Node) string { return strings.ToLower(n.Attr("FunctionName")) }

func isNullTest(n *xmltree.Node) bool { return functionName(n) == "isnull" }

func isFunction(n *xmltree.Node) bool {
	switch n.Name {
	case "Arithmetic":
		return !strings.HasPrefix(n.Attr("Operation"), "BIT_")
	case "Intrinsic":
		return !isNullTest(n)
	}
	return n.Name == "UserDefinedFunction"
}

func isCase(n *xmltree.Node) bool { return n.Name == "IF" }

func isConversion(n *xmltree.Node) bool { return n.Name == "Convert" }

// worthASeek is a scan big enough for its filter's form to matter.
func (op *Operator) worthASeek() bool {
	return op.isScan() && op.predicate() != nil && op.RowsRead >= 1000 && op.Share >= 0.05
}

// unsargable finds a comparison whose column side is wrapped. Functions on the value's side do no harm.
func unsargable(isWrapper func(*xmltree.Node) bool) func(*scope, *Operator) {
	return func(c *scope, op *Operator) {
		if !op.worthASeek() {
			return
		}
		for _, term := range conjuncts(op.predicate()) {
			comparison := term.Child("Compare")
			if like := term.Child("Intrinsic"); functionName(like) == "like" {
				comparison = like
			}
			for _, side := range comparison.All() {
				if len(side.Children) > 0 && isWrapper(side.Children[0]) && op.ownColumnIn(side) != "" {
					c.reportUnseekable(op, "%s cannot be sought, so %s rows are read: %s",
						op.ownColumnIn(side), num(op.RowsRead), excerpt(scalarText(op.predicate())))
					return
				}
			}
		}
	}
}

func leadingWildcard(c *scope, op *Operator) {
	if !op.worthASeek() {
		return
	}
	for like := range op.predicate().Find("Intrinsic") {
		if functionName(like) == "like" && len(like.Children) > 1 {
			// The pattern may be built up, as in '%' + @text: then its first operand counts.
			first := like.Children[1]
			for first.Child("Arithmetic") != nil || first.Child("Convert") != nil {
				first = first.Children[0].Child("ScalarOperator")
			}
			pattern := strings.TrimPrefix(first.Child("Const").Attr("ConstValue"), "N")
			if strings.HasPrefix(pattern, "'%") || strings.HasPrefix(pattern, "'_") {
				c.reportUnseekable(op, "%s LIKE %s reads %s rows.",
					op.ownColumnIn(like), excerpt(pattern), num(op.RowsRead))
				return
			}
		}
	}
}

func catchAll(c *scope, op *Operator) {
	if !op.worthASeek() {
		return
	}
	for _, term := range conjuncts(op.predicate()) {
		if or := term.Child("Logical"); or.Attr("Operation") == "OR" && op.ownColumnIn(or) != "" {
			for _, branch := range or.Children {
				variable := branch.First("ColumnReference").Attr("Column")
				if strings.HasPrefix(variable, "@") && op.ownColumnIn(branch) == "" {
					c.reportUnseekable(op, "One plan serves %s both set and unset, so %s rows are read.",
						variable, num(op.RowsRead))
					return
				}
			}
		}
	}
}

func mismatchedSeek(c *scope, op *Operator) {
	if op.Physical != "Compute Scalar" {
		return
	}
	for call := range op.detail.Find("Intrinsic") {
		if name := functionName(call); name == "getrangewithmismatchedtypes" || name == "getrangethroughconvert" {
			severity := finding.Info
			if !c.slight() && op.Parent != nil && op.Parent.subtreeShare >= 0.5 {
				severity = finding.Warning
			}
			c.report(op, severity, "A seek's range comes from %s, which also blurs its estimate.",
				call.Attr("FunctionName"))
			return
		}
	}
}

func lateFilter(c *scope, op *Operator) {
	if op.Physical != "Filter" || op.predicate() == nil || op.detail.Flag("StartupExpression") {
		return
	}
	// A filter on an aggregate is HAVING, which cannot come earlier.
	input := op.child(0).producer()
	if len(input.Children) == 0 || input.Logical == "Aggregate" {
		return
	}
	if input.Rows < manyRows || op.Rows > input.Rows/10 || op.subtreeShare < 0.3 {
		return
	}
	f := c.report(op, min(c.grade(op.subtreeShare), finding.Warning), "Keeps %s of %s rows, after %s: %s",
		num(op.Rows), num(input.Rows), c.share(op.subtreeShare), excerpt(scalarText(op.predicate())))
	isWindow := input.Physical == "Sequence Project" || input.Physical == "Window Aggregate"
	if isWindow && len(columnsOf(op.predicate())) == 0 {
		advise(f, "It tests a window function's result, so it cannot come earlier. Index the partition and "+
			"order columns; for a few rows of each group, try CROSS APPLY with TOP.")
	}
}

func topAboveScan(c *scope, op *Operator) {
	scan := op.child(0).producer()
	if op.Physical != "Top" || !scan.isScan() || scan.predicate() == nil {
		return
	}
	if scan.Actual && scan.RowsRead >= max(manyRows, 10*scan.Rows) {
		c.report(scan, c.grade(scan.Share), "%s run(s) read %s rows to return %s.",
			num(scan.Runs), num(scan.RowsRead), num(scan.Rows))
	} else if !scan.Actual && scan.Runs > 1 && scan.tableRows() >= manyRows {
		c.report(scan, finding.Warning, "Each of %s runs may read all %s rows.", num(scan.Runs), num(scan.tableRows()))
	}
}

func costlySort(c *scope, op *Operator) {
	if op.Physical != "Sort" || op.Runs >= 2 || op.elem.Child("Warnings") != nil {
		return
	}
	if rows := op.child(0).producer().Rows; rows >= 100_000 && op.Share >= 0.4 {
		c.report(op, min(c.grade(op.Share), finding.Warning), "Sorts %s rows %s, %s.",
			num(rows), excerpt(op.Condition()), c.share(op.Share))
	}
}
