// Package stepwise is the engine.Pool for engines that take one statement at a time, and that can
// themselves hold a session to reading: PostgreSQL and SQLite.
package stepwise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Driver is what is particular to an engine.
type Driver struct {
	Syntax
	Connect func(ctx context.Context, entry *config.Entry, database string) (Session, error)
	// Reports says whether a statement that is no query only shows something.
	Reports func(*Statement) bool
	// Escapes says whether a name, in lower case, acts outside a transaction.
	Escapes func(name string) bool
	// Explain goes in front of a statement, and Plan words the rows that come back.
	Explain string
	Plan    func(result.Table) string
}

// Session is one connection. An error that is not an engine.ServerErrors means that it is lost.
type Session interface {
	Database() string
	// Start readies it for a call, and proves that it is alive. After a start for reading, nothing
	// that is sent can write.
	Start(ctx context.Context, reading bool) error
	Run(ctx context.Context, step *Step) error
	InTransaction() bool
	// CheckDeferred fails if a constraint would fail the commit.
	CheckDeferred(ctx context.Context) error
	// Reset undoes everything that a call left, and reports whether the session can be used again.
	Reset() bool
	Close()
}

// Step is one statement on its way.
type Step struct {
	*Statement
	Prefix string
	Params map[string]any // by the name after @
	Sink   result.Sink
	Log    *result.Log
	// Finish: when the sink is full, read the rest and drop it.
	Finish   bool
	SinkFull bool
	// Affected is the statement's own count, or -1.
	Affected int64
}

// Line is that of a byte of the statement, in the caller's SQL.
func (s *Step) Line(offset int) int {
	sql := s.SQL()
	return s.line + strings.Count(sql[:min(max(offset, 0), len(sql))], "\n")
}

// Pool implements engine.Pool.
type Pool struct {
	entry  *config.Entry
	driver *Driver
	slots  chan struct{} // one for each session in use

	mu      sync.Mutex
	idle    []*idleSession // most recently used last
	retired bool
}

type idleSession struct {
	Session
	asked string
}

// NewPool dials nothing.
func NewPool(entry *config.Entry, driver *Driver) *Pool {
	return &Pool{entry: entry, driver: driver, slots: make(chan struct{}, entry.PoolSize)}
}

// Entry is the entry that the pool serves.
func (p *Pool) Entry() *config.Entry { return p.entry }

// Sessions counts those in use and those that wait.
func (p *Pool) Sessions() (busy, idle int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.slots), len(p.idle)
}

// Retire closes each session once it is idle.
func (p *Pool) Retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = true
	for _, s := range p.idle {
		s.Close()
	}
	p.idle = nil
}

// use lends a started session to work.
func (p *Pool) use(ctx context.Context, database string, reading bool, timeout time.Duration, work func(context.Context, Session) error) error {
	waiting, cancel := engine.WithTimeout(ctx, p.entry.AcquireTimeout)
	defer cancel()
	select {
	case p.slots <- struct{}{}:
	case <-waiting.Done():
		return cmp.Or(context.Cause(ctx), fmt.Errorf("all %d sessions of this connection stayed busy; make fewer calls at once, or raise pool.max", p.entry.PoolSize))
	}
	database = cmp.Or(database, p.entry.Database)
	s, err := p.start(ctx, database, reading)
	if err != nil {
		<-p.slots
		return err
	}
	defer func() { go p.release(&idleSession{s, database}) }()
	ctx, cancel = engine.WithTimeout(ctx, timeout)
	defer cancel()
	return work(ctx, s)
}

func (p *Pool) start(ctx context.Context, database string, reading bool) (Session, error) {
	ctx, cancel := engine.WithTimeout(ctx, p.entry.ConnectTimeout)
	defer cancel()
	for s := p.take(database); s != nil; s = p.take(database) {
		if s.Start(ctx, reading) == nil {
			return s, nil
		}
		s.Close() // its link died while it idled
	}
	s, err := p.driver.Connect(ctx, p.entry, database)
	if err == nil {
		if err = s.Start(ctx, reading); err != nil {
			s.Close()
		}
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("cannot connect to %s: %w", p.entry.Server, context.Cause(ctx))
	}
	return s, err
}

// take finds an idle session in the database. Failing that, it makes room for a new one.
func (p *Pool) take(database string) Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if s.asked == database {
			p.idle = slices.Delete(p.idle, i, i+1)
			return s.Session
		}
	}
	if len(p.idle) > 0 && len(p.idle)+len(p.slots) > p.entry.PoolSize {
		p.closeIdle(p.idle[0])
	}
	return nil
}

func (p *Pool) release(s *idleSession) {
	keep := s.Reset()
	p.mu.Lock()
	defer p.mu.Unlock()
	if <-p.slots; !keep || p.retired {
		s.Close()
		return
	}
	if p.idle = append(p.idle, s); p.entry.IdleTimeout > 0 {
		time.AfterFunc(p.entry.IdleTimeout, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.closeIdle(s)
		})
	}
}

func (p *Pool) closeIdle(s *idleSession) {
	if i := slices.Index(p.idle, s); i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
		s.Close()
	}
}
