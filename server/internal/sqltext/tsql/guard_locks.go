package tsql

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file refuses reads that would get in the way of other sessions.

const (
	takesWriteLocks = "takes locks that block other sessions"
	waitsWithLocks  = "would keep other sessions blocked, since the script both holds locks and waits; " +
		"drop the lock hint or isolation level, or the WAITFOR"
	raisesPriority = "would make other sessions the victims of a deadlock; use LOW or NORMAL"
)

// hintList is the innermost WITH ( ... ) list.
type hintList struct {
	end    int
	onTemp bool // no other session can want the table
}

func (g *guard) noteHints(with int) {
	if with < g.hints.end {
		return
	}
	follows := g.Is(with-2, "INSERT", "INTO", "UPDATE", "DELETE", "MERGE", "FROM", "JOIN")
	g.hints = hintList{end: g.SkipGroup(with + 1), onTemp: follows && g.isTemp(with-1)}
}

// locking judges token i, which spells the keyword, as a table hint or an isolation level.
func (g *guard) locking(i int, word string) *sqltext.Refusal {
	inHints := i < g.hints.end
	mayBeHint := inHints || g.IsSymbol(i-1, "(")
	isBare := g.At(i).Kind == sqltext.Word
	switch word {
	case "TABLOCKX", "UPDLOCK", "XLOCK":
		if isBare || mayBeHint {
			return g.refuse(i, takesWriteLocks)
		}
	case "HOLDLOCK", "REPEATABLE", "REPEATABLEREAD", "SERIALIZABLE", "TABLOCK":
		isSample := word == "REPEATABLE" && !g.Is(i+1, "READ") // TABLESAMPLE (...) REPEATABLE (1)
		if (isBare || mayBeHint) && !isSample && (!inHints || !g.hints.onTemp) {
			g.holdsLocks = true
		}
	case "WAITFOR":
		g.waits = g.waits || isBare
	}
	if g.holdsLocks && g.waits { // in either order, since a loop may come round again
		return g.refuse(i, waitsWithLocks)
	}
	return nil
}

// raisesDeadlockPriority tells SET DEADLOCK_PRIORITY HIGH, alone or in a list, from the system views'
// column of that name. A variable may hold any priority.
func (s *Stream) raisesDeadlockPriority(i int) bool {
	if !s.Is(i-1, "SET") && !s.IsSymbol(i-1, ",") {
		return false
	}
	value := i + 1
	if s.IsSymbol(value, "+") {
		value++
	}
	switch s.At(value).Kind {
	case sqltext.Variable:
		return true
	case sqltext.Number:
		return s.Text(value) != "0"
	}
	return strings.Contains(strings.ToUpper(s.Text(value)), "HIGH")
}
