package sqlite

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// run runs one statement, with a reading's prefix, parameters and output, and reports whether
// SQLite takes it for one that writes.
func (s *session) run(statement *standard.Statement, how *statements.Reading) (writes bool, err error) {
	defer func() {
		if fault := recover(); fault != nil { // how the library reports that its memory is full
			err = fmt.Errorf("SQLite gave up: %v", fault)
		}
	}()
	// With a computed name, the authorizer is not told which file it is.
	if statement.Is(0, "ATTACH") {
		return false, failure(sqlite3.AUTH, statement)
	}
	prepared, rest, err := s.conn.Prepare(how.Prefix + statement.SQL())
	if err != nil || prepared == nil {
		return false, failure(err, statement)
	}
	defer prepared.Close()
	switch {
	case rest != "":
		err = errors.New("it holds more than one statement")
	case !how.BuiltIn && how.Prefix == "" && prepared.BindCount() > 0: // SQLite would take it as NULL
		err = errors.New("it has a parameter or a variable; write the value in the SQL")
	default:
		err = bind(prepared, how.Params)
	}
	if err == nil {
		err = stream(prepared, how.Output)
	}
	return !prepared.ReadOnly(), failure(err, statement)
}

func bind(prepared *sqlite3.Stmt, params map[string]any) (err error) {
	for name, value := range params {
		i := prepared.BindIndex("@" + name)
		if i == 0 {
			continue
		}
		if n, isNumber := value.(int64); isNumber {
			err = errors.Join(err, prepared.BindInt64(i, n))
		} else {
			err = errors.Join(err, prepared.BindText(i, fmt.Sprint(value)))
		}
	}
	return err
}

func stream(prepared *sqlite3.Stmt, output *statements.Output) error {
	columns := make([]result.Column, prepared.ColumnCount())
	for i := range columns {
		columns[i].Name = prepared.ColumnName(i)
	}
	output.Begin(columns)
	values := make([]driver.Value, len(columns))
	read := func() []driver.Value {
		for i := range values {
			values[i] = valueOf(prepared, i)
		}
		return values
	}
	for output.WantsMore() && prepared.Step() {
		if len(columns) > 0 { // PRAGMA incremental_vacuum steps with none
			output.Row(read)
		}
	}
	return prepared.Err()
}

// valueOf goes by what is stored, whatever the column was declared as.
func valueOf(prepared *sqlite3.Stmt, i int) driver.Value {
	switch prepared.ColumnType(i) {
	case sqlite3.INTEGER:
		return prepared.ColumnInt64(i)
	case sqlite3.FLOAT:
		return prepared.ColumnFloat(i)
	case sqlite3.TEXT:
		return prepared.ColumnText(i)
	case sqlite3.BLOB:
		return prepared.ColumnBlob(i, []byte{})
	}
	return nil
}

func failure(err error, statement *standard.Statement) error {
	if err == nil {
		return nil
	}
	code := sqlite3.ERROR
	errors.As(err, &code)
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
	var advice string
	switch {
	case code == sqlite3.AUTH:
		advice = "(SQL cannot reach another file.)"
	case strings.Contains(message, "no such module"):
		advice = "(The virtual tables that are built in are FTS5, R*Tree and Geopoly.)"
	case strings.Contains(message, "error in view"), strings.Contains(message, "error in trigger"):
		advice = "(In the same script, drop it before the table, and create it again afterwards.)"
	case strings.Contains(message, "no such table"), strings.Contains(message, "no such column"):
		advice = "(get_schema lists the tables and columns.)"
	}
	raised := result.ServerError{Number: int(code), Line: statement.Line(0), Message: message}
	return &engine.ServerErrors{Product: "SQLite", Advice: advice, All: []result.ServerError{raised}}
}

// ask runs a statement of ours, on the session as it stands.
func (s *session) ask(sql string, params map[string]any, into any) error {
	script, err := standard.SQLiteSyntax.Split(sql)
	if err != nil {
		return err
	}
	var tables result.Tables
	how := &statements.Reading{Output: &statements.Output{Sink: &tables}, BuiltIn: true, Params: params}
	if _, err := s.run(script[0], how); err != nil {
		return err
	}
	return tables.Scan(into)
}
