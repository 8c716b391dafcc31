package tsql

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Modification is an INSERT, UPDATE, DELETE or MERGE of a permanent table or view.
type Modification struct {
	// Verb is the statement's first word, in upper case, and At its offset in the source.
	Verb string
	At   int
	// Target has the parts of the name, with an alias or a common table expression resolved, and
	// the database of an earlier USE put in. It is nil where tokens cannot tell.
	Target []string
	// Inserts, Updates and Deletes say what it does. A MERGE may do all.
	Inserts, Updates, Deletes bool
	// Columns are those that it may assign.
	Columns []string
	// Filtered says that it has a WHERE, or goes through a common table expression that has one.
	Filtered bool
}

// Modifications lists the modifications that a script runs. Those in modules that it defines are left out.
func (s *Script) Modifications() (found []Modification) {
	finder := modificationFinder{}
	for i := range s.Batches {
		if batch := &s.Batches[i].Stream; !batch.definesModule() {
			found = append(found, finder.in(batch)...)
		}
	}
	return found
}

// ModificationsIn lists the modifications in a module's source.
func ModificationsIn(source *Stream) []Modification { return new(modificationFinder).in(source) }

// definesModule reports whether the batch is one CREATE or ALTER of a procedure, function, trigger or view.
func (s *Stream) definesModule() bool {
	i := s.firstStatement()
	if s.Is(i+1, "OR") {
		i += 2
	}
	return s.Is(i, "CREATE", "ALTER") && s.Is(i+1, "PROC", "PROCEDURE", "FUNCTION", "TRIGGER", "VIEW")
}

type modificationFinder struct {
	*Stream
	database string
	common   map[string]commonTable // by name, in lower case
}

// commonTable is what a modification through a common table expression needs of it.
type commonTable struct {
	source   []string
	filtered bool
}

func (f *modificationFinder) in(s *Stream) (found []Modification) {
	f.Stream = s
	f.common = map[string]commonTable{}
	for i := range s.Tokens {
		switch {
		case s.usesDatabaseAt(i):
			f.database = s.Identifier(i + 1)
		case s.Is(i, "AS") && s.IsSymbol(i+1, "(") && s.Is(i+2, "SELECT"):
			f.noteCommonTable(i)
		case s.startsModification(i):
			if m, permanent := f.read(i); permanent {
				found = append(found, m)
			}
			clear(f.common)
		}
	}
	return found
}

// usesDatabaseAt tells a USE statement from USE HINT (...) and from USE MODEL name.
func (s *Stream) usesDatabaseAt(i int) bool {
	if !s.Is(i, "USE") {
		return false
	}
	if s.Is(i+1, "MODEL") {
		return !s.At(i + 2).IsName()
	}
	return s.At(i+1).IsName() && !s.IsSymbol(i+2, "(")
}

// startsModification tells the statement from the same word in a permission, a key, a trigger's
// heading, a hint, or a MERGE's action.
func (s *Stream) startsModification(i int) bool {
	if !s.Is(i, "INSERT", "UPDATE", "DELETE", "MERGE") || s.Is(i-1, "THEN") {
		return false
	}
	if s.Spells(i+1, "NO", "ACTION") || s.Is(i+1, "RANGE") && s.IsSymbol(i+2, "(") {
		return false
	}
	next := s.At(i + 1)
	return next.IsName() || next.Kind == sqltext.Variable || s.Is(i+1, "TOP", "INTO", "FROM") && !s.Is(i-1, "REVOKE")
}

// noteCommonTable reads name [(columns)] AS (SELECT ... FROM source ...), given its AS.
func (f *modificationFinder) noteCommonTable(as int) {
	const furthest = 2000 // so that nested ones cost linear time
	name := as - 1
	if f.IsSymbol(name, ")") { // step back over the list of columns
		name--
		for f.At(name).IsName() || f.IsSymbol(name, ",") {
			name--
		}
		name--
	}
	var table commonTable
	end := min(as+furthest, len(f.Tokens))
	for i := as + 2; i < end && !f.IsSymbol(i, ")"); i = max(i+1, f.SkipGroupWithin(i, furthest)) {
		if f.Is(i, "FROM") && table.source == nil {
			table.source, _ = f.NameAt(i + 1)
		}
		table.filtered = table.filtered || f.Is(i, "WHERE")
	}
	if inner, isCommon := f.commonTable(table.source); isCommon {
		table.source = inner.source
		table.filtered = table.filtered || inner.filtered
	}
	f.common[strings.ToLower(f.Identifier(name))] = table
}

func (f *modificationFinder) commonTable(name []string) (table commonTable, found bool) {
	if len(name) == 1 {
		table, found = f.common[strings.ToLower(name[0])]
	}
	return table, found
}

func (f *modificationFinder) read(verb int) (m Modification, permanent bool) {
	m = Modification{Verb: f.wordAt(verb), At: int(f.At(verb).Start)}
	at := verb + 1
	if f.Is(at, "TOP") {
		at = f.skipOptional(max(at+2, f.SkipGroupWithin(at+1, 100)), "PERCENT")
	}
	at = f.skipOptional(at, "INTO", "FROM")
	if f.At(at).Kind == sqltext.Variable {
		return m, false
	}
	m.Target, at = f.NameAt(at)
	m.noteAction(f.Stream, verb)
	if !m.Inserts && !f.readClauses(&m, at) {
		return m, false
	}
	if table, isCommon := f.commonTable(m.Target); isCommon {
		m.Target = table.source
		m.Filtered = m.Filtered || table.filtered
	}
	if n := len(m.Target); n > 0 && strings.HasPrefix(m.Target[n-1], "#") {
		return m, false
	}
	if f.database != "" && len(m.Target) == 1 {
		m.Target = []string{f.database, "", m.Target[0]}
	} else if f.database != "" && len(m.Target) == 2 {
		m.Target = []string{f.database, m.Target[0], m.Target[1]}
	}
	return m, true
}

func (m *Modification) noteAction(s *Stream, i int) {
	m.Inserts = m.Inserts || s.Is(i, "INSERT")
	m.Updates = m.Updates || s.Is(i, "UPDATE")
	m.Deletes = m.Deletes || s.Is(i, "DELETE")
}

// readClauses goes to the end of the statement. It reports false if the target is a table variable's alias.
func (f *modificationFinder) readClauses(m *Modification, from int) (permanent bool) {
	alias := ""
	if len(m.Target) == 1 && m.Verb != "MERGE" {
		alias = m.Target[0]
	}
	var assigning, inFrom bool
	depth := 0
	for i := from; i < len(f.Tokens) && depth >= 0 && !f.startsModification(i); i++ {
		switch {
		case f.IsSymbol(i, "("):
			depth++
		case f.IsSymbol(i, ")"):
			depth--
		case depth > 0:
		case f.Is(i, "SET") && (m.Verb == "UPDATE" && m.Columns == nil || f.Is(i-1, "UPDATE")):
			assigning = true
		case f.endsStatementBefore(i):
			return true
		case f.Is(i, "WHERE"):
			m.Filtered = true
			assigning = false
		case f.Is(i-1, "THEN") && m.Verb == "MERGE":
			m.noteAction(f.Stream, i)
		case f.Is(i, "FROM"):
			inFrom = true
			assigning = false
		case assigning && f.At(i).IsName() && (f.IsSymbol(i+1, "=") || f.IsSymbol(i+2, "=") && !f.IsSymbol(i+1, ".")):
			m.Columns = append(m.Columns, f.Identifier(i))
		}
		if depth > 0 || !inFrom || alias == "" {
			continue
		}
		source, isAliased := f.sourceAliased(i, alias)
		if isAliased && f.At(i+1).Kind == sqltext.Variable {
			return false
		}
		if isAliased {
			m.Target = source
		}
	}
	return true
}

// sourceAliased reports whether the table after token i has the alias. A derived table has no name.
func (s *Stream) sourceAliased(i int, alias string) (name []string, isAliased bool) {
	next := i + 1
	if s.Is(i, "FROM", "JOIN") || s.IsSymbol(i, ",") {
		name, next = s.NameAt(i + 1)
	} else if !s.IsSymbol(i, ")") {
		return nil, false
	}
	if s.At(next).Kind == sqltext.Variable {
		next++
	}
	next = s.skipOptional(next, "AS")
	return name, s.At(next).IsName() && strings.EqualFold(s.Identifier(next), alias)
}

var statementWords = strings.Fields(`ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC
	DEALLOCATE DECLARE DENY DROP EXEC EXECUTE FETCH GOTO GRANT IF KILL OPEN PRINT RAISERROR RECONFIGURE RESTORE
	RETURN REVERT REVOKE ROLLBACK SAVE SELECT SET THROW TRUNCATE USE WAITFOR WHILE`)

// endsStatementBefore reports whether token i, outside any brackets, cannot continue an UPDATE or a DELETE.
func (s *Stream) endsStatementBefore(i int) bool {
	return s.IsSymbol(i, ";") || slices.Contains(statementWords, s.wordAt(i)) || s.startsUnreservedStatement(i)
}
