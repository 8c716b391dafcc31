package sqlserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// A trial's transaction is two deep, so that a stray COMMIT in a trigger commits nothing.
const (
	trialDepth     = 2
	beginTrialSQL  = "BEGIN TRANSACTION; BEGIN TRANSACTION;"
	commitTrialSQL = "COMMIT TRANSACTION; COMMIT TRANSACTION;"
)

// writer sends one request that may write.
type writer struct {
	engine.Request
	script  *tsql.Script
	lingers bool // the session keeps something that no reset undoes
	sink    result.Sink
	report  *engine.Report
	// expectedSets is how many result sets expectRows' one statement gives.
	expectedSets int

	reach    *reachFinder
	session  *session
	exchange exchange
	// finished counts the batches that ran without an error, and countsBefore their counts.
	finished, countsBefore int
}

// unfit says what speaks against sending the script, whatever the connection's mode.
func (w *writer) unfit() error {
	if !w.IsTrial() {
		return nil
	}
	if refusal := tsql.CheckReversible(w.script); refusal != nil {
		return engine.Irreversible(refusal)
	}
	if w.ExpectRows == nil {
		return nil
	}
	sets, refusal := tsql.SingleModification(w.script)
	if refusal != nil {
		return engine.NotOneStatement(refusal)
	}
	w.expectedSets = sets
	return nil
}

func (w *writer) preview() (p engine.Preview) {
	const mostWarnings = 10
	for _, use := range w.script.OtherDatabases() {
		p.OtherDatabases = append(p.OtherDatabases, fmt.Sprintf("%s (%s)", use.Name, use.Where))
	}
	for _, m := range w.script.Modifications() {
		if !m.Filtered && (m.Verb == "UPDATE" || m.Verb == "DELETE") && len(p.Warnings) < mostWarnings {
			p.Warnings = append(p.Warnings, engine.NoWhere(m.Verb, sqltext.LineAt(w.script.Source, m.At)))
		}
	}
	if slices.ContainsFunc(w.script.Batches, func(b tsql.Batch) bool { return b.RunsOtherCode() }) {
		p.Warnings = append(p.Warnings, "It runs a procedure or dynamic SQL, "+
			"which can change anything in any database.")
	}
	return p
}

// write sends the script once, exactly as given, and never cancels it at a cap.
func (p *Pool) write(ctx context.Context, w *writer) error {
	w.reach = newReachFinder(p, w.Database)
	if err := w.reach.find(ctx, w.script); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	need := reset
	if w.lingers {
		need = discard
	}
	usage := pool.Usage{Database: w.Database, Timeout: w.Timeout, Verify: true}
	usage.Alone = w.script.Mentions("DATABASE", "RESTORE", "SP_DETACH_DB", "SP_RENAMEDB")
	err := p.use(ctx, usage, need, w.run)
	w.report.Affected = w.report.Log.Affected
	w.report.RowsRead = w.exchange.rows
	if w.report.Sent && w.report.Fate != engine.FateFailed {
		w.report.Reach = w.reach.Reach
		w.report.PointToReach()
	}
	return err
}

func (w *writer) run(ctx context.Context, s *session) error {
	w.session = s
	w.report.Database = s.database
	if err := w.begin(ctx); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	s.begun = true
	w.report.Sending()
	failure := w.sendBatches(ctx)
	if failure != nil && !engine.IsRaised(failure) {
		w.settleUnanswered()
		return failure
	}
	// The batch is over, so the truth about it is worth a little time past the limit.
	settling, cancel := engine.WithTimeout(context.WithoutCancel(ctx), max(w.Timeout, 4*s.link.Patience()))
	defer cancel()
	state, err := s.state(settling, "")
	if err != nil {
		s.Close()
		err = fmt.Errorf("the batch ended, but whether it left a transaction open could not be checked: %w", err)
		return errors.Join(failure, err)
	}
	w.report.Database = state.Database
	if !w.IsTrial() {
		return w.settle(settling, state, failure)
	}
	if failure == nil && w.ExpectRows != nil {
		failure = w.unmetExpectation(state)
	}
	if failure == nil && !w.DryRun {
		failure = context.Cause(ctx)
	}
	return w.settleTrial(settling, state, failure)
}

// begin also proves that the link is alive, so that a write is never sent into a dead one.
func (w *writer) begin(ctx context.Context) error {
	s := w.session
	if s.fellBack {
		return fmt.Errorf("database %s cannot be opened, and a write does not fall back to another", s.asked)
	}
	sql := writePrioritySQL
	if w.IsTrial() {
		sql += beginTrialSQL
	}
	if _, err := s.fetch(ctx, sql); err != nil {
		return err
	}
	w.exchange = exchange{sink: w.sink, log: &w.report.Log, finish: true}
	return cmp.Or(s.collectPlans(ctx, w.Request, &w.exchange, w.report), context.Cause(ctx))
}

func (w *writer) sendBatches(ctx context.Context) error {
	for i, batch := range w.script.Batches {
		w.countsBefore = w.report.Log.Counts.Len()
		w.exchange.sql = batch.SQL
		w.exchange.lineOffset = batch.FirstLine - 1
		if err := w.session.run(ctx, &w.exchange); err != nil {
			return err
		}
		if err := batchFailure(&w.report.Log, i, len(w.script.Batches)); err != nil {
			return err
		}
		w.finished++
	}
	return nil
}

// settleUnanswered follows a timeout or a lost link, which closes the session.
func (w *writer) settleUnanswered() {
	switch {
	case !w.IsTrial():
		w.stop(engine.RemainsUnknown)
	case !w.reach.mayFireTrigger: // nothing else could have ended our transaction
		w.report.RolledBack()
	}
}

// settle ends a plain write. A transaction left open would be lost unseen, so it is an error.
func (w *writer) settle(ctx context.Context, state sessionState, failure error) error {
	leftOpen := state.Transactions > 0
	if leftOpen {
		w.session.rollBack(ctx)
		failure = cmp.Or(failure, engine.ErrLeftOpen)
	}
	sent := w.script.Batches[:min(w.finished+1, len(w.script.Batches))]
	switch {
	case failure == nil:
		w.report.Applied()
	case leftOpen && tsql.IsOneTransaction(sent) && !hasTriggerError(failure):
		w.report.RolledBack()
	case errors.Is(failure, engine.ErrLeftOpen):
		w.report.LeftOpen()
	case w.failedBatchChangedNothing(state, failure):
		w.stop(engine.NoneRemains)
	default:
		w.stop(engine.SomeMayRemain)
	}
	if leftOpen && w.report.Fate == engine.FatePartial && !errors.Is(failure, engine.ErrLeftOpen) {
		w.report.Add("A transaction was still open, and is rolled back.")
	}
	return failure
}

// failedBatchChangedNothing is careful: after most errors, SQL Server goes on with the next statement.
func (w *writer) failedBatchChangedNothing(state sessionState, failure error) bool {
	batch := &w.script.Batches[w.finished]
	raised, _ := errors.AsType[*engine.ServerErrors](failure)
	neverCompiled := raised.Has(syntaxErrors...) && raised.All[0].Procedure == "" && !batch.RunsOtherCode()
	if neverCompiled || batch.IsOneDefinition() {
		return true
	}
	if hasTriggerError(failure) || !batch.OnlyModifiesRows() {
		return false
	}
	alone := &tsql.Script{Source: w.script.Source, Batches: w.script.Batches[w.finished : w.finished+1]}
	if _, refusal := tsql.SingleModification(alone); refusal == nil && w.exchange.resultSets == 0 {
		return true
	}
	countsAreShown := state.NoCount == 0 && !w.script.Mentions("NOCOUNT")
	return countsAreShown && w.report.Log.Counts.Len() == w.countsBefore
}

// syntaxErrors keep the whole batch from running.
var syntaxErrors = []int{102, 105, 111, 137, 156}

func (w *writer) stop(remains engine.Remains) {
	batches := w.script.Batches
	earlier := &tsql.Script{Source: w.script.Source, Batches: batches[:w.finished]}
	failing := &batches[w.finished]
	w.report.Stopped(engine.Stop{
		Unit:           engine.Batch,
		Total:          len(batches),
		At:             w.finished + 1,
		Line:           sqltext.LineAt(w.script.Source, int(failing.At(0).Start)),
		Remains:        remains,
		Kept:           w.finished,
		KeptChanges:    tsql.Guard(earlier, nil).Refusal != nil,
		OwnTransaction: earlier.Mentions("TRAN", "TRANSACTION", "IMPLICIT_TRANSACTIONS"),
	})
}

// rollBack cannot fail: closing the session rolls back too.
func (s *session) rollBack(ctx context.Context) {
	if _, err := s.fetch(ctx, rollbackSQL); err != nil {
		s.Close()
	}
}

func (w *writer) unmetExpectation(state sessionState) error {
	x := &w.exchange
	switch {
	case x.resultSets > w.expectedSets:
		return errors.New("a second statement or a trigger returned rows, so the statement's own count cannot be known")
	case x.resultSets > 0 && x.rows != state.LastCount:
		return fmt.Errorf("the server counted %d rows, but OUTPUT returned %d", state.LastCount, x.rows)
	}
	return w.Unmet(state.LastCount, w.report.Log.Affected)
}

func (w *writer) settleTrial(ctx context.Context, state sessionState, failure error) error {
	intact := state.Transactions == trialDepth
	if intact && failure == nil && !w.DryRun {
		if _, err := w.session.fetch(ctx, commitTrialSQL); err != nil {
			return fmt.Errorf("the commit failed: %w", err)
		}
		w.report.Committed(state.LastCount)
		return nil
	}
	w.session.rollBack(ctx)
	endedByError := state.Transactions == 0 && engine.IsRaised(failure) && !hasTriggerError(failure)
	switch {
	case !intact && !endedByError:
		return errors.Join(errors.New("the transaction ended early, perhaps in a trigger"), failure)
	case failure != nil:
		w.report.RolledBack()
	default:
		w.report.DryRun()
	}
	if w.script.Mentions("INSERT", "MERGE") {
		w.report.Add("Identity and sequence values that it drew are not given back.")
	}
	return failure
}

// hasTriggerError matters because after its own ROLLBACK, whatever a trigger writes is committed.
func hasTriggerError(failure error) bool {
	const endedInTrigger, firstUserError = 3609, 50000
	raised, ok := errors.AsType[*engine.ServerErrors](failure)
	return ok && slices.ContainsFunc(raised.All, func(e result.ServerError) bool {
		return e.Procedure != "" || e.Number == endedInTrigger || e.Number >= firstUserError
	})
}
