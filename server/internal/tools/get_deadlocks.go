package tools

import (
	"context"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
)

var getDeadlocks = define(Tool{
	Name:        "get_deadlocks",
	Title:       "Get deadlocks",
	Description: "Recent deadlocks from system_health, repeats grouped: the victim, and who held and wanted which lock with which statement.",
}, runGetDeadlocks)

type getDeadlocksArgs struct {
	Scope
	Since string `arg:"since" help:"Such as 2h, 7d or a UTC time. Default 24h"`
}

func runGetDeadlocks(ctx context.Context, call *Call, args *getDeadlocksArgs) (Reply, error) {
	window, err := diagnose.ParseWindow(args.Since, "", time.Now())
	if err != nil {
		return Reply{}, err
	}
	examine := func(ctx context.Context, t *target) (*diagnose.Diagnosis, error) {
		diagnosis, err := diagnose.Deadlocks(ctx, t.catalog(), window.Since)
		if err != nil {
			return nil, err
		}
		for _, item := range diagnosis.Items {
			fitDeadlock(item.(*diagnose.Repeats).Deadlock)
		}
		return diagnosis, nil
	}
	return call.diagnose(ctx, args.Scope, "", shape{items: "deadlocks"}, examine)
}
