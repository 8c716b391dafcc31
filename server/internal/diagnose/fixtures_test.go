package diagnose

import (
	"slices"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// fixture changes clean facts: past the threshold if over, else just short of it.
type fixture[F any] struct {
	change func(facts *F, over bool)
	// says is part of the finding: its severity, place, evidence, SQL and undo, joined by " | ".
	says string
}

func pick[T any](over bool, past, short T) T {
	if over {
		return past
	}
	return short
}

func lines(r *Diagnosis) (all []string) {
	for _, f := range r.Findings {
		all = append(all, strings.Join([]string{f.Rule, f.Severity.String(), f.Where, f.Evidence, f.SQL, f.Undo}, " | "))
	}
	return all
}

// everyCheck fails on a check without a fixture, and on an extra finding as on a missing one.
func everyCheck[F any](t *testing.T, checks []Check[F], clean func() *F, run func(*F, *Diagnosis), fixtures map[string]fixture[F]) {
	if len(fixtures) != len(checks) {
		t.Errorf("%d fixtures for %d checks", len(fixtures), len(checks))
	}
	for _, c := range checks {
		t.Run(c.ID, func(t *testing.T) {
			for _, over := range []bool{true, false} {
				facts, report := clean(), new(Diagnosis)
				fixtures[c.ID].change(facts, over)
				run(facts, report)
				got := lines(report)
				if !over && len(got) > 0 || over && (len(got) != 1 || !strings.HasPrefix(got[0], c.ID+" | ") || !strings.Contains(got[0], fixtures[c.ID].says)) {
					t.Errorf("over=%v: got %q", over, got)
				}
				for _, f := range report.Findings {
					if slices.ContainsFunc(tsql.Lex(f.SQL+"\n"+f.Undo), func(token sqltext.Token) bool { return token.Kind == sqltext.Unclear }) {
						t.Errorf("unclear SQL: %s", f.SQL)
					}
				}
			}
		})
	}
}
