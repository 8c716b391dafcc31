package tsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// OtherDatabases lists the databases that a script moves to or acts in by name, each with where it
// first does so.
func (s *Script) OtherDatabases() (found []DatabaseUse) {
	const most = 20
	add := func(name, how string, offset int) {
		known := slices.ContainsFunc(found, func(use DatabaseUse) bool { return use.Name == name })
		if name != "" && !known && len(found) < most {
			where := fmt.Sprintf("%s on line %d", how, sqltext.LineAt(s.Source, offset))
			found = append(found, DatabaseUse{Name: name, Where: where})
		}
	}
	for b := range s.Batches {
		batch := &s.Batches[b].Stream
		for i := 0; i < len(batch.Tokens) && !batch.definesModule(); i++ {
			offset := int(batch.At(i).Start)
			switch {
			case batch.usesDatabaseAt(i):
				add(batch.Identifier(i+1), "USE", offset)
			case batch.Is(i-1, "DATABASE") && batch.At(i).IsName() && !batch.Is(i, "SCOPED"),
				batch.Is(i-3, "DATABASE") && batch.Is(i-1, "EXISTS"):
				add(batch.Identifier(i), "named", offset)
			case batch.Is(i-1, "TABLE", "INTO", "EXEC", "EXECUTE", "STATISTICS", "EXISTS"),
				batch.Is(i-1, "ON") && batch.Is(i-3, "INDEX", "STATISTICS", "TRIGGER"):
				parts, _ := batch.NameAt(i)
				add(databaseOf(parts), "named", offset)
			}
		}
	}
	for _, m := range s.Modifications() {
		add(databaseOf(m.Target), "named", m.At)
	}
	return found
}

// DatabaseUse is a database other than the one that a script starts in.
type DatabaseUse struct{ Name, Where string }

// databaseOf is the parts of a name before its schema: the database, after the linked server if there is one.
func databaseOf(name []string) string { return strings.Join(name[:max(len(name)-2, 0)], ".") }

// RunsOtherCode reports whether the batch calls a procedure or runs dynamic SQL.
func (s *Stream) RunsOtherCode() bool {
	if s.definesModule() {
		return false
	}
	return s.callsWithoutExec(s.firstStatement()) || s.Mentions("EXEC", "EXECUTE")
}

// OnlyModifiesRows reports whether all that the batch can change is rows, by statements whose
// counts the server reports.
func (s *Stream) OnlyModifiesRows() bool {
	for i := range s.Tokens {
		isSelectInto := s.Is(i, "INTO") && !s.Is(i-1, "INSERT", "MERGE")
		if isSelectInto || s.startsUnreservedStatement(i) || s.Is(i, "UPDATE") && s.Is(i+1, "STATISTICS") {
			return false
		}
	}
	return !s.RunsOtherCode() && !s.Mentions(uncountedChanges...)
}

// uncountedChanges are the words that can change something without a count of rows.
var uncountedChanges = strings.Fields(`ADD ALTER BACKUP CHECKPOINT CREATE DBCC DENY DROP GRANT KILL
	OPENDATASOURCE OPENQUERY OPENROWSET RECONFIGURE RESTORE REVOKE SHUTDOWN TRUNCATE UPDATETEXT WRITETEXT`)

// IsOneDefinition reports whether the batch is a single CREATE, ALTER, DROP or TRUNCATE of one
// object, which happens whole or not at all.
func (s *Stream) IsOneDefinition() bool {
	first := s.firstStatement()
	if s.definesModule() {
		return true
	}
	if !s.Is(first, "CREATE", "ALTER", "DROP", "TRUNCATE") || s.Mentions("DATABASE", "RESUMABLE", "REORGANIZE", "ALL") {
		return false
	}
	for i := first + 1; i < len(s.Tokens); i = max(i+1, s.SkipGroup(i)) {
		updatesStatistics := s.Is(i, "STATISTICS") && s.Is(i-1, "UPDATE")
		mayStartAnother := s.endsStatementBefore(i) || s.startsModification(i) || updatesStatistics
		dropsSeveral := s.Is(first, "DROP") && s.IsSymbol(i, ",")
		if dropsSeveral || mayStartAnother && !s.continuesDefinition(i) {
			return false
		}
	}
	return true
}

// continuesDefinition reports whether token i belongs to a definition, though it could start a statement.
func (s *Stream) continuesDefinition(i int) bool {
	switch s.wordAt(i) {
	case "IF":
		return s.Is(i+1, "EXISTS") && !s.IsSymbol(i+2, "(")
	case "ALTER", "DROP":
		return s.Is(i+1, "COLUMN", "CONSTRAINT")
	case "SET":
		return s.Is(i+1, "NULL", "DEFAULT")
	}
	return s.IsSymbol(i, ";") && s.At(i+1).Kind == sqltext.End
}

// IsOneTransaction reports whether all that these batches write comes after a BEGIN TRANSACTION
// that none of them ends.
func IsOneTransaction(batches []Batch) bool {
	begun := false
	for b := range batches {
		s := &batches[b].Stream
		if s.RunsOtherCode() || !s.definesModule() && s.Mentions("COMMIT", "ROLLBACK", "GOTO") {
			return false
		}
		for i := 0; i < len(s.Tokens) && !begun; i++ {
			begun = s.Is(i, "BEGIN") && s.Is(i+1, "TRAN", "TRANSACTION")
			isSetting := s.Is(i, "SET", "USE", "DECLARE") || s.IsSymbol(i, ";")
			if !begun && !isSetting && (s.endsStatementBefore(i) || s.startsModification(i)) {
				return false
			}
		}
	}
	return begun
}
