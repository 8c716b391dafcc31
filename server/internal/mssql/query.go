package mssql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// beginSQL goes in front of each guarded batch, in the same request. So the transaction costs no
// round trip, and no idle session holds one open.
const beginSQL = "IF @@TRANCOUNT = 0 BEGIN TRANSACTION; "

// Query is the one way in for a caller's SQL. The report is never nil.
func (p *Pool) Query(ctx context.Context, req engine.Request, sink result.Sink) (*engine.Report, error) {
	report := new(engine.Report)
	script, err := tsql.Parse(req.SQL)
	if err != nil {
		return report, err
	}
	listed := p.entry.AllowProcedures
	if p.entry.Mode == config.Writable && !req.ReadOnly {
		listed = nil // what they write is meant to stay
	}
	verdict := tsql.Guard(script, listed)
	if verdict.Refusal == nil && req.ExpectRows == nil {
		if req.DryRun && verdict.CallsListed {
			return report, errors.New("not run: dryRun cannot vouch for a procedure; without it, a listed one is rolled back anyway")
		} else if req.DryRun {
			report.Outcome = engine.DryRead
		}
		return report, p.read(ctx, req, script, verdict, sink, report)
	}
	w, unfit := planWrite(req, script)
	if err := req.Admit(p.entry, verdict.Refusal, unfit); err != nil {
		return report, err
	}
	return report, p.write(ctx, w, sink, report)
}

// read runs a script inside a transaction that is always rolled back.
func (p *Pool) read(ctx context.Context, req engine.Request, script *tsql.Script, verdict tsql.Verdict, sink result.Sink, report *engine.Report) error {
	need := rollback
	if verdict.LeavesState || req.WithPlans {
		need = reset
	}
	// A listed procedure might do what no rollback undoes, so it is treated like a write: sent once.
	use := usage{database: req.Database, timeout: req.Timeout, cleanup: need, once: verdict.CallsListed}
	return p.use(ctx, use, func(ctx context.Context, s *session) (started bool, err error) {
		report.Database, report.Sent, report.Log = s.database, true, result.Log{}
		if verdict.CallsListed {
			if _, err := s.fetch(ctx, beginTrialSQL); err != nil {
				return true, err
			}
			defer func() { report.Outcome = s.listedOutcome(ctx) }()
		}
		x := exchange{sink: sink, log: &report.Log, finish: req.WithPlans}
		if err := s.collectPlans(ctx, req, &x, report); err != nil {
			return false, err
		}
		for i := range script.Batches {
			batch := &script.Batches[i]
			x.sql, x.lineOffset = batch.InTransaction(beginSQL), batch.FirstLine-1
			if err = s.run(ctx, &x); err == nil && report.Log.Errors.Len() > 0 {
				err = batchFailure(&report.Log, i, len(script.Batches))
			}
			if started = i > 0 || x.resultSets > 0; err != nil || x.sinkFull && !x.finish {
				break
			}
		}
		report.Cancelled = x.sinkFull && !x.finish
		if verdict.LastUse != "" {
			report.Database = s.databaseAfterUse(ctx, verdict.LastUse)
		}
		return started, err
	})
}

// listedOutcome says what became of anything that a listed procedure wrote.
func (s *session) listedOutcome(ctx context.Context) string {
	if state, err := s.stateAfterRead(ctx); err == nil && state.Transactions != trialDepth {
		return "The procedure or an error ended the transaction around it, so what it wrote, if anything, may have been kept."
	}
	return "It ran as a read (allowProcedures): anything that it wrote is rolled back."
}

func (s *session) stateAfterRead(ctx context.Context) (sessionState, error) {
	if s.unfinished != nil {
		s.cancelUnfinished()
	}
	return s.state(ctx, "")
}

// databaseAfterUse asks, since a USE may fail or be skipped. If the session is gone, the
// statement's own word is the best there is.
func (s *session) databaseAfterUse(ctx context.Context, named string) string {
	if state, err := s.stateAfterRead(ctx); err == nil {
		return state.Database
	}
	return named
}

func batchFailure(log *result.Log, index, batches int) error {
	err := raisedErrors(log.Errors.Kept())
	if batches > 1 {
		err = fmt.Errorf("batch %d of %d failed, and no later one was sent. %w", index+1, batches, err)
	}
	return err
}

// usage says how a call uses a session.
type usage struct {
	database string
	timeout  time.Duration
	cleanup  cleanup
	// once: the work must not be sent twice, so the link is verified first instead.
	once bool
}

// use lends a session to work. If a pooled session turns out to be dead before work has started
// to deliver, work runs once more on a new one.
func (p *Pool) use(ctx context.Context, u usage, work func(context.Context, *session) (started bool, err error)) error {
	for {
		stale, err := p.useOnce(ctx, u, work)
		if !stale {
			return err
		}
		u.once = true
	}
}

func (p *Pool) useOnce(ctx context.Context, u usage, work func(context.Context, *session) (bool, error)) (stale bool, _ error) {
	s, err := p.checkout(ctx, u.database, u.once)
	if err != nil {
		return false, err
	}
	need := discard // if work panics
	defer func() {
		if stale {
			p.dropStale(s)
		} else {
			p.release(s, need)
		}
	}()
	ctx, cancel := engine.WithTimeout(ctx, u.timeout)
	defer cancel()
	sent := time.Now()
	started, err := work(ctx, s)
	need = u.cleanup
	// A link that breaks later than this was alive: somebody killed the query, and meant to.
	_, lost := errors.AsType[*linkError](err)
	return lost && s.reused && !u.once && !started && time.Since(sent) < s.patience(), err
}
