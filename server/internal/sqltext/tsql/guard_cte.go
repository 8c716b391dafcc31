package tsql

import "github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"

// This file accepts an UPDATE or DELETE through a common table expression over a temporary table,
// which is the usual way to remove duplicates.

// commonTables is the latest WITH clause.
type commonTables struct {
	end int // the token after it
	// temps has, for each expression that selects from one temporary table alone, that table's token.
	temps map[string]int
}

func (g *guard) noteCommonTables(with int) {
	if with < g.common.end || !g.At(with+1).IsName() {
		return
	}
	g.common = commonTables{end: with}
	for more := true; more; more = g.IsSymbol(g.common.end, ",") {
		name := g.common.end + 1
		as := g.SkipGroup(name + 1)
		if !g.At(name).IsName() || !g.Is(as, "AS") || !g.IsSymbol(as+1, "(") {
			g.common = commonTables{end: as}
			return
		}
		g.common.end = g.SkipGroup(as + 1)
		g.noteCommonTable(g.Identifier(name), g.soleSource(as+2, g.common.end-1))
	}
}

// noteCommonTable records an expression whose only source is at token source, or -1. A bare name
// there means an earlier expression if there is one, and else a real table.
func (g *guard) noteCommonTable(name string, source int) {
	table, isTemp := g.common.temps[g.Identifier(source)]
	isTemp = isTemp && g.At(source).IsName() && !g.IsSymbol(source+1, ".")
	if g.At(source).Kind == sqltext.Variable || g.tempTable(source) >= 0 {
		table = source
		isTemp = true
	}
	if !isTemp {
		delete(g.common.temps, name)
		return
	}
	if g.common.temps == nil {
		g.common.temps = map[string]int{}
	}
	g.common.temps[name] = table
}

// soleSource returns the token of the one table that the SELECT from start to end reads, or -1.
func (s *Stream) soleSource(start, end int) int {
	if !s.Is(start, "SELECT") {
		return -1
	}
	source := -1
	for i := start; i < end; i = max(i+1, s.SkipGroup(i)) {
		if s.Is(i, "UNION", "EXCEPT", "INTERSECT") {
			return -1
		}
		if source < 0 && s.startsFromClause(i) {
			source = i + 1
		}
	}
	_, next := s.NameAt(source)
	next = s.skipOptional(max(next, source+1), "AS")
	if s.At(next).IsName() {
		next++
	}
	if s.Is(next, "WITH") {
		next = s.skipSimpleGroup(next + 1)
	}
	if next != end && !s.Is(next, "WHERE", "ORDER") {
		return -1
	}
	return source
}

func (s *Stream) startsFromClause(i int) bool { return s.Is(i, "FROM") && !s.Is(i-1, "DISTINCT") }

// commonTableOfTemp accepts the target of the UPDATE or DELETE at token verb. A FROM clause of the
// statement's own could give the target's name to a real table, so it may have none.
func (g *guard) commonTableOfTemp(verb, target int) bool {
	table, found := g.common.temps[g.Identifier(target)]
	if !found || verb != g.common.end || !g.At(target).IsName() || g.IsSymbol(target+1, ".(") {
		return false
	}
	if g.mayHaveFromClause(target + 1) {
		return false
	}
	_, ok := g.target(table)
	return ok
}

// mayHaveFromClause looks at the rest of an UPDATE or DELETE, from token i.
func (s *Stream) mayHaveFromClause(i int) bool {
	for depth := 0; i < len(s.Tokens); i++ {
		switch {
		case s.IsSymbol(i, ";") || s.Is(i, "UPDATE", "DELETE", "INSERT"):
			return depth != 0
		case s.IsSymbol(i, "("):
			depth++
		case s.IsSymbol(i, ")"):
			depth--
		case depth > 0:
		case s.startsFromClause(i):
			return true
		case s.Is(i, "WHERE", "SELECT"):
			return false
		}
	}
	return false
}
