package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

type activity struct {
	sessions []session
	// roots are the sessions that nobody listed blocks; below maps a session to those that it blocks.
	roots  []*session
	below  map[*session][]*session
	grants []grant
	tempdb []tempdbUser
	waits  []wait // during the sample
}

type session struct {
	Session, BlockedBy                                int
	Status, Login, Host, Program, Database, Command   string
	WaitType, WaitResource, Module, PlanID, Statement string
	WaitMS, ElapsedMS, CPUMS, Reads, PercentComplete  float64
	IdleSeconds, TransactionSeconds                   *float64
}

type grant struct {
	Session                                int
	RequestedKB, GrantedKB, UsedKB, WaitMS float64
	Waiting                                bool
}

type tempdbUser struct {
	Session int
	SizeKB  float64
}

// Process is a client of the server at work, with those that it blocks below it.
type Process struct {
	Origin
	Session     int        `json:"session"`
	State       string     `json:"state"`
	Client      string     `json:"client,omitempty"`
	Database    string     `json:"database,omitempty"`
	Module      string     `json:"in,omitempty"`
	Statement   string     `json:"statement,omitempty"`
	LastBatch   string     `json:"lastBatch,omitempty"`
	PlanID      string     `json:"planId,omitempty"`
	Blocks      []*Process `json:"blocks,omitempty"`
	MoreBlocked int        `json:"moreBlocked,omitempty"`
}

// Activity says what the server is doing, and what it waits on during a sample.
func Activity(ctx context.Context, reader catalog.Reader, sample time.Duration) (*Diagnosis, error) {
	s, err := begin(ctx, reader)
	if err != nil {
		return nil, err
	}
	a, report := new(activity), new(Diagnosis)
	var before, after []wait
	start := time.Now()
	sampling := s.probe(ctx, "waits", s.serverState(), nil, &before)
	// A module's text can itself be locked, just when there is blocking to see.
	if !s.probe(ctx, "sessions", s.serverState(), map[string]any{"texts": true}, &a.sessions) {
		if s.fetch(ctx, "sessions", map[string]any{"texts": false}, &a.sessions) != nil {
			return nil, errors.New("cannot see the sessions: " + s.failed["sessions"])
		}
		report.skip("statement texts", s.failed["sessions"])
	}
	s.probe(ctx, "grants", s.serverState(), nil, &a.grants)
	s.probe(ctx, "tempdb", s.serverState(), nil, &a.tempdb)
	if sampling {
		select {
		case <-time.After(sample - time.Since(start)):
		case <-ctx.Done():
		}
		if elapsed := time.Since(start); s.probe(ctx, "waits", s.serverState(), nil, &after) {
			a.waits = waitsBetween(before, after)
			noteWaits(a.waits, elapsed, report)
		}
	}
	a.judge(s.failed, report)
	return report, nil
}

func waitsBetween(before, after []wait) (grown []wait) {
	earlier := map[string]float64{}
	for _, w := range before {
		earlier[w.Type] = w.MS
	}
	for _, w := range after {
		if w.MS -= earlier[w.Type]; w.MS > 0 && !waits.IsBenign(w.Type) {
			grown = append(grown, w)
		}
	}
	slices.SortStableFunc(grown, func(a, b wait) int { return cmp.Compare(b.MS, a.MS) })
	return grown
}

func noteWaits(grown []wait, elapsed time.Duration, report *Diagnosis) {
	sample := millis(float64(elapsed.Milliseconds()))
	if len(grown) == 0 {
		report.note("No wait ended in a sample of %s.", sample)
	}
	for _, w := range grown[:min(len(grown), 5)] {
		if w.MS >= grown[0].MS/20 {
			report.note("%s of %s ended in a sample of %s: %s", millis(w.MS), w.Type, sample, waits.Explain(w.Type))
		}
	}
}

func (a *activity) judge(failed map[string]string, report *Diagnosis) {
	a.link()
	judge(ActivityChecks, a, failed, report)
	extras := map[int]string{}
	for _, g := range a.grants {
		extras[g.Session] += fmt.Sprintf("; grant of %s, %s used", kilobytes(max(g.GrantedKB, g.RequestedKB)), kilobytes(g.UsedKB))
	}
	for _, t := range a.tempdb {
		extras[t.Session] += "; " + kilobytes(t.SizeKB) + " of tempdb"
	}
	for _, root := range a.roots {
		room := 15 // sessions in one tree
		item := a.tree(root, extras, &room)
		blocked, _ := a.blockedBy(root)
		item.Rank = float64(blocked)*1e12 + max(root.ElapsedMS, 1000*valueOf(root.TransactionSeconds))
		report.Items = append(report.Items, item)
	}
}

func valueOf(n *float64) float64 {
	if n == nil {
		return 0
	}
	return *n
}

// link arranges the sessions as trees. A deadlock that the server has not broken yet is cut open.
func (a *activity) link() {
	byID, above := map[int]*session{}, map[*session]*session{}
	a.below = map[*session][]*session{}
	for i := range a.sessions {
		byID[a.sessions[i].Session] = &a.sessions[i]
	}
	for i := range a.sessions {
		s := &a.sessions[i]
		blocker := byID[s.BlockedBy]
		top := blocker
		for above[top] != nil {
			top = above[top]
		}
		if blocker == nil || top == s || s.BlockedBy == s.Session {
			a.roots = append(a.roots, s)
		} else {
			above[s], a.below[blocker] = blocker, append(a.below[blocker], s)
		}
	}
}

func (a *activity) blockedBy(s *session) (count int, longestMS float64) {
	for _, blocked := range a.below[s] {
		n, ms := a.blockedBy(blocked)
		count, longestMS = count+1+n, max(longestMS, blocked.WaitMS, ms)
	}
	return count, longestMS
}

func (a *activity) tree(s *session, extras map[int]string, room *int) *Process {
	item := &Process{Session: s.Session, State: s.state() + extras[s.Session], Client: s.client(), Database: s.Database, Module: s.Module}
	if text := finding.SQL(tsql.Dialect, s.Statement, 400); s.IdleSeconds != nil {
		item.LastBatch = text
	} else {
		item.Statement, item.PlanID = text, cachedPlanID(s.PlanID)
	}
	*room--
	for _, blocked := range slices.SortedStableFunc(slices.Values(a.below[s]), func(x, y *session) int { return cmp.Compare(y.WaitMS, x.WaitMS) }) {
		if *room > 0 {
			item.Blocks = append(item.Blocks, a.tree(blocked, extras, room))
		} else {
			n, _ := a.blockedBy(blocked)
			item.MoreBlocked += 1 + n
		}
	}
	return item
}

func (s *session) client() string {
	return shorten.OneLine(strings.Join(slices.DeleteFunc([]string{s.Login, s.Host, s.Program}, func(part string) bool { return part == "" }), ", "), 160)
}

func (s *session) state() string {
	text := fmt.Sprintf("%s %s for %s, CPU %s, %s reads", s.Status, s.Command, millis(s.ElapsedMS), millis(s.CPUMS), number(s.Reads))
	if s.IdleSeconds != nil {
		text = "sleeping for " + millis(1000**s.IdleSeconds)
	}
	if s.PercentComplete > 0 {
		text += ", " + percent(s.PercentComplete/100) + " done"
	}
	if s.WaitType != "" {
		text += strings.TrimRight(fmt.Sprintf("; waits %s for %s %s", millis(s.WaitMS), s.WaitType, s.WaitResource), " ")
	}
	if s.BlockedBy == orphanedTransaction {
		text += "; blocked by an orphaned distributed transaction"
	}
	if s.TransactionSeconds != nil {
		text += "; transaction open for " + millis(1000**s.TransactionSeconds)
	}
	return text
}

const orphanedTransaction = -2
