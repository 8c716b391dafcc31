package diagnose

import (
	"context"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

func TestEveryDialectHasASuite(t *testing.T) {
	for _, dialect := range config.Dialects() {
		if s := suites[dialect.Key]; s.auditIndexes == nil || s.indexRules == nil {
			t.Errorf("%s has no suite", dialect.Key)
		}
	}
}

func TestACancelledCallIsNoDiagnosis(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := unlessCancelled(cancelled, new(Diagnosis), nil); err == nil {
		t.Error("a cancelled call gave a diagnosis")
	}
}
