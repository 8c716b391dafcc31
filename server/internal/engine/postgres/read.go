package postgres

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
)

// exactFloats changes nothing unless the database has asked for rounded ones.
const exactFloats = "extra_float_digits = 3"

func (s *session) beginRead() *request {
	if s.needsIsolation {
		return command("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	}
	return command("BEGIN READ ONLY")
}

// sentReading is a reading with the requests that it became.
type sentReading struct {
	*statements.Reading
	opening, statements []*request
}

// Read sends all the readings, each in its own transaction, with their cleaning, in one round trip.
func (s *session) Read(ctx context.Context, readings ...*statements.Reading) error {
	var requests, ending []*request
	for i, reading := range readings {
		sent := s.prepare(reading)
		ending = []*request{syncPoint()}
		if i == len(readings)-1 {
			ending = s.endRead()
		}
		ending[len(ending)-1].then = func() { sent.finish(ctx) }
		if i > 0 {
			requests = append(requests, command("ROLLBACK"))
		}
		requests = slices.Concat(requests, sent.opening, sent.statements, ending)
	}
	first := requests[0]
	first.flush = s.doubted
	s.log = readings[0].Log
	start := time.Now()
	err := s.send(ctx, requests...)
	s.log = nil
	s.dirty = slices.ContainsFunc(ending, func(r *request) bool { return !r.finished })
	// Without the flush, a link that breaks later than this may have been running the statement.
	neverBegan := !first.finished && (first.flush || time.Since(start) < s.link.Patience())
	if engine.IsLinkLost(err) && neverBegan {
		return &pool.StaleError{Cause: err}
	}
	return cmp.Or(err, context.Cause(ctx))
}

func (s *session) prepare(reading *statements.Reading) sentReading {
	// The settings end with the transaction, so they are safe behind a pooler.
	opening := []*request{s.beginRead(), command("SET LOCAL " + exactFloats)}
	if reading.BuiltIn && !strings.HasPrefix(s.dateStyle, "ISO") { // so that two catalogs can be compared
		opening = append(opening, command("SET LOCAL DateStyle = ISO"))
	}
	if !reading.BuiltIn {
		opening = append(opening, s.setSearchPath("LOCAL")...)
	}
	// After its first query, a transaction cannot be made writable.
	sent := sentReading{Reading: reading, opening: append(opening, command("SELECT"))}
	for _, statement := range reading.Script {
		sql, args := numbered(reading.Prefix+statement.SQL(), reading.Params)
		sent.statements = append(sent.statements, &request{sql: sql, args: args, output: reading.Output})
	}
	return sent
}

func (r sentReading) finish(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	r.noteFailure()
	if r.Done != nil {
		r.Done()
	}
}

func (r sentReading) noteFailure() {
	for _, ours := range r.opening {
		if ours.raised != nil {
			r.Err = raisedError(ours.raised, 0)
		}
	}
	for i, statement := range r.statements {
		if statement.raised != nil {
			r.Failed = i
			r.Err = raisedError(statement.raised, lineOf(statement.raised, r.Script[i], len(r.Prefix)))
		}
	}
}

// numbered turns each @name of a built-in statement into $1, $2 and so on.
func numbered(sql string, params map[string]any) (_ string, args [][]byte) {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if strings.Contains(sql, "@"+name) {
			args = append(args, fmt.Append([]byte{}, params[name]))
			sql = strings.ReplaceAll(sql, "@"+name, fmt.Sprint("$", len(args)))
		}
	}
	return sql, args
}
