package sqlite

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// registerFunctions adds the functions that our built-in SQL calls, for what no pragma gives.
func registerFunctions(conn *sqlite3.Conn) error {
	return errors.Join(
		conn.CreateFunction("checks_in", 1, sqlite3.DETERMINISTIC, checksIn),
		conn.CreateFunction("index_in", 1, sqlite3.DETERMINISTIC, indexIn),
		conn.CreateFunction("module_in", 1, sqlite3.DETERMINISTIC, moduleIn),
		conn.CreateFunction("columns_of", 1, 0, columnsOf),
		conn.CreateFunction("collation_of", 2, 0, collationOf),
		conn.CreateFunction("number_of", 1, sqlite3.DETERMINISTIC, numberOf),
		conn.CreateFunction("seconds_of", 1, sqlite3.DETERMINISTIC, secondsOf),
	)
}

// checksIn gives the conditions in a CREATE TABLE, as JSON.
func checksIn(ctx sqlite3.Context, args ...sqlite3.Value) {
	table := sourceOf(args[0].Text())
	checks := []string{}
	for i := range table.tokens {
		if table.is(i, "CHECK") {
			checks = append(checks, table.text(i+1, table.closing(i+1)+1))
		}
	}
	ctx.ResultRawText(result.JSON(checks))
}

// indexIn gives the parts of a CREATE INDEX, as JSON. The keys lack their direction.
func indexIn(ctx sqlite3.Context, args ...sqlite3.Value) {
	index := sourceOf(args[0].Text())
	if len(index.tokens) == 0 { // the index of a constraint has no statement
		return
	}
	open := index.find("(")
	end := index.closing(open)
	var keys []string
	for start, i := open+1, open+1; i <= end; i++ {
		switch {
		case index.is(i, "("):
			i = index.closing(i)
		case index.is(i, ",") || i == end:
			last := i
			if index.is(i-1, "ASC") || index.is(i-1, "DESC") {
				last--
			}
			keys = append(keys, index.text(start, last))
			start = i + 1
		}
	}
	ctx.ResultRawText(result.JSON(map[string]any{
		"keys":      keys,
		"filter":    index.text(end+2, len(index.tokens)), // after ) and WHERE
		"statement": index.withoutTail() + ";",
	}))
}

// moduleIn gives what follows USING in a CREATE VIRTUAL TABLE.
func moduleIn(ctx sqlite3.Context, args ...sqlite3.Value) {
	table := sourceOf(args[0].Text())
	ctx.ResultText(table.text(table.find("USING")+1, len(table.tokens)))
}

type listedColumn struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type,omitempty"`
	Unreadable string `json:"unreadable,omitempty"`
}

// columnsOf gives the columns of a view or a virtual table as JSON. If it is broken, the one item
// says why, where the pragma would fail the whole catalog.
func columnsOf(ctx sqlite3.Context, args ...sqlite3.Value) {
	statement, _, err := ctx.Conn().Prepare("SELECT * FROM " + standard.SQLite.AlwaysQuote(args[0].Text()))
	if err != nil {
		why := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: ")
		ctx.ResultRawText(result.JSON([]listedColumn{{Unreadable: why}}))
		return
	}
	defer statement.Close()
	columns := make([]listedColumn, statement.ColumnCount())
	for i := range columns {
		columns[i].Name = statement.ColumnName(i)
		columns[i].Type = cmp.Or(strings.ToLower(statement.ColumnDeclType(i)), "any")
	}
	ctx.ResultRawText(result.JSON(columns))
}

// collationOf gives the collation that a table declares for a column.
func collationOf(ctx sqlite3.Context, args ...sqlite3.Value) {
	_, collation, _, _, _, err := ctx.Conn().TableColumnMetadata("main", args[0].Text(), args[1].Text())
	if err != nil {
		ctx.ResultError(err)
		return
	}
	ctx.ResultText(collation)
}
