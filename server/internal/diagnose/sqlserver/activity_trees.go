package sqlserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Process is a client of the server at work, with those that it blocks below it.
type Process struct {
	check.Origin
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

// link arranges the sessions as trees. A deadlock that the server has not broken yet is cut open.
func (a *activity) link() {
	byID := map[int]*Client{}
	above := map[*Client]*Client{}
	a.below = map[*Client][]*Client{}
	for i := range a.Clients {
		byID[a.Clients[i].Session] = &a.Clients[i]
	}
	for i := range a.Clients {
		s := &a.Clients[i]
		blocker := byID[s.BlockedBy]
		top := blocker
		for above[top] != nil {
			top = above[top]
		}
		if blocker == nil || top == s || s.BlockedBy == s.Session {
			a.roots = append(a.roots, s)
		} else {
			above[s] = blocker
			a.below[blocker] = append(a.below[blocker], s)
		}
	}
}

func (a *activity) blockedBy(s *Client) (count int, longestMS float64) {
	for _, blocked := range a.below[s] {
		n, ms := a.blockedBy(blocked)
		count += 1 + n
		longestMS = max(longestMS, blocked.WaitMS, ms)
	}
	return count, longestMS
}

func (a *activity) tree(s *Client, extras map[int]string, room *int) *Process {
	item := &Process{
		Session:  s.Session,
		State:    s.state() + extras[s.Session],
		Client:   s.origin(),
		Database: s.Database,
		Module:   s.Module,
	}
	text := finding.SQL(tsql.Dialect, s.Statement, 400)
	if s.IdleSeconds != nil {
		item.LastBatch = text
	} else {
		item.Statement = text
		item.PlanID = cachedPlanID(s.PlanID)
	}
	*room--
	longestFirst := func(x, y *Client) int { return cmp.Compare(y.WaitMS, x.WaitMS) }
	for _, blocked := range slices.SortedStableFunc(slices.Values(a.below[s]), longestFirst) {
		if *room > 0 {
			item.Blocks = append(item.Blocks, a.tree(blocked, extras, room))
		} else {
			n, _ := a.blockedBy(blocked)
			item.MoreBlocked += 1 + n
		}
	}
	return item
}

// trees ranks each by the clients that its head blocks, and then by how long the head has been at work.
func (a *activity) trees() []check.Item {
	extras := map[int]string{}
	for _, g := range a.Grants {
		size := kilobytes(max(g.GrantedKB, g.RequestedKB))
		extras[g.Session] += fmt.Sprintf("; grant of %s, %s used", size, kilobytes(g.UsedKB))
	}
	for _, t := range a.TempdbUse {
		extras[t.Session] += "; " + kilobytes(t.SizeKB) + " of tempdb"
	}
	var items []check.Item
	for _, root := range a.roots {
		room := 15 // clients in one tree
		item := a.tree(root, extras, &room)
		blocked, _ := a.blockedBy(root)
		item.Rank = float64(blocked)*1e12 + max(root.ElapsedMS, 1000*valueOf(root.TransactionSeconds))
		items = append(items, item)
	}
	return items
}

func (s *Client) origin() string {
	parts := slices.DeleteFunc([]string{s.Login, s.Host, s.Program}, func(part string) bool { return part == "" })
	return shorten.OneLine(strings.Join(parts, ", "), 160)
}

func (s *Client) state() string {
	text := fmt.Sprintf("%s %s for %s, CPU %s, %s reads",
		s.Status, s.Command, millis(s.ElapsedMS), millis(s.CPUMS), number(s.Reads))
	if s.IdleSeconds != nil {
		text = "sleeping for " + millis(1000*valueOf(s.IdleSeconds))
	}
	if s.PercentComplete > 0 {
		text += ", " + percent(s.PercentComplete/100) + " done"
	}
	if s.WaitType != "" {
		wait := strings.TrimSpace(s.WaitType + " " + s.WaitResource)
		text += "; waits " + millis(s.WaitMS) + " for " + wait
	}
	if s.BlockedBy == orphanedTransaction {
		text += "; blocked by an orphaned distributed transaction"
	}
	if s.TransactionSeconds != nil {
		text += "; transaction open for " + millis(1000*valueOf(s.TransactionSeconds))
	}
	return text
}

// orphanedTransaction stands in place of a blocker's id.
const orphanedTransaction = -2

func valueOf(n *float64) float64 {
	if n == nil {
		return 0
	}
	return *n
}
