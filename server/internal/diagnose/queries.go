package diagnose

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Regression is the measure that compares a window with the one before it.
const Regression = "regression"

// Query is one query's totals.
type Query struct {
	Origin
	totals
	Average   string `json:"each"`
	Change    string `json:"change,omitempty"`
	Database  string `json:"database,omitempty"`
	Module    string `json:"in,omitempty"`
	Statement string `json:"statement"`
	PlanID    string `json:"planId,omitempty"`
	SQL       string `json:"sql,omitempty"`
	Undo      string `json:"undo,omitempty"`
}

type totals struct {
	Executions float64 `json:"executions"`
	CPUMS      float64 `json:"cpuMs"`
	DurationMS float64 `json:"durationMs"`
	Reads      float64 `json:"reads"`
}

func (t *totals) add(more totals) {
	*t = totals{t.Executions + more.Executions, t.CPUMS + more.CPUMS, t.DurationMS + more.DurationMS, t.Reads + more.Reads}
}

func (t totals) averageMS() float64 { return t.DurationMS / t.Executions }

// queryRow is one plan of a query. The cache names a plan by its hash, and Query Store by a number.
type queryRow[ID any] struct {
	totals
	QueryID                     int64
	Aborted                     float64
	PlanID                      ID
	Recent                      bool
	Database, Module, Statement string
}

func (r *queryRow[ID]) query(t totals, by string) *Query {
	q := &Query{Database: r.Database, Module: r.Module, Statement: finding.SQL(tsql.Dialect, r.Statement, 500)}
	q.Rank = map[string]float64{"cpu": t.CPUMS, "duration": t.DurationMS, "reads": t.Reads, "executions": t.Executions}[by]
	q.totals = totals{t.Executions, math.Round(t.CPUMS), math.Round(t.DurationMS), math.Round(t.Reads)}
	n := max(t.Executions, 1)
	q.Average = fmt.Sprintf("%s, CPU %s, %s reads", millis(t.DurationMS/n), millis(t.CPUMS/n), number(t.Reads/n))
	return q
}

// TopQueries ranks queries by a measure, from the database's Query Store, else from the plan cache.
func TopQueries(ctx context.Context, reader catalog.Reader, by string, window Window, top int) (*Diagnosis, error) {
	s, err := begin(ctx, reader)
	if err != nil {
		return nil, err
	}
	var stores []queryStore
	s.ruleOut(s.server.major() < 13, "needs SQL Server 2016", "query_store")
	s.probe(ctx, "query_store", s.databaseState(), nil, &stores)
	store, report := first(stores), new(Diagnosis)
	s.ruleOut(store.Actual == "" || store.Actual == "OFF" || store.Actual == "ERROR", "it is off in this database", "query_store")
	if why := s.failed["query_store"]; why != "" {
		if by == Regression {
			return nil, fmt.Errorf("a regression shows only in Query Store, and %s. Rank by cpu or duration instead", strings.Replace(why, "needs", "that needs", 1))
		}
		report.skip("Query Store", why)
		return report, s.cachedQueries(ctx, by, window, top, report)
	}
	report.note("From Query Store, %v, widened to its intervals of %s. Reads are 8 KB pages.", window, millis(60_000*store.IntervalMinutes))
	if store.Actual != "READ_WRITE" {
		report.note("Query Store is %s, so recent work may be missing.", store.Actual)
	}
	params := map[string]any{"by": by, "top": int32(top), "since": window.Since, "until": window.Until, "before": window.Since}
	if by == Regression {
		// A query with few runs may rank high in SQL, and then not count.
		params["before"], params["top"] = window.Since.Add(-max(window.Length(), time.Duration(store.IntervalMinutes)*time.Minute)), int32(5*top)
	}
	var rows []queryRow[int64]
	if !s.probe(ctx, "stored_queries", s.databaseState(), params, &rows) {
		return nil, errors.New("cannot read Query Store: " + s.failed["stored_queries"])
	}
	switch report.Items = storedQueries(rows, by, top); {
	case by != Regression || len(report.Items) > 0:
	case !slices.ContainsFunc(rows, func(row queryRow[int64]) bool { return !row.Recent }):
		report.skip(Regression, "Query Store holds nothing from before the window to compare with")
	default:
		report.note("No query that ran 3 times in both windows became 1.5 times slower and lost a second in all.")
	}
	return report, nil
}

func (s *survey) cachedQueries(ctx context.Context, by string, window Window, top int, report *Diagnosis) error {
	var rows []queryRow[string]
	params := map[string]any{"by": by, "top": int32(top), "seconds": int32(min(time.Since(window.Since).Seconds(), math.MaxInt32))}
	if !s.probe(ctx, "cached_queries", s.serverState(), params, &rows) {
		return fmt.Errorf("cannot read Query Store (%s) or the plan cache (%s)", s.failed["query_store"], s.failed["cached_queries"])
	}
	report.note("From the plan cache of the whole server: queries that ran since %s, with totals since each plan was compiled. "+
		"It knows no until, and no plan that has left it. Reads are 8 KB pages.", utc(window.Since))
	for _, row := range rows {
		q := row.query(row.totals, by)
		q.PlanID, report.Items = cachedPlanID(row.PlanID), append(report.Items, q)
	}
	return nil
}

const leastRuns, slowdown = 3, 1.5

// period is a query's work in one window.
type period struct {
	totals
	mainPlan *queryRow[int64] // the one that took longest
	bestPlan *queryRow[int64] // the fastest that was seen to work
	plans    int
}

func storedQueries(rows []queryRow[int64], by string, top int) (items []Item) {
	periods := map[int64]map[bool]*period{}
	for i := range rows {
		row := &rows[i]
		if periods[row.QueryID] == nil {
			periods[row.QueryID] = map[bool]*period{false: {}, true: {}}
		}
		p := periods[row.QueryID][row.Recent]
		if p.add(row.totals); p.mainPlan == nil || row.DurationMS > p.mainPlan.DurationMS {
			p.mainPlan = row
		}
		if row.Executions >= leastRuns && row.Aborted <= row.Executions/10 && (p.bestPlan == nil || row.averageMS() < p.bestPlan.averageMS()) {
			p.bestPlan = row
		}
		p.plans++
	}
	for i := range rows {
		before, now := periods[rows[i].QueryID][false], periods[rows[i].QueryID][true]
		if now.mainPlan != &rows[i] {
			continue
		}
		q := now.mainPlan.query(now.totals, by)
		if q.PlanID = storedPlanID(now.mainPlan.PlanID); now.plans > 1 {
			q.Change = fmt.Sprintf("It used %d plans.", now.plans)
		}
		if by != Regression || q.regressed(before, now) {
			items = append(items, q)
		}
	}
	slices.SortStableFunc(items, ByRank)
	return items[:min(len(items), top)]
}

// ByRank puts the item that matters more first.
func ByRank(a, b Item) int { return cmp.Compare(b.Label().Rank, a.Label().Rank) }

func (q *Query) regressed(before, now *period) bool {
	if min(before.Executions, now.Executions) < leastRuns {
		return false
	}
	q.Rank = (now.averageMS() - before.averageMS()) * now.Executions
	q.Change = fmt.Sprintf("From %s to %s each, %s lost in all. ", millis(before.averageMS()), millis(now.averageMS()), millis(q.Rank))
	if before.mainPlan.PlanID == now.mainPlan.PlanID {
		q.Change += fmt.Sprintf("The plan is the same; reads went from %s to %s each, so look at the data, blocking and load.",
			number(before.Reads/before.Executions), number(now.Reads/now.Executions))
	} else {
		q.Change += fmt.Sprintf("The plan changed from %s to %s.", storedPlanID(before.mainPlan.PlanID), q.PlanID)
	}
	if old := before.bestPlan; old != nil && old.PlanID != now.mainPlan.PlanID && slowdown*old.averageMS() <= now.mainPlan.averageMS() {
		q.Change += fmt.Sprintf(" Before, %s took %s each.", storedPlanID(old.PlanID), millis(old.averageMS()))
		q.SQL = fmt.Sprintf("EXEC sp_query_store_force_plan @query_id = %d, @plan_id = %d;", old.QueryID, old.PlanID)
		q.Undo = strings.Replace(q.SQL, "force", "unforce", 1)
	}
	return now.averageMS() >= slowdown*before.averageMS() && q.Rank >= 1000
}

func storedPlanID(id int64) string { return fmt.Sprint("store:", id) }

func cachedPlanID(hash string) string {
	if strings.Trim(hash, "0") == "" {
		return ""
	}
	return "cache:" + hash
}

// StoredPlan returns the XML of a plan by the id that a report gave.
func StoredPlan(ctx context.Context, reader catalog.Reader, id string) (string, error) {
	s := newSurvey(reader)
	kind, key, _ := strings.Cut(id, ":")
	planNumber, notNumber := strconv.ParseInt(key, 10, 64)
	hash, notHex := hex.DecodeString(key)
	var plans []struct{ XML string }
	switch {
	case kind == "store" && notNumber == nil:
		s.probe(ctx, "stored_plan", s.databaseState(), map[string]any{"id": planNumber}, &plans)
	case kind == "cache" && notHex == nil && len(hash) == 8:
		s.probe(ctx, "cached_plan", s.serverState(), map[string]any{"id": hash}, &plans)
	default:
		return "", errors.New("planId must be one from get_top_queries or get_activity, such as store:42")
	}
	if why := cmp.Or(s.failed["stored_plan"], s.failed["cached_plan"]); why != "" {
		return "", errors.New("cannot read the plan: " + why)
	}
	if first(plans).XML == "" {
		return "", errors.New("that plan is gone, or belongs to another database. Pass its statement as sql for a new estimate")
	}
	return plans[0].XML, nil
}
