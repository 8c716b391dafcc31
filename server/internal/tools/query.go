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
	Description: "Runs T-SQL (TOP, not LIMIT), or the connection's own dialect, and returns every result set, " +
		"PRINT and STATISTICS output, and errors. GO splits batches. " +
		"Nothing carries over between calls: keep a #temp table or a transaction within one. " +
		"Rows are capped, so count and aggregate in SQL. Writes follow the connection's mode.",
	Effect: MayWrite,
	longHelp: map[string]string{
		"expectRows": "Commit one INSERT, UPDATE, DELETE or MERGE only if it affects exactly this many rows",
	},
}, onTarget(runQuery))

type queryArgs struct {
	Where
	SQL            string  `arg:"sql,required"`
	MaxRows        int     `arg:"maxRows" min:"1" help:"Over all result sets. Default 1000, at most 10000"`
	Format         string  `arg:"format" enum:"json,csv" help:"csv is shorter for many rows"`
	TimeoutSeconds float64 `arg:"timeoutSeconds" min:"0.001" help:"Default 15"`
	Plan           bool    `arg:"plan" help:"Also analyse the actual plan. The SQL runs to its end"`
	DryRun         bool    `arg:"dryRun" help:"Run a write, report its counts, and roll it back"`
	ExpectRows     *int64  `arg:"expectRows"`
}

func runQuery(ctx context.Context, t *target, args *queryArgs) (result.Draft, error) {
	request := engine.Request{SQL: args.SQL, DryRun: args.DryRun, ExpectRows: args.ExpectRows, WithPlans: args.Plan}
	ctx, cancel := t.limitTime(ctx, &request, args.TimeoutSeconds)
	defer cancel()
	maxRows := min(cmp.Or(args.MaxRows, t.pool.Entry().MaxRows), config.MaxRowsLimit)
	rows := t.newRows(maxRows, args.Format == "csv")
	report, err := t.query(ctx, request, rows)
	if !report.Sent {
		return result.Draft{}, err
	}
	if _, timedOut := errors.AsType[engine.TimeoutError](err); timedOut && !report.MayWrite {
		err = errors.Join(err, errors.New("narrow the query, look for blocking, or raise timeoutSeconds"))
	}
	answer := result.Query{
		Metadata: t.metadata(), Rows: rows, Log: &report.Log,
		Outcome: report.Outcome, MayWrite: report.MayWrite, Cancelled: report.Cancelled,
		Reach: report.Reach, RowsRead: report.RowsRead,
	}
	if err != nil {
		answer.Error = message(err)
	}
	if args.Plan {
		answer.Plan, answer.NoPlan = actualPlan(report.Plans)
	}
	if args.MaxRows > maxRows {
		answer.LoweredFrom = args.MaxRows
	}
	return answer.Draft(), nil
}

// actualPlan returns a digest, or why there is none.
func actualPlan(plans engine.Plans) (_ *result.Draft, whyNot string) {
	if len(plans.XML) == 0 {
		return nil, "None: the server sent no plan."
	}
	plan, err := showplan.Parse(showplan.Merge(plans.XML))
	if err != nil {
		return nil, "Unreadable: " + err.Error()
	}
	digest := new(planDigest)
	// The SQL would run again for a second page, so this note offers none.
	replaceNote := func() {
		if digest.Truncated || plans.Dropped > 0 {
			digest.Notice = result.Notice{}
			digest.Truncate(fmt.Sprintf("Shows the %d costliest of %d statements read; %d later plans were not read.",
				len(digest.Statements), digest.StatementCount, plans.Dropped))
		}
	}
	parts := append(digest.partsFor(plan, 0), result.Then(replaceNote))
	return &result.Draft{Body: digest, Parts: parts}, ""
}
