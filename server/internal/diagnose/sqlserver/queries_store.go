package sqlserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
)

// A query has regressed if it ran leastRuns times in both windows, and is slowdown times slower.
const (
	leastRuns = 3
	slowdown  = 1.5
)

func (r ranking) fromStore(ctx context.Context, reader catalog.Reader, f *Facts) (*check.Diagnosis, error) {
	store := f.CurrentStore
	probe.Gather(ctx, reader, f, storedQueriesProbe.With(r.storeParams(store)))
	d := new(check.Diagnosis)
	if why := storedQueriesProbe.Missing(f); why != "" {
		return d.SkipIfLate(ctx, "queries", errors.New("cannot read Query Store: "+why))
	}
	d.Note("From Query Store, %v, widened to its intervals of %s. Reads are 8 KB pages.",
		r.window, millis(60_000*store.IntervalMinutes))
	if store.Actual != "READ_WRITE" {
		d.Note("Query Store is %s, so recent work may be missing.", store.Actual)
	}
	d.Items = r.storedQueries(f.StoredQueries)
	if r.by != Regression || len(d.Items) > 0 {
		return d, nil
	}
	if slices.ContainsFunc(f.StoredQueries, func(plan PlanTotals[int64]) bool { return !plan.Recent }) {
		d.Note("No query that ran 3 times in both windows became 1.5 times slower and lost a second in all.")
	} else {
		d.Skip(Regression, "Query Store holds nothing from before the window to compare with")
	}
	return d, nil
}

func (r ranking) storeParams(store StoreOptions) map[string]any {
	before := r.window.Since
	top := r.top
	if r.by == Regression {
		interval := time.Duration(store.IntervalMinutes) * time.Minute
		before = before.Add(-max(r.window.Length(), interval))
		top *= 5 // a query with few runs may rank high in SQL, and then not count
	}
	return map[string]any{
		"by": r.by, "top": int32(top), "before": before, "since": r.window.Since, "until": r.window.Until,
	}
}

// period is a query's work in one window.
type period struct {
	Totals
	mainPlan *PlanTotals[int64] // the one that took longest
	bestPlan *PlanTotals[int64] // the fastest that was seen to work
	plans    int
}

func (p *period) take(plan *PlanTotals[int64]) {
	p.add(plan.Totals)
	p.plans++
	if p.mainPlan == nil || plan.DurationMS > p.mainPlan.DurationMS {
		p.mainPlan = plan
	}
	works := plan.Executions >= leastRuns && plan.Aborted <= plan.Executions/10
	if works && (p.bestPlan == nil || plan.averageMS() < p.bestPlan.averageMS()) {
		p.bestPlan = plan
	}
}

// periods are a query's work in the window, and before it.
type periods struct{ before, now period }

func (r ranking) storedQueries(plans []PlanTotals[int64]) (items []check.Item) {
	byQuery := map[int64]*periods{}
	for i, plan := range plans {
		if byQuery[plan.QueryID] == nil {
			byQuery[plan.QueryID] = new(periods)
		}
		if plan.Recent {
			byQuery[plan.QueryID].now.take(&plans[i])
		} else {
			byQuery[plan.QueryID].before.take(&plans[i])
		}
	}
	for i, plan := range plans {
		p := byQuery[plan.QueryID]
		if p.now.mainPlan != &plans[i] { // each query is listed once, by its main plan
			continue
		}
		q := plan.query(p.now.Totals, r.by)
		q.PlanID = storedPlanID(plan.PlanID)
		if p.now.plans > 1 {
			q.Change = fmt.Sprintf("It used %d plans.", p.now.plans)
		}
		if r.by == Regression {
			if !p.regressed() {
				continue
			}
			p.explain(q)
		}
		items = append(items, q)
	}
	slices.SortStableFunc(items, check.ByRank)
	return items[:min(len(items), r.top)]
}

func (p *periods) lostMS() float64 {
	return (p.now.averageMS() - p.before.averageMS()) * p.now.Executions
}

func (p *periods) regressed() bool {
	ranEnough := min(p.before.Executions, p.now.Executions) >= leastRuns
	return ranEnough && p.now.averageMS() >= slowdown*p.before.averageMS() && p.lostMS() >= 1000
}

// explain says how a query regressed, and offers an earlier plan that was faster.
func (p *periods) explain(q *Query) {
	before := p.before
	now := p.now
	q.Rank = p.lostMS()
	q.Change = fmt.Sprintf("From %s to %s each, %s lost in all. ",
		millis(before.averageMS()), millis(now.averageMS()), millis(p.lostMS()))
	if before.mainPlan.PlanID == now.mainPlan.PlanID {
		q.Change += fmt.Sprintf(
			"The plan is the same; reads went from %s to %s each, so look at the data, blocking and load.",
			number(before.Reads/before.Executions), number(now.Reads/now.Executions))
	} else {
		q.Change += fmt.Sprintf("The plan changed from %s to %s.", storedPlanID(before.mainPlan.PlanID), q.PlanID)
	}
	old := before.bestPlan
	if old != nil && old.PlanID != now.mainPlan.PlanID && slowdown*old.averageMS() <= now.mainPlan.averageMS() {
		q.Change += fmt.Sprintf(" Before, %s took %s each.", storedPlanID(old.PlanID), millis(old.averageMS()))
		q.SQL = fmt.Sprintf("EXEC sp_query_store_force_plan @query_id = %d, @plan_id = %d;", old.QueryID, old.PlanID)
		q.Undo = strings.Replace(q.SQL, "force", "unforce", 1)
	}
}
