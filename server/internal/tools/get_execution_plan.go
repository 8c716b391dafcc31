package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var getExecutionPlan = define(Tool{
	Name:  "get_execution_plan",
	Title: "Get execution plan",
	Description: "Why SQL is slow: findings, then each statement's operators, from its estimated plan. Nothing is executed, " +
		"so writes and EXEC are safe. Do not add SET SHOWPLAN. For real rows and times, use query with plan.",
}, onTarget(runGetExecutionPlan))

type getExecutionPlanArgs struct {
	Where
	SQL        string `arg:"sql"`
	PlanID     string `arg:"planId" help:"In place of sql: a plan that the server kept"`
	IncludeXML bool   `arg:"includeXml" help:"Also the XML, which is large"`
	Offset     int    `arg:"offset"`
}

func runGetExecutionPlan(ctx context.Context, t *target, args *getExecutionPlanArgs) (Reply, error) {
	xml, err := t.planXML(ctx, args)
	if err != nil {
		return Reply{}, err
	}
	if !isShowplan(xml) {
		return t.textPlan(xml, args.Offset), nil
	}
	plan, err := showplan.Parse(xml)
	if err != nil {
		return Reply{}, errors.Join(errors.New("cannot read the server's plan"), err)
	}
	metadata := t.metadata()
	reply := struct {
		planDigest
		XML  string `json:"executionPlanXml,omitempty"`
		File string `json:"executionPlanFile,omitempty"`
	}{planDigest: digestOf(plan, args.Offset, result.Room(metadata))}
	reply.Metadata = &metadata
	if !args.IncludeXML {
		return jsonReply(reply), nil
	}
	reply.XML = xml
	if size := result.MaxReplyBytes - result.Room(reply); size <= t.pool.Entry().MaxReplyBytes {
		return jsonReply(reply), nil
	}
	file, err := t.saveFile("sqlplan", xml)
	if err != nil {
		return Reply{}, fmt.Errorf("the XML is too large for a reply, and was not saved: %w. "+
			"Call again without includeXml for the findings", err)
	}
	reply.XML = ""
	reply.File = cmp.Or(file.Link, file.Path)
	return jsonReply(reply), nil
}

func (t *target) planXML(ctx context.Context, args *getExecutionPlanArgs) (string, error) {
	if (args.SQL == "") == (args.PlanID == "") {
		return "", errors.New("give either sql or planId")
	} else if args.PlanID != "" {
		return diagnose.StoredPlan(ctx, t.catalog(), args.PlanID)
	}
	plans, answered, err := t.pool.Explain(ctx, t.asked, args.SQL)
	if t.database = cmp.Or(answered, t.database); err != nil {
		return "", err
	} else if len(plans) == 0 {
		return "", errors.New("the server gave no plan for this SQL")
	}
	if !isShowplan(plans[0]) {
		return strings.Join(plans, "\n\n"), nil
	}
	return showplan.Merge(plans), nil
}

func isShowplan(plan string) bool { return strings.HasPrefix(plan, "<") }

// textPlan passes on an engine's own plan.
func (t *target) textPlan(text string, offset int) Reply {
	reply := struct {
		paging
		Metadata result.Metadata `json:"metadata"`
		Plan     []string        `json:"plan"`
	}{Metadata: t.metadata()}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = result.Clip(lines[i], 2000)
	}
	reply.Plan, reply.paging = pageOf(lines, "lines", offset, reply)
	return jsonReply(reply)
}
