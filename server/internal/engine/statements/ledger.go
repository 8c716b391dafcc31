package statements

import (
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// change is what one or more statements did.
type change struct {
	// mayMatter is false if they are known to have changed nothing.
	mayMatter bool
	tables    result.Tally
	ownRows   int64 // the sum of their own counts
}

// ledger follows a script's transactions, and so knows which of its changes stay.
type ledger struct {
	kept change
	// keptThrough counts the statements up to the latest commit.
	keptThrough int
	// undidAny says that the script has rolled something back.
	undidAny bool

	pending    []change // which a transaction still holds
	savepoints []savepoint
}

type savepoint struct {
	name    string
	pending int // how many changes came before it
}

func (l *ledger) add(c change) { l.pending = append(l.pending, c) }

// follow takes in a statement that has run, the nth of its script.
func (l *ledger) follow(s *standard.Statement, n int, inTransaction bool) {
	name := s.Name(len(s.Tokens) - 1)
	switch {
	case s.Is(0, "SAVEPOINT"):
		l.savepoints = append(l.savepoints, savepoint{name, len(l.pending)})
	case s.RollsBack():
		l.undo(0)
		l.savepoints = nil
	case s.Is(0, "ROLLBACK", "RELEASE") && s.ControlsTransaction():
		l.returnTo(name, s.Is(0, "RELEASE"))
	}
	// After COMMIT AND CHAIN, a new transaction is open already.
	if !inTransaction || s.Commits() && !s.Is(0, "RELEASE") {
		l.commit(n)
	}
}

// returnTo finds the latest savepoint of a name. Releasing it forgets it; rolling back to it does not.
func (l *ledger) returnTo(name string, release bool) {
	for i, point := range slices.Backward(l.savepoints) {
		if point.name != name {
			continue
		}
		if release {
			l.savepoints = l.savepoints[:i]
		} else {
			l.savepoints = l.savepoints[:i+1]
			l.undo(point.pending)
		}
		return
	}
}

func (l *ledger) undo(keep int) {
	l.undidAny = l.undidAny || slices.ContainsFunc(l.pending[keep:], func(c change) bool { return c.mayMatter })
	l.pending = l.pending[:keep]
}

func (l *ledger) commit(through int) {
	if l.kept.tables == nil {
		l.kept.tables = result.Tally{}
	}
	for _, c := range l.pending {
		l.kept.mayMatter = l.kept.mayMatter || c.mayMatter
		l.kept.tables.AddAll(c.tables)
		l.kept.ownRows += c.ownRows
	}
	l.pending = nil
	l.savepoints = nil
	l.keptThrough = through
}
