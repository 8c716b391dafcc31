package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// writing is the state of a call that writes.
type writing struct {
	// held says that an empty transaction of ours is open. Between statements, it keeps a pooler from
	// giving the server's session, with the script's settings and temporary tables, to another client.
	held bool
	// inTransaction says that the script's own transaction is open, or a trial's.
	inTransaction bool
	counter       counter
}

func (s *session) InTransaction() bool { return s.writing.inTransaction }

// BeginWrite changes no setting but the search path, so that what is stored is what psql would store.
func (s *session) BeginWrite(ctx context.Context) error {
	s.dirty = true
	s.writing = &writing{held: true}
	requests := slices.Concat(
		[]*request{command("BEGIN ISOLATION LEVEL READ COMMITTED")},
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
	if s.writing.held {
		requests = append(requests, command("COMMIT"))
	}
	return requests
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

// EndWrite runs a trial's deferred triggers and checks, and asks what its rollback will not restore.
func (s *session) EndWrite(ctx context.Context) (effect statements.Effect, _ error) {
	if !s.writing.inTransaction {
		return effect, nil
	}
	count := newCount()
	var used sequences
	requests := []*request{count.before, command(runDeferred), count.after, used.ask(), syncPoint()}
	if err := s.send(ctx, requests...); err != nil {
		return effect, err
	}
	for _, r := range requests {
		if r.raised != nil {
			return effect, raisedError(r.raised, 0)
		}
	}
	effect.Tables = count.tables()
	effect.Warning = used.warning()
	return effect, nil
}
