package showplan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/waits"
)

// Digest is a plan as a model should read it.
type Digest struct {
	Kind           string            `json:"kind"` // estimated or actual
	Findings       []finding.Finding `json:"findings"`
	StatementCount int               `json:"statementCount"`
	OperatorCount  int               `json:"operatorCount"`
	Statements     []StatementDigest `json:"statements"` // the costliest first
}

// StatementDigest is one statement's figures and operators.
type StatementDigest struct {
	Number     int      `json:"statement"`
	Module     string   `json:"in,omitempty"`
	Text       string   `json:"text"`
	Summary    string   `json:"summary"`
	Parameters string   `json:"parameters,omitempty"`
	Tree       []string `json:"tree,omitempty"`
}

// Detail is how much of a plan a digest keeps.
type Detail struct{ findingsPerRule, operators, text, condition int }

// The levels of detail.
var (
	Brief = Detail{findingsPerRule: 3, operators: 22, text: 200, condition: 90}
	Whole = Detail{math.MaxInt, math.MaxInt, math.MaxInt - 1, math.MaxInt - 1}
)

// Findings lists every finding, the worst first.
func (p *Plan) Findings() []finding.Finding {
	findings := []finding.Finding{}
	for _, s := range p.Statements {
		for _, f := range s.Findings {
			findings = append(findings, f.Finding)
		}
	}
	slices.SortStableFunc(findings, finding.Compare)
	return findings
}

// Kind is "actual" if any statement has run-time counts, else "estimated".
func (p *Plan) Kind() string {
	if slices.ContainsFunc(p.Statements, func(s *Statement) bool { return s.Actual }) {
		return "actual"
	}
	return "estimated"
}

// Digest summarises the plan.
func (p *Plan) Digest(detail Detail) *Digest {
	d := &Digest{Kind: p.Kind(), Findings: p.Findings(), StatementCount: p.StatementCount, OperatorCount: p.OperatorCount, Statements: []StatementDigest{}}
	statements := p.Costliest()
	if detail != Whole {
		d.Findings = finding.Brief(d.Findings, detail.findingsPerRule)
		for i := range d.Findings {
			f := &d.Findings[i]
			if f.Evidence = finding.Excerpt(f.Evidence, 500); len(p.Statements) == 1 {
				f.Where = strings.TrimPrefix(strings.TrimPrefix(f.Where, "statement 1"), ", ")
			}
		}
	}
	for _, s := range p.Statements {
		if len(s.Operators) == 0 && (detail == Whole || len(statements) == 0) {
			d.Statements = append(d.Statements, s.digest(detail))
		}
	}
	var planned []StatementDigest
	for i, s := range statements {
		own := detail
		// A statement that hardly counts beside the first needs no tree.
		if first := statements[0]; i > 0 && detail != Whole && len(s.Findings) == 0 && s.Elapsed <= first.Elapsed/20 && (first.Timed || s.Cost < first.Cost/20) {
			own.operators, own.text = 0, 100
		}
		planned = append(planned, s.digest(own))
	}
	d.Statements = append(planned, d.Statements...)
	return d
}

func (s *Statement) digest(detail Detail) StatementDigest {
	return StatementDigest{
		Number: s.Number, Module: s.Module, Text: finding.Excerpt(s.Text, detail.text), Summary: s.Summary(),
		Parameters: finding.Excerpt(s.parameters(), detail.text), Tree: s.tree(detail),
	}
}

// Summary is the statement's totals on one line.
func (s *Statement) Summary() string {
	if len(s.Operators) == 0 {
		return "no plan"
	}
	parts := []string{"cost " + num(s.Cost)}
	add := func(value float64, text string) {
		if value > 0 {
			parts = append(parts, text)
		}
	}
	grant := s.plan.Child("MemoryGrantInfo").Number("GrantedMemory")
	dop := s.plan.Number("DegreeOfParallelism")
	add(s.Elapsed, millis(s.Elapsed))
	add(s.CPU, "CPU "+millis(s.CPU))
	add(s.Reads, num(s.Reads)+" reads")
	add(dop-1, "DOP "+num(dop))
	add(grant, "grant "+size(grant))
	listed := 0
	for _, wait := range s.plan.Child("WaitStats").All() { // the engine lists the longest first
		if ms := wait.Number("WaitTimeMs"); listed < 3 && ms >= s.Elapsed/20 && !waits.IsBenign(wait.Attr("WaitType")) {
			listed++
			add(ms, wait.Attr("WaitType")+" "+millis(ms))
		}
	}
	if s.Timed {
		return strings.Join(parts, ", ") + "; shares are of time"
	}
	return strings.Join(parts, ", ") + "; shares are of cost"
}

func (s *Statement) parameters() string {
	var values []string
	for _, p := range s.plan.Child("ParameterList").All() {
		if value := cmp.Or(p.Attr("ParameterRuntimeValue"), p.Attr("ParameterCompiledValue")); value != "" {
			values = append(values, p.Attr("Column")+"="+value)
		}
	}
	return strings.Join(values, ", ")
}

// shown picks the operators with a finding, then the costliest, each with the joins above it.
func (s *Statement) shown(limit int) map[*Operator]bool {
	shown := map[*Operator]bool{}
	flagged := map[*Operator]float64{}
	for _, f := range s.Findings {
		flagged[f.Operator] = max(flagged[f.Operator], float64(f.Severity)+0.1)
	}
	ranked := slices.SortedStableFunc(slices.Values(s.Operators), func(a, b *Operator) int { return cmp.Compare(flagged[b]+b.Share, flagged[a]+a.Share) })
	for _, op := range ranked {
		if len(shown) >= limit {
			break
		}
		minor := flagged[op] == 0 && op.Share < 0.01 && (op.Parent != nil || len(op.Children) == 1 && op.Physical == "Compute Scalar") && (op.object == nil || len(s.Operators) > limit)
		if limit != Whole.operators && minor {
			continue
		}
		shown[op] = true
		for up, added := op.Parent, 0; up != nil && added < 3; up = up.Parent {
			if len(up.Children) > 1 {
				shown[up], added = true, added+1
			}
		}
	}
	return shown
}

func (s *Statement) tree(detail Detail) (lines []string) {
	const deepest = 30
	shown := s.shown(detail.operators)
	depths := make(map[*Operator]int, len(s.Operators))
	for _, op := range s.Operators {
		if depths[op] = depths[op.Parent]; shown[op] {
			lines = append(lines, strings.Repeat(" ", min(depths[op], deepest))+op.line(detail.condition))
			depths[op]++
		}
	}
	if hidden := len(s.Operators) - len(lines); hidden > 0 && len(lines) > 0 {
		lines = append(lines, fmt.Sprintf("(%d minor operators left out)", hidden))
	}
	return lines
}

func (op *Operator) line(longestCondition int) string {
	parts := []string{fmt.Sprint("#", op.ID), op.Name(), op.Object(), percent(op.Share), op.Counts(), finding.Excerpt(op.Condition(), longestCondition)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Counts is the operator's rows over all its runs.
func (op *Operator) Counts() string {
	if op.neverRan() {
		return "never ran"
	}
	text := "est " + num(op.Expected())
	if op.Actual {
		text = num(op.Rows) + " rows (" + text + ")"
	}
	if op.runs >= 2 {
		text += " in " + num(op.runs) + " runs"
	}
	return text
}
