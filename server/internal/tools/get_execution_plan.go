package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getExecutionPlan = define(Tool{
	Name:        "get_execution_plan",
	Title:       "Get execution plan",
	Description: "The estimated plan of some SQL. Nothing is executed, so it is safe for writes too. Do not add SET SHOWPLAN.",
}, onTarget(runGetExecutionPlan))

type getExecutionPlanArgs struct {
	Where
	SQL        string `arg:"sql,required"`
	IncludeXML bool   `arg:"includeXml" help:"Return the XML even when it is over 40 KB"`
}

func runGetExecutionPlan(ctx context.Context, t *target, args *getExecutionPlanArgs) (Reply, error) {
	plans, err := t.db.EstimatedPlans(ctx, args.SQL)
	if err != nil {
		return Reply{}, err
	}
	if len(plans) == 0 {
		return Reply{}, errors.New("the server gave no plan for this SQL")
	}
	reply := struct {
		Metadata result.Metadata `json:"metadata"`
		XML      string          `json:"executionPlanXml"`
		Later    []string        `json:"laterPlansXml,omitempty"`
	}{t.metadata(), plans[0], plans[1:]}
	room, advice := result.Room(reply), "pass includeXml to get it"
	if args.IncludeXML {
		room, advice = room-result.MaxReplyBytes+t.pool.Entry().MaxReplyBytes, "plan fewer statements, or raise the connection's maxReplyBytes"
	}
	if room < 0 {
		return Reply{}, fmt.Errorf("the plan is %d KB, over the reply limit; %s", len(result.JSON(plans))/1000, advice)
	}
	return jsonReply(reply), nil
}
