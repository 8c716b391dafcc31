// Package sqlite is the SQLite engine.
package sqlite

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/memdb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/stepwise"
)

// Driver is SQLite's part of a stepwise.Pool.
var Driver = &stepwise.Driver{
	Connect: connect,
	Reports: func(s *stepwise.Statement) bool {
		const name = 1
		return s.Is(0, "PRAGMA") && (s.Is(name, "table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list",
			"foreign_key_check", "integrity_check", "quick_check") && !s.Is(name+1, ".") ||
			len(s.Tokens) == name+1 && s.Is(name, "page_count", "page_size", "freelist_count", "journal_mode", "user_version", "encoding", "compile_options"))
	},
	Escapes: func(name string) bool { return name == "load_extension" },
	Explain: "EXPLAIN QUERY PLAN ",
	Plan: func(table result.Table) string {
		const id, parent, detail = 0, 1, 3
		indent := map[driver.Value]string{}
		var lines []string
		for _, row := range table.Rows {
			lines, indent[row[id]] = append(lines, fmt.Sprint(indent[row[parent]], row[detail])), indent[row[parent]]+"  "
		}
		return strings.Join(lines, "\n")
	},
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
