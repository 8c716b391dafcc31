package sqlite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

func (s *session) markUnchecked(table string) {
	if s.unchecked == nil {
		s.unchecked = map[string]bool{}
	}
	s.unchecked[sqltext.LowerASCII(table)] = true
}

const (
	keysSQL = `SELECT DISTINCT t.name AS child, k."table" AS parent
		FROM sqlite_schema AS t, pragma_foreign_key_list(t.name) AS k
		WHERE t.type = 'table' AND t.sql LIKE '%references%'`
	orphansSQL = `SELECT parent, count(*) AS "rows" FROM pragma_foreign_key_check(@child) GROUP BY parent`
)

// Aftermath is the check that SQLite's manual asks for after work with foreign keys off.
func (s *session) Aftermath(context.Context) string {
	const most = 10
	if s.unchecked == nil {
		return ""
	}
	problems, err := s.findOrphans()
	switch {
	case err != nil:
		return fmt.Sprintf("Foreign keys could not be checked afterwards (%v); run PRAGMA foreign_key_check.", err)
	case problems == nil:
		return ""
	}
	shown := strings.Join(problems[:min(len(problems), most)], "; ")
	return "Afterwards, " + shown + ". PRAGMA foreign_key_check lists them all."
}

func (s *session) findOrphans() (problems []string, _ error) {
	var keys []struct{ Child, Parent string }
	if err := s.ask(keysSQL, nil, &keys); err != nil {
		return nil, err
	}
	children := map[string]bool{}
	for _, key := range keys {
		if s.unchecked[sqltext.LowerASCII(key.Child)] || s.unchecked[sqltext.LowerASCII(key.Parent)] {
			children[key.Child] = true
		}
	}
	for _, child := range slices.Sorted(maps.Keys(children)) {
		var orphans []struct {
			Parent string
			Rows   int64
		}
		if err := s.ask(orphansSQL, map[string]any{"child": child}, &orphans); err != nil {
			return nil, err
		}
		for _, o := range orphans {
			problems = append(problems, fmt.Sprintf("%d rows of %s refer to no row of %s", o.Rows, child, o.Parent))
		}
	}
	return problems, nil
}
