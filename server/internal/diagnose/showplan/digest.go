package showplan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Digest is a plan as a model should read it.
type Digest struct {
	Kind           string            `json:"kind"` // estimated or actual
	Findings       []finding.Finding `json:"findings"`
	PlanCount      int               `json:"planCount,omitempty"` // if there are several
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

// anyLength is no limit on a text. It leaves room for shorten.OneLine to add 1.
const anyLength = math.MaxInt - 1

// The levels of detail.
var (
	Brief = Detail{findingsPerRule: 3, operators: 22, text: 200, condition: 90}
	Whole = Detail{findingsPerRule: math.MaxInt, operators: math.MaxInt, text: anyLength, condition: anyLength}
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
	d := &Digest{
		Kind:           p.Kind(),
		Findings:       p.Findings(),
		StatementCount: p.StatementCount,
		OperatorCount:  p.OperatorCount,
		Statements:     []StatementDigest{},
	}
	if p.PlanCount > 1 {
		d.PlanCount = p.PlanCount
	}
	if detail != Whole {
		d.Findings = p.shorten(d.Findings, detail)
	}
	planned := p.Costliest()
	for _, s := range planned {
		own := detail
		if detail != Whole && s.isMinorBeside(planned[0]) {
			own.operators = 0
			own.text = 100
		}
		d.Statements = append(d.Statements, s.digest(own))
	}
	for _, s := range p.Statements {
		if len(s.Operators) == 0 && (detail == Whole || len(planned) == 0) {
			d.Statements = append(d.Statements, s.digest(detail))
		}
	}
	return d
}

// BriefLength is the number of statements in a brief digest: those with a plan, or all if none has one.
func (p *Plan) BriefLength() int { return cmp.Or(len(p.Costliest()), len(p.Statements)) }

func (p *Plan) shorten(findings []finding.Finding, detail Detail) []finding.Finding {
	findings = finding.Brief(findings, detail.findingsPerRule)
	for i := range findings {
		f := &findings[i]
		f.Evidence = shorten.OneLine(f.Evidence, 500)
		if len(p.Statements) == 1 {
			f.Where = strings.TrimPrefix(strings.TrimPrefix(f.Where, "statement 1"), ", ")
		}
	}
	return findings
}

// isMinorBeside reports whether the statement hardly counts beside the costliest, and so needs no tree.
func (s *Statement) isMinorBeside(costliest *Statement) bool {
	if s == costliest || len(s.Findings) > 0 || s.Elapsed > costliest.Elapsed/20 {
		return false
	}
	// A statement that did not run has no time to be judged by.
	return costliest.Timed && s.Actual || s.Cost < costliest.Cost/20
}

func (s *Statement) digest(detail Detail) StatementDigest {
	text := strings.TrimSpace(s.Text)
	if detail != Whole {
		text = finding.SQL(tsql.Dialect, text, detail.text)
	}
	return StatementDigest{
		Number:     s.Number,
		Module:     s.Module,
		Text:       text,
		Summary:    s.Summary(),
		Parameters: shorten.OneLine(s.parameters(), detail.text),
		Tree:       s.tree(detail),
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
	if dop > 1 {
		parts = append(parts, "DOP "+num(dop))
	}
	add(grant, "grant "+size(grant))
	for _, wait := range s.longestWaits() {
		add(wait.Number("WaitTimeMs"), wait.Attr("WaitType")+" "+millis(wait.Number("WaitTimeMs")))
	}
	if s.mostlyOutside() {
		parts = append(parts, "only "+millis(s.operatorTime)+" in the operators")
	}
	if s.Timed {
		return strings.Join(parts, ", ") + "; shares are of time"
	}
	return strings.Join(parts, ", ") + "; shares are of cost"
}

func (s *Statement) longestWaits() []*xmltree.Node {
	const most = 3
	longest := slices.DeleteFunc(slices.Clone(s.plan.Child("WaitStats").All()), func(wait *xmltree.Node) bool {
		return wait.Number("WaitTimeMs") < s.Elapsed/20 || waits.IsBenign(wait.Attr("WaitType"))
	})
	slices.SortStableFunc(longest, func(a, b *xmltree.Node) int {
		return cmp.Compare(b.Number("WaitTimeMs"), a.Number("WaitTimeMs"))
	})
	return longest[:min(len(longest), most)]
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
	// A finding ranks its operator by severity. Even the mildest adds a little.
	boost := map[*Operator]float64{}
	for _, f := range s.Findings {
		boost[f.Operator] = max(boost[f.Operator], float64(f.Severity)+0.1)
	}
	ranked := slices.Clone(s.Operators)
	slices.SortStableFunc(ranked, func(a, b *Operator) int { return cmp.Compare(boost[b]+b.Share, boost[a]+a.Share) })

	shown := map[*Operator]bool{}
	crowded := len(s.Operators) > limit
	for _, op := range ranked {
		if len(shown) >= limit {
			break
		}
		if limit != Whole.operators && boost[op] == 0 && op.isMinor(crowded) {
			continue
		}
		shown[op] = true
		for _, join := range op.joinsAbove(3) {
			shown[join] = true
		}
	}
	return shown
}

// isMinor reports whether a brief tree can do without the operator. The root stays, unless it only
// computes values. So does one that touches a table, unless the tree is crowded.
func (op *Operator) isMinor(crowded bool) bool {
	onlyComputes := len(op.Children) == 1 && op.Physical == "Compute Scalar"
	keptAsRoot := op.Parent == nil && !onlyComputes
	keptForTable := op.object != nil && !crowded
	return op.Share < 0.01 && !keptAsRoot && !keptForTable
}

// joinsAbove lists the nearest ancestors that have several inputs.
func (op *Operator) joinsAbove(most int) (joins []*Operator) {
	for up := op.Parent; up != nil && len(joins) < most; up = up.Parent {
		if len(up.Children) > 1 {
			joins = append(joins, up)
		}
	}
	return joins
}

func (s *Statement) tree(detail Detail) (lines []string) {
	const deepest = 30
	shown := s.shown(detail.operators)
	depths := make(map[*Operator]int, len(s.Operators))
	for _, op := range s.Operators {
		depths[op] = depths[op.Parent]
		if shown[op] {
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
	condition := shorten.OneLine(op.Condition(), longestCondition)
	parts := []string{fmt.Sprint("#", op.ID), op.Name(), op.Object(), percent(op.Share), op.Counts(), condition}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Counts is the operator's rows over all its runs.
func (op *Operator) Counts() string {
	if op.NeverRan() {
		return "never ran"
	}
	text := "est " + num(op.Expected())
	if op.Actual {
		text = num(op.Rows) + " rows (" + text + ")"
	}
	if op.Runs >= 2 {
		text += " in " + num(op.Runs) + " runs"
	}
	return text
}
