package mssql

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

// pingAfter is how long a session may idle before it must prove that its link is alive.
const pingAfter = time.Second

// Pool holds one entry's sessions, for whichever databases are asked for. It dials on demand.
//
// database/sql's pool would cost a round trip at each checkout. Here a session is cleaned after
// its reply, so that a call on a warm one waits only for its own request.
type Pool struct {
	entry *config.Entry
	entra *entraTokens

	mu      sync.Mutex
	idle    []*session // most recently used last
	open    int        // idle, busy, being cleaned or being dialled
	waiting []*waiter  // first come, first served
	retired bool
}

type waiter struct {
	database string
	dialling bool
	done     chan struct{}
	session  *session
	err      error
}

// NewPool dials nothing. The entry must be unlocked.
func NewPool(entry *config.Entry) *Pool {
	return &Pool{entry: entry, entra: &entraTokens{login: entry.Login}}
}

// Entry is the entry that the pool serves.
func (p *Pool) Entry() *config.Entry { return p.entry }

// Sessions counts those in use and those that wait.
func (p *Pool) Sessions() (busy, idle int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.open - len(p.idle), len(p.idle)
}

// Retire closes each session once it is idle.
func (p *Pool) Retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = true
	p.dispatch()
}

// checkout returns a session. With verify, one that was used before is always pinged first.
func (p *Pool) checkout(ctx context.Context, database string, verify bool) (*session, error) {
	if database == "" {
		database = p.entry.Database
	}
	for {
		s, err := p.acquire(ctx, database)
		if err != nil {
			return nil, err
		}
		if !s.reused || !verify && time.Since(s.idleSince) < pingAfter || s.ping(ctx) == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			p.release(s, discard)
			return nil, context.Cause(ctx)
		}
		p.dropStale(s)
	}
}

// dropStale closes a session whose link died while it idled, and the others that idled beside it.
func (p *Pool) dropStale(s *session) {
	s.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open--
	for len(p.idle) > 0 {
		p.closeIdle(0)
	}
	p.dispatch()
}

func (p *Pool) acquire(ctx context.Context, database string) (*session, error) {
	w := &waiter{database: database, done: make(chan struct{})}
	p.mu.Lock()
	p.waiting = append(p.waiting, w)
	p.dispatch()
	served, dialling := w.session != nil, w.dialling
	p.mu.Unlock()
	if served {
		return w.session, nil
	}
	// A dial has a time limit of its own.
	if limit := p.entry.AcquireTimeout; !dialling && limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf(
			"all %d sessions of this connection stayed busy for %v; make fewer calls at once, or raise pool.max", p.entry.PoolSize, limit))
		defer cancel()
	}
	select {
	case <-w.done:
		return w.session, w.err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter) bool { return other == w })
	if w.session != nil {
		p.park(w.session)
		p.dispatch()
	}
	if w.dialling {
		return nil, fmt.Errorf("still connecting to %s: %w", p.entry.Server, context.Cause(ctx))
	}
	return nil, context.Cause(ctx)
}

// dispatch gives each waiter an idle session or starts a dial for it. A waiter takes whichever
// comes first, its dial or a session that is released. The lock must be held.
func (p *Pool) dispatch() {
	p.waiting = slices.DeleteFunc(p.waiting, func(w *waiter) bool {
		for i, s := range slices.Backward(p.idle) {
			if s.asked == w.database {
				p.idle = slices.Delete(p.idle, i, i+1)
				w.session = s
				close(w.done)
				return true
			}
		}
		if !w.dialling && p.open == p.entry.PoolSize && len(p.idle) > 0 {
			p.closeIdle(0) // it is in another database
		}
		if !w.dialling && p.open < p.entry.PoolSize {
			w.dialling = true
			p.open++
			go p.dial(w)
		}
		return false
	})
	for p.retired && len(p.idle) > 0 {
		p.closeIdle(0)
	}
}

func (p *Pool) dial(w *waiter) {
	s, err := p.connect(w.database)
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.dispatch()
	w.dialling = false
	if err == nil {
		p.park(s)
		return
	}
	p.open--
	// Those queued behind would each wait for the same failure, or lock the account.
	p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter) bool {
		if other.database != w.database || other.dialling {
			return false
		}
		other.err = err
		close(other.done)
		return true
	})
}

// release takes a session back. Cleaning happens after the caller has moved on.
func (p *Pool) release(s *session, need cleanup) {
	s.reused = true
	finish := func(keep bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if keep {
			p.park(s)
		} else {
			s.close()
			p.open--
		}
		p.dispatch()
	}
	if s.unfinished == nil && (s.broken || need == nothing || need == discard) {
		finish(!s.broken && need == nothing)
		return
	}
	go func() { finish(s.clean(need, p.entry.SessionSettings)) }()
}

func (p *Pool) park(s *session) {
	s.idleSince = time.Now()
	p.idle = append(p.idle, s)
	switch limit := p.entry.IdleTimeout; {
	case limit == 0:
	case s.expiry == nil:
		s.expiry = time.AfterFunc(limit, func() { p.expire(s) })
	default:
		s.expiry.Reset(limit)
	}
}

func (p *Pool) expire(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.idle, s); i >= 0 && time.Since(s.idleSince) >= p.entry.IdleTimeout {
		p.closeIdle(i)
	}
}

func (p *Pool) closeIdle(i int) {
	p.idle[i].close()
	p.idle = slices.Delete(p.idle, i, i+1)
	p.open--
}
