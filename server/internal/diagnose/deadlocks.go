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
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/savedxml"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Repeats is the deadlocks between the same statements on the same objects, shown by the newest.
type Repeats struct {
	Origin
	Count int    `json:"count"`
	First string `json:"first,omitempty"`
	*deadlock.Deadlock
}

type eventRow struct{ Name, XML string }

// Deadlocks reads system_health: its files, or where they cannot be read, its ring buffer.
func Deadlocks(ctx context.Context, reader catalog.Reader, since time.Time) (*Diagnosis, error) {
	const mostGraphs = 1000
	s, err := begin(ctx, reader)
	if err != nil {
		return nil, err
	}
	if s.server.Edition == azureDatabase {
		return nil, errors.New("there is no system_health on Azure SQL Database. " +
			"Give explain a graph saved from the portal or an event session")
	}
	from := since.UTC().Format("2006-01-02T15:04:05")
	var events, targets []eventRow
	newest := map[string]any{"top": int32(mostGraphs), "since": from}
	inFiles := s.probe(ctx, "deadlock_files", s.serverState(), newest, &events)
	whole := map[string]any{"whole": !inFiles || len(events) == 0}
	if !s.probe(ctx, "deadlock_buffer", s.serverState(), whole, &targets) {
		return nil, errors.New("cannot read system_health: " + s.failed["deadlock_buffer"])
	}
	report := new(Diagnosis)
	switch {
	case len(targets) == 0 && len(events) == 0:
		return nil, errors.New("deadlocks are not being recorded. " +
			"It needs: ALTER EVENT SESSION system_health ON SERVER STATE = START")
	case len(targets) == 0:
		report.note("system_health is stopped, so recent deadlocks are missing.")
	case !inFiles:
		report.skip("system_health's files", s.failed["deadlock_files"]+"; only its small ring buffer was read")
	case len(events) == mostGraphs:
		report.note("Only the newest %d were read; pass a later since.", mostGraphs)
	}
	var found recorded
	for _, event := range events {
		found.read(event.XML, 1)
	}
	for _, target := range targets {
		found.read(target.XML, strings.Count(target.XML, `<event name="xml_deadlock_report"`))
		if strings.Contains(target.XML, `<RingBufferTarget truncated="1"`) {
			report.skip("the end of the ring buffer", "the server cut it, so its newest events may be missing")
		}
	}
	graphs := slices.DeleteFunc(found.graphs, func(d *deadlock.Deadlock) bool { return d.Time != "" && d.Time < from })
	report.Items = groupRepeats(graphs)
	if found.unread > 0 {
		report.note("%d deadlock(s) were recorded but could not be read, and are in no count or list here. "+
			"Open system_health in SSMS to see them.", found.unread)
		report.skip(fmt.Sprintf("%d deadlock graph(s)", found.unread), found.why)
	}
	if found.unread == 0 || len(graphs) > 0 {
		report.note("%d deadlocks of %d kinds since %s, as far back as system_health still holds. Times are UTC.",
			len(graphs), len(report.Items), utc(since))
	}
	return report, nil
}

// recorded is the graphs of some events.
type recorded struct {
	graphs []*deadlock.Deadlock
	unread int
	why    string // for the first that is unread
}

// read takes the XML of some events, of which a known number are deadlocks.
func (r *recorded) read(xml string, deadlocks int) {
	var why string
	document, err := savedxml.Text(xml, savedxml.BriefText)
	switch {
	case err == nil:
		r.graphs = append(r.graphs, document.Deadlocks...)
		deadlocks -= len(document.Deadlocks)
		why = strings.Join(document.Unseen(), " ")
	case !errors.Is(err, xmltree.ErrForeign):
		why = err.Error()
	}
	if deadlocks > 0 {
		r.unread += deadlocks
		r.why = cmp.Or(r.why, why, "the event holds no graph")
	}
}

var literals = lazyregexp.New(`N?'(?:[^']|'')*(?:'|$)|\b0x[0-9A-Fa-f]+|\b\d+(?:\.\d+)?\b`)

// signature is the same for deadlocks that differ only in sessions and values.
func signature(d *deadlock.Deadlock) string {
	var parts []string
	for _, p := range d.Processes {
		statement := literals().ReplaceAllString(p.Statement, "?")
		parts = append(parts, cmp.Or(p.Module, statement[:min(len(statement), 200)]))
	}
	for _, lock := range d.Locks {
		parts = append(parts, lock.Object+" "+lock.Index)
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), "\n")
}

func groupRepeats(graphs []*deadlock.Deadlock) (items []Item) {
	slices.SortStableFunc(graphs, func(a, b *deadlock.Deadlock) int { return strings.Compare(b.Time, a.Time) })
	groups := map[string]*Repeats{}
	for _, d := range graphs {
		key := signature(d)
		if groups[key] == nil {
			groups[key] = &Repeats{Deadlock: d}
			items = append(items, groups[key])
		} else {
			groups[key].First = d.Time
		}
		groups[key].Count++
		groups[key].Rank++
	}
	return items
}
