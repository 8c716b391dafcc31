package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var queryGroup = define(Tool{
	Name:  "query_group",
	Title: "Run one read on many servers",
	Description: "Runs one read on many connections at once, and never writes. " +
		"Failures come first; the sources share the row cap.",
}, runQueryGroup)

type queryGroupArgs struct {
	Group string `arg:"group,required" list:"true" help:"A connectionGroup, * for all, or names with commas between"`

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

type groupRows struct {
	Failures []failure `json:"failures,omitempty"`
	result.Notice
	RowCount int `json:"rowCount"`
	// Results has each source's head, until showRows adds its rows.
	Results []any `json:"results"`
}

func runQueryGroup(ctx context.Context, call *Call, args *queryGroupArgs) (result.Draft, error) {
	maxRows := min(cmp.Or(args.MaxRows, config.DefaultMaxRows), config.MaxRowsLimit)
	parses := new(engine.Parses)
	to := spread{group: args.Group, databases: args.Databases, bytesEach: len(args.SQL)}
	answers, failures, err := fanOut(ctx, call, to, func(t *target, sources int) (sourceRows, error) {
		request := engine.Request{SQL: args.SQL, ReadOnly: true, Parses: parses}
		ctx, cancel := t.limitTime(ctx, &request, args.TimeoutSeconds)
		defer cancel()
		rows := t.newSourceRows(maxRows, sources)
		report, err := t.query(ctx, request, rows)
		entry := t.pool.Entry()
		head := sourceHead{
			Connection: entry.Name, Server: entry.Server, Database: t.answered, Dialect: entry.DialectLabel(),
			Warning: t.warning, Messages: t.sourceMessages(&report.Log, sources),
		}
		return sourceRows{head, rows}, err
	})
	if err != nil {
		return result.Draft{}, err
	}
	body := &groupRows{Results: []any{}}
	var rows []*result.Rows
	for _, answer := range answers {
		body.Results = append(body.Results, answer.value.head)
		rows = append(rows, answer.value.rows)
	}
	tooMany := func() (result.Draft, error) {
		return result.Draft{}, fmt.Errorf("%d sources answered, too many for one reply; narrow group or databases",
			len(answers))
	}
	return result.Draft{
		Body: body,
		Parts: []result.Part{
			listFailures(&body.Failures, failures).Within(1.0 / 4),
			result.Share(rows, maxRows),
			result.Then(func() { body.showRows(answers, maxRows) }),
		},
		Bulk:      true,
		Failed:    len(answers) == 0,
		RowCount:  &body.RowCount,
		IfTooLong: tooMany,
	}, nil
}

func (g *groupRows) showRows(answers []visit[sourceRows], maxRows int) {
	cut := 0
	for i, answer := range answers {
		source := answer.value
		source.head.RowCount = source.rows.Count()
		source.head.Truncated = source.rows.Truncated()
		if source.head.Truncated {
			cut++
		}
		g.RowCount += source.head.RowCount
		g.Results[i] = source.rows.After(source.head)
	}
	if cut > 0 {
		g.Truncate(fmt.Sprintf("%d of %d sources have more than is shown, and are marked truncated: "+
			"all share %d rows and 1 MB. Aggregate in the SQL, or query one alone.", cut, len(answers), maxRows))
	}
}
