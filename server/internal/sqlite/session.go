package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/stepwise"
)

// session opens the file anew for each call, which takes under a millisecond and leaves nothing behind.
type session struct {
	entry *config.Entry
	conn  *sqlite3.Conn
}

func connect(_ context.Context, entry *config.Entry, database string) (stepwise.Session, error) {
	if database != entry.Database {
		return nil, errors.New("an SQLite connection has one database; leave out the database argument")
	}
	if info, err := os.Stat(entry.File); !entry.InMemory && (err != nil || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf(`there is no file at %s; correct the entry's "database"`, entry.File)
	}
	return &session{entry: entry}, nil
}

func (s *session) Database() string { return s.entry.Database }

func (s *session) InTransaction() bool { return !s.conn.GetAutocommit() }

func (s *session) Reset() bool { return false }

func (s *session) Close() { _ = s.conn.Close() }

func (s *session) Start(_ context.Context, reading bool) (err error) {
	path, flags := s.entry.File, sqlite3.OPEN_READWRITE
	if reading {
		flags = sqlite3.OPEN_READONLY
	}
	if s.entry.InMemory {
		path, flags = inMemory(path), flags|sqlite3.OPEN_URI
	}
	if s.conn, err = sqlite3.OpenFlags(path, flags); err != nil {
		return fmt.Errorf("cannot open %s: %w", s.entry.File, err)
	}
	// No SQL reaches another file. VACUUM INTO attaches one too; a plain VACUUM attaches "".
	err = errors.Join(s.conn.BusyTimeout(5*time.Second), registerFunctions(s.conn),
		s.conn.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, file, _, _, _ string) sqlite3.AuthorizerReturnCode {
			if action == sqlite3.AUTH_ATTACH && (reading || file != "") {
				return sqlite3.AUTH_DENY
			}
			return sqlite3.AUTH_OK
		}))
	if err == nil { // reading the schema proves that it is a database
		err = s.conn.Exec(map[bool]string{true: "PRAGMA query_only = 1; BEGIN; "}[reading] + "SELECT 1 FROM sqlite_schema LIMIT 1")
	}
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", s.entry.File, err)
	}
	return nil
}

func (s *session) Run(ctx context.Context, step *stepwise.Step) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // how the library reports that its memory is full
			err = fmt.Errorf("SQLite gave up: %v", fault)
		}
	}()
	s.conn.SetInterrupt(ctx)
	// With a computed name, the authorizer is not told which file it is.
	if step.Is(0, "ATTACH") {
		return failure(sqlite3.AUTH, step)
	}
	statement, rest, err := s.conn.Prepare(step.Prefix + step.SQL())
	if err != nil || statement == nil {
		return failure(err, step)
	}
	defer statement.Close()
	if rest != "" {
		return failure(errors.New("it holds more than one statement"), step)
	}
	if step.Params == nil && step.Prefix == "" && statement.BindCount() > 0 { // SQLite would take it as NULL
		return failure(errors.New("it has a parameter or a variable; write the value in the SQL"), step)
	}
	for name, value := range step.Params {
		i := statement.BindIndex("@" + name)
		if n, isNumber := value.(int64); i > 0 && isNumber {
			err = errors.Join(err, statement.BindInt64(i, n))
		} else if i > 0 {
			err = errors.Join(err, statement.BindText(i, fmt.Sprint(value)))
		}
	}
	before := s.conn.TotalChanges()
	if err == nil {
		err = stream(statement, step)
	}
	if step.Is(0, "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH") && !statement.ReadOnly() {
		if err == nil { // a view's own count is 0, whatever its trigger does
			step.Affected = cmp.Or(s.conn.Changes(), s.conn.TotalChanges()-before)
		} else if s.conn.TotalChanges() > before && s.conn.Changes() > 0 { // OR FAIL keeps what it has done
			step.Affected = s.conn.Changes()
		}
	}
	return failure(err, step)
}

func (s *session) CheckDeferred(context.Context) error {
	pending, _, err := s.conn.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if pending > 0 {
		return errors.New("it could not be committed: it breaks a deferred foreign key")
	}
	return err
}

func stream(statement *sqlite3.Stmt, step *stepwise.Step) error {
	columns := make([]result.Column, statement.ColumnCount())
	for i := range columns {
		columns[i].Name = statement.ColumnName(i)
	}
	if len(columns) > 0 && !step.SinkFull {
		step.SinkFull = !step.Sink.Begin(columns)
	}
	values := make([]driver.Value, len(columns))
	for (!step.SinkFull || step.Finish) && statement.Step() {
		if step.SinkFull {
			continue
		}
		for i := range values {
			values[i] = valueOf(statement, i)
		}
		step.SinkFull = !step.Sink.Row(values)
	}
	return statement.Err()
}

// valueOf goes by what is stored, whatever the column was declared as.
func valueOf(statement *sqlite3.Stmt, i int) driver.Value {
	switch statement.ColumnType(i) {
	case sqlite3.INTEGER:
		return statement.ColumnInt64(i)
	case sqlite3.FLOAT:
		return statement.ColumnFloat(i)
	case sqlite3.TEXT:
		return statement.ColumnText(i)
	case sqlite3.BLOB:
		return statement.ColumnBlob(i, []byte{})
	}
	return nil
}

func failure(err error, step *stepwise.Step) error {
	if err == nil {
		return nil
	}
	code, advice := sqlite3.ERROR, ""
	errors.As(err, &code)
	if code == sqlite3.AUTH {
		advice = "(SQL cannot reach another file.)"
	} else if strings.Contains(err.Error(), "no such module") {
		advice = "(Virtual tables, such as FTS5 and R*Tree, are not built in.)"
	} else if strings.Contains(err.Error(), "no such ") {
		advice = "(get_schema lists the tables and columns.)"
	}
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
	return &engine.ServerErrors{Product: "SQLite", Advice: advice, All: []result.ServerError{{Number: int(code), Line: step.Line(0), Message: message}}}
}
