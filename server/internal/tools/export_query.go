package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/exports"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

var exportQuery = define(Tool{
	Name:        "export_query",
	Title:       "Export a read to a file",
	Description: "Writes every row of one read to a new file in the export folder, and returns its path with a few rows. For more than query can return.",
	Effect:      ChangesLocal,
}, onTarget(runExportQuery))

type exportQueryArgs struct {
	Where
	SQL    string `arg:"sql,required"`
	Format string `arg:"format" enum:"csv,jsonl" help:"csv (default) is for Excel; jsonl is exact"`
}

func runExportQuery(ctx context.Context, t *target, args *exportQueryArgs) (Reply, error) {
	format := cmp.Or(args.Format, "csv")
	file, err := exports.Create(t.exports.Folder, t.pool.Entry().Name, format)
	if err != nil {
		return Reply{}, err
	}
	defer file.Discard()
	progress, reported := t.meter(0, "rows"), int64(0)
	export := result.NewExport(file, format == "csv", t.exports.MaxBytes, func(rows int64) {
		progress.add(rows - reported)
		reported = rows
	})
	report, err := t.query(ctx, engine.Request{SQL: args.SQL, Database: t.database, ReadOnly: true, Timeout: t.exports.Timeout}, export)
	t.database = cmp.Or(report.Database, t.database)
	if _, timedOut := errors.AsType[engine.TimeoutError](err); timedOut {
		err = fmt.Errorf("%w (exports.timeout)", err)
	} else if err == nil {
		err = export.Finish()
	}
	var path string
	if err == nil {
		path, err = file.Complete()
	}
	if err != nil {
		return Reply{}, fmt.Errorf("no file was written: %w", err)
	}
	t.Trace.Rows = export.Rows
	return jsonReply(struct {
		Metadata result.Metadata `json:"metadata"`
		saved
		Rows   int64           `json:"rows"`
		Bytes  int64           `json:"bytes"`
		Sample json.RawMessage `json:"sample"`
	}{t.metadata(), t.saved(path), export.Rows, export.Bytes, export.Sample.Data()}), nil
}
