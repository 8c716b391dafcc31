package htmlpage

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
)

// The grid of operators, in pixels. The template draws each as 176 by 66.
const nodeWidth, nodeHeight, columnWidth, rowHeight, margin = 176, 66, 212, 90, 22

type drawnStatement struct {
	*showplan.Statement
	Width, Height int
	Nodes         []*drawnNode
	Findings      []drawnFinding
}

type drawnNode struct {
	Anchor, Class, Name, Object, Share, Counts, Details, Path string
	X, Y, Bar                                                 int
	Thickness                                                 string
	Pins                                                      []drawnFinding
}

type drawnFinding struct {
	finding.Finding
	Number, X int
	Anchor    string
}

// Plan draws each statement's operators, with its findings pinned to them. The notes say what is left out.
func Plan(w io.Writer, title string, plan *showplan.Plan, notes []string) error {
	var statements []*drawnStatement
	findings := 0
	for _, s := range plan.Costliest() {
		statements = append(statements, draw(s, findings))
		findings += len(s.Findings)
	}
	summary := fmt.Sprintf("An %s plan with %d operators and %d finding(s)", plan.Kind(), plan.OperatorCount, findings)
	data := map[string]any{"Title": title, "Summary": summary, "Notes": notes, "Statements": statements}
	return render(w, "plan.tmpl", data)
}

// draw lays the tree out as SSMS does: the first input beside its parent, the others below.
func draw(s *showplan.Statement, findingsBefore int) *drawnStatement {
	d := &drawnStatement{Statement: s}
	nodes := map[*showplan.Operator]*drawnNode{}
	y := margin - rowHeight
	for i, op := range s.Operators {
		n := describe(op)
		n.Anchor, n.X = fmt.Sprintf("s%d-%d", s.Number, i), margin
		if op.Parent == nil || op != op.Parent.Children[0] {
			y += rowHeight
		}
		if n.Y = y; op.Parent != nil {
			parent := nodes[op.Parent]
			n.X = parent.X + columnWidth
			n.Path = fmt.Sprintf("M%d %dH%d", n.X, y+nodeHeight/2, parent.X+nodeWidth)
			if y != parent.Y {
				n.Path = fmt.Sprintf("M%d %dH%dV%d", n.X, y+nodeHeight/2, parent.X+nodeWidth/2, parent.Y+nodeHeight)
			}
		}
		nodes[op], d.Nodes = n, append(d.Nodes, n)
		d.Width, d.Height = max(d.Width, n.X+nodeWidth+margin), y+nodeHeight+margin
	}
	for i, f := range slices.SortedStableFunc(slices.Values(s.Findings), func(a, b showplan.Located) int { return finding.Compare(a.Finding, b.Finding) }) {
		drawn := drawnFinding{Finding: f.Finding, Number: findingsBefore + i + 1}
		if n := nodes[f.Operator]; n != nil {
			if drawn.Anchor, drawn.X = n.Anchor, nodeWidth-14-21*len(n.Pins); n.Pins == nil {
				n.Class = f.Severity.String()
			}
			n.Pins = append(n.Pins, drawn)
		}
		d.Findings = append(d.Findings, drawn)
	}
	return d
}

func describe(op *showplan.Operator) *drawnNode {
	name, kind, _ := strings.Cut(strings.TrimSuffix(op.Name(), ")"), " (")
	n := &drawnNode{
		Name: shorten(strings.Replace(name, "Clustered Index", "Clustered", 1), 17), Object: shorten(kind+op.Object(), 26), Counts: shorten(op.Counts(), 27),
		Share: finding.Percent(op.Share), Bar: int(op.Share * (nodeWidth - 16)),
		Thickness: fmt.Sprintf("%.1f", min(1+2*math.Log10(1+max(op.Rows, 0)), 20)),
		Details:   fmt.Sprintf("#%d %s %s\n%s\n%s", op.ID, op.Name(), op.Object(), op.Counts(), op.Condition()),
	}
	if op.NeverRan() {
		n.Class = "idle"
	}
	return n
}

func shorten(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}
