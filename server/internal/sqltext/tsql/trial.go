package tsql

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file judges SQL for the modes that must be able to take it back: dryRun and expectRows.

const (
	cannotUndo    = "does what a rollback cannot undo"
	movesIdentity = "lets a value move the table's identity counter, which no rollback moves back"
)

// CheckReversible refuses a script that a transaction around it could not undo.
func CheckReversible(script *Script) *sqltext.Refusal {
	if len(script.Batches) > 1 {
		return &sqltext.Refusal{Word: "GO", Line: script.Batches[1].FirstLine, Reason: "starts a second batch"}
	}
	s := &script.Batches[0].Stream
	if first := s.firstStatement(); s.callsWithoutExec(first) {
		return s.refuse(first, "would run as a procedure, which may commit")
	}
	for i, t := range s.Tokens {
		if t.Kind == sqltext.Unclear {
			return s.refuseUnclear(i)
		}
		if reason := s.irreversible(i); reason != "" {
			return s.refuse(i, reason)
		}
	}
	return nil
}

func (s *Stream) irreversible(i int) string {
	switch s.wordAt(i) {
	case "EXEC", "EXECUTE":
		return "runs code that may commit; send the statements themselves"
	case "TRY":
		if s.Is(i-1, "BEGIN") {
			return "could go on writing after an error has ended the transaction"
		}
	case "BACKUP", "CHECKPOINT", "DBCC", "KILL", "RECONFIGURE", "REORGANIZE", "RESTORE", "REVERT", "SETUSER",
		"SHUTDOWN", "PROVIDER_KEY_NAME":
		return cannotUndo
	case "CREATE", "ALTER", "DROP":
		return s.irreversibleDefinition(i)
	case "UPDATE":
		if s.Is(i+1, "STATISTICS") && s.tempTable(i+2) < 0 {
			return "of statistics commits by itself, whatever becomes of the transaction"
		}
	case "IDENTITY_INSERT":
		if s.tempTable(i+1) < 0 {
			return movesIdentity
		}
	case "KEEPIDENTITY":
		return movesIdentity
	case "ABORT_AFTER_WAIT":
		if s.IsSymbol(i+1, "=") && !s.Is(i+2, "NONE", "SELF") {
			return "would kill the sessions in its way; use SELF or NONE"
		}
	case "RESUMABLE":
		if s.IsSymbol(i+1, "=") && s.Is(i+2, "ON") {
			return "keeps its work outside any transaction; leave the option out"
		}
	case "ERRORFILE":
		if s.IsSymbol(i+1, "=") {
			return "writes files, which no rollback removes"
		}
	case "PROVIDER":
		if s.Is(i-1, "CRYPTOGRAPHIC", "REMOVE") {
			return reachesOut
		}
	}
	return s.escapesRollback(i)
}

// irreversibleDefinition judges CREATE, ALTER and DROP.
func (s *Stream) irreversibleDefinition(i int) string {
	isOutsideTransactions := s.Is(i+1, "DATABASE", "FULLTEXT", "SERVER", "AVAILABILITY", "ENDPOINT", "EVENT",
		"RESOURCE", "EXTERNAL")
	if isOutsideTransactions || s.Is(i, "ALTER") && s.Is(i+1, "SEQUENCE") {
		return strings.ToUpper(s.Text(i+1)) + " " + cannotUndo
	}
	if s.Is(i, "ALTER") && s.Is(i+1, "INDEX") && s.Is(i+3, "ON") {
		if _, action := s.NameAt(i + 4); s.Is(action, "ABORT", "PAUSE", "RESUME") {
			return "acts on a resumable operation, which is outside any transaction"
		}
	}
	return ""
}

// SingleModification checks that a reversible script is exactly one INSERT, UPDATE, DELETE or
// MERGE, and returns how many result sets that statement gives. The caller must count them: a
// trailing (SELECT ...) is a second statement that tokens cannot tell from a subquery.
func SingleModification(script *Script) (resultSets int, _ *sqltext.Refusal) {
	const second = "starts a second statement"
	s := &script.Batches[0].Stream
	verb := s.skipCommonTables(s.firstStatement())
	if !s.Is(verb, "INSERT", "UPDATE", "DELETE", "MERGE") {
		return 0, s.refuse(min(verb, len(s.Tokens)-1), "does not start an INSERT, UPDATE, DELETE or MERGE")
	}
	needsSet := s.Is(verb, "UPDATE")
	needsSource := s.Is(verb, "INSERT")
	ended := false
	for i := verb + 1; i < len(s.Tokens); i = max(i+1, s.SkipGroup(i)) {
		if s.IsSymbol(i, ";") {
			ended = true
			continue
		}
		allowed := !ended
		switch s.wordAt(i) {
		case "INSERT", "UPDATE", "DELETE":
			allowed = allowed && s.Is(verb, "MERGE") && s.Is(i-1, "THEN")
			needsSet = s.Is(i, "UPDATE")
		case "MERGE":
			allowed = allowed && s.Is(i+1, "JOIN")
		case "SET":
			allowed = allowed && needsSet
			needsSet = false
		case "VALUES":
			needsSource = false
		case "SELECT":
			extendsSource := s.Is(verb, "INSERT") && s.Is(i-1, "UNION", "ALL", "EXCEPT", "INTERSECT")
			allowed = allowed && (needsSource || extendsSource)
			needsSource = false
		case "OUTPUT":
			resultSets++
		case "INTO":
			resultSets = max(resultSets-1, 0)
		case "FETCH":
			// OFFSET n ROWS FETCH NEXT n is part of a query. A cursor's FETCH is a statement.
			isPaging := s.At(i-1).IsName() && !s.Is(i+2, "FROM") && s.At(i+2).Kind != sqltext.End
			allowed = allowed && isPaging
		case "ADD", "ALTER", "BEGIN", "BREAK", "BULK", "CLOSE", "CONTINUE", "CREATE", "DEALLOCATE", "DECLARE", "DENY",
			"DROP", "GOTO", "GRANT", "IF", "OPEN", "PRINT", "RAISERROR", "READTEXT", "RETURN", "REVOKE", "TRUNCATE",
			"UPDATETEXT", "USE", "WAITFOR", "WHILE", "WRITETEXT":
			allowed = false
		}
		if !allowed || s.startsUnreservedStatement(i) {
			return 0, s.refuse(i, second)
		}
	}
	return resultSets, nil
}

// skipCommonTables returns the index after a WITH clause at i, or i if there is none.
func (s *Stream) skipCommonTables(i int) int {
	if !s.Is(i, "WITH") {
		return i
	}
	for more := true; more; more = s.IsSymbol(i, ",") {
		i = s.SkipGroup(i + 2) // past the name and its columns
		if s.Is(i, "AS") {
			i = s.SkipGroup(i + 1)
		}
	}
	return i
}
