package sqlite

import (
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// With foreign keys on, SQLite's DROP TABLE first deletes every row, and so cascades into the
// children. But dropping a table and making it again is SQLite's only way to alter a column, and
// scripts for that are written for its shell, where foreign keys are off.

// dropTable never deletes a child's rows. It refuses to leave them without a parent table.
func (s *session) dropTable(step *statements.Step) error {
	enforced := s.enforcesKeys()
	table := droppedBy(step.Statement)
	s.markUnchecked(table)
	isRebuilt := slices.ContainsFunc(step.Later, func(later *standard.Statement) bool { return madeBy(later) == table })
	if enforced && !isRebuilt {
		if err := s.refuseIfReferenced(table, step.Later); err != nil {
			return failure(err, step.Statement)
		}
	}
	if err := s.enforceKeys(false); err != nil {
		return err
	}
	defer func() { _ = s.enforceKeys(enforced) }()
	_, err := s.run(step.Statement, &statements.Reading{Output: step.Output})
	return err
}

// droppedBy is the table of a DROP TABLE, in lower case, or "".
func droppedBy(s *standard.Statement) string {
	if s.Is(0, "DROP") && s.Is(1, "TABLE") {
		return tableName(s, len(s.Tokens)-1)
	}
	return ""
}

// madeBy is the table that a statement creates, or the new name that it gives one, or "".
func madeBy(s *standard.Statement) string {
	last := len(s.Tokens) - 1
	if s.Is(0, "ALTER") && s.Is(last-2, "RENAME") && s.Is(last-1, "TO") {
		return tableName(s, last)
	}
	if !s.Is(0, "CREATE") || !s.Is(1, "TABLE") {
		return ""
	}
	at := 2
	if s.Is(at, "IF") {
		at += 3
	}
	if s.Is(at+1, ".") {
		at += 2
	}
	return tableName(s, at)
}

// tableName also reads 'name', which SQLite accepts there.
func tableName(s *standard.Statement, i int) string {
	if s.At(i).Kind == sqltext.String {
		return sqltext.LowerASCII(sqltext.Unquote(s.Text(i)))
	}
	return sqltext.LowerASCII(s.Identifier(i))
}

// child is a foreign key into a table. Refers is true of the rows that use it.
type child struct{ Name, Refers string }

const childrenSQL = `SELECT t.name, group_concat(format('"%w" IS NOT NULL', k."from"), ' AND ') AS refers
	FROM sqlite_schema AS t, pragma_foreign_key_list(t.name) AS k
	WHERE t.type = 'table' AND t.sql LIKE '%references%' AND lower(k."table") = @parent AND lower(t.name) <> @parent
	GROUP BY t.name, k.id`

func (s *session) childrenOf(parent string) (children []child, _ error) {
	err := s.ask(childrenSQL, map[string]any{"parent": parent}, &children)
	return children, err
}

func (s *session) refuseIfReferenced(table string, later []*standard.Statement) error {
	children, err := s.childrenOf(table)
	if err != nil {
		return err
	}
	for _, c := range children {
		dropsChild := func(s *standard.Statement) bool { return droppedBy(s) == sqltext.LowerASCII(c.Name) }
		if slices.ContainsFunc(later, dropsChild) {
			continue
		}
		var counts []struct{ Rows int64 }
		sql := `SELECT count(*) AS "rows" FROM ` + standard.SQLite.AlwaysQuote(c.Name) + " WHERE " + c.Refers
		if err := s.ask(sql, nil, &counts); err != nil {
			return err
		}
		if counts[0].Rows > 0 {
			return fmt.Errorf("%s was not dropped, since %d rows of %s refer to it. To rebuild it, send in one call: "+
				"CREATE the new table, copy the rows, DROP the old one, and RENAME the new one TO the old name. "+
				"To be rid of it, first delete those rows or drop their table", table, counts[0].Rows, c.Name)
		}
	}
	return nil
}
