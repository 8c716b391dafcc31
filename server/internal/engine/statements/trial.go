package statements

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// try runs a dry run or a write with expectRows, in the transaction that begin opened.
func (w *writer) try(ctx context.Context) error {
	defer w.rollBack(ctx)
	if err := w.tryAll(ctx); err != nil {
		w.report.RolledBack()
		w.warn(w.rules.Lasting)
		return err
	}
	w.ledger.commit(len(w.script)) // the reply shows what it would keep
	err := w.unmet()
	if err == nil && !w.request.DryRun {
		return w.commitTrial(ctx)
	}
	w.warn(w.session.Aftermath(ctx))
	if err != nil {
		w.report.RolledBack()
	} else {
		w.report.DryRun()
	}
	return err
}

func (w *writer) tryAll(ctx context.Context) error {
	// The script's own BEGIN and COMMIT, which unfit has found to be a pair, are left out.
	hasOwnTransaction := slices.ContainsFunc(w.script, (*standard.Statement).ControlsTransaction)
	for _, s := range w.stretches() {
		eachWouldCommit := !hasOwnTransaction && !w.isAllOrNothing(s)
		for i := s.first; i < s.end && !w.script[i].ControlsTransaction(); i++ {
			err := w.step(ctx, i, s)
			if err == nil && eachWouldCommit {
				err = w.checkDeferred(ctx)
			}
			if err != nil {
				return w.failure(ctx, i, err)
			}
		}
	}
	return w.checkDeferred(ctx)
}

func (w *writer) checkDeferred(ctx context.Context) error {
	tables, err := w.session.RunDeferred(ctx)
	if err != nil {
		return fmt.Errorf("it could not be committed: %w", err)
	}
	w.ledger.add(change{tables: tables})
	return nil
}

func (w *writer) unmet() error {
	if w.request.ExpectRows == nil {
		return nil
	}
	reach := result.Reach{Tables: w.ledger.kept.tables.Sorted()}
	switch {
	case w.last.Replaced > 0:
		return fmt.Errorf("ON CONFLICT REPLACE deleted %d rows, which expectRows does not count", w.last.Replaced)
	case w.last.Affected == 0 && reach.HasUncounted():
		return errors.New("the statement's own count is 0, but a trigger changed a table")
	}
	return w.request.Unmet(w.last.Affected, reach.Rows())
}

func (w *writer) commitTrial(ctx context.Context) error {
	if ctx.Err() != nil {
		w.report.RolledBack()
		return context.Cause(ctx)
	}
	err := w.command(ctx, "COMMIT")
	if err == nil {
		w.report.Committed(w.last.Affected)
	} else if engine.IsRaised(err) {
		w.report.RolledBack()
	}
	return err
}
