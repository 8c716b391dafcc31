package statements

import (
	"context"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// writer sends one script, and keeps track of what stays of it.
type writer struct {
	rules   *Rules
	session Session
	request *engine.Request
	script  []*standard.Statement
	output  *Output
	report  *engine.Report

	// kept is what is committed, and pending what a transaction still holds.
	kept, pending changes
	keptThrough   int // statements
	last          Effect
	warnings      []string
}

// changes is what some statements did.
type changes struct {
	any    bool // one of them may have changed something
	tables result.Tally
	own    int64 // the sum of their own counts
}

func (c *changes) add(more changes) {
	if c.tables == nil {
		c.tables = result.Tally{}
	}
	c.any = c.any || more.any
	c.tables.AddAll(more.tables)
	c.own += more.own
}

// write sends the script once, and never cancels it at a cap.
func (p *Pool) write(
	ctx context.Context, req *engine.Request, script []*standard.Statement, output *Output, report *engine.Report,
) error {
	output.Finish = true
	usage := pool.Usage{Database: req.Database, Timeout: req.Timeout, Verify: true}
	return p.Use(ctx, usage, func(ctx context.Context, s pool.Session) error {
		w := &writer{rules: p.rules, session: s.(Session), request: req, script: script, output: output, report: report}
		report.Database = w.session.Database()
		if err := w.begin(ctx); err != nil {
			return fmt.Errorf("not run: %w", err)
		}
		report.Sending()
		var err error
		if req.IsTrial() {
			err = w.try(ctx)
		} else {
			err = w.apply(ctx)
		}
		w.finishReport()
		return err
	})
}

func (w *writer) begin(ctx context.Context) error {
	if err := w.session.BeginWrite(ctx); err != nil {
		return err
	}
	if w.request.IsTrial() {
		return w.command(ctx, "BEGIN")
	}
	return context.Cause(ctx)
}

// command runs a statement of our own.
func (w *writer) command(ctx context.Context, sql string) error {
	script, _ := w.rules.Split(sql)
	_, err := w.session.Write(ctx, &Step{Statement: script[0], Output: &Output{Sink: new(result.Tables)}})
	return err
}

// rollBack cannot fail: cleaning or closing the session rolls back too.
func (w *writer) rollBack(ctx context.Context) {
	if w.session.InTransaction() {
		_ = w.command(ctx, "ROLLBACK")
	}
}

// apply runs a plain write, in which each statement commits unless the script holds a transaction.
func (w *writer) apply(ctx context.Context) error {
	defer w.rollBack(ctx)
	for i, statement := range w.script {
		if ctx.Err() != nil {
			w.stop(i, engine.NoneRemains)
			return context.Cause(ctx)
		}
		wasInTransaction := w.session.InTransaction()
		if err := w.step(ctx, i); err != nil {
			w.stop(i, w.remainsAfter(err, statement, wasInTransaction))
			return w.failure(ctx, i, err)
		}
		if statement.RollsBack() {
			w.pending = changes{}
		}
		if !w.session.InTransaction() {
			w.commit(i + 1)
		}
	}
	if w.session.InTransaction() {
		w.stop(len(w.script), engine.NoneRemains)
		return engine.ErrLeftOpen
	}
	effect, _ := w.session.EndWrite(ctx) // what is committed cannot fail any more
	w.warn(effect.Warning)
	if !w.kept.any && slices.ContainsFunc(w.script, (*standard.Statement).RollsBack) {
		w.report.RolledBack()
	} else {
		w.report.Applied()
	}
	return nil
}

func (w *writer) commit(statements int) {
	w.kept.add(w.pending)
	w.pending = changes{}
	w.keptThrough = statements
}

// remainsAfter says what stays of a statement that failed.
func (w *writer) remainsAfter(err error, statement *standard.Statement, wasInTransaction bool) engine.Remains {
	switch {
	case wasInTransaction && !statement.Commits(), !w.mayChange(statement) && !statement.Commits():
		return engine.NoneRemains
	case !engine.IsRaised(err):
		return engine.RemainsUnknown
	case w.last.PartRemains:
		return engine.SomeMayRemain
	}
	return engine.NoneRemains
}

// mayChange is true of a SELECT, which can call a function that writes.
func (w *writer) mayChange(s *standard.Statement) bool {
	isSetting := s.Is(0, "SET", "RESET", "LOCK") || s.Is(0, "PRAGMA") && s.Mentions("foreign_keys")
	return !isSetting && !s.ControlsTransaction() && !w.rules.Reports(s)
}

func (w *writer) stop(index int, remains engine.Remains) {
	stop := engine.Stop{
		Unit: engine.Statement, Total: len(w.script), At: index + 1, Remains: remains,
		Kept: w.keptThrough, KeptChanges: w.kept.any,
	}
	if index < len(w.script) {
		stop.Line = w.script[index].Line(0)
	}
	w.report.Stopped(stop)
}

// step runs one statement, and notes what it did.
func (w *writer) step(ctx context.Context, i int) error {
	statement := w.script[i]
	effect, err := w.session.Write(ctx, &Step{Statement: statement, Output: w.output, Later: w.script[i+1:]})
	w.last = effect
	if effect.Affected >= 0 {
		w.report.Log.AddCount(effect.Affected)
	}
	if err != nil {
		return err
	}
	done := changes{any: w.mayChange(statement), tables: effect.Tables}
	if effect.Counted && !statement.IsQuery() {
		done.own = max(effect.Affected, 0)
	}
	if effect.Counted && statement.IsQuery() && len(effect.Tables) == 0 && !statement.Mentions("INTO") {
		done.any = false
	}
	w.pending.add(done)
	if effect.Unseen != "" {
		w.report.Reach.Miss(effect.Unseen)
	}
	return nil
}

func (w *writer) failure(ctx context.Context, index int, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return engine.PartFailed(engine.Statement, index, len(w.script), err)
}

func (w *writer) warn(sentence string) {
	if sentence != "" {
		w.warnings = append(w.warnings, sentence)
	}
}

// try runs a dry run or a write with expectRows, in the transaction that begin opened.
func (w *writer) try(ctx context.Context) error {
	defer w.rollBack(ctx)
	for i, statement := range w.script {
		if statement.ControlsTransaction() { // a pair that unfit has let through; ours stands in for it
			continue
		}
		if err := w.step(ctx, i); err != nil {
			w.report.RolledBack()
			w.warn(w.rules.Lasting)
			return w.failure(ctx, i, err)
		}
	}
	deferred, err := w.session.EndWrite(ctx)
	if err != nil {
		w.report.RolledBack()
		w.warn(w.rules.Lasting)
		return fmt.Errorf("it could not be committed: %w", err)
	}
	w.pending.add(changes{tables: deferred.Tables})
	w.kept.add(w.pending) // for the reply, which shows what it would do
	if err := w.unmet(); err != nil {
		w.report.RolledBack()
		w.warn(deferred.Warning)
		return err
	}
	if w.request.DryRun {
		w.report.DryRun()
		w.warn(deferred.Warning)
		return nil
	}
	return w.commitTrial(ctx)
}

func (w *writer) unmet() error {
	if w.request.ExpectRows != nil && w.last.Replaced > 0 {
		return fmt.Errorf("ON CONFLICT REPLACE deleted %d rows, which expectRows does not count", w.last.Replaced)
	}
	return w.request.Unmet(w.last.Affected, result.Reach{Tables: w.pending.tables.Sorted()}.Rows())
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

// finishReport names the tables only if the statements' own counts do not cover them.
func (w *writer) finishReport() {
	w.report.Affected = w.report.Log.Affected
	reach := result.Reach{Tables: w.kept.tables.Sorted()}
	uncounted := slices.ContainsFunc(reach.Tables, func(table result.Reached) bool { return table.How != "" })
	if uncounted || reach.Rows() != w.kept.own {
		w.report.Reach.Tables = reach.Tables
		w.report.PointToReach()
	}
	for _, warning := range w.warnings {
		w.report.Add(warning)
	}
}
