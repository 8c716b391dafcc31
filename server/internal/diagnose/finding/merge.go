package finding

import (
	"cmp"
	"slices"
	"strings"
)

// Merged is a finding with the connections that have it.
type Merged struct {
	Finding
	Connections []string `json:"connections,omitempty"`
}

// Merger joins the same finding from several connections.
type Merger struct {
	groups [][]sourced
	at     map[sameness]int
}

type sourced struct {
	Finding
	connection string
}

// sameness includes the SQL, so that what is offered is right for every connection named.
type sameness struct {
	rule, where, sql, undo string
	severity               Severity
	nth                    int
}

// Add takes one connection's findings. The name is "" if there will be no other.
func (m *Merger) Add(connection string, findings []Finding) {
	if m.at == nil {
		m.at = map[sameness]int{}
	}
	seen := map[sameness]int{}
	for _, f := range findings {
		key := sameness{f.Rule, f.Where, f.SQL, f.Undo, f.Severity, 0}
		seen[key]++
		key.nth = seen[key]
		if _, known := m.at[key]; !known {
			m.at[key], m.groups = len(m.groups), append(m.groups, nil)
		}
		m.groups[m.at[key]] = append(m.groups[m.at[key]], sourced{f, connection})
	}
}

// Ranked puts the worst first. Within a severity the rules take turns, so that a first page shows each.
func (m *Merger) Ranked() []Merged {
	type turn struct {
		Merged
		n int
	}
	all := make([]turn, len(m.groups))
	for i, group := range m.groups {
		all[i].Merged = join(group)
	}
	order := make([]*turn, len(all))
	for i := range all {
		order[i] = &all[i]
	}
	slices.SortStableFunc(order, func(a, b *turn) int { return Compare(a.Finding, b.Finding) })
	turns := [Critical + 1]map[string]int{{}, {}, {}}
	for _, t := range order {
		turns[t.Severity][t.Rule]++
		t.n = turns[t.Severity][t.Rule]
	}
	slices.SortStableFunc(order, func(a, b *turn) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), a.n-b.n, len(b.Connections)-len(a.Connections), strings.Compare(a.Rule, b.Rule))
	})
	ranked := make([]Merged, len(order))
	for i, t := range order {
		ranked[i] = t.Merged
	}
	return ranked
}

func join(group []sourced) Merged {
	const mostEvidence = 3
	slices.SortStableFunc(group, func(a, b sourced) int { return Compare(a.Finding, b.Finding) })
	merged := Merged{Finding: group[0].Finding}
	if group[0].connection == "" {
		return merged
	}
	var evidence []string
	differs := false
	for _, each := range group {
		merged.Connections, evidence = append(merged.Connections, each.connection), append(evidence, each.connection+": "+each.Evidence)
		differs = differs || each.Evidence != merged.Evidence
	}
	if differs {
		merged.Evidence = strings.Join(evidence[:min(len(evidence), mostEvidence)], " ")
	}
	return merged
}

// AdviseOnce leaves each rule's advice on its first finding only.
func AdviseOnce(findings []Merged) {
	advised := map[string]bool{}
	for i := range findings {
		if advised[findings[i].Rule] {
			findings[i].Advice = ""
		}
		advised[findings[i].Rule] = true
	}
}
