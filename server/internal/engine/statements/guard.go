package statements

import (
	"errors"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

func firstRefusal(script []*standard.Statement, judge func(*standard.Statement) *sqltext.Refusal) *sqltext.Refusal {
	for _, s := range script {
		if refusal := judge(s); refusal != nil {
			return refusal
		}
	}
	return nil
}

// Guard returns the first thing in a script that may write, or nil if it only reads.
func (r *Rules) Guard(script []*standard.Statement) *sqltext.Refusal {
	return firstRefusal(script, r.mayWrite)
}

// escapes finds what could outlast a rollback, or be hiding something that could.
func (r *Rules) escapes(s *standard.Statement) *sqltext.Refusal {
	for i, token := range s.Tokens {
		switch {
		case token.Kind == sqltext.Unclear:
			return s.Refuse(i, "starts a string, name or comment that cannot be read to its end")
		case !r.Escapes(s, i):
		case s.Is(i+1, "("):
			return s.Refuse(i, "can act outside the transaction")
		default:
			return s.Refuse(i, "can act outside the transaction, and a dot before it can call it "+
				"(write a column of that name without its table)")
		}
	}
	return nil
}

// mayWrite only tells which way a statement goes. What holds a read to reading is the engine.
func (r *Rules) mayWrite(s *standard.Statement) *sqltext.Refusal {
	if !s.IsQuery() && !s.Is(0, "WITH", "EXPLAIN") && !r.Reports(s) {
		return s.Refuse(0, "does not start a read")
	}
	onlyPlans := s.Is(0, "EXPLAIN") && !s.Mentions("ANALYZE", "ANALYSE")
	for i := range s.Tokens {
		if !onlyPlans && (s.Is(i, "INTO") && !s.Is(i-1, "AS") || modifiesAt(s, i)) {
			return s.Refuse(i, "may write")
		}
		if s.Is(0, "EXPLAIN") && s.Is(i, "CREATE", "EXECUTE", "REFRESH", "PRAGMA") {
			return s.Refuse(i, "may write")
		}
	}
	return r.escapes(s)
}

// modifiesAt tells a verb from a column of that name, which PostgreSQL allows. An INSERT or a MERGE
// is known by its INTO.
func modifiesAt(s *standard.Statement, i int) bool {
	if s.Is(i-1, ".", "AS") {
		return false
	}
	if s.Is(i, "DELETE") {
		return s.Is(i+1, "FROM") && !s.Is(i-1, "SELECT", ",")
	}
	if !s.Is(i, "UPDATE") {
		return false
	}
	locksRows := s.Is(i-1, "FOR", "KEY")
	namesTable := s.Name(i+1) != "" && !s.Is(i-1, "SELECT", ",", "BY", "WHERE")
	return locksRows || namesTable
}

func (r *Rules) unplannable(s *standard.Statement) *sqltext.Refusal {
	if !s.IsQuery() && !s.Is(0, "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE") {
		return s.Refuse(0, "starts nothing that has a plan")
	}
	return r.escapes(s)
}

// unfit says what speaks against sending a write, whatever the connection's mode.
func (r *Rules) unfit(req *engine.Request, script []*standard.Statement) error {
	for _, s := range script {
		if s.Is(0, "COPY") && s.Mentions("STDIN", "STDOUT") {
			return errors.New("not run: COPY has no client to talk to here; use INSERT, or export_query")
		}
	}
	if !req.IsTrial() {
		return nil
	}
	if refusal := unpairedControl(script); refusal != nil {
		return engine.Irreversible(refusal)
	}
	if refusal := firstRefusal(script, r.irreversible); refusal != nil {
		return engine.Irreversible(refusal)
	}
	if refusal := singleModification(script); refusal != nil && req.ExpectRows != nil {
		return engine.NotOneStatement(refusal)
	}
	return nil
}

// unpairedControl lets through a plain BEGIN with its COMMIT, as migrations are written. A dry run
// leaves those two out.
func unpairedControl(script []*standard.Statement) *sqltext.Refusal {
	const reason = "controls the transaction, other than as a plain BEGIN with its COMMIT"
	var open *standard.Statement
	for _, s := range script {
		switch {
		case !s.ControlsTransaction():
		case open == nil && isPlain(s, "BEGIN", "START"):
			open = s
		case open != nil && isPlain(s, "COMMIT", "END"):
			open = nil
		default:
			return s.Refuse(0, reason)
		}
	}
	if open != nil {
		return open.Refuse(0, reason)
	}
	return nil
}

// isPlain reports whether it is one of the verbs, with no option that a dry run would lose.
func isPlain(s *standard.Statement, verbs ...string) bool {
	for i := 1; i < len(s.Tokens); i++ {
		if !s.Is(i, "TRANSACTION", "WORK", "DEFERRED", "IMMEDIATE", "EXCLUSIVE") {
			return false
		}
	}
	return s.Is(0, verbs...)
}

func (r *Rules) irreversible(s *standard.Statement) *sqltext.Refusal {
	if r.Irreversible(s) {
		return s.Refuse(0, "does what a rollback may not undo")
	}
	return r.escapes(s)
}

func singleModification(script []*standard.Statement) *sqltext.Refusal {
	first := script[0]
	switch {
	case len(script) > 1:
		return script[1].Refuse(0, "starts a second statement")
	case first.Is(1, "OR") && first.Is(2, "REPLACE"):
		return first.Refuse(2, "deletes rows that are not counted")
	case !first.Is(0, "INSERT", "UPDATE", "DELETE", "MERGE"): // a WITH may hold writes that are not counted
		return first.Refuse(0, "does not start an INSERT, UPDATE, DELETE or MERGE")
	}
	return nil
}

// preview finds code that we cannot see into, and each UPDATE or DELETE that has no WHERE of its own.
func preview(script []*standard.Statement) (p engine.Preview) {
	if slices.ContainsFunc(script, func(s *standard.Statement) bool { return s.Is(0, "DO", "CALL", "EXECUTE") }) {
		p.Warnings = append(p.Warnings, "It runs a procedure or a block of code, which can change anything.")
	}
	for _, s := range script {
		if !s.Is(0, "UPDATE", "DELETE", "WITH", "EXPLAIN") {
			continue
		}
		for _, verb := range unlimited(s) {
			p.Warnings = append(p.Warnings, engine.NoWhere(s.Text(verb), s.LineOf(verb)))
		}
	}
	return p
}

// unlimited lists the first few verbs that no WHERE follows within their own brackets.
func unlimited(s *standard.Statement) (verbs []int) {
	const none, most = -1, 10
	waiting := []int{none} // for each open bracket
	for i := range s.Tokens {
		top := len(waiting) - 1
		switch {
		case s.Is(i, "("):
			waiting = append(waiting, none)
		case s.Is(i, ")") && top > 0:
			verbs = append(verbs, waiting[top])
			waiting = waiting[:top]
		case s.Is(i, "WHERE"):
			waiting[top] = none
		case modifiesAt(s, i) && !s.Is(i-1, "FOR", "KEY", "THEN", "DO"):
			waiting[top] = i
		}
	}
	verbs = slices.DeleteFunc(append(verbs, waiting...), func(verb int) bool { return verb == none })
	return verbs[:min(len(verbs), most)]
}
