// Package check judges facts that probes have gathered, and holds what is said of one source.
package check

import (
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
)

// Check is a rule over the facts F. It sees them through a view V, which adds the indexes that judging needs.
type Check[F probe.Facts, V any] struct {
	// ID, When and Advice are as in finding.Rule.
	ID, When, Advice string
	// Requires are the probes without which it does not run.
	Requires []*probe.Probe[F]
	// Uses are the probes that only add to its findings.
	Uses []*probe.Probe[F]
	// RuledOut, if set, says why it makes no sense on this server, or "".
	RuledOut func(F) string
	// Lacking, if set, says why the facts that it requires are still not enough, or "".
	Lacking func(V) string
	Run     func(V, Found)
}

// Plain is a check that needs no probe, and so runs on any engine.
type Plain[V any] = Check[*probe.Log, V]

// Found reports a finding. The caller may fill in the rest of it, until it reports the next.
type Found func(severity finding.Severity, where, evidence string, args ...any) *finding.Finding

func (c *Check[F, V]) rule() finding.Rule {
	return finding.Rule{ID: c.ID, When: c.When, Advice: c.Advice}
}

// Rules are the names and texts of checks.
func Rules[F probe.Facts, V any](checks []Check[F, V]) []finding.Rule {
	var rules []finding.Rule
	for _, c := range checks {
		rules = append(rules, c.rule())
	}
	return rules
}

// Probes lists, once each, what the check of a rule reads, or what all of them read if the rule is "".
func Probes[F probe.Facts, V any](checks []Check[F, V], rule string) []*probe.Probe[F] {
	var probes []*probe.Probe[F]
	for _, c := range checks {
		if rule != "" && c.ID != rule {
			continue
		}
		for _, p := range slices.Concat(c.Requires, c.Uses) {
			if !slices.Contains(probes, p) {
				probes = append(probes, p)
			}
		}
	}
	return probes
}

// Judge runs, in order, each check that has its facts, and records why the others did not run.
func Judge[F probe.Facts, V any](checks []Check[F, V], facts F, view V, d *Diagnosis) {
	for _, c := range checks {
		if why := c.whyNot(facts, view); why != "" {
			d.Skip(c.ID, why)
			continue
		}
		c.Run(view, func(severity finding.Severity, where, evidence string, args ...any) *finding.Finding {
			d.Findings = append(d.Findings, c.rule().Found(severity, where, evidence, args...))
			return &d.Findings[len(d.Findings)-1]
		})
	}
}

func (c *Check[F, V]) whyNot(facts F, view V) string {
	if why := probe.Ask(c.RuledOut, facts); why != "" {
		return why
	}
	for _, p := range c.Requires {
		if why := p.Missing(facts); why != "" {
			return why
		}
	}
	return probe.Ask(c.Lacking, view)
}
