package showplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Change is what differs in one statement, each line as "first → second".
type Change struct {
	Text        string   `json:"text"`
	Differences []string `json:"differences"`
}

// Compare pairs statements by their text, and the rest in order.
func Compare(first, second *Plan) []Change {
	before := first.Costliest()
	partners, spare := pair(before, second.Costliest())
	changes := []Change{}
	add := func(s *Statement, differences ...string) {
		if len(differences) > 0 {
			changes = append(changes, Change{finding.SQL(tsql.Dialect, s.Text, Brief.text), differences})
		}
	}
	for _, s := range before {
		if partners[s] == nil {
			add(s, "only in the first plan")
		} else {
			add(s, differences(s, partners[s])...)
		}
	}
	for _, s := range spare {
		add(s, "only in the second plan")
	}
	return changes
}

// pair finds partners for the statements before, and returns the rest of those after.
func pair(before, after []*Statement) (partners map[*Statement]*Statement, spare []*Statement) {
	byText := map[string][]*Statement{}
	for _, s := range after {
		text := s.identity()
		byText[text] = append(byText[text], s)
	}
	partners = map[*Statement]*Statement{}
	taken := map[*Statement]bool{}
	for _, s := range before {
		text := s.identity()
		if same := byText[text]; len(same) > 0 {
			partners[s] = same[0]
			taken[same[0]] = true
			byText[text] = same[1:]
		}
	}
	// Costs change with the text, so the rest are paired as they were written.
	byNumber := func(a, b *Statement) int { return a.Number - b.Number }
	spare = slices.DeleteFunc(after, func(s *Statement) bool { return taken[s] })
	slices.SortFunc(spare, byNumber)
	for _, s := range slices.SortedFunc(slices.Values(before), byNumber) {
		if partners[s] == nil && len(spare) > 0 {
			partners[s] = spare[0]
			spare = spare[1:]
		}
	}
	return partners, spare
}

// figure is a number to compare between two statements.
type figure struct {
	name   string
	format func(float64) string
	noise  float64 // a smaller difference means nothing
	// of also says whether the plan records the figure, so that a missing one is not taken for 0.
	of func(*Statement) (value float64, known bool)
}

var figures = []figure{
	{name: "time", format: millis, noise: 2, of: func(s *Statement) (float64, bool) {
		return s.Elapsed, s.Elapsed > 0 || s.hasTimes
	}},
	{name: "CPU", format: millis, noise: 2, of: func(s *Statement) (float64, bool) {
		return s.CPU, s.plan.Child("QueryTimeStats") != nil
	}},
	{name: "reads", format: num, noise: 1, of: func(s *Statement) (float64, bool) {
		return s.Reads, s.counted("ActualLogicalReads")
	}},
	{name: "cost", format: num, of: func(s *Statement) (float64, bool) {
		return s.Cost, true
	}},
	{name: "grant", format: size, noise: 1, of: func(s *Statement) (float64, bool) {
		return s.plan.Child("MemoryGrantInfo").Number("GrantedMemory"), s.Actual
	}},
	{name: "DOP", format: num, noise: 1, of: func(s *Statement) (float64, bool) {
		return max(s.plan.Number("DegreeOfParallelism"), 1), s.Actual
	}},
}

// counted reports whether any operator has a run-time counter.
func (s *Statement) counted(counter string) bool {
	return slices.ContainsFunc(s.Operators, func(op *Operator) bool {
		return len(op.threads()) > 0 && op.threads()[0].Attr(counter) != ""
	})
}

func figureDifferences(a, b *Statement) (lines []string) {
	var oneSided []string
	for _, f := range figures {
		x, inFirst := f.of(a)
		y, inSecond := f.of(b)
		low, high := min(x, y), max(x, y)
		if inFirst != inSecond {
			oneSided = append(oneSided, f.name)
		} else if inFirst && high > 0 && high >= 1.1*low && high-low >= f.noise {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", f.name, f.format(x), f.format(y)))
		}
	}
	if len(oneSided) > 0 {
		lines = append(lines, "not compared, as only one plan records it: "+strings.Join(oneSided, ", "))
	}
	return lines
}

func differences(a, b *Statement) []string {
	const mostLines = 40
	lines := figureDifferences(a, b)
	if line := textDifference(a.Text, b.Text); line != "" {
		lines = append(lines, line)
	}
	before := a.traits()
	after := b.traits()
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	for _, key := range slices.SortedFunc(maps.Keys(keys), compareTraits) {
		if x, y := fromDifference(tally(before[key]), tally(after[key])); x != y {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", key.name, cmp.Or(x, "none"), cmp.Or(y, "none")))
		}
	}
	if len(lines) > mostLines {
		return append(lines[:mostLines], fmt.Sprintf("and %d more", len(lines)-mostLines))
	}
	return lines
}

// trait is one thing that a plan is made of, such as its joins or how it reads a table.
type trait struct {
	kind int
	name string
}

// The kinds of trait, in the order in which their differences are listed.
const (
	settingTrait = iota
	findingTrait
	operatorTrait
	tableTrait
)

func compareTraits(a, b trait) int { return cmp.Or(a.kind-b.kind, strings.Compare(a.name, b.name)) }

// traits lists what the statement's plan is made of.
func (s *Statement) traits() map[trait][]string {
	traits := map[trait][]string{}
	add := func(kind int, name, value string) {
		key := trait{kind, name}
		traits[key] = append(traits[key], value)
	}
	add(settingTrait, "estimator", s.elem.Attr("CardinalityEstimationModelVersion"))
	for _, p := range s.plan.Child("ParameterList").All() {
		add(settingTrait, "compiled for "+p.Attr("Column"), p.Attr("ParameterCompiledValue"))
	}
	for _, option := range s.elem.Child("StatementSetOptions").Attrs() {
		state := "OFF"
		if option.Value == "true" || option.Value == "1" {
			state = "ON"
		}
		add(settingTrait, "SET "+option.Name.Local, state)
	}
	for _, f := range s.Findings {
		add(findingTrait, "finding "+f.Rule, f.Severity.String())
	}
	for _, op := range s.Operators {
		switch {
		case op.object != nil:
			add(tableTrait, op.Table(), strings.TrimSpace(op.Name()+" "+tidy(op.object.Attr("Index"))))
		case op.isJoin():
			add(operatorTrait, "joins", op.Physical)
		case op.Physical == "Sort" || op.Logical == "Aggregate" || strings.HasSuffix(op.Physical, "Spool"):
			add(operatorTrait, "sorts, spools and aggregates", op.Physical)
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
