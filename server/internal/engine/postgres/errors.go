package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

var errorAdvice = map[string]string{
	"42P01": `get_schema lists the tables; a name with capitals needs "quotes".`,
	"42703": `get_schema lists a table's columns; a name with capitals needs "quotes".`,
	"42501": "The login lacks a permission; tell the person, who can GRANT it.",
	"25006": "Reads run in a read-only transaction, and a standby allows nothing else. " +
		"A function that writes can be called only as a write, with no dryRun: DO $$ BEGIN PERFORM f(); END $$.",
}

func raisedError(raised *pgconn.PgError, line int) error {
	text := strings.TrimSpace(raised.Message + ". " + raised.Detail + " " + raised.Hint)
	return &engine.ServerErrors{
		Product: "PostgreSQL",
		Advice:  errorAdvice[raised.Code],
		All:     []result.ServerError{{Code: raised.Code, Line: line, Message: text}},
	}
}

// lineOf places an error in the caller's SQL. The server counts characters, from 1, and from the
// start of whatever we put in front.
func lineOf(raised *pgconn.PgError, statement *standard.Statement, prefixLength int) int {
	sql := []rune(statement.SQL())
	at := min(max(int(raised.Position)-1-prefixLength, 0), len(sql))
	return statement.Line(len(string(sql[:at])))
}
