// Package showplan turns execution plan XML into findings and a digest. It does no I/O.
package showplan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// Root is the name of a plan's root element.
const Root = "ShowPlanXML"

// Plan is a parsed and analysed plan.
type Plan struct {
	Statements []*Statement
	// StatementCount counts statements as written; a cursor has one for each of its plans here.
	StatementCount, OperatorCount int
}

// Statement is one statement, with its plan if it has one.
type Statement struct {
	Number    int
	Text      string
	Module    string // the procedure or function that it is in
	Cost      float64
	Operators []*Operator // parents first
	Findings  []Located
	// Actual: it has run-time counts. Timed: its operators have times, too.
	Actual, Timed      bool
	Elapsed, CPU       float64 // ms
	Reads              float64 // logical
	elem, plan, cursor *xmltree.Node
}

// Parse reads a plan's XML, and applies the rules.
func Parse(text string) (*Plan, error) {
	document, err := xmltree.Parse(text, Root)
	if err != nil {
		return nil, err
	}
	return FromTree(document)
}

// FromTree is Parse for a document that is read already.
func FromTree(document *xmltree.Node) (*Plan, error) {
	p := new(Plan)
	if p.walk(document, nil, ""); len(p.Statements) == 0 {
		return nil, errors.New("the plan holds no statement")
	}
	for _, s := range p.Statements {
		s.measure()
		s.applyRules()
		p.OperatorCount += len(s.Operators)
	}
	return p, nil
}

// walk finds statements at any depth: in conditions, cursors, procedures and functions.
func (p *Plan) walk(n *xmltree.Node, s *Statement, module string) {
	add := func(next Statement) {
		next.Number = len(p.Statements) + 1
		s = &next
		p.Statements = append(p.Statements, s)
	}
	switch {
	case strings.HasPrefix(n.Name, "Stmt"):
		if add(Statement{Text: n.Attr("StatementText"), Module: module, elem: n, cursor: n.Child("CursorPlan")}); s.Text != "" {
			p.StatementCount++
		}
	case n.Name == "StoredProc" || n.Name == "UDF":
		module = tidy(n.Attr("ProcName"))
	case n.Name == "QueryPlan" && s != nil:
		if s.plan != nil {
			add(Statement{Text: s.Text, Module: module, elem: s.elem})
		}
		s.plan = n
		for root := range n.Find("RelOp") {
			s.addOperator(root, nil)
		}
		return
	}
	for _, child := range n.Children {
		p.walk(child, s, module)
	}
}

func (s *Statement) measure() {
	var totalCost, totalTime float64
	for _, op := range slices.Backward(s.Operators) {
		op.measure()
		totalCost, totalTime, s.Reads = totalCost+op.Cost, totalTime+op.Time, s.Reads+op.Reads
		s.Actual = s.Actual || op.Actual
	}
	// In a plan of a few milliseconds, times are rounding noise.
	s.Timed = totalTime >= 10
	for _, op := range s.Operators {
		if s.Timed {
			op.Share = op.Time / totalTime
		} else if totalCost > 0 {
			op.Share = op.Cost / totalCost
		}
	}
	for _, op := range slices.Backward(s.Operators) {
		if op.subtreeShare += op.Share; op.Parent != nil {
			op.Parent.subtreeShare += op.subtreeShare
		}
	}
	times := s.plan.Child("QueryTimeStats")
	s.Elapsed, s.CPU = times.Number("ElapsedTime"), times.Number("CpuTime")
	if len(s.Operators) > 0 {
		s.Cost = cmp.Or(s.elem.Number("StatementSubTreeCost"), s.Operators[0].subtreeCost)
		s.Elapsed = cmp.Or(s.Elapsed, s.Operators[0].elapsed)
	}
}

// slight reports whether the statement is known to be too quick to be worth tuning.
func (s *Statement) slight() bool {
	if s.plan.Child("QueryTimeStats") != nil || s.Timed {
		return s.Elapsed < 50
	}
	return s.Cost < 0.5 && !slices.ContainsFunc(s.Operators, func(op *Operator) bool { return op.RowsRead >= 10_000 })
}

// Costliest orders the statements that have a plan, by time if they ran, else by cost.
func (p *Plan) Costliest() []*Statement {
	planned := slices.DeleteFunc(slices.Clone(p.Statements), func(s *Statement) bool { return len(s.Operators) == 0 })
	slices.SortStableFunc(planned, func(a, b *Statement) int {
		return cmp.Or(cmp.Compare(b.Elapsed, a.Elapsed), cmp.Compare(b.Cost, a.Cost))
	})
	return planned
}

// Merge joins the plans of several batches into one document that SSMS can open.
func Merge(plans []string) string {
	const open, end = "<BatchSequence>", "</BatchSequence>"
	head, tail, found := strings.Cut(plans[0], end)
	if !found {
		return plans[0]
	}
	parts := []string{head}
	for _, plan := range plans[1:] {
		_, batches, _ := strings.Cut(plan, open)
		batches, _, _ = strings.Cut(batches, end)
		parts = append(parts, batches)
	}
	return strings.Join(append(parts, end, tail), "")
}
