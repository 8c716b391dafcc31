package statements

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// apply runs a plain write, in which each statement commits unless a transaction holds it.
func (w *writer) apply(ctx context.Context) error {
	err := w.applyAll(ctx)
	w.ledger.undo(0)
	w.rollBack(ctx)
	if w.ledger.undidAny {
		w.warn(w.rules.Lasting)
	}
	if w.ledger.kept.mayMatter {
		w.warn(w.session.Aftermath(ctx))
	}
	return err
}

func (w *writer) applyAll(ctx context.Context) error {
	for _, s := range w.stretches() {
		if err := w.applyStretch(ctx, s); err != nil {
			return err
		}
	}
	switch {
	case w.session.InTransaction():
		w.stop(len(w.script), engine.NoneRemains)
		return engine.ErrLeftOpen
	case w.ledger.undidAny && !w.ledger.kept.mayMatter:
		w.report.RolledBack()
	case w.ledger.undidAny:
		w.report.Applied()
		w.report.Add("The script rolled back some of its own changes, which rowsAffected still counts.")
	default:
		w.report.Applied()
	}
	return nil
}

func (w *writer) applyStretch(ctx context.Context, s stretch) error {
	if w.session.InTransaction() || !w.isAllOrNothing(s) {
		return w.applyEach(ctx, s)
	}
	if err := w.command(ctx, "BEGIN"); err != nil {
		w.stop(s.first, engine.NoneRemains)
		return w.failure(ctx, s.first, err)
	}
	if err := w.applyEach(ctx, s); err != nil {
		w.warn("Statements beside a DROP TABLE run as one transaction.")
		return err
	}
	if err := w.command(ctx, "COMMIT"); err != nil {
		w.stop(s.end-1, engine.NoneRemains)
		return w.failure(ctx, s.end-1, err)
	}
	w.ledger.commit(s.end)
	return nil
}

func (w *writer) applyEach(ctx context.Context, s stretch) error {
	for i := s.first; i < s.end; i++ {
		if ctx.Err() != nil {
			w.stop(i, engine.NoneRemains)
			return context.Cause(ctx)
		}
		wasInTransaction := w.session.InTransaction()
		if err := w.step(ctx, i, s); err != nil {
			w.stop(i, w.remainsAfter(err, w.script[i], wasInTransaction))
			return w.failure(ctx, i, err)
		}
		w.ledger.follow(w.script[i], i+1, w.session.InTransaction())
	}
	return nil
}

// remainsAfter says what stays of a statement that failed.
func (w *writer) remainsAfter(err error, s *standard.Statement, wasInTransaction bool) engine.Remains {
	switch {
	case !s.Commits() && (wasInTransaction || !w.mayChange(s)):
		return engine.NoneRemains
	case !engine.IsRaised(err):
		return engine.RemainsUnknown
	case w.last.PartRemains:
		return engine.SomeMayRemain
	}
	return engine.NoneRemains
}

// stop reports that the script got no further than the statement at an index.
func (w *writer) stop(index int, remains engine.Remains) {
	stop := engine.Stop{
		Unit:        engine.Statement,
		Total:       len(w.script),
		At:          index + 1,
		Remains:     remains,
		Kept:        w.ledger.keptThrough,
		KeptChanges: w.ledger.kept.mayMatter,
	}
	if index < len(w.script) {
		stop.Line = w.script[index].Line(0)
	}
	w.report.Stopped(stop)
}
