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

// writer sends one script.
type writer struct {
	rules   *Rules
	session Session
	request *engine.Request
	script  []*standard.Statement
	output  *Output
	report  *engine.Report

	ledger   ledger
	last     Effect // of the latest statement
	warnings []string
}

// write sends the script once, and never cancels it at a cap.
func (p *Pool) write(
	ctx context.Context, req *engine.Request, script []*standard.Statement, output *Output, report *engine.Report,
) error {
	output.Finish = true
	usage := pool.Usage{Database: req.Database, Timeout: req.Timeout, Verify: true}
	usage.Alone = slices.ContainsFunc(script, func(s *standard.Statement) bool { return s.Is(1, "DATABASE") })
	w := &writer{rules: p.rules, request: req, script: script, output: output, report: report}
	return p.Use(ctx, usage, func(ctx context.Context, lent pool.Session) error {
		w.session = lent.(Session)
		return w.run(ctx)
	})
}

func (w *writer) run(ctx context.Context) error {
	w.report.Database = w.session.Database()
	if err := w.begin(ctx); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	w.report.Sending()
	defer w.finishReport()
	if w.request.IsTrial() {
		return w.try(ctx)
	}
	return w.apply(ctx)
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

// stretch is statements, by their indexes, that one transaction could hold. A statement that
// controls transactions, or that cannot be rolled back, is a stretch of its own.
type stretch struct{ first, end int }

func (w *writer) stretches() (all []stretch) {
	standsAlone := func(s *standard.Statement) bool { return s.ControlsTransaction() || w.rules.Irreversible(s) }
	for first := 0; first < len(w.script); {
		length := slices.IndexFunc(w.script[first:], standsAlone)
		if length < 0 {
			length = len(w.script) - first
		}
		end := first + max(length, 1)
		all = append(all, stretch{first, end})
		first = end
	}
	return all
}

// isAllOrNothing reports whether a stretch is run as one transaction even if the script opens none.
func (w *writer) isAllOrNothing(s stretch) bool {
	return s.end-s.first > 1 && slices.ContainsFunc(w.script[s.first:s.end], w.rules.BindsNeighbours)
}

// step runs one statement of a stretch, and notes what it did.
func (w *writer) step(ctx context.Context, i int, within stretch) error {
	statement := w.script[i]
	step := &Step{Statement: statement, Output: w.output, Later: w.script[i+1 : within.end]}
	effect, err := w.session.Write(ctx, step)
	w.last = effect
	if effect.Affected >= 0 {
		w.report.Log.AddCount(effect.Affected)
	}
	if err != nil {
		return err
	}
	w.ledger.add(w.changeBy(statement, effect))
	if effect.Unseen != "" {
		w.report.Reach.Miss(effect.Unseen)
	}
	return nil
}

func (w *writer) changeBy(s *standard.Statement, effect Effect) change {
	done := change{mayMatter: w.mayChange(s), tables: effect.Tables}
	switch {
	case !effect.Counted:
	case !s.IsQuery():
		done.ownRows = max(effect.Affected, 0)
	case len(effect.Tables) == 0 && !s.Mentions("INTO"): // a query whose functions wrote nothing
		done.mayMatter = false
	}
	return done
}

// mayChange is true of a SELECT, which can call a function that writes.
func (w *writer) mayChange(s *standard.Statement) bool {
	isSetting := s.Is(0, "SET", "RESET", "LOCK") || s.Is(0, "PRAGMA") && s.Mentions("foreign_keys")
	return !isSetting && !s.ControlsTransaction() && !w.rules.Reports(s)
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

// finishReport names the tables only if the statements' own counts do not cover them.
func (w *writer) finishReport() {
	w.report.Affected = w.report.Log.Affected
	reach := result.Reach{Tables: w.ledger.kept.tables.Sorted()}
	if reach.HasUncounted() || reach.Rows() != w.ledger.kept.ownRows {
		w.report.Reach.Tables = reach.Tables
		w.report.PointToReach()
	}
	for _, warning := range w.warnings {
		w.report.Add(warning)
	}
}
