package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var query = define(Tool{
	Name:  "query",
	Title: "Run SQL",
	Description: "Runs T-SQL (TOP, not LIMIT), or the connection's own dialect, and returns every result set, PRINT and STATISTICS output, and errors. GO splits batches. " +
		"Nothing carries over between calls: keep a #temp table or a transaction within one. " +
		"Rows are capped, so count and aggregate in SQL. Writes follow the connection's mode.",
	Effect: MayWrite,
}, onTarget(runQuery))

type queryArgs struct {
	Where
	SQL            string  `arg:"sql,required"`
	MaxRows        int     `arg:"maxRows" min:"1" help:"Over all result sets. Default 1000, at most 10000"`
	Format         string  `arg:"format" enum:"json,csv" help:"csv is shorter for many rows"`
	TimeoutSeconds float64 `arg:"timeoutSeconds" min:"0.001" help:"Default 15"`
	Plan           bool    `arg:"plan" help:"Also analyse the actual plan. The SQL runs to its end"`
	DryRun         bool    `arg:"dryRun" help:"Run a write, report its counts, and roll it back"`
	ExpectRows     *int64  `arg:"expectRows" help:"Commit one INSERT, UPDATE, DELETE or MERGE only if it affects exactly this many rows"`
}

func runQuery(ctx context.Context, t *target, args *queryArgs) (Reply, error) {
	entry := t.pool.Entry()
	request := engine.Request{SQL: args.SQL, Database: t.database, DryRun: args.DryRun, ExpectRows: args.ExpectRows, WithPlans: args.Plan}
	request.Approved = t.Approved != "" && t.Approved == subjectOf(entry, request)
	ctx, cancel := limitTime(ctx, &request, entry, args.TimeoutSeconds)
	defer cancel()
	limits := result.Limits{Rows: min(cmp.Or(args.MaxRows, entry.MaxRows), config.MaxRowsLimit), Bytes: entry.MaxReplyBytes}
	rows := result.NewRows(limits, args.Format == "csv")
	report, err := t.query(ctx, request, rows)
	if needed, ok := errors.AsType[*engine.NeedsApproval](err); ok && t.CanAsk {
		return askPerson(entry, request, needed.Preview)
	}
	if report.Database != "" {
		t.database = report.Database
	}
	if _, timedOut := errors.AsType[engine.TimeoutError](err); timedOut && report.Sent && !report.MayWrite {
		err = errors.Join(err, errors.New("narrow the query, look for blocking, or raise timeoutSeconds"))
	}
	if !report.Sent {
		return Reply{}, err
	}
	reply := result.Reply{
		Metadata: t.metadata(), Rows: rows, Log: &report.Log,
		Outcome: report.Outcome, MayWrite: report.MayWrite, Cancelled: report.Cancelled,
		Reach: report.Reach, RowsRead: report.RowsRead,
	}
	if err != nil {
		reply.Error = message(err)
	}
	if args.Plan {
		reply.Plan = actualPlan(report.Plans, min(result.Room(nil), entry.MaxReplyBytes/3))
	}
	if args.MaxRows > limits.Rows {
		reply.LoweredFrom = args.MaxRows
	}
	text := reply.Text()
	t.Trace.Rows, t.Trace.Truncated = int64(rows.Count()), rows.Truncated()
	return Reply{Text: text, IsError: err != nil}, nil
}

func actualPlan(plans engine.Plans, room int) any {
	if len(plans.XML) == 0 {
		return "None: the server sent no plan."
	}
	plan, err := showplan.Parse(showplan.Merge(plans.XML))
	if err != nil {
		return "Unreadable: " + err.Error()
	}
	digest := digestOf(plan, 0, room)
	if digest.Truncated || plans.Dropped > 0 { // no offset is offered: the SQL would run again
		digest.paging = paging{true, fmt.Sprintf("Shows the %d costliest of %d statements read; %d later plans were not read.",
			len(digest.Statements), digest.StatementCount, plans.Dropped)}
	}
	return digest
}
