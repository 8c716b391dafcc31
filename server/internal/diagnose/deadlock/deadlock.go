// Package deadlock turns deadlock graphs into who held and wanted what. It does no I/O.
package deadlock

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// Root is the name of a graph's root element.
const Root = "deadlock"

// Deadlock is one graph.
type Deadlock struct {
	Time             string            `json:"time,omitempty"`
	Victims          []string          `json:"victims"`
	Cycles           []string          `json:"cycles"` // each session waits for the next
	Findings         []finding.Finding `json:"findings"`
	Processes        []*Process        `json:"processes"`
	ProcessesLeftOut int               `json:"processesLeftOut,omitempty"`
	Locks            []*Lock           `json:"-"`
}

// Process is a session, or one thread of it.
type Process struct {
	Session   string   `json:"session"`
	Victim    bool     `json:"victim,omitempty"`
	Holds     []string `json:"holds,omitempty"`
	Wants     string   `json:"wants,omitempty"`
	Statement string   `json:"statement,omitempty"`
	Module    string   `json:"in,omitempty"`
	Batch     string   `json:"batch,omitempty"`
	Isolation string   `json:"isolation,omitempty"`
	Client    string   `json:"client,omitempty"`
	Database  string   `json:"database,omitempty"`

	sql      statement
	wanted   *Lock
	claim    Claim // on wanted
	waitsFor []*Process
	// amongWriters is true if it is in a cycle in which only writers wait for writers.
	amongWriters bool
}

// Lock is a resource with those who hold and want it.
type Lock struct {
	Kind, Object, Index string
	Owners, Waiters     []Claim
}

// Claim is a process's mode on a lock.
type Claim struct {
	*Process
	Mode    string
	request string // "wait" or "convert"; "" once it is granted
}

const maxProcesses = 1000

// Parse reads one graph. Statements are cut to longest bytes.
func Parse(text string, longest int) (*Deadlock, error) {
	document, err := xmltree.Parse(text, Root)
	if errors.Is(err, xmltree.ErrMalformed) {
		document, err = xmltree.Parse(escapeValues(text), Root)
	}
	if err != nil {
		return nil, err
	}
	graph := document.Child(Root)
	switch n := len(graph.Child("process-list").All()); {
	case n == 0:
		return nil, errors.New("the graph lists no process")
	case n > maxProcesses:
		return nil, errors.New("the graph has over 1,000 processes")
	}
	return read(graph, longest), nil
}

func read(graph *xmltree.Node, longest int) *Deadlock {
	d := &Deadlock{Victims: []string{}, Cycles: []string{}}
	byID := map[string]*Process{}
	for _, n := range graph.Child("process-list").All() {
		p := readProcess(n, longest)
		byID[n.Attr("id")] = p
		d.Processes = append(d.Processes, p)
	}
	victimIDs := []string{graph.Attr("victim")}
	for _, n := range graph.Child("victim-list").All() {
		victimIDs = append(victimIDs, n.Attr("id"))
	}
	var victims []*Process
	for _, id := range victimIDs {
		if p := byID[id]; p != nil && !p.Victim {
			p.Victim = true
			victims = append(victims, p)
			d.Victims = append(d.Victims, p.Session)
		}
	}
	for _, n := range graph.Child("resource-list").All() {
		d.addLock(n, byID)
	}
	d.findCycles(slices.Concat(victims, d.Processes))
	d.Findings = d.diagnose()
	return d
}

func readProcess(n *xmltree.Node, longest int) *Process {
	isolation, _, _ := strings.Cut(n.Attr("isolationlevel"), " (")
	p := &Process{Session: n.Attr("spid"), Isolation: isolation, Database: n.Attr("currentdbname")}
	if thread := n.Attr("ecid"); thread != "0" && thread != "" {
		p.Session += "." + thread
	}
	client := []string{n.Attr("loginname"), n.Attr("hostname"), n.Attr("clientapp")}
	client = slices.DeleteFunc(client, func(part string) bool { return part == "" })
	p.Client = shorten.OneLine(strings.Join(client, ", "), longest)

	// The first frame is the innermost. Its text is "unknown" once the plan has left the cache.
	frame := n.Child("executionStack", "frame")
	if name := frame.Attr("procname"); name != "" && name != "adhoc" && name != "unknown" {
		p.Module = name + " line " + frame.Attr("line")
	}
	text := frame.Text()
	if text == "unknown" {
		text = ""
	}
	batch := n.Child("inputbuf").Text()
	if text == "" && p.Module == "" {
		text = batch
	}
	p.sql = readStatement(text)
	p.Statement = finding.SQL(tsql.Dialect, text, longest)
	if shortBatch := finding.SQL(tsql.Dialect, batch, longest); shortBatch != p.Statement {
		p.Batch = shortBatch
	}
	return p
}

func readClaims(list *xmltree.Node, byID map[string]*Process) (claims []Claim) {
	seen := map[Claim]bool{}
	for _, n := range list.All() {
		claim := Claim{Process: byID[n.Attr("id")], Mode: n.Attr("mode"), request: n.Attr("requestType")}
		if claim.Process != nil && !seen[claim] {
			claims = append(claims, claim)
		}
		seen[claim] = true
	}
	return claims
}

func (d *Deadlock) addLock(n *xmltree.Node, byID map[string]*Process) {
	const mostHeld = 20
	// With optimized locking, the wait is on a transaction, and the row is named inside.
	underlying := n.Child("UnderlyingResource")
	named := cmp.Or(underlying.First("keylock"), underlying.First("ridlock"), n)
	lock := &Lock{
		Kind:    strings.TrimSuffix(n.Name, "lock"),
		Object:  named.Attr("objectname"),
		Index:   named.Attr("indexname"),
		Owners:  readClaims(n.Child("owner-list"), byID),
		Waiters: readClaims(n.Child("waiter-list"), byID),
	}
	d.Locks = append(d.Locks, lock)
	for _, owner := range lock.Owners {
		held := lock.describe(owner.Mode)
		if owner.granted() && !slices.Contains(owner.Holds, held) && len(owner.Holds) < mostHeld {
			owner.Holds = append(owner.Holds, held)
		}
	}
	for _, waiter := range lock.Waiters {
		waiter.waitOn(lock, waiter)
	}
}

// granted is false for an "owner" that is itself queued, ahead of the waiter.
func (c Claim) granted() bool { return c.request == "" }

func (p *Process) waitOn(lock *Lock, claim Claim) {
	p.wanted = lock
	p.claim = claim
	var holders, queued []string
	for _, owner := range lock.Owners {
		if owner.Process == p {
			continue
		}
		p.waitsFor = append(p.waitsFor, owner.Process)
		if owner.granted() {
			holders = append(holders, owner.Session)
		} else {
			queued = append(queued, owner.Session)
		}
	}
	p.Wants = lock.describe(claim.Mode)
	if len(holders) > 0 {
		p.Wants += ", held by " + finding.List(slices.Compact(holders), 5)
	} else if len(queued) > 0 {
		p.Wants += ", queued behind " + finding.List(slices.Compact(queued), 5)
	}
}

func (l *Lock) describe(mode string) string {
	text := strings.TrimSpace(mode + " " + l.Kind)
	if l.Object != "" {
		text += " lock on " + l.Object
	}
	if l.Index != "" {
		text += " (" + l.Index + ")"
	}
	return text
}

// findCycles finds the shortest cycle through each process that is not in one yet.
func (d *Deadlock) findCycles(starts []*Process) {
	covered := map[*Process]bool{}
	for _, start := range starts {
		if covered[start] {
			continue
		}
		covered[start] = true
		cycle := shortestCycle(start)
		if cycle == nil {
			continue
		}
		onlyWriters := !slices.ContainsFunc(cycle, func(p *Process) bool { return !p.writerWaitsForWriter() })
		var sessions []string
		for _, p := range cycle {
			covered[p] = true
			p.amongWriters = p.amongWriters || onlyWriters
			sessions = append(sessions, p.Session)
		}
		d.Cycles = append(d.Cycles, strings.Join(append(sessions, start.Session), " → "))
	}
}

// shortestCycle lists processes from start, each waiting for the next and the last for start, or is nil.
func shortestCycle(start *Process) []*Process {
	cameFrom := map[*Process]*Process{}
	queue := []*Process{start}
	for len(queue) > 0 && cameFrom[start] == nil {
		current := queue[0]
		queue = queue[1:]
		for _, next := range current.waitsFor {
			if cameFrom[next] == nil {
				cameFrom[next] = current
				queue = append(queue, next)
			}
		}
	}
	if cameFrom[start] == nil {
		return nil
	}
	var cycle []*Process
	for p := cameFrom[start]; p != start; p = cameFrom[p] {
		cycle = append(cycle, p)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
