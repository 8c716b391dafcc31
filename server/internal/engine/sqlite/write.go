package sqlite

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

func (s *session) BeginWrite(ctx context.Context) error { return s.open(ctx, false) }

func (s *session) Write(_ context.Context, step *statements.Step) (statements.Effect, error) {
	uncounted := statements.Effect{Affected: -1}
	// SQLite ignores this pragma inside a transaction, without a word, and a dry run is inside one.
	if on, isSwitch := switchesKeys(step.Statement); isSwitch {
		return uncounted, s.enforceKeys(on)
	}
	if step.Is(0, "DROP") && step.Is(1, "TABLE") {
		return uncounted, s.dropTable(step)
	}
	if step.IsQuery() || step.Is(0, "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH") {
		return s.modify(step)
	}
	_, err := s.run(step.Statement, &statements.Reading{Output: step.Output})
	return uncounted, err
}

func (s *session) enforcesKeys() bool {
	on, _ := s.conn.Config(sqlite3.DBCONFIG_ENABLE_FKEY)
	return on
}

func (s *session) enforceKeys(on bool) error {
	_, err := s.conn.Config(sqlite3.DBCONFIG_ENABLE_FKEY, on)
	return err
}

// modify runs a statement that may change rows, and counts them by table.
func (s *session) modify(step *statements.Step) (statements.Effect, error) {
	effect := statements.Effect{Affected: -1, Counted: true, Tables: result.Tally{}}
	deletedDirectly := result.Tally{}
	s.conn.PreUpdateHook(func(change sqlite3.PreUpdateData) {
		row := oneRow(change)
		effect.Tables.Add(row)
		if row.Deleted > 0 && !step.Is(0, "DELETE") && change.Depth() == 0 {
			deletedDirectly.Add(row)
		}
	})
	before := s.conn.TotalChanges()
	writes, err := s.run(step.Statement, &statements.Reading{Output: step.Output})
	s.conn.PreUpdateHook(nil)
	own := s.conn.Changes()
	inAll := s.conn.TotalChanges() - before
	switch {
	case !writes:
		return effect, err
	case err != nil:
		effect.PartRemains = inAll > 0 && (own > 0 || s.canRaiseFail()) // as OR FAIL does
		if effect.PartRemains && own > 0 {
			effect.Affected = own
		}
		return effect, err
	}
	if !s.enforcesKeys() {
		for table := range effect.Tables {
			s.markUnchecked(table)
		}
	}
	effect.Affected = cmp.Or(own, inAll) // a view's own count is 0, whatever its trigger does
	if s.foldShadows(effect.Tables) {
		s.foldShadows(deletedDirectly)
	}
	effect.Replaced = result.Reach{Tables: deletedDirectly.Sorted()}.Rows()
	return effect, nil
}

// canRaiseFail reports whether a trigger may hold RAISE(FAIL), which undoes nothing.
func (s *session) canRaiseFail() bool {
	var triggers []struct{ Name string }
	const sql = `SELECT name FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%raise%fail%' LIMIT 1`
	return s.ask(sql, nil, &triggers) != nil || len(triggers) > 0
}

func oneRow(change sqlite3.PreUpdateData) result.Reached {
	row := result.Reached{Table: change.Table}
	switch change.Op {
	case sqlite3.AUTH_INSERT:
		row.Inserted = 1
	case sqlite3.AUTH_UPDATE:
		row.Updated = 1
	default:
		row.Deleted = 1
	}
	return row
}

// foldShadows replaces the tables in which a virtual table keeps its data, whose counts say nothing
// to a reader, with the virtual table's name. It reports whether there were any.
func (s *session) foldShadows(tally result.Tally) (found bool) {
	for name := range tally {
		end := strings.LastIndexByte(name, '_')
		if end < 0 {
			continue
		}
		var shadows []struct{ Name string }
		const sql = `SELECT name FROM pragma_table_list(@name) WHERE type = 'shadow'`
		if s.ask(sql, map[string]any{"name": name}, &shadows) == nil && len(shadows) > 0 {
			delete(tally, name)
			tally.Add(result.Reached{Table: name[:end], How: "a virtual table, whose rows are not counted"})
			found = true
		}
	}
	return found
}

func (s *session) RunDeferred(context.Context) (result.Tally, error) {
	pending, _, err := s.conn.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if pending > 0 {
		return nil, errors.New("it breaks a deferred foreign key")
	}
	return nil, err
}
