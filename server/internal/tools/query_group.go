package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var queryGroup = define(Tool{
	Name:        "query_group",
	Title:       "Run one read on many servers",
	Description: "Runs one read on many connections at once, and never writes. Failures come first; the sources share the row cap.",
}, runQueryGroup)

type queryGroupArgs struct {
	Group          string  `arg:"group,required" list:"true" help:"A connectionGroup, * for all, or names with commas between"`
	SQL            string  `arg:"sql,required"`
	Databases      string  `arg:"databases" help:"Run in each database that matches, such as Shop* or *"`
	MaxRows        int     `arg:"maxRows" min:"1"`
	TimeoutSeconds float64 `arg:"timeoutSeconds" min:"0.001" help:"For each source"`
}

type sourceHead struct {
	Connection string `json:"connection"`
	Server     string `json:"server"`
	Database   string `json:"database,omitempty"`
	Dialect    string `json:"dialect,omitempty"`
	Warning    string `json:"warning,omitempty"`
	Truncated  bool   `json:"truncated,omitempty"`
	RowCount   int    `json:"rowCount"`
	Messages   []any  `json:"messages,omitempty"`
}

type sourceRows struct {
	head sourceHead
	rows *result.Rows
}

func runQueryGroup(ctx context.Context, call *Call, args *queryGroupArgs) (Reply, error) {
	// Any source may turn out to be the only large one, so each keeps all that memory allows.
	const memory = 32 << 20
	budget := result.Limits{Rows: min(cmp.Or(args.MaxRows, config.DefaultMaxRows), config.MaxRowsLimit), Bytes: config.DefaultMaxReplyBytes}
	parses := new(engine.Parses)
	to := spread{group: args.Group, databases: args.Databases, bytesEach: len(args.SQL)}
	answers, failures, err := fanOut(ctx, call, to, func(t *target, sources int) (sourceRows, error) {
		entry := t.pool.Entry()
		request := engine.Request{SQL: args.SQL, Database: t.database, ReadOnly: true, Parses: parses}
		ctx, cancel := limitTime(ctx, &request, entry, args.TimeoutSeconds)
		defer cancel()
		rows := result.NewRows(result.Limits{Rows: budget.Rows, Bytes: min(entry.MaxReplyBytes, budget.Bytes, memory/sources)}, false)
		report, err := t.query(ctx, request, rows)
		head := sourceHead{Connection: entry.Name, Server: entry.Server, Database: report.Database, Dialect: entry.DialectLabel(), Warning: t.warning}
		head.Messages = report.Log.Lines(min(4000, budget.Bytes/8/sources))
		return sourceRows{head, rows}, err
	})
	if err != nil {
		return Reply{}, err
	}
	var reply struct {
		Failures []failure `json:"failures,omitempty"`
		paging
		RowCount int               `json:"rowCount"`
		Results  []json.RawMessage `json:"results"`
	}
	reply.Failures, reply.Results = fitFailures(failures, budget.Bytes/4), []json.RawMessage{}
	budget.Bytes -= result.MaxReplyBytes - result.Room(reply)
	var all []*result.Rows
	for _, a := range answers {
		budget.Bytes, all = budget.Bytes-result.WireSize(result.JSON(a.value.head))-len(`\"truncated\":true,10000,\"data\":[],`), append(all, a.value.rows)
	}
	if budget.Bytes < 0 {
		return Reply{}, fmt.Errorf("%d sources answered, too many for one reply; narrow group or databases", len(answers))
	}
	result.Share(all, budget)
	cut := 0
	for _, a := range answers {
		head := a.value.head
		if head.RowCount, head.Truncated = a.value.rows.Count(), a.value.rows.Truncated(); head.Truncated {
			cut++
		}
		reply.RowCount, reply.Results = reply.RowCount+head.RowCount, append(reply.Results, a.value.rows.After(head))
	}
	if cut > 0 {
		reply.paging = paging{true, fmt.Sprintf("%d of %d sources have more than is shown, and are marked truncated: all share %d rows and 1 MB. Aggregate in the SQL, or query one alone.",
			cut, len(answers), budget.Rows)}
	}
	call.Trace.Rows, call.Trace.Truncated = int64(reply.RowCount), cut > 0
	return Reply{Text: string(result.JSON(reply)), IsError: len(answers) == 0}, nil
}

// limitTime applies the entry's timeout, or the caller's own, which covers connecting too.
func limitTime(ctx context.Context, request *engine.Request, entry *config.Entry, seconds float64) (context.Context, context.CancelFunc) {
	if seconds == 0 {
		request.Timeout = entry.RequestTimeout
	}
	return engine.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
}
