package tsql

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file holds the one kind of write that the guard lets through: to a table that dies with
// the session.

const (
	notTemporary = "may write; only #temporary tables and @table variables can be changed"
	mayBeAlias   = "is written to, but here it may be an alias for a real table; give the alias another name"
)

// isTemp reports whether token i is a local temporary name. A ##global table is shared.
func (s *Stream) isTemp(i int) bool {
	t := s.At(i)
	if t.Kind != sqltext.Word && t.Kind != sqltext.Quoted {
		return false
	}
	name := s.Source[t.Start:t.End]
	if t.Kind == sqltext.Quoted {
		name = name[1:]
	}
	return name[0] == '#' && !strings.HasPrefix(name, "##")
}

// tempTable reads #t, dbo.#t or tempdb..#t and returns the index of its last token, or -1.
func (s *Stream) tempTable(i int) int {
	parts, next := s.NameAt(i)
	inTempdb := len(parts) == 3 && strings.EqualFold(parts[0], "tempdb")
	inDbo := len(parts) == 2 && strings.EqualFold(parts[0], "dbo")
	if (len(parts) == 1 || inDbo || inTempdb) && s.isTemp(next-1) {
		return next - 1
	}
	return -1
}

// target accepts a table variable or a temporary table at i as the object of a write.
func (g *guard) target(i int) (next int, ok bool) {
	if g.At(i).Kind == sqltext.Variable {
		return i + 1, true
	}
	last := g.tempTable(i)
	if last < 0 {
		return i, false
	}
	g.temps.write(g.Stream, last)
	return last + 1, true
}

func (g *guard) into(i int) *sqltext.Refusal {
	g.LeavesState = true
	if _, ok := g.target(i + 1); !ok {
		return g.refuse(i, notTemporary)
	}
	return nil
}

// modification judges INSERT, UPDATE, DELETE and MERGE.
func (g *guard) modification(i int) *sqltext.Refusal {
	isHint := g.Is(i, "MERGE") && g.Is(i+1, "JOIN", "UNION")
	isMergeAction := g.inMerge && g.Is(i-1, "THEN") && !g.Is(i, "MERGE") &&
		(g.Is(i+1, "SET", "VALUES", "DEFAULT", "WHEN", "OUTPUT", "OPTION") || g.IsSymbol(i+1, "(;"))
	if isHint || isMergeAction {
		return nil
	}
	g.LeavesState = true
	at := i + 1
	if g.Is(at, "TOP") {
		at = g.skipOptional(g.skipSimpleGroup(at+1), "PERCENT")
	}
	at = g.skipOptional(at, "INTO", "FROM", "STATISTICS")
	next, ok := g.target(at)
	if !ok && g.Is(i, "UPDATE", "DELETE") {
		ok = g.commonTableOfTemp(i, at) || g.aliasOfTemp(at)
	}
	if !ok {
		return g.refuse(i, notTemporary)
	}
	if g.Is(i, "MERGE") {
		g.inMerge = true
		g.acceptMergeSource(next)
	}
	return nil
}

// skipSimpleGroup skips "(x)", and nothing more complex.
func (s *Stream) skipSimpleGroup(i int) int {
	if s.IsSymbol(i, "(") && s.IsSymbol(i+2, ")") {
		return i + 3
	}
	return i
}

// acceptMergeSource marks the #name after USING as a table. Elsewhere "using #x" could be
// a table called using, with an alias.
func (g *guard) acceptMergeSource(i int) {
	if g.Is(i, "WITH") {
		i = g.skipSimpleGroup(i + 1)
	}
	i = g.skipOptional(i, "AS")
	if !g.Is(i, "USING") { // the target's alias
		i++
	}
	if g.Is(i, "USING") && g.isTemp(i+1) {
		g.temps.tables = append(g.temps.tables, i+1)
	}
}

// aliasOfTemp accepts "UPDATE t ... FROM #t AS t". The search ends at anything that could start
// another statement with a FROM clause of its own.
func (g *guard) aliasOfTemp(alias int) bool {
	if !g.At(alias).IsName() || g.IsSymbol(alias+1, ".") {
		return false
	}
	inFrom := false
	for i, depth := alias+1, 0; i < len(g.Tokens) && depth >= 0; i++ {
		switch {
		case g.Is(i, "UPDATE", "DELETE", "INSERT") || g.IsSymbol(i, ";"):
			return false
		case g.IsSymbol(i, "("):
			depth++
		case g.IsSymbol(i, ")"):
			depth--
		case depth > 0:
		case g.Is(i, "SELECT", "FETCH", "WHERE", "EXEC", "EXECUTE", "DROP", "DECLARE", "RESTORE"):
			return false
		case g.Is(i, "MERGE") && !g.Is(i+1, "JOIN"):
			return false
		case g.startsFromClause(i), inFrom && (g.Is(i, "JOIN") || g.IsSymbol(i, ",") && g.tempTable(i+1) >= 0):
			inFrom = true
			if g.givesTempTheName(i+1, g.Identifier(alias)) {
				_, ok := g.target(i + 1)
				return ok
			}
		}
	}
	return false
}

// givesTempTheName reports whether a temporary table or table variable at i has the alias.
func (s *Stream) givesTempTheName(i int, alias string) bool {
	last := i
	if s.At(i).Kind != sqltext.Variable {
		last = s.tempTable(i)
	}
	at := s.skipOptional(last+1, "AS")
	return last >= 0 && s.At(at).IsName() && s.Identifier(at) == alias && !s.IsSymbol(at+1, ":")
}

// definition judges CREATE, ALTER, DROP and TRUNCATE.
func (g *guard) definition(i int) *sqltext.Refusal {
	g.LeavesState = true
	at := i + 1
	if !g.Is(at, "TABLE") {
		if g.createsTempIndex(i) || g.dropsTempIndex(i) {
			return nil
		}
		return g.refuse(i, notTemporary)
	}
	if g.Is(i, "DROP") && g.Is(at+1, "IF") && g.Is(at+2, "EXISTS") {
		at += 2
	}
	for more := true; more; more = g.IsSymbol(at, ",") {
		last := g.tempTable(at + 1)
		if last < 0 {
			return g.refuse(i, notTemporary)
		}
		at = last + 1
	}
	if g.Is(i, "ALTER") {
		// Anything else could be SWITCH, which moves rows into a real table.
		if !g.Is(at, "ADD") && (!g.Is(at, "ALTER", "DROP") || !g.Is(at+1, "COLUMN")) {
			return g.refuse(i, notTemporary)
		}
		g.cleared = at
	}
	return nil
}

// createsTempIndex reports whether token i starts a CREATE INDEX or CREATE STATISTICS on a temporary table.
func (s *Stream) createsTempIndex(i int) bool {
	if !s.Is(i, "CREATE") {
		return false
	}
	at := i + 1
	for _, word := range [...]string{"UNIQUE", "CLUSTERED", "NONCLUSTERED", "COLUMNSTORE"} {
		at = s.skipOptional(at, word)
	}
	return s.Is(at, "INDEX", "STATISTICS") && s.At(at+1).IsName() && s.Is(at+2, "ON") && s.tempTable(at+3) >= 0
}

// dropsTempIndex reports whether token i starts a DROP INDEX of one index on a temporary table, with no options.
func (s *Stream) dropsTempIndex(i int) bool {
	if !s.Is(i, "DROP") || !s.Is(i+1, "INDEX") || !s.Is(i+3, "ON") {
		return false
	}
	last := s.tempTable(i + 4)
	return last >= 0 && !s.IsSymbol(last+1, ",") && !s.Is(last+1, "WITH")
}

// tempNames catches a #name that is really an alias or a common table expression over a real
// table, as in DELETE #x FROM dbo.Users #x.
type tempNames struct {
	tables   []int // tokens known to name a table, in order
	written  map[string]bool
	disguise []int // tokens that may give the name to something else
}

func (n *tempNames) write(s *Stream, i int) {
	if n.written == nil {
		n.written = map[string]bool{}
	}
	n.written[foldTemp(s.Identifier(i))] = true
	n.tables = append(n.tables, i)
}

// mention notes the #name at token i, if it may be an alias there.
func (n *tempNames) mention(s *Stream, i int) {
	for len(n.tables) > 0 && n.tables[0] < i {
		n.tables = n.tables[1:]
	}
	isKnownTable := len(n.tables) > 0 && n.tables[0] == i
	if !isKnownTable && s.mayDefineName(i) {
		n.disguise = append(n.disguise, i)
	}
}

// mayDefineName reports whether token i stands where an alias or a common table expression could be named.
func (s *Stream) mayDefineName(i int) bool {
	switch {
	case s.IsSymbol(i-1, ".") || s.IsSymbol(i+1, "."):
		return false
	case s.Is(i-1, "FROM", "JOIN", "INTO", "TABLE", "EXISTS", "ON", "IDENTITY_INSERT"):
		return false
	case s.Is(i-1, "APPLY") && s.Is(i-2, "CROSS", "OUTER"):
		return false
	case s.IsSymbol(i-1, ","): // a table in a list, unless it goes on as a common table expression does
		return s.IsSymbol(i+1, "(") || s.Is(i+1, "AS") && s.IsSymbol(i+2, "(")
	}
	return true
}

func (n *tempNames) check(s *Stream) *sqltext.Refusal {
	if len(n.written) == 0 {
		return nil
	}
	for _, i := range n.disguise {
		if name := foldTemp(s.Identifier(i)); name == anyTemp || n.written[name] || n.written[anyTemp] {
			return s.refuse(i, mayBeAlias)
		}
	}
	return nil
}

const anyTemp = "*"

// foldTemp gives the same text for names that some collation might take as equal. A name that is
// not plain ASCII might equal any other, and gives anyTemp.
func foldTemp(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		return anyTemp
	}
	return strings.ToLower(strings.TrimRight(name, " "))
}
