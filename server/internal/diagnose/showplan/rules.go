package showplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Rule looks at a whole statement, or at each operator that ran.
type Rule struct {
	finding.Rule
	statement func(*scope)
	operator  func(*scope, *Operator)
	// evenIfSlight has the rule applied even to a statement that costs next to nothing.
	evenIfSlight bool
}

// Rules is every plan rule, by area.
var Rules = slices.Concat(engineRules, accessRules, estimateRules, joinRules, resourceRules, codeRules)

// Located is a finding with the operator that it is about, if it is about one.
type Located struct {
	finding.Finding
	Operator *Operator
}

// scope is one rule at work on one statement.
type scope struct {
	*Statement
	rule *Rule
}

func (s *Statement) applyRules() {
	slight := s.slight()
	for i := range Rules {
		c := &scope{s, &Rules[i]}
		if slight && !c.rule.evenIfSlight {
			continue
		}
		if c.rule.statement != nil {
			c.rule.statement(c)
		}
		for _, op := range s.Operators {
			if c.rule.operator != nil && !op.NeverRan() {
				c.rule.operator(c, op)
			}
		}
	}
}

// report records a finding about an operator, or with nil about the statement.
func (c *scope) report(op *Operator, severity finding.Severity, evidence string, args ...any) *finding.Finding {
	share := 0.5
	if op != nil {
		share = op.Share
	}
	f := c.rule.Found(severity, c.place(op), evidence, args...)
	f.Weight = share * max(c.Elapsed, c.Cost)
	c.Findings = append(c.Findings, Located{f, op})
	return &c.Findings[len(c.Findings)-1].Finding
}

// place names an operator of the statement, or with nil the statement.
func (s *Statement) place(op *Operator) string {
	if op == nil {
		return fmt.Sprint("statement ", s.Number)
	}
	return strings.TrimSpace(fmt.Sprintf("statement %d, #%d %s %s", s.Number, op.ID, op.Name(), op.Table()))
}

// advise puts advice that fits the evidence, if there is any, in place of the rule's own.
func advise(f *finding.Finding, advice string) { f.Advice = cmp.Or(advice, f.Advice) }

// share puts a share of the statement into words, such as "40% of the time".
func (c *scope) share(share float64) string {
	switch {
	case !c.Timed:
		return percent(share) + " of the cost"
	case c.mostlyOutside():
		return percent(share) + " of the operators' " + millis(c.operatorTime)
	}
	return percent(share) + " of the time"
}

// grade is the severity of a fault that takes this share of the statement. In a short statement
// it is never critical.
func (c *scope) grade(share float64) finding.Severity {
	severity := finding.Grade(share, 0.1, 0.5)
	if c.Timed && c.Elapsed < 1000 || !c.Timed && c.Cost < 50 {
		return min(severity, finding.Warning)
	}
	return severity
}

var (
	num     = finding.Number
	millis  = finding.Millis
	size    = finding.Kilobytes
	percent = finding.Percent
)

// neverCritical is a threshold for finding.Grade that no real value reaches.
const neverCritical = 1e100

func excerpt(expression string) string { return shorten.OneLine(expression, 140) }
