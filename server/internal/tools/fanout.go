package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// maxSources bounds a fan-out, so that a reply has room to name every source.
const maxSources = 1000

// failure is a source that did not answer.
type failure struct {
	Connection string `json:"connection"`
	Database   string `json:"database,omitempty"`
	Error      string `json:"error"`
}

// visit is one source's outcome.
type visit[R any] struct {
	*target
	value   R
	failure *failure
}

// spread says where a fan-out goes.
type spread struct {
	group     string
	database  string // one for all, or
	databases string // a pattern
}

// fanOut runs work on every source at once. One that fails, or is slow, holds up no other.
// work is told roughly how many sources there are.
func fanOut[R any](ctx context.Context, call *Call, to spread, work func(t *target, sources int) (R, error)) (answers []visit[R], failures []failure, _ error) {
	snapshot := call.Fleet.Current()
	names, err := snapshot.Select(to.group)
	if err != nil {
		return nil, nil, err
	} else if len(names) > maxSources {
		return nil, nil, fmt.Errorf("that is %d connections, and one call takes %d", len(names), maxSources)
	}
	progress := call.meter(int64(len(names)), "connections")
	perConnection := fleet.Each(names, fleet.MaxParallel, func(name string) []visit[R] {
		defer progress.add(1)
		run := func(database string, sources int, known error) (v visit[R]) {
			err := known
			if err == nil {
				v.target, err = call.resolve(snapshot, &Where{name, database})
			}
			if err == nil {
				v.value, err = work(v.target, sources)
			}
			if err != nil {
				v.failure = &failure{name, database, result.Clip(message(err), 400)}
			}
			return v
		}
		if to.databases == "" {
			return []visit[R]{run(to.database, len(names), nil)}
		}
		return eachDatabase(ctx, call, snapshot, name, to.databases, len(names), run)
	})
	for _, v := range slices.Concat(perConnection...) {
		if v.failure != nil {
			failures = append(failures, *v.failure)
		} else {
			answers = append(answers, v)
		}
	}
	return answers, failures, nil
}

func eachDatabase[V any](ctx context.Context, call *Call, snapshot *fleet.Snapshot, name, pattern string, connections int, run func(string, int, error) V) []V {
	t, err := call.resolve(snapshot, &Where{Connection: name})
	if err != nil {
		return []V{run("", 0, err)}
	}
	databases, err := t.catalog().Databases(ctx, pattern)
	switch {
	case err == nil && len(databases) == 0:
		err = errors.New("no database matches")
	case err == nil && len(databases) > maxSources:
		err = fmt.Errorf("%d databases match, and one call takes %d", len(databases), maxSources)
	}
	if err != nil {
		return []V{run("", 0, err)}
	}
	return fleet.Each(databases, t.pool.Entry().PoolSize, func(d catalog.Database) V {
		if !d.Accessible {
			return run(d.Name, 0, fmt.Errorf("skipped: it is %s, and this login cannot enter it", d.State))
		}
		return run(d.Name, connections*len(databases), nil)
	})
}

// fitFailures keeps the list within room, and counts the rest.
func fitFailures(failures []failure, room int) []failure {
	kept, more := result.Page(failures, 0, room/2)
	for i, f := range failures[len(kept):] {
		// Past half of the room, a failure keeps only its name.
		if f.Error = "failed"; more > 0 {
			if room -= 2 * (result.WireSize(result.JSON(f)) + 1); room < 0 {
				return append(kept, failure{Connection: "*", Error: fmt.Sprintf("%d more failed", len(failures)-more-i)})
			}
			kept = append(slices.Clip(kept), f)
		}
	}
	return kept
}

// meter reports progress, at most ten times a second, and always the end.
type meter struct {
	report func(done, total int64, unit string)
	total  int64
	unit   string

	mu   sync.Mutex
	done int64
	last time.Time
}

func (c *Call) meter(total int64, unit string) *meter {
	return &meter{report: c.Progress, total: total, unit: unit}
}

func (m *meter) add(n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.done += n; m.report != nil && n > 0 && (m.done == m.total || time.Since(m.last) > 100*time.Millisecond) {
		m.last = time.Now()
		m.report(m.done, m.total, m.unit)
	}
}
