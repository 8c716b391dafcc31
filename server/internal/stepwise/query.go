package stepwise

import (
	"context"
	"errors"
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Query is the one way in for a caller's SQL. The report is never nil.
func (p *Pool) Query(ctx context.Context, req engine.Request, sink result.Sink) (*engine.Report, error) {
	report := new(engine.Report)
	script, err := p.driver.Split(req.SQL)
	if err != nil {
		return report, err
	}
	refusal := firstRefusal(script, p.driver.mayWrite)
	reading := refusal == nil && req.ExpectRows == nil
	if !reading {
		if err := req.Admit(p.entry, refusal, p.unfit(&req, script)); err != nil {
			return report, err
		}
	}
	return report, p.use(ctx, req.Database, reading, req.Timeout, func(ctx context.Context, s Session) error {
		report.Database = s.Database()
		step := &Step{Sink: sink, Log: &report.Log, Finish: !reading}
		if !reading {
			return p.write(ctx, s, &req, script, step, report)
		}
		err := run(ctx, s, script, step)
		if report.Sent, report.Cancelled = true, step.SinkFull; req.DryRun {
			report.Outcome = engine.DryRead
		}
		return err
	})
}

func (p *Pool) unfit(req *engine.Request, script []*Statement) error {
	for _, s := range script {
		for i := range s.Tokens {
			if s.Is(0, "COPY") && s.Is(i, "STDIN", "STDOUT") {
				return errors.New("not run: COPY has no client to talk to here; use INSERT, or export_query")
			}
		}
	}
	if !req.IsTrial() {
		return nil
	}
	if refusal := firstRefusal(script, p.driver.irreversible); refusal != nil {
		return engine.Irreversible(refusal)
	}
	if refusal := singleModification(script); refusal != nil && req.ExpectRows != nil {
		return engine.NotOneStatement(refusal)
	}
	return nil
}

// run sends the statements in order, until one fails or a read has filled the sink.
func run(ctx context.Context, s Session, script []*Statement, step *Step) error {
	for i, statement := range script {
		step.Statement, step.Affected = statement, -1
		err := s.Run(ctx, step)
		if raised, ok := errors.AsType[*engine.ServerErrors](err); ok && step.Log != nil {
			step.Log.AddError(raised.All[0])
		}
		if step.Affected >= 0 && step.Log != nil {
			step.Log.Counts.Add(step.Affected)
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && len(script) > 1:
			return fmt.Errorf("statement %d of %d failed, and no later one was sent. %w", i+1, len(script), err)
		case err != nil || step.SinkFull && !step.Finish:
			return err
		}
	}
	return nil
}

func (p *Pool) command(ctx context.Context, s Session, sql string) error {
	script, _ := p.driver.Split(sql)
	return run(ctx, s, script, &Step{Sink: new(result.Tables)})
}

// write sends the script once, and never cancels it at a cap.
func (p *Pool) write(ctx context.Context, s Session, req *engine.Request, script []*Statement, step *Step, report *engine.Report) error {
	if req.IsTrial() {
		if err := p.command(ctx, s, "BEGIN"); err != nil {
			return fmt.Errorf("not run: %w", err)
		}
	}
	report.Sent, report.MayWrite, report.Outcome = true, true, engine.Unknown
	failure := run(ctx, s, script, step)
	_, raised := errors.AsType[*engine.ServerErrors](failure)
	if failure == nil {
		failure = req.Unmet(step.Affected)
	} else if !raised && !req.IsTrial() {
		return failure
	}
	defer func() {
		if s.InTransaction() { // if this fails, closing the session rolls back
			_ = p.command(ctx, s, "ROLLBACK")
		}
	}()
	switch {
	case !req.IsTrial():
		return report.Settle(s.InTransaction(), failure)
	case failure != nil:
		report.Outcome = engine.Nothing
	case req.DryRun:
		if report.Outcome, failure = engine.DryRun, s.CheckDeferred(ctx); failure != nil {
			report.Outcome = engine.Nothing
		}
	default:
		if failure = p.command(ctx, s, "COMMIT"); failure == nil {
			report.Outcome = fmt.Sprintf(engine.Committed, step.Affected)
		} else if _, refused := errors.AsType[*engine.ServerErrors](failure); refused {
			report.Outcome = engine.Nothing
		}
	}
	return failure
}

// Read runs built-in statements.
func (p *Pool) Read(ctx context.Context, database, sql string, params map[string]any) (tables result.Tables, answered string, err error) {
	script, err := p.driver.Split(sql)
	if err == nil {
		answered, err = p.gather(ctx, database, script, &Step{Params: params, Sink: &tables})
	}
	return tables, answered, err
}

// Explain returns the engine's own plan for each statement.
func (p *Pool) Explain(ctx context.Context, database, sql string) (plans []string, answered string, _ error) {
	script, err := p.driver.Split(sql)
	if err != nil {
		return nil, "", err
	} else if refusal := firstRefusal(script, p.driver.unplannable); refusal != nil {
		return nil, "", fmt.Errorf("not sent: %w. Send only the statements to be planned", refusal)
	}
	var tables result.Tables
	answered, err = p.gather(ctx, database, script, &Step{Prefix: p.driver.Explain, Sink: &tables})
	for _, table := range tables {
		plans = append(plans, p.driver.Plan(table))
	}
	return plans, answered, err
}

func (p *Pool) gather(ctx context.Context, database string, script []*Statement, step *Step) (answered string, err error) {
	err = p.use(ctx, database, true, p.entry.RequestTimeout, func(ctx context.Context, s Session) error {
		answered = s.Database()
		return run(ctx, s, script, step)
	})
	return answered, err
}
