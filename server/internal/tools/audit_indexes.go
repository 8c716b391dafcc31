package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
)

var auditIndexes = define(Tool{
	Name:        "audit_indexes",
	Title:       "Audit indexes",
	Description: "Duplicate, unused and missing indexes, heaps, identities and statistics of a database or one table, worst first, with SQL and its undo.",
}, runAuditIndexes)

type auditIndexesArgs struct {
	Scope
	Database string `arg:"database"`
	Table    string `arg:"table"`
	Rule     string `arg:"rule" help:"Only this rule's findings"`
}

func runAuditIndexes(ctx context.Context, call *Call, args *auditIndexesArgs) (Reply, error) {
	if err := knownRule(args.Rule, diagnose.IndexChecks); err != nil {
		return Reply{}, err
	}
	return call.diagnose(ctx, args.Scope, args.Database, shape{rule: args.Rule}, indexesOf(ctx, args.Table))
}

func indexesOf(ctx context.Context, name string) examiner {
	return func(t *target) (_ *diagnose.Report, err error) {
		var table *catalog.Object
		if name != "" {
			if table, err = t.find(ctx, name, catalog.Table, catalog.View); err != nil {
				return nil, err
			}
		}
		return diagnose.AuditIndexes(ctx, t.catalog(), table)
	}
}

// knownRule keeps a mistyped rule from looking like a clean result.
func knownRule[F any](rule string, checks []diagnose.Check[F]) error {
	var ids []string
	for _, c := range checks {
		ids = append(ids, c.ID)
	}
	if rule == "" || slices.Contains(ids, rule) {
		return nil
	}
	return fmt.Errorf("there is no rule %.60q. The rules are: %v", rule, ids)
}
