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
const (
	nodeWidth   = 176
	nodeHeight  = 66
	columnWidth = 212
	rowHeight   = 90
	margin      = 22

	pinInset   = 14 // from a node's right edge to its first pin
	pinSpacing = 21
)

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
		if op.Parent == nil || op != op.Parent.Children[0] {
			y += rowHeight
		}
		n := describe(op)
		n.Anchor = fmt.Sprintf("s%d-%d", s.Number, i)
		n.X = margin
		n.Y = y
		if op.Parent != nil {
			n.attachTo(nodes[op.Parent])
		}
		nodes[op] = n
		d.Nodes = append(d.Nodes, n)
		d.Width = max(d.Width, n.X+nodeWidth+margin)
		d.Height = y + nodeHeight + margin
	}
	d.Findings = pinFindings(s.Findings, nodes, findingsBefore)
	return d
}

// attachTo puts the node in the column after its parent's, and draws the line between them.
func (n *drawnNode) attachTo(parent *drawnNode) {
	n.X = parent.X + columnWidth
	middle := n.Y + nodeHeight/2
	if n.Y == parent.Y {
		n.Path = fmt.Sprintf("M%d %dH%d", n.X, middle, parent.X+nodeWidth)
	} else {
		n.Path = fmt.Sprintf("M%d %dH%dV%d", n.X, middle, parent.X+nodeWidth/2, parent.Y+nodeHeight)
	}
}

// pinFindings numbers the findings, the worst first, and pins each to its operator's node.
func pinFindings(findings []showplan.Located, nodes map[*showplan.Operator]*drawnNode, before int) []drawnFinding {
	worstFirst := func(a, b showplan.Located) int { return finding.Compare(a.Finding, b.Finding) }
	var all []drawnFinding
	for i, f := range slices.SortedStableFunc(slices.Values(findings), worstFirst) {
		drawn := drawnFinding{Finding: f.Finding, Number: before + i + 1}
		if n := nodes[f.Operator]; n != nil {
			drawn.Anchor = n.Anchor
			drawn.X = nodeWidth - pinInset - pinSpacing*len(n.Pins)
			if len(n.Pins) == 0 { // a node takes the colour of its worst finding
				n.Class = f.Severity.String()
			}
			n.Pins = append(n.Pins, drawn)
		}
		all = append(all, drawn)
	}
	return all
}

func describe(op *showplan.Operator) *drawnNode {
	name, kind, _ := strings.Cut(strings.TrimSuffix(op.Name(), ")"), " (")
	n := &drawnNode{
		Name:      shorten(strings.Replace(name, "Clustered Index", "Clustered", 1), 17),
		Object:    shorten(kind+op.Object(), 26),
		Counts:    shorten(op.Counts(), 27),
		Share:     finding.Percent(op.Share),
		Bar:       int(op.Share * (nodeWidth - 16)),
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
