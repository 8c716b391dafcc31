// Package deadlock turns deadlock graphs into who held and wanted what. It does no I/O.
package deadlock

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// Roots are the root elements that a graph is saved under.
var Roots = []string{"deadlock", "deadlock-list", "event", "RingBufferTarget"}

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
	waitsFor  []*Process
}

// Lock is a resource with those who hold and want it.
type Lock struct {
	Kind, Object, Index string
	Owners, Waiters     []Claim
}

// Claim is a process's mode on a lock.
type Claim struct {
	*Process
	Mode       string
	Converting bool
}

const maxProcesses = 1000

// FromTree reads every graph in a document. Statements are cut to longest bytes.
func FromTree(document *xmltree.Node, longest int) (deadlocks []*Deadlock, _ error) {
	times := map[*xmltree.Node]string{}
	for event := range document.Find("event") {
		times[event.First("deadlock")] = event.Attr("timestamp")
	}
	for graph := range document.Find("deadlock") {
		if n := len(graph.Child("process-list").All()); n > maxProcesses {
			return nil, errors.New("a graph has over 1,000 processes")
		} else if n > 0 {
			deadlocks = append(deadlocks, read(graph, times[graph], longest))
		}
	}
	if len(deadlocks) == 0 {
		return nil, xmltree.ErrForeign
	}
	return deadlocks, nil
}

func read(graph *xmltree.Node, time string, longest int) *Deadlock {
	d := &Deadlock{Time: time, Victims: []string{}}
	byID := map[string]*Process{}
	for _, n := range graph.Child("process-list").All() {
		byID[n.Attr("id")] = readProcess(n, longest)
		d.Processes = append(d.Processes, byID[n.Attr("id")])
	}
	victims := []string{graph.Attr("victim")}
	for _, n := range graph.Child("victim-list").All() {
		victims = append(victims, n.Attr("id"))
	}
	for _, id := range victims {
		if p := byID[id]; p != nil && !p.Victim {
			p.Victim, d.Victims = true, append(d.Victims, p.Session)
		}
	}
	for _, n := range graph.Child("resource-list").All() {
		d.addLock(n, byID)
	}
	d.Cycles, d.Findings = d.cycles(), d.diagnose()
	return d
}

func readProcess(n *xmltree.Node, longest int) *Process {
	isolation, _, _ := strings.Cut(n.Attr("isolationlevel"), " (")
	p := &Process{Session: n.Attr("spid"), Isolation: isolation, Database: n.Attr("currentdbname"), Batch: finding.Excerpt(n.Child("inputbuf").Text(), longest)}
	if thread := n.Attr("ecid"); thread != "0" && thread != "" {
		p.Session += "." + thread
	}
	client := slices.DeleteFunc([]string{n.Attr("loginname"), n.Attr("hostname"), n.Attr("clientapp")}, func(s string) bool { return s == "" })
	p.Client = finding.Excerpt(strings.Join(client, ", "), longest)
	// The first frame is the innermost. Its text is "unknown" once the plan has left the cache.
	frame := n.Child("executionStack", "frame")
	if name := frame.Attr("procname"); name != "" && name != "adhoc" && name != "unknown" {
		p.Module = name + " line " + frame.Attr("line")
	}
	if text := frame.Text(); text != "unknown" {
		p.Statement = finding.Excerpt(text, longest)
	}
	if p.Statement == "" && p.Module == "" || p.Statement == p.Batch {
		p.Statement, p.Batch = p.Batch, ""
	}
	return p
}

func (d *Deadlock) addLock(n *xmltree.Node, byID map[string]*Process) {
	// With optimized locking, the wait is on a transaction, and the row is named inside.
	named := cmp.Or(n.Child("UnderlyingResource").First("keylock"), n.Child("UnderlyingResource").First("ridlock"), n)
	lock := &Lock{Kind: strings.TrimSuffix(n.Name, "lock"), Object: named.Attr("objectname"), Index: named.Attr("indexname")}
	claims := func(list string) (found []Claim) {
		seen := map[Claim]bool{}
		for _, c := range n.Child(list).All() {
			if claim := (Claim{byID[c.Attr("id")], c.Attr("mode"), c.Attr("requestType") == "convert"}); claim.Process != nil && !seen[claim] {
				found, seen[claim] = append(found, claim), true
			}
		}
		return found
	}
	lock.Owners, lock.Waiters = claims("owner-list"), claims("waiter-list")
	d.Locks = append(d.Locks, lock)
	for _, owner := range lock.Owners {
		// An owner with a request type is itself queued, ahead of the waiter.
		if held := lock.describe(owner.Mode); !owner.Converting && !slices.Contains(owner.Holds, held) && len(owner.Holds) < 20 {
			owner.Holds = append(owner.Holds, held)
		}
	}
	for _, waiter := range lock.Waiters {
		var blockers []string
		for _, owner := range lock.Owners {
			if owner.Process != waiter.Process {
				waiter.waitsFor, blockers = append(waiter.waitsFor, owner.Process), append(blockers, owner.Session)
			}
		}
		if waiter.Wants = lock.describe(waiter.Mode); len(blockers) > 0 {
			waiter.Wants += ", held by " + finding.List(slices.Compact(blockers), 5)
		}
	}
}

func (l *Lock) describe(mode string) string {
	text := strings.TrimSpace(fmt.Sprintf("%s %s", mode, l.Kind))
	if l.Object != "" {
		text += " lock on " + l.Object
	}
	if l.Index != "" {
		text += " (" + l.Index + ")"
	}
	return text
}

// cycles finds the shortest cycle through each process that is not in one yet, victims first.
func (d *Deadlock) cycles() []string {
	cycles := []string{}
	covered := map[*Process]bool{}
	victimsFirst := slices.SortedStableFunc(slices.Values(d.Processes), func(a, b *Process) int {
		return map[bool]int{true: 1}[b.Victim] - map[bool]int{true: 1}[a.Victim]
	})
	for _, start := range victimsFirst {
		if covered[start] {
			continue
		}
		cameFrom := map[*Process]*Process{}
		for queue := []*Process{start}; len(queue) > 0 && cameFrom[start] == nil; queue = queue[1:] {
			for _, next := range queue[0].waitsFor {
				if cameFrom[next] == nil {
					cameFrom[next], queue = queue[0], append(queue, next)
				}
			}
		}
		if cameFrom[start] == nil {
			continue
		}
		sessions := []string{start.Session}
		for p := cameFrom[start]; p != start; p = cameFrom[p] {
			sessions, covered[p] = append(sessions, p.Session), true
		}
		sessions = append(sessions, start.Session)
		slices.Reverse(sessions)
		cycles = append(cycles, strings.Join(sessions, " → "))
	}
	return cycles
}
