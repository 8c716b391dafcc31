package showplan

import (
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

const pageSize = 8 // KB

func spill(c *scope) {
	for op, w := range c.warnings() {
		amount, spilled := spilledAmount(w)
		if !spilled {
			continue
		}
		facts := []string{amount}
		cause, advice := c.spillCause(op)
		if cause != "" {
			facts = append(facts, cause)
		}
		severity := finding.Warning
		if op != nil && c.Timed {
			facts = append(facts, c.share(op.Share))
			severity = c.grade(op.Share)
		}
		f := c.report(op, severity, "%s.", strings.Join(facts, "; "))
		advise(f, advice)
	}
}

func spilledAmount(warnings *xmltree.Node) (text string, spilled bool) {
	var written, read, level float64
	for _, w := range warnings.Children {
		spilled = spilled || strings.Contains(w.Name, "Spill")
		written += w.Number("WritesToTempDb")
		read += w.Number("ReadsFromTempDb")
		level = max(level, w.Number("SpillLevel"))
	}
	// Some sorts, as in an index build, count hardly any of their writes. The pages read back show the size.
	text = "Spilled"
	if pages := max(written, read); pages > 0 {
		text += " " + size(pages*pageSize)
	}
	if read > written {
		text += " (as read back)"
	}
	if level > 0 {
		text += " at level " + num(level)
	}
	return text, spilled
}

// spillCause says why memory ran short and what would help, as far as the plan shows.
func (c *scope) spillCause(op *Operator) (cause, advice string) {
	if op == nil || !op.child(0).producer().Actual {
		return "", ""
	}
	if op.isExchange() {
		return "its threads were waiting for one another to keep rows in order",
			"More memory would not help. Try a hash join in place of a merge join, or a lower MAXDOP."
	}
	// A hash aggregate holds its groups; other operators hold their input.
	held := op.child(0).producer()
	what := "rows came in"
	if op.Physical == "Hash Match" && len(op.Children) == 1 {
		held = op
		what = "groups were made"
	}
	cause = fmt.Sprintf("%s %s, %s were expected", num(held.Rows), what, num(held.Expected()))
	grant := c.plan.Child("MemoryGrantInfo")
	wanted, granted := grant.Number("DesiredMemory"), grant.Number("GrantedMemory")
	switch {
	case granted > 0 && wanted > 1.1*granted:
		return fmt.Sprintf("%s; the statement wanted %s and was allowed %s", cause, size(wanted), size(granted)),
			"The grant was capped. Carry fewer rows or narrower columns, supply the order from an index, " +
				"or allow a query more memory."
	case held.Rows > 1.2*held.Expected():
		return cause, "Mend the estimate that feeds it, which sized its memory."
	}
	return cause, "Rows were not underestimated, so they are wider than assumed or uneven over threads. " +
		"Carry narrower columns, supply the order from an index, or try MIN_GRANT_PERCENT."
}
