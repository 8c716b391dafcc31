package mssql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// A trial's transaction is two deep, so that a stray COMMIT in a trigger commits nothing.
const (
	trialDepth     = 2
	beginTrialSQL  = "BEGIN TRANSACTION; BEGIN TRANSACTION;"
	commitTrialSQL = "COMMIT TRANSACTION; COMMIT TRANSACTION;"
)

// writePlan is a request that may write, checked as far as it can be without a server.
type writePlan struct {
	engine.Request
	script     *tsql.Script
	resultSets int // that expectRows' one statement gives
}

func planWrite(req engine.Request, script *tsql.Script) (*writePlan, error) {
	w := &writePlan{Request: req, script: script}
	if !w.IsTrial() {
		return w, nil
	}
	if refusal := tsql.CheckReversible(script); refusal != nil {
		return nil, engine.Irreversible(refusal)
	}
	if req.ExpectRows != nil {
		var refusal *tsql.Refusal
		if w.resultSets, refusal = tsql.SingleModification(script); refusal != nil {
			return nil, engine.NotOneStatement(refusal)
		}
	}
	return w, nil
}

// write sends the script once, exactly as given, and never cancels it at a cap.
func (p *Pool) write(ctx context.Context, w *writePlan, sink result.Sink, report *engine.Report) error {
	use := usage{database: w.Database, timeout: w.Timeout, cleanup: reset, once: true}
	if w.script.Mentions("IDENTITY_INSERT", "CONTEXT_INFO") { // not every engine's reset undoes them
		use.cleanup = discard
	}
	return p.use(ctx, use, func(ctx context.Context, s *session) (bool, error) {
		report.Database = s.database
		if s.fellBack {
			return true, fmt.Errorf("not run: database %s cannot be opened, and a write does not fall back to another", s.asked)
		}
		if w.IsTrial() {
			if _, err := s.fetch(ctx, beginTrialSQL); err != nil {
				return true, fmt.Errorf("not run: %w", err)
			}
		}
		x := exchange{sink: sink, log: &report.Log, finish: true}
		if err := cmp.Or(s.collectPlans(ctx, w.Request, &x, report), context.Cause(ctx)); err != nil {
			return true, fmt.Errorf("not run: %w", err)
		}
		report.Sent, report.MayWrite, report.Outcome = true, true, engine.Unknown
		var failure error
		for i := 0; i < len(w.script.Batches) && failure == nil; i++ {
			batch := &w.script.Batches[i]
			x.sql, x.lineOffset = batch.SQL, batch.FirstLine-1
			if err := s.run(ctx, &x); err != nil {
				return true, err
			}
			if report.Log.Errors.Len() > 0 {
				failure = batchFailure(&report.Log, i, len(w.script.Batches))
			}
		}
		// The batch is over, so the truth about it is worth a little time past the limit.
		settleCtx, cancel := engine.WithTimeout(context.WithoutCancel(ctx), max(w.Timeout, 4*s.patience()))
		defer cancel()
		state, err := s.state(settleCtx, "")
		if err != nil {
			s.close()
			return true, errors.Join(failure, fmt.Errorf("the batch ended, but whether it left a transaction open could not be checked: %w", err))
		}
		report.Database = state.Database
		if !w.IsTrial() {
			if state.Transactions > 0 {
				s.rollBack(settleCtx)
			}
			return true, report.Settle(state.Transactions > 0, failure)
		}
		if failure == nil && w.ExpectRows != nil {
			failure = w.unmetExpectation(state, &x)
		}
		if failure == nil && ctx.Err() != nil && !w.DryRun {
			failure = context.Cause(ctx)
		}
		return true, s.settleTrial(settleCtx, w, state, failure, report)
	})
}

// rollBack cannot fail: closing the session rolls back too.
func (s *session) rollBack(ctx context.Context) {
	if _, err := s.fetch(ctx, rollbackSQL); err != nil {
		s.close()
	}
}

func (w *writePlan) unmetExpectation(state sessionState, x *exchange) error {
	switch {
	case x.resultSets > w.resultSets:
		return errors.New("a second statement or a trigger returned rows, so the statement's own count cannot be known")
	case x.resultSets > 0 && x.rows != state.LastCount:
		return fmt.Errorf("the server counted %d rows, but OUTPUT returned %d", state.LastCount, x.rows)
	}
	return w.Unmet(state.LastCount)
}

func (s *session) settleTrial(ctx context.Context, w *writePlan, state sessionState, failure error, report *engine.Report) error {
	switch {
	case state.Transactions != trialDepth:
		s.rollBack(ctx)
		if raised, ok := errors.AsType[*engine.ServerErrors](failure); ok && state.Transactions == 0 && !slices.ContainsFunc(raised.All, mayBeATrigger) {
			report.Outcome = engine.Nothing // by the error itself
			return failure
		}
		return errors.Join(errors.New("the transaction ended early, perhaps in a trigger"), failure)
	case failure != nil:
		s.rollBack(ctx)
		report.Outcome = engine.Nothing
		return failure
	case w.DryRun:
		s.rollBack(ctx)
		report.Outcome = engine.DryRun
		return nil
	}
	if _, err := s.fetch(ctx, commitTrialSQL); err != nil {
		return fmt.Errorf("the commit failed: %w", err)
	}
	report.Outcome = fmt.Sprintf(engine.Committed, state.LastCount)
	return nil
}

// mayBeATrigger: after its own ROLLBACK, whatever a trigger writes is committed.
func mayBeATrigger(e result.ServerError) bool {
	const endedInTrigger, firstUserError = 3609, 50000
	return e.Procedure != "" || e.Number == endedInTrigger || e.Number >= firstUserError
}
