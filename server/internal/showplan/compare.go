package showplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
)

// Change is what differs in one statement, each line as "first → second".
type Change struct {
	Text        string   `json:"text"`
	Differences []string `json:"differences"`
}

// Compare pairs statements by their text, and the rest in order.
func Compare(first, second *Plan) []Change {
	before, after := first.Costliest(), second.Costliest()
	byText := map[string][]*Statement{}
	for _, s := range after {
		byText[s.identity()] = append(byText[s.identity()], s)
	}
	partner, taken := map[*Statement]*Statement{}, map[*Statement]bool{}
	for _, s := range before {
		if same := byText[s.identity()]; len(same) > 0 {
			partner[s], taken[same[0]], byText[s.identity()] = same[0], true, same[1:]
		}
	}
	spare := slices.DeleteFunc(after, func(s *Statement) bool { return taken[s] })
	changes := []Change{}
	add := func(s *Statement, differences ...string) {
		if len(differences) > 0 {
			changes = append(changes, Change{finding.Excerpt(s.Text, Brief.text), differences})
		}
	}
	for _, s := range before {
		if partner[s] == nil && len(spare) > 0 {
			partner[s], spare = spare[0], spare[1:]
		}
		if partner[s] == nil {
			add(s, "only in the first plan")
		} else {
			add(s, differences(s, partner[s])...)
		}
	}
	for _, s := range spare {
		add(s, "only in the second plan")
	}
	return changes
}

func (s *Statement) identity() string {
	return strings.ToLower(strings.Join(strings.Fields(s.Text), " "))
}

func differences(a, b *Statement) (lines []string) {
	const mostLines = 40
	differ := func(what, x, y string) {
		if x != y {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", what, cmp.Or(finding.Excerpt(x, 200), "none"), cmp.Or(finding.Excerpt(y, 200), "none")))
		}
	}
	figure := func(what string, format func(float64) string, of func(*Statement) float64) {
		if x, y := of(a), of(b); x > 0 && y > 0 && max(x/y, y/x) >= 1.1 {
			differ(what, format(x), format(y))
		}
	}
	figure("time", millis, func(s *Statement) float64 { return s.Elapsed })
	figure("CPU", millis, func(s *Statement) float64 { return s.CPU })
	figure("reads", num, func(s *Statement) float64 { return s.Reads })
	figure("cost", num, func(s *Statement) float64 { return s.Cost })
	figure("grant", size, func(s *Statement) float64 { return s.plan.Child("MemoryGrantInfo").Number("GrantedMemory") })
	figure("DOP", num, func(s *Statement) float64 { return max(s.plan.Number("DegreeOfParallelism"), 1) })
	if a.identity() != b.identity() {
		lines = append(lines, "the text differs; the second is: "+finding.Excerpt(b.Text, Brief.text))
	}
	x, y := a.traits(), b.traits()
	keys := maps.Clone(x)
	maps.Copy(keys, y)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		differ(key[1:], tally(x[key]), tally(y[key]))
	}
	if len(lines) > mostLines {
		return append(lines[:mostLines], fmt.Sprintf("and %d more", len(lines)-mostLines))
	}
	return lines
}

// traits lists what a plan is made of. A key's first character sets its order.
func (s *Statement) traits() map[string][]string {
	traits := map[string][]string{}
	add := func(key, value string) { traits[key] = append(traits[key], value) }
	add("1estimator", s.elem.Attr("CardinalityEstimationModelVersion"))
	for _, p := range s.plan.Child("ParameterList").All() {
		add("1compiled for "+p.Attr("Column"), p.Attr("ParameterCompiledValue"))
	}
	for _, option := range s.elem.Child("StatementSetOptions").Attrs() {
		add("1SET "+option.Name.Local, map[bool]string{true: "ON", false: "OFF"}[option.Value == "true" || option.Value == "1"])
	}
	for _, f := range s.Findings {
		add("2finding "+f.Rule, f.Severity.String())
	}
	for _, op := range s.Operators {
		switch {
		case op.object != nil:
			add("4"+op.Table(), strings.TrimSpace(op.Name()+" "+tidy(op.object.Attr("Index"))))
		case op.isJoin():
			add("3joins", op.Physical)
		case op.Physical == "Sort" || op.Logical == "Aggregate" || strings.HasSuffix(op.Physical, "Spool"):
			add("3sorts, spools and aggregates", op.Physical)
		}
	}
	return traits
}

// tally writes a, a, b as "2x a, b".
func tally(items []string) string {
	counts := map[string]int{}
	for _, item := range items {
		counts[item]++
	}
	names := slices.Sorted(maps.Keys(counts))
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = fmt.Sprintf("%dx %s", counts[name], name)
		}
	}
	return strings.Join(names, ", ")
}
