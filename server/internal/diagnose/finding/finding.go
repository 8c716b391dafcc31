// Package finding holds Finding, which every rule and check reports, and ranks, merges and formats findings.
package finding

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Severity ranks findings.
type Severity uint8

// The severities, from the mildest.
const (
	Info Severity = iota
	Warning
	Critical
)

var severityNames = [...]string{Info: "info", Warning: "warning", Critical: "critical"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Grade is Critical or Warning if the value reaches that threshold, else Info.
func Grade(value, warning, critical float64) Severity {
	switch {
	case value >= critical:
		return Critical
	case value >= warning:
		return Warning
	}
	return Info
}

// Finding is one thing worth a DBA's attention. Its SQL is offered, never run.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Where    string   `json:"where,omitempty"`
	Evidence string   `json:"evidence"`
	Advice   string   `json:"advice,omitempty"`
	SQL      string   `json:"sql,omitempty"`
	Undo     string   `json:"undo,omitempty"`
	// Weight orders findings of one severity, the largest first.
	Weight float64 `json:"-"`
}

// Rule is a rule's name and texts. The docs' tables are made from these.
type Rule struct {
	ID     string
	When   string
	Advice string
}

// Found makes a finding of the rule.
func (r Rule) Found(severity Severity, where, evidence string, args ...any) Finding {
	return Finding{
		Rule:     r.ID,
		Severity: severity,
		Where:    where,
		Evidence: fmt.Sprintf(evidence, args...),
		Advice:   r.Advice,
	}
}

// Compare puts the worse finding first.
func Compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Weight, a.Weight))
}

// Brief ranks findings for a model. It keeps the worst few of each rule, gives each piece of
// advice once, and counts the rest.
func Brief(findings []Finding, perRule int) []Finding {
	brief := []Finding{}
	seen := map[string]int{}
	last := map[string]int{}
	advised := map[string]bool{}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), Compare) {
		seen[f.Rule]++
		if seen[f.Rule] > perRule {
			continue
		}
		if advised[f.Advice] {
			f.Advice = ""
		}
		advised[f.Advice] = true
		last[f.Rule] = len(brief)
		brief = append(brief, f)
	}
	for rule, n := range seen {
		if n > perRule {
			brief[last[rule]].Evidence += fmt.Sprintf(" (and %d more like it)", n-perRule)
		}
	}
	return brief
}

// Number writes a quantity to three digits: 0.25, 12, 1.23K, 45.6M.
func Number(n float64) string {
	if math.Abs(n) >= 1e15 {
		return strconv.FormatFloat(n, 'e', 1, 64)
	}
	unit := ""
	for _, next := range []string{"K", "M", "B", "T"} {
		if math.Abs(n) < 999.5 || unit == "" && math.Abs(n) < 10_000 {
			break
		}
		n /= 1000
		unit = next
	}
	if math.Abs(n) >= 100 {
		return strconv.FormatFloat(n, 'f', 0, 64) + unit
	}
	return strconv.FormatFloat(n, 'g', 3, 64) + unit
}

// Millis writes a duration in its natural unit.
func Millis(ms float64) string {
	switch {
	case ms < 1000:
		return Number(ms) + " ms"
	case ms < 120_000:
		return Number(ms/1000) + " s"
	case ms < 7_200_000:
		return Number(ms/60_000) + " min"
	case ms < 172_800_000:
		return Number(ms/3_600_000) + " h"
	}
	return Number(ms/86_400_000) + " days"
}

// Kilobytes writes a size in its natural unit.
func Kilobytes(kb float64) string {
	for _, unit := range []string{" KB", " MB", " GB"} {
		if kb < 1024 {
			return Number(kb) + unit
		}
		kb /= 1024
	}
	return Number(kb) + " TB"
}

// Percent writes a share of 1.
func Percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

// List joins the first few items, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
