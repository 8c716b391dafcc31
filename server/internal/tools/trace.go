package tools

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Trace is what a call asked for and what came of it, for the audit log and the metrics.
type Trace struct {
	Connection, Database, SQL string
	DryRun                    bool
	// Verdict is "read", "write" or "refused", for a caller's own SQL.
	Verdict   string
	Rows      int64
	Truncated bool
	// Unknown: a write was sent, and its outcome is not known.
	Unknown bool
	// Fate and Affected are those of a write that was sent.
	Fate     engine.Fate
	Affected int64

	mu sync.Mutex // a fan-out reports from many goroutines
}

// noteArguments takes them as they were decoded, so that no spelling keeps one out of the log.
func (t *Trace) noteArguments(args []Argument, values reflect.Value) {
	for _, arg := range args {
		value := values.FieldByIndex(arg.field)
		switch arg.Name {
		case "connection", "group", "source", "target":
			t.Connection = strings.Trim(t.Connection+","+value.String(), ",")
		case "database", "databases":
			t.Database = value.String()
		case "sql":
			t.SQL = value.String()
		case "dryRun":
			t.DryRun = value.Bool()
		}
	}
}

// query runs a caller's SQL within the caller's rights.
func (t *target) query(ctx context.Context, request engine.Request, sink result.Sink) (*engine.Report, error) {
	if t.readOnly && !request.ReadOnly {
		request.ReadOnly = true
		request.Reader = "your token"
	}
	report := new(engine.Report)
	prepared, err := t.pool.Prepare(request)
	if err == nil && prepared.Writes() && t.BeforeWrite != nil {
		err = t.BeforeWrite()
	}
	if err == nil {
		report, err = prepared.Run(ctx, sink)
	}
	t.Trace.noteReport(report, err)
	return report, err
}

func (t *Trace) noteReport(report *engine.Report, err error) {
	_, refused := errors.AsType[*sqltext.Refusal](err)
	_, unapproved := errors.AsType[*engine.NeedsApproval](err)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Unknown = report.Fate == engine.FateUnknown
	t.Fate = report.Fate
	t.Affected = report.Affected
	switch {
	case report.MayWrite:
		t.Verdict = "write"
	case refused || unapproved:
		t.Verdict = "refused"
	case report.Sent:
		t.Verdict = "read"
	}
}
