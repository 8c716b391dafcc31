package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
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
	file, err := t.createFile(format)
	if err != nil {
		return Reply{}, err
	}
	defer file.Discard()
	progress := t.meter(0, "rows")
	var reported int64
	export := result.NewExport(file, format == "csv", t.exports.MaxBytes, func(rows int64) {
		progress.add(rows - reported)
		reported = rows
	})
	if err := t.exportRows(ctx, args.SQL, export); err != nil {
		return Reply{}, fmt.Errorf("no file was written: %w", err)
	}
	place, err := t.completeFile(file)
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
	}{t.metadata(), place, export.Rows, export.Bytes, export.Sample.Data()}), nil
}

func (t *target) exportRows(ctx context.Context, sql string, export *result.Export) error {
	request := engine.Request{SQL: sql, Database: t.database, ReadOnly: true, Timeout: t.exports.Timeout}
	report, err := t.query(ctx, request, export)
	t.database = cmp.Or(report.Database, t.database)
	if _, timedOut := errors.AsType[engine.TimeoutError](err); timedOut {
		return fmt.Errorf("%w (exports.timeout)", err)
	}
	if err != nil {
		return err
	}
	return export.Finish()
}
