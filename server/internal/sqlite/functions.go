package sqlite

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/dialect"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/stepwise"
)

// registerFunctions adds the functions that our built-in SQL calls.
func registerFunctions(conn *sqlite3.Conn) error {
	return errors.Join(
		conn.CreateFunction("checks_in", 1, sqlite3.DETERMINISTIC, checksIn),
		conn.CreateFunction("columns_of", 1, 0, columnsOf),
		conn.CreateFunction("number_of", 1, sqlite3.DETERMINISTIC, numberOf),
		conn.CreateFunction("seconds_of", 1, sqlite3.DETERMINISTIC, secondsOf),
	)
}

// checksIn gives the catalog's SQL the conditions in a CREATE TABLE, as JSON, since no pragma does.
func checksIn(ctx sqlite3.Context, args ...sqlite3.Value) {
	checks := []string{}
	sql := args[0].Text()
	script, _ := stepwise.Syntax{}.Split(sql)
	for _, s := range script {
		for i, start, depth := 0, -1, 0; i < len(s.Tokens); i++ {
			switch {
			case s.Is(i, "CHECK"):
				start = i + 1
			case start >= 0 && s.Is(i, "("):
				depth++
			case start >= 0 && s.Is(i, ")"):
				if depth--; depth == 0 {
					checks, start = append(checks, sql[s.Tokens[start].Start:s.Tokens[i].End]), -1
				}
			}
		}
	}
	ctx.ResultRawText(result.JSON(checks))
}

// columnsOf gives a view's columns as JSON, or none if the view is broken, where the pragma would
// fail the whole catalog.
func columnsOf(ctx sqlite3.Context, args ...sqlite3.Value) {
	columns := [][2]string{}
	if statement, _, err := ctx.Conn().Prepare("SELECT * FROM " + dialect.SQLite.AlwaysQuote(args[0].Text())); err == nil {
		defer statement.Close()
		for i := range statement.ColumnCount() {
			columns = append(columns, [2]string{statement.ColumnName(i), cmp.Or(strings.ToLower(statement.ColumnDeclType(i)), "any")})
		}
	}
	ctx.ResultRawText(result.JSON(columns))
}
