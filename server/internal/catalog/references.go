package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// References are the permanent objects that a module's source names. What dynamic SQL does is not among them.
type References struct {
	Reads  []string `json:"reads,omitempty"`
	Writes []string `json:"writes,omitempty"`
	Calls  []string `json:"calls,omitempty"`
}

// ReferencesIn reads a view, procedure, function or trigger with its own engine's lexer.
func ReferencesIn(dialect *sqltext.Dialect, definition string) References {
	s := &referenceScan{
		Cursor:  sqltext.Cursor{Source: definition, Tokens: dialect.LexModule(definition)},
		dialect: dialect,
		read:    nameSet{},
		written: nameSet{},
		called:  nameSet{},
		local:   map[string]bool{"inserted": true, "deleted": true},
		inFrom:  []bool{false},
		skip:    -1,
	}
	for i := range s.Tokens {
		s.take(i)
	}
	s.written.add(s.target)
	return References{Reads: s.read.sorted(s.local), Writes: s.written.sorted(s.local), Calls: s.called.sorted(nil)}
}

// nameSet keeps the first spelling of each name.
type nameSet map[string]string

func (s nameSet) add(name string) {
	if key := strings.ToLower(name); name != "" && s[key] == "" {
		s[key] = name
	}
}

func (s nameSet) sorted(without map[string]bool) []string {
	maps.DeleteFunc(s, func(key, _ string) bool { return without[key] })
	return slices.Sorted(maps.Values(s))
}

type referenceScan struct {
	sqltext.Cursor
	dialect               *sqltext.Dialect
	read, written, called nameSet
	local                 map[string]bool // common table expressions and the like, in lower case

	inFrom []bool // for each open bracket
	// target is that of an UPDATE or a DELETE, which may yet turn out to be an alias.
	target string
	skip   int // a token that has been dealt with
}

// nearby bounds each look ahead, so that nested brackets cost linear time.
const nearby = 200

func (s *referenceScan) take(i int) {
	top := len(s.inFrom) - 1
	if top == 0 && s.startsStatement(i) && !s.Is(i, "SET") {
		s.written.add(s.target)
		s.target = ""
	}
	switch {
	case s.IsSymbol(i, "("):
		s.open(i)
	case s.IsSymbol(i, ")"):
		s.inFrom = s.inFrom[:max(top, 1)]
	case i == s.skip:
	case s.Is(i, "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "INTO"):
		s.inFrom[top] = false
		s.takeWrite(i)
	case s.precedesSource(i), s.inFrom[top] && s.IsSymbol(i, ","):
		s.inFrom[top] = true
		s.takeSource(i + 1)
	case s.Is(i, "EXEC", "EXECUTE"):
		s.inFrom[top] = false
		s.takeCall(i + 1)
	case s.startsStatement(i), s.Is(i, "WHERE", "GROUP", "ORDER", "HAVING", "OPTION", "FOR", "WHEN", "OUTPUT"):
		s.inFrom[top] = false
	case s.At(i).IsName() && !s.IsSymbol(i-1, "."):
		s.takeName(i)
	}
}

func (s *referenceScan) startsStatement(i int) bool {
	return s.Is(i, ";", "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "SET", "DECLARE", "IF", "WHILE", "BEGIN",
		"EXEC", "EXECUTE", "RETURN", "PRINT", "OPEN", "FETCH", "COMMIT", "ROLLBACK", "CREATE", "DROP", "RAISERROR")
}

// open knows that joins may stand in brackets, as PostgreSQL writes a view's.
func (s *referenceScan) open(i int) {
	wrapsJoin := s.inFrom[len(s.inFrom)-1] && s.Is(i-1, "FROM", "JOIN", "(") && !s.Is(i+1, "SELECT", "VALUES", "WITH")
	s.inFrom = append(s.inFrom, wrapsJoin)
	if wrapsJoin {
		s.takeSource(i + 1)
	}
}

func (s *referenceScan) precedesSource(i int) bool {
	if s.Is(i, "FROM") {
		return !s.Is(i-1, "DISTINCT", "FETCH") && !s.Is(i-2, "FETCH")
	}
	return s.Is(i, "JOIN", "USING", "APPLY")
}

func (s *referenceScan) takeWrite(i int) {
	if s.Is(i-1, "THEN", "AFTER", "BEFORE", "FOR", "OF", "ON", "DO", "OR", ",") { // an action or an event
		return
	}
	at := i + 1
	if s.Is(at, "TOP") {
		at = s.SkipGroupWithin(at+1, nearby)
	}
	if s.Is(at, "INTO", "FROM", "TABLE", "STATISTICS") {
		s.skip = at
		at++
	}
	name, _ := s.objectAt(at)
	if s.Is(i, "UPDATE", "DELETE") {
		s.target = name
	} else {
		s.written.add(name)
	}
}

func (s *referenceScan) takeSource(at int) {
	name, next := s.objectAt(at)
	if s.IsSymbol(next, "(") && !s.Is(next+1, "NOLOCK") { // a function
		return
	}
	if s.Is(next, "AS") {
		next++
	}
	if s.target != "" && s.At(next).IsName() && strings.EqualFold(s.Identifier(next), s.target) {
		s.target = name
	} else {
		s.read.add(name)
	}
}

func (s *referenceScan) takeCall(at int) {
	switch {
	case s.IsSymbol(at+1, "="):
		at += 2
	case s.Is(at, "FUNCTION", "PROCEDURE"): // a trigger's
		at++
	}
	name, _ := s.objectAt(at)
	s.called.add(name)
}

func (s *referenceScan) takeName(i int) {
	name, next := s.objectAt(i)
	after := s.SkipGroupWithin(next, nearby)
	if s.Is(i-1, "WITH", "RECURSIVE", ",") && s.Spells(after, "AS", "(") {
		s.local[strings.ToLower(name)] = true
	} else if s.isFunctionCall(i, next) {
		s.called.add(name)
	}
}

// objectAt reads the name of a permanent object, or gives "".
func (s *referenceScan) objectAt(i int) (name string, next int) {
	if s.Is(i, "ONLY") && s.At(i+1).IsName() {
		i++
	}
	parts, next := s.NameAt(i)
	if len(parts) == 0 || strings.HasPrefix(parts[len(parts)-1], "#") {
		return "", max(next, i+1)
	}
	for n, part := range parts {
		if part == "" { // as in master..sp_who
			i++
			continue
		}
		if s.At(i).Kind == sqltext.Word {
			part = s.dialect.Fold(part)
		}
		parts[n] = s.dialect.Quote(part)
		i += 2
	}
	return strings.Join(parts, "."), next
}

// isFunctionCall tells schema.function(...) from a table with a column list, and from an XML method.
func (s *referenceScan) isFunctionCall(i, next int) bool {
	return next-i >= 3 && s.IsSymbol(next, "(") && !s.Is(next+1, "NOLOCK") &&
		!s.Is(i-1, "INSERT", "INTO", "TABLE", "FUNCTION", "PROC", "PROCEDURE", "VIEW", "REFERENCES") &&
		!slices.Contains([]string{"value", "nodes", "query", "exist", "modify"}, s.Text(next-1))
}
