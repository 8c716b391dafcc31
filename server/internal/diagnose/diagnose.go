// Package diagnose answers a DBA's questions from system views. Its SQL only gathers facts; every
// threshold is in a check.
package diagnose

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

//go:embed sql
var statements embed.FS

// Diagnosis is one source's answer.
type Diagnosis struct {
	Notes    []string
	Findings []finding.Finding
	NotRun   []NotRun
	Items    []Item
}

// NotRun is checks that could not run, which says nothing of their health.
type NotRun struct {
	Checks []string `json:"checks"`
	Why    string   `json:"why"`
	// Connections is set by Merge.
	Connections []string `json:"connections,omitempty"`
}

// Item is an entry of a report's list: a session, a query or a deadlock.
type Item interface{ Label() *Origin }

// Origin places an item among those of other connections.
type Origin struct {
	Connection string  `json:"connection,omitempty"`
	Rank       float64 `json:"-"` // the largest first
}

// Label makes an Item of what embeds an Origin.
func (o *Origin) Label() *Origin { return o }

func (r *Diagnosis) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Diagnosis) skip(check, why string) {
	i := slices.IndexFunc(r.NotRun, func(n NotRun) bool { return n.Why == why })
	if i < 0 {
		i, r.NotRun = len(r.NotRun), append(r.NotRun, NotRun{Why: why})
	}
	r.NotRun[i].Checks = append(r.NotRun[i].Checks, check)
}

// Check is a rule over facts of type F.
type Check[F any] struct {
	finding.Rule
	// reads names the probes whose facts it needs.
	reads string
	run   func(*F, found)
}

// KnownRule keeps a mistyped rule from looking like a clean result.
func KnownRule(id string, rules []finding.Rule) error {
	var ids []string
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	if id == "" || slices.Contains(ids, id) {
		return nil
	}
	return fmt.Errorf("there is no rule %.60q. The rules are: %v", id, ids)
}

// HealthRules are the rules of Health.
func HealthRules() []finding.Rule { return rulesOf(HealthChecks) }

// IndexRules are the rules of AuditIndexes.
func IndexRules() []finding.Rule { return rulesOf(IndexChecks) }

func rulesOf[F any](checks []Check[F]) (rules []finding.Rule) {
	for _, c := range checks {
		rules = append(rules, c.Rule)
	}
	return rules
}

// keepRule drops the findings of other rules, unless the id is "".
func (r *Diagnosis) keepRule(id string) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return id != "" && f.Rule != id })
}

// found reports a finding. The caller may fill in the rest of it, until it reports the next.
type found func(severity finding.Severity, where, evidence string, args ...any) *finding.Finding

func check[F any](id, reads, when, advice string, run func(*F, found)) Check[F] {
	return Check[F]{finding.Rule{ID: id, When: when, Advice: advice}, reads, run}
}

// judge runs each check whose probes all answered; failed has why the others did not.
func judge[F any](checks []Check[F], facts *F, failed map[string]string, report *Diagnosis) {
	for _, c := range checks {
		probes := strings.Fields(c.reads)
		if i := slices.IndexFunc(probes, func(probe string) bool { return failed[probe] != "" }); i >= 0 {
			report.skip(c.ID, failed[probes[i]])
			continue
		}
		c.run(facts, func(severity finding.Severity, where, evidence string, args ...any) *finding.Finding {
			report.Findings = append(report.Findings, c.Found(severity, where, evidence, args...))
			return &report.Findings[len(report.Findings)-1]
		})
	}
}

// survey runs probes on one source, and remembers why each one failed.
type survey struct {
	catalog.Reader
	server server
	failed map[string]string
	// lost is a failure of the link, which every later probe would only wait for again.
	lost error
}

type server struct {
	Version                        string
	Edition                        int
	SeesDefinitions, SeesDatabases bool
}

// major is 11 for SQL Server 2012, 13 for 2016 and 16 for 2022. Azure says 12, and is current.
func (s server) major() int {
	if s.managed() {
		return 99
	}
	major, _, _ := strings.Cut(s.Version, ".")
	n, _ := strconv.Atoi(major)
	return n
}

const azureDatabase, azureInstance = 5, 8

func (s server) managed() bool { return s.Edition == azureDatabase || s.Edition == azureInstance }

func newSurvey(reader catalog.Reader) *survey {
	return &survey{Reader: reader, failed: map[string]string{}}
}

// begin proves that the source answers, and learns what it is.
func begin(ctx context.Context, reader catalog.Reader) (*survey, error) {
	s := newSurvey(reader)
	var rows []server
	err := s.fetch(ctx, "server", nil, &rows)
	s.server = first(rows)
	return s, err
}

func statement(name string) string {
	sql, _ := statements.ReadFile("sql/sqlserver/" + name + ".sql")
	return string(sql)
}

func (s *survey) fetch(ctx context.Context, name string, params map[string]any, targets ...any) error {
	if s.Dialect != tsql.Dialect {
		return fmt.Errorf("this is for SQL Server only, and the connection is %s", s.Dialect.Product)
	}
	return s.run(ctx, statement(name), params, targets...)
}

func (s *survey) run(ctx context.Context, sql string, params map[string]any, targets ...any) error {
	if s.lost != nil {
		return s.lost
	}
	tables, err := s.Query(ctx, sql, params)
	if err == nil {
		return tables.Scan(targets...)
	}
	_, raised := errors.AsType[*engine.ServerErrors](err)
	if _, slow := errors.AsType[engine.TimeoutError](err); !raised && !slow {
		s.lost = err
	}
	return err
}

// probe runs a statement unless it is ruled out already, and reports whether it answered.
func (s *survey) probe(ctx context.Context, name, needs string, params map[string]any, targets ...any) bool {
	if s.failed[name] == "" {
		if err := s.fetch(ctx, name, params, targets...); err != nil {
			s.failed[name] = whyNot(err, needs)
		}
	}
	return s.failed[name] == ""
}

func (s *survey) ruleOut(when bool, why string, probes ...string) {
	for _, name := range probes {
		if when && s.failed[name] == "" {
			s.failed[name] = why
		}
	}
}

func whyNot(err error, needs string) string {
	raised, ok := errors.AsType[*engine.ServerErrors](err)
	switch {
	case !ok:
		return shorten.OneLine(err.Error(), 200)
	case raised.Has(229, 230, 262, 297, 300, 371, 916, 15562):
		return "needs " + needs
	case raised.Has(207, 208, 40515):
		return "this version or edition lacks a view: " + shorten.OneLine(raised.All[0].Message, 120)
	}
	return fmt.Sprintf("error %d: %s", raised.All[0].Number, shorten.OneLine(raised.All[0].Message, 160))
}

func (s *survey) serverState() string {
	if s.server.Edition == azureDatabase {
		return s.databaseState()
	}
	return "GRANT VIEW SERVER STATE TO " + s.Grantee
}

func (s *survey) databaseState() string { return "GRANT VIEW DATABASE STATE TO " + s.Grantee }

func first[T any](rows []T) (row T) {
	if len(rows) > 0 {
		return rows[0]
	}
	return row
}

// gradeFrom is Warning, or Critical from a threshold.
func gradeFrom(value, critical float64) finding.Severity {
	return max(finding.Warning, finding.Grade(value, critical, critical))
}

func days(n float64) string { return finding.Millis(n * 86_400_000) }

var (
	number    = finding.Number
	kilobytes = finding.Kilobytes
	millis    = finding.Millis
	percent   = finding.Percent
)

const (
	info     = finding.Info
	warning  = finding.Warning
	critical = finding.Critical
)
