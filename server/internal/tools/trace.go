package tools

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// Trace is what a call asked for and what came of it, for the audit log and the metrics.
type Trace struct {
	Connection, Database, SQL string
	// Verdict is "read", "write" or "refused", for a caller's own SQL.
	Verdict   string
	Rows      int64
	Truncated bool
	// Unknown: a write was sent, and its outcome is not known.
	Unknown bool

	mu sync.Mutex // a fan-out reports from many goroutines
}

// noteArguments takes them as they were decoded, so that no spelling keeps one out of the log.
func (t *Trace) noteArguments(args []Argument, values reflect.Value) {
	for _, arg := range args {
		switch value := values.FieldByIndex(arg.field); arg.Name {
		case "connection", "group", "source", "target":
			t.Connection = strings.Trim(t.Connection+","+value.String(), ",")
		case "database", "databases":
			t.Database = value.String()
		case "sql":
			t.SQL = value.String()
		}
	}
}

// query runs a caller's SQL within the caller's rights.
func (t *target) query(ctx context.Context, request engine.Request, sink result.Sink) (*engine.Report, error) {
	if request.BeforeWrite = t.BeforeWrite; t.readOnly && !request.ReadOnly {
		request.ReadOnly, request.Reader = true, "your token"
	}
	report, err := t.pool.Query(ctx, request, sink)
	_, refused := errors.AsType[*tsql.Refusal](err)
	_, unapproved := errors.AsType[*engine.NeedsApproval](err)
	t.Trace.mu.Lock()
	defer t.Trace.mu.Unlock()
	switch t.Trace.Unknown = report.Fate == engine.FateUnknown; {
	case report.MayWrite:
		t.Trace.Verdict = "write"
	case refused || unapproved:
		t.Trace.Verdict = "refused"
	case report.Sent:
		t.Trace.Verdict = "read"
	}
	return report, err
}
