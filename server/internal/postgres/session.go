package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/stepwise"
)

type session struct {
	conn     *pgconn.PgConn
	database string
	log      *result.Log // of the statement that is running
	// abandoned: the server is still sending rows that nobody will read.
	abandoned bool
}

const patience, cancelTime = 2 * time.Second, 400 * time.Millisecond

func (s *session) Database() string { return s.database }

func (s *session) InTransaction() bool { return !s.conn.IsClosed() && s.conn.TxStatus() != 'I' }

func (s *session) exec(ctx context.Context, sql string) error { return s.conn.Exec(ctx, sql).Close() }

func (s *session) Start(ctx context.Context, reading bool) error {
	if reading { // after its first query, a transaction cannot be made writable
		return s.exec(ctx, "BEGIN READ ONLY; SELECT 1")
	}
	return s.exec(ctx, ";")
}

func (s *session) CheckDeferred(ctx context.Context) error {
	if err := s.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return fmt.Errorf("it could not be committed: %w", err)
	}
	return nil
}

func (s *session) Reset() bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if s.abandoned {
		_ = s.conn.CancelRequest(ctx)
		return false
	}
	return (!s.InTransaction() || s.exec(ctx, "ROLLBACK") == nil) && s.exec(ctx, "DISCARD ALL") == nil
}

// Close drops the socket, which rolls back, and cannot wait on a silent server.
func (s *session) Close() { _ = s.conn.Conn().Close() }

// Run uses the extended protocol, in which the server itself refuses a second statement.
func (s *session) Run(ctx context.Context, step *stepwise.Step) error {
	s.log = step.Log
	defer func() { s.log = nil }()
	sql, args := numbered(step.Prefix+step.SQL(), step.Params)
	rows := s.conn.ExecParams(ctx, sql, args, nil, nil, nil)
	fields := rows.FieldDescriptions()
	columns, values := describe(fields), make([]driver.Value, len(fields))
	if len(fields) > 0 && !step.SinkFull {
		step.SinkFull = !step.Sink.Begin(columns)
	}
	for (!step.SinkFull || step.Finish) && rows.NextRow() {
		if !step.SinkFull && len(fields) > 0 {
			for i, text := range rows.Values() {
				values[i] = valueOf(fields[i].DataTypeOID, text)
			}
			step.SinkFull = !step.Sink.Row(values)
		}
	}
	if s.abandoned = step.SinkFull && !step.Finish; s.abandoned {
		return nil
	}
	tag, err := rows.Close()
	if s.conn.IsClosed() { // the library cancels in the background, which an exit would cut short
		select {
		case <-s.conn.CleanupDone():
		case <-time.After(cancelTime):
		}
	}
	// The count of a WITH ... SELECT says nothing of the writes inside it.
	if tag.Insert() || tag.Update() || tag.Delete() || tag.Select() && !step.Is(0, "WITH") || strings.HasPrefix(tag.String(), "MERGE") {
		step.Affected = tag.RowsAffected()
	}
	return failure(err, step)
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

var errorAdvice = map[string]string{
	"42P01": `get_schema lists the tables; a name with capitals needs "quotes".`,
	"42703": `get_schema lists a table's columns; a name with capitals needs "quotes".`,
	"42501": "The login lacks a permission; tell the person, who can GRANT it.",
	"25006": "It looked like a read, so it ran in a read-only transaction. To call a function that writes, use DO with PERFORM.",
}

func failure(err error, step *stepwise.Step) error {
	raised, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return fmt.Errorf("%s (%w)", engine.LinkLost, err)
	case raised.SeverityUnlocalized != "ERROR":
		return errors.New("the server ended the connection: " + raised.Message)
	}
	sql := []rune(step.SQL())
	before := string(sql[:min(max(int(raised.Position)-1-len(step.Prefix), 0), len(sql))])
	text := strings.TrimSpace(raised.Message + ". " + raised.Detail + " " + raised.Hint)
	return &engine.ServerErrors{Product: "PostgreSQL", Advice: errorAdvice[raised.Code], All: []result.ServerError{{Code: raised.Code, Line: step.Line(len(before)), Message: text}}}
}
