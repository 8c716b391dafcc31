package tsql

import "github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"

// Verdict is what the guard learnt of a script.
type Verdict struct {
	// Refusal is the first thing that may write, or nil if the script only reads.
	Refusal *sqltext.Refusal
	// LeavesState is true if the session needs a reset afterwards, not only a rollback.
	LeavesState bool
	// Lingers is true if the session holds state that not every engine's reset undoes, so it must be closed.
	// Unlike the other fields, it covers the whole script even after a refusal.
	Lingers bool
	// CallsListed is true if the script calls a procedure from allowProcedures, whose body nobody checked.
	CallsListed bool
	// LastUse is the database of the last USE statement, if any.
	LastUse string
}

// Guard decides whether a script only reads. What it does not recognise, it refuses. Temporary
// tables, table variables, harmless system reports, the listed procedures, and literal dynamic SQL
// that holds no more than these pass.
func Guard(script *Script, listed []sqltext.Name) Verdict {
	state := &scriptState{listed: listed}
	for i := range script.Batches {
		g := guard{Stream: &script.Batches[i].Stream, scriptState: state}
		state.Lingers = state.Lingers || g.lingers()
		if state.Refusal == nil {
			state.Refusal = g.batch()
		}
	}
	return state.Verdict
}

// scriptState is what the batches of a script share, dynamic ones included.
type scriptState struct {
	Verdict
	listed     []sqltext.Name
	holdsLocks bool // until the transaction ends
	waits      bool
}

// guard judges one batch.
type guard struct {
	*Stream
	*scriptState
	depth   int // of dynamic SQL
	temps   tempNames
	hints   hintList
	common  commonTables
	cleared int // a later token that a statement's check has already accepted
	inMerge bool
}

const (
	mayWrite          = "may write"
	endsTransaction   = "controls a transaction"
	reachesOut        = "reaches outside the database, where nothing can be checked or rolled back"
	unknownStatement  = "does not start a statement that is known to only read"
	changesExecution  = "changes how the session executes"
	movesSequence     = "advances a sequence, which no rollback undoes"
	writesToServerLog = "writes to the server's error log"
)

func (g *guard) batch() *sqltext.Refusal {
	g.cleared = -1
	first := g.firstStatement()
	checkStart := g.statementStart
	if g.callsWithoutExec(first) {
		checkStart = g.procedure
	}
	if r := checkStart(first); r != nil {
		return r
	}
	for i := first; i < len(g.Tokens); i++ {
		if r := g.token(i); r != nil {
			return r
		}
	}
	return g.temps.check(g.Stream)
}

func (g *guard) token(i int) *sqltext.Refusal {
	t := g.Tokens[i]
	switch {
	case t.Kind == sqltext.Unclear:
		return g.refuseUnclear(i)
	case i == g.cleared:
		return nil
	case t.Keyword != 0:
		return g.keyword(i)
	case t.Kind == sqltext.Symbol:
		if g.Source[t.Start] == ';' {
			g.inMerge = false
			return g.statementStart(i + 1)
		}
	case t.Kind != sqltext.Word && t.Kind != sqltext.Quoted:
		return nil
	case g.isTemp(i):
		g.temps.mention(g.Stream, i)
	case g.IsSymbol(i+1, "(") && g.isNamed(i, describingFunction):
		return g.describe(i)
	case t.Kind == sqltext.Quoted:
		return g.locking(i, g.keywordEvenIfQuoted(i))
	}
	return nil
}

// statementStart checks a place where a statement must begin. Reserved words pass here because
// keyword judges them wherever they stand.
func (g *guard) statementStart(i int) *sqltext.Refusal {
	for g.At(i).Kind == sqltext.Word && g.IsSymbol(i+1, ":") { // a label
		i += 2
	}
	switch {
	case g.startsStatement(i), g.At(i).Kind == sqltext.Unclear:
		return nil
	case g.startsUnreservedStatement(i):
		return g.refuse(i, mayWrite)
	}
	return g.refuse(i, unknownStatement)
}

func (g *guard) keyword(i int) *sqltext.Refusal {
	word := g.wordAt(i)
	switch word {
	case "ADD", "BACKUP", "BULK", "CHECKPOINT", "DENY", "GRANT", "KILL", "RECONFIGURE",
		"REVERT", "REVOKE", "SETUSER", "SHUTDOWN", "TRIGGER", "UPDATETEXT", "WRITETEXT":
		return g.refuse(i, mayWrite)
	case "RESTORE":
		_, refusal := g.backupListing(i)
		return refusal
	case "INSERT", "UPDATE", "DELETE", "MERGE":
		return g.modification(i)
	case "INTO":
		return g.into(i)
	case "CREATE", "ALTER", "DROP", "TRUNCATE":
		return g.definition(i)
	case "EXEC", "EXECUTE":
		return g.execute(i)
	case "DBCC":
		return g.dbcc(i)
	case "BEGIN", "END":
		if g.Is(i+1, "DIALOG", "CONVERSATION") {
			return g.refuse(i+1, mayWrite)
		}
	case "OPEN":
		if g.Is(i+1, "SYMMETRIC", "MASTER") && g.Is(i+2, "KEY") {
			return g.refuse(i, "unlocks an encryption key")
		}
	case "WAITFOR":
		if !g.Is(i+1, "DELAY", "TIME") {
			return g.refuse(i, mayWrite)
		}
	case "WITH":
		g.noteHints(i)
		g.noteCommonTables(i)
	case "USE":
		if g.At(i+1).IsName() && (!g.Is(i+1, "HINT") || !g.IsSymbol(i+2, "(")) {
			g.LastUse = g.Identifier(i + 1)
			g.LeavesState = true
		}
	case "SET":
		g.LeavesState = g.LeavesState || g.At(i+1).Kind != sqltext.Variable
	case "CURSOR", "RAND": // RAND(n) seeds the session
		g.LeavesState = true
	}
	if g.startsUnreservedStatement(i) {
		return g.refuse(i, mayWrite)
	}
	if reason := g.escapesRollback(i); reason != "" {
		return g.refuse(i, reason)
	}
	return g.locking(i, word)
}

// escapesRollback says why keyword i would end or outlive the transaction around it, if it would.
func (s *Stream) escapesRollback(i int) string {
	switch s.wordAt(i) {
	case "COMMIT", "ROLLBACK", "SAVE":
		return endsTransaction
	case "OPENDATASOURCE", "OPENQUERY", "OPENROWSET":
		return reachesOut
	case "USE":
		if s.usesExternalModel(i) {
			return "names a model, and so sends data to a service outside the database"
		}
	case "DEADLOCK_PRIORITY":
		if s.raisesDeadlockPriority(i) {
			return raisesPriority
		}
	case "BEGIN":
		if s.Is(i+1, "TRAN", "TRANSACTION", "DISTRIBUTED") {
			return endsTransaction
		}
	case "NEXT":
		if s.Is(i+1, "VALUE") && s.Is(i+2, "FOR") {
			return movesSequence
		}
	case "NOEXEC", "PARSEONLY", "FMTONLY", "IMPLICIT_TRANSACTIONS", "SHOWPLAN_ALL", "SHOWPLAN_TEXT", "SHOWPLAN_XML":
		if s.isSetOption(i) {
			return changesExecution
		}
	case "LOG":
		if s.isRaiseErrorOption(i) {
			return writesToServerLog
		}
	}
	return ""
}

// usesExternalModel tells AI_GENERATE_EMBEDDINGS(text USE MODEL m) from a USE of the database model.
func (s *Stream) usesExternalModel(i int) bool {
	return s.Is(i+1, "MODEL") && !s.startsStatement(i+2) && !s.IsSymbol(i+3, ":")
}

// isSetOption tells SET NOEXEC ON and SET NOCOUNT, NOEXEC ON from a column of that name.
func (s *Stream) isSetOption(i int) bool {
	return s.Is(s.listStart(i)-1, "SET") && !s.IsSymbol(i+1, "=")
}

// isRaiseErrorOption tells RAISERROR (...) WITH NOWAIT, LOG from a common table expression "log".
func (s *Stream) isRaiseErrorOption(i int) bool {
	with := s.listStart(i) - 1
	return s.Is(with, "WITH") && s.IsSymbol(with-1, ")")
}

// listStart returns the first word of the comma-separated list of words that ends at token i.
// It stops at an earlier copy of the word, which was judged already, so the guard stays linear.
func (s *Stream) listStart(i int) int {
	word := s.At(i).Keyword
	for s.IsSymbol(i-1, ",") && s.At(i-2).Kind == sqltext.Word && s.At(i-2).Keyword != word {
		i -= 2
	}
	return i
}
