package tools

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
)

var checkHealth = define(Tool{
	Name:        "check_health",
	Title:       "Check server health",
	Description: "Backups, corruption, replicas, settings, files, waits, jobs and security of whole servers, as one ranked list. What is under notRun is unknown, not healthy.",
}, runCheckHealth)

type checkHealthArgs struct {
	Scope
	Rule string `arg:"rule" help:"Only this rule's findings"`
}

func runCheckHealth(ctx context.Context, call *Call, args *checkHealthArgs) (Reply, error) {
	if err := knownRule(args.Rule, diagnose.HealthChecks); err != nil {
		return Reply{}, err
	}
	return call.diagnose(ctx, args.Scope, "", shape{rule: args.Rule}, healthOf(ctx))
}

func healthOf(ctx context.Context) examiner {
	return func(t *target) (*diagnose.Report, error) { return diagnose.Health(ctx, t.catalog()) }
}

// Review is a group's health and index findings, whole, for a report.
func (c *Call) Review(ctx context.Context, group string) (health, indexes *Diagnosis, err error) {
	if health, err = c.diagnoseGroup(ctx, spread{group: group}, healthOf(ctx)); err == nil {
		indexes, err = c.diagnoseGroup(ctx, spread{group: group}, indexesOf(ctx, ""))
	}
	return health, indexes, err
}
