// Package postgres is the PostgreSQL engine.
package postgres

import (
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// Driver is the PostgreSQL engine.
var Driver = engine.Driver{Dialect: standard.Postgres, NewPool: rules.NewPool}

var rules = &statements.Rules{
	Syntax:          standard.PostgresSyntax,
	Connect:         connect,
	Reports:         func(s *standard.Statement) bool { return s.Is(0, "SHOW") },
	Escapes:         escapes,
	Irreversible:    irreversible,
	BindsNeighbours: func(*standard.Statement) bool { return false },
	Lasting:         sequencesLast,
	Explain:         "EXPLAIN (COSTS) ", // with the options given, the statement cannot add ANALYZE
	Plan:            planText,
}

func planText(table result.Table) string {
	var lines []string
	for _, row := range table.Rows {
		lines = append(lines, fmt.Sprint(row[0]))
	}
	return strings.Join(lines, "\n")
}
