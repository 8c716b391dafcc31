package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// writing is the state of a call that writes.
type writing struct {
	// held says that an empty transaction of ours is open. Between statements, it keeps a pooler from
	// giving the server's session, with the script's settings and temporary tables, to another client.
	held bool
	// inTransaction says that the script's own transaction is open, or a trial's.
	inTransaction bool
	// immediate says that no constraint is deferred any more.
	immediate bool
	// restore puts the entry's search path back, after a statement that has reset it.
	restore []*request
	counter counter
}

func (s *session) InTransaction() bool { return s.writing.inTransaction }

// BeginWrite makes the same settings as a read, so that a SELECT shows what a write would match.
func (s *session) BeginWrite(ctx context.Context) error {
	s.dirty = true
	s.writing = &writing{held: true}
	requests := slices.Concat(
		[]*request{command("BEGIN ISOLATION LEVEL READ COMMITTED"), command("SET " + exactFloats)},
		s.setSearchPath("SESSION"),
		[]*request{s.writing.counter.askIfOn(), syncPoint()},
	)
	err := s.run(ctx, requests...)
	if engine.IsLinkLost(err) {
		return &pool.StaleError{Cause: err}
	}
	return err
}

const runDeferred = "SET CONSTRAINTS ALL IMMEDIATE"

func (s *session) Write(ctx context.Context, step *statements.Step) (statements.Effect, error) {
	w := s.writing
	own := &request{sql: step.SQL(), output: step.Output}
	count, effect := w.counter.plan(step.Statement, w.inTransaction)
	requests := s.beforeStatement()
	framed := count != nil && !w.inTransaction
	switch {
	case count == nil:
		requests = append(requests, own)
	case step.Commits():
		requests = append(requests, count.before, command(runDeferred), count.after, own)
	case framed: // the counts are those of a transaction
		requests = append(requests,
			command("BEGIN"), count.before, own, command(runDeferred), count.after, command("COMMIT"))
	default:
		requests = append(requests, count.before, own, count.after)
	}
	end := syncPoint()
	requests = append(requests, end)
	staysInTransaction := w.inTransaction && !step.ControlsTransaction() || step.Is(0, "BEGIN", "START")
	if s.pooled && !staysInTransaction {
		requests = append(requests, command("BEGIN"), syncPoint())
	}

	s.log = step.Log
	err := s.send(ctx, requests...)
	s.log = nil
	if err != nil {
		return effect, err
	}
	// A frame in which the statement failed is still open, and is rolled back with the cleaning.
	w.inTransaction = end.status != idle && !framed
	w.held = s.status != idle && end.status == idle
	if err := firstRaised(requests[:slices.Index(requests, end)+1], own, step.Statement); err != nil {
		effect.PartRemains = !framed && commitsByItself(step.Statement)
		return effect, err
	}
	w.restore = s.searchPathAfter(step.Statement)
	w.immediate = w.immediate && !step.Spells(0, "SET", "CONSTRAINTS")
	effect.Affected = affected(own, step.Statement)
	if count != nil {
		effect.Tables = count.tables()
	}
	return effect, nil
}

func (s *session) beforeStatement() (requests []*request) {
	if s.wrongEncoding { // a dump sets its own, but the text that we send is always UTF-8
		requests = append(requests, command("SET client_encoding = 'UTF8'"), syncPoint())
	}
	if s.writing.restore != nil {
		requests = slices.Concat(requests, s.writing.restore, []*request{syncPoint()})
		s.writing.restore = nil
	}
	if s.writing.held {
		requests = append(requests, command("COMMIT"))
	}
	return requests
}

// searchPathAfter keeps the entry's search path as the default, which to the server it is not.
func (s *session) searchPathAfter(statement *standard.Statement) []*request {
	setsDefault := statement.Is(0, "SET") && statement.Mentions("DEFAULT")
	resetsAll := statement.Is(0, "RESET", "DISCARD") && statement.Is(1, "ALL")
	namesIt := statement.Name(1) == "search_path" || statement.Name(2) == "search_path"
	switch {
	case setsDefault && namesIt && statement.Is(1, "LOCAL"):
		return s.setSearchPath("LOCAL")
	case resetsAll, namesIt && (setsDefault || statement.Is(0, "RESET")):
		return s.setSearchPath("SESSION")
	}
	return nil
}

func firstRaised(requests []*request, own *request, statement *standard.Statement) error {
	for _, r := range requests {
		switch {
		case r.raised == nil:
		case r == own:
			return raisedError(r.raised, lineOf(r.raised, statement, 0))
		default: // such as a deferred constraint
			return raisedError(r.raised, statement.Line(0))
		}
	}
	return nil
}

// affected is -1 for a WITH ... SELECT, whose count says nothing of the writes inside it.
func affected(r *request, statement *standard.Statement) int64 {
	verb, _, _ := strings.Cut(r.tag.String(), " ")
	counts := slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}, verb)
	if counts || verb == "SELECT" && !statement.Is(0, "WITH") {
		return r.tag.RowsAffected()
	}
	return -1
}

// commitsByItself reports whether a statement can take more than one transaction.
func commitsByItself(s *standard.Statement) bool {
	if s.Is(0, "DO") {
		body := strings.ToLower(s.SQL())
		return strings.Contains(body, "commit") || strings.Contains(body, "rollback") || strings.Contains(body, "call")
	}
	return s.Is(0, "CALL", "VACUUM", "ANALYZE", "ANALYSE", "CLUSTER", "REINDEX") || s.Mentions("CONCURRENTLY")
}

// RunDeferred takes a round trip only once: afterwards, every constraint is checked at once.
func (s *session) RunDeferred(ctx context.Context) (result.Tally, error) {
	if s.writing.immediate {
		return nil, nil
	}
	s.writing.immediate = true
	count := newCount()
	err := s.run(ctx, count.before, command(runDeferred), count.after, syncPoint())
	if raised, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, raisedError(raised, 0)
	}
	return count.tables(), err
}

// Aftermath names the sequences that a trial has used.
func (s *session) Aftermath(ctx context.Context) string {
	if !s.writing.inTransaction {
		return ""
	}
	var used sequences
	if s.run(ctx, used.ask(), syncPoint()) != nil {
		return sequencesLast
	}
	return used.warning()
}
