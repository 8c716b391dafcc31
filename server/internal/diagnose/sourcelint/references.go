package sourcelint

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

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

// objectAt reads the name of a permanent object, or gives "".
func (m *module) objectAt(i int) (name string, next int) {
	parts, next := m.NameAt(i)
	if len(parts) == 0 || strings.HasPrefix(parts[len(parts)-1], "#") {
		return "", max(next, i+1)
	}
	for n, part := range parts {
		if part != "" {
			parts[n] = tsql.QuoteIfNeeded(part)
		}
	}
	return strings.Join(parts, "."), next
}

// references lists the permanent objects that the source names.
func (m *module) references() (reads, writes, calls []string) {
	read, written, called := nameSet{}, nameSet{}, nameSet{}
	local := map[string]bool{"inserted": true, "deleted": true}
	target, skip := "", -1 // an UPDATE's or DELETE's target may turn out to be an alias
	inFrom := []bool{false}
	for i := range m.Tokens {
		top := len(inFrom) - 1
		if top == 0 && m.startsStatement(i) && !m.Is(i, "SET") {
			written.add(target)
			target = ""
		}
		switch {
		case m.IsSymbol(i, "("):
			inFrom = append(inFrom, false)
		case m.IsSymbol(i, ")"):
			inFrom = inFrom[:max(top, 1)]
		case i == skip:
		case m.Is(i, "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "INTO"):
			if inFrom[top] = false; m.Is(i-1, "THEN", "AFTER", "FOR", "OF", "ON") || m.IsSymbol(i-1, ",") {
				break
			}
			at := i + 1
			if m.Is(at, "TOP") {
				at = m.groupEnd(at + 1)
			}
			if m.Is(at, "INTO", "FROM", "TABLE", "STATISTICS") {
				skip, at = at, at+1
			}
			if name, _ := m.objectAt(at); m.Is(i, "UPDATE", "DELETE") {
				target = name
			} else {
				written.add(name)
			}
		case m.Is(i, "FROM") && !m.Is(i-1, "DISTINCT") && !m.Is(i-1, "FETCH") && !m.Is(i-2, "FETCH"), m.Is(i, "JOIN", "USING"), m.Spells(i, "APPLY"), inFrom[top] && m.IsSymbol(i, ","):
			inFrom[top] = true
			name, next := m.objectAt(i + 1)
			if m.IsSymbol(next, "(") && !m.Spells(next+1, "NOLOCK") {
				break // a function
			}
			if m.Is(next, "AS") {
				next++
			}
			if target != "" && m.At(next).IsName() && strings.EqualFold(m.Identifier(next), target) {
				target = name
			} else {
				read.add(name)
			}
		case m.startsStatement(i) || m.Is(i, "WHERE", "GROUP", "ORDER", "HAVING", "OPTION", "FOR", "WHEN", "OUTPUT"):
			if inFrom[top] = false; m.Is(i, "EXEC", "EXECUTE") {
				at := i + 1
				if m.IsSymbol(at+1, "=") {
					at += 2
				}
				name, _ := m.objectAt(at)
				called.add(name)
			}
		case m.At(i).IsName() && !m.IsSymbol(i-1, "."):
			name, next := m.objectAt(i)
			if after := m.groupEnd(next); (m.Is(i-1, "WITH") || m.IsSymbol(i-1, ",")) && m.Is(after, "AS") && m.IsSymbol(after+1, "(") {
				local[strings.ToLower(name)] = true
			} else if m.isFunctionCall(i, next) {
				called.add(name)
			}
		}
	}
	written.add(target)
	return read.sorted(local), written.sorted(local), called.sorted(nil)
}

// isFunctionCall tells schema.function(...) from a table with a column list, and from an XML method.
func (m *module) isFunctionCall(i, next int) bool {
	return next-i >= 3 && m.IsSymbol(next, "(") && !m.Spells(next+1, "NOLOCK") &&
		!m.Is(i-1, "INSERT", "INTO", "TABLE", "FUNCTION", "PROC", "PROCEDURE", "VIEW", "REFERENCES") &&
		!slices.Contains([]string{"value", "nodes", "query", "exist", "modify"}, m.Text(next-1))
}
