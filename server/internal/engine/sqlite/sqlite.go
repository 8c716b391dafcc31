// Package sqlite is the SQLite engine.
package sqlite

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/memdb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// Driver is the SQLite engine.
var Driver = engine.Driver{Dialect: standard.SQLite, NewPool: rules.NewPool}

var rules = &statements.Rules{
	Syntax:          standard.SQLiteSyntax,
	Connect:         connect,
	Reports:         reports,
	Escapes:         func(s *standard.Statement, i int) bool { return s.Is(i+1, "(") && s.Name(i) == "load_extension" },
	Irreversible:    irreversible,
	BindsNeighbours: func(s *standard.Statement) bool { return droppedBy(s) != "" },
	Explain:         "EXPLAIN QUERY PLAN ",
	Plan:            planText,
}

func planText(table result.Table) string {
	const id, parent, detail = 0, 1, 3
	indents := map[driver.Value]string{}
	var lines []string
	for _, row := range table.Rows {
		indent := indents[row[parent]]
		lines = append(lines, fmt.Sprint(indent, row[detail]))
		indents[row[id]] = indent + "  "
	}
	return strings.Join(lines, "\n")
}

func inMemory(name string) string { return "file:/" + name + "?vfs=memdb" }

// CreateInMemory makes a database that lasts until the program ends.
func CreateInMemory(name, sql string) error {
	memdb.Create(name, nil)
	conn, err := sqlite3.Open(inMemory(name))
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(sql), conn.Close())
}
