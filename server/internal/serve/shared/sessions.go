package shared

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/serve"
)

func (s *server) mayOpenSession(w http.ResponseWriter, c *caller) bool {
	open := 0
	for range c.server.MCP.Sessions() {
		open++
	}
	if open >= maxSessions {
		s.reject(w, http.StatusTooManyRequests,
			"this token has too many sessions; close some, or wait until they expire")
	}
	return open < maxSessions
}

func (s *server) streamable(w http.ResponseWriter, r *http.Request, c *caller) {
	if s.Stateless || r.Header.Get("Mcp-Protocol-Version") >= serve.FirstStatelessProtocol {
		c.stateless.ServeHTTP(w, r)
		return
	}
	session := r.Header.Get("Mcp-Session-Id")
	if session == "" && !s.mayOpenSession(w, c) {
		return
	}
	switch r.Method {
	case http.MethodPost:
		closeExchange := c.openExchange(s.open, session, r.Header)
		defer closeExchange()
	case http.MethodDelete:
		c.endExchanges(session)
	}
	c.sessions.ServeHTTP(w, r)
}

// exchange is a POST in a session. Once it has ended no reply can arrive, so its question to the
// person is withdrawn. SQL that is already running is left to finish, as the protocol asks.
type exchange struct {
	session   string
	listening context.Context
	end       context.CancelFunc
}

// exchangeHeader names a request's exchange. The SDK gives a handler the headers of a POST, but the
// context of the one that opened the session.
const exchangeHeader = "X-Sqlfleet-Exchange"

func (c *caller) openExchange(open context.Context, session string, header http.Header) (closeIt func()) {
	e := &exchange{session: session}
	e.listening, e.end = context.WithCancel(open)
	id := rand.Text()
	header.Set(exchangeHeader, id)
	c.exchanges.Store(id, e)
	return func() {
		e.end()
		c.exchanges.Delete(id)
	}
}

func (c *caller) endExchanges(session string) {
	for _, value := range c.exchanges.Range {
		if e := value.(*exchange); e.session == session {
			e.end()
		}
	}
}

func (c *caller) findExchange(next mcp.MethodHandler) mcp.MethodHandler {
	ended, end := context.WithCancel(context.Background())
	end()
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		extra := req.GetExtra()
		if extra == nil {
			return next(ctx, method, req)
		}
		listening := ended
		if e, open := c.exchanges.Load(extra.Header.Get(exchangeHeader)); open {
			listening = e.(*exchange).listening
		}
		return next(serve.WhileListening(ctx, listening), method, req)
	}
}

func (s *server) sse(w http.ResponseWriter, r *http.Request, c *caller) {
	switch {
	case s.Stateless:
		s.reject(w, http.StatusNotFound, "this server keeps no sessions, which SSE needs; use /mcp")
	case r.Method != http.MethodGet:
		c.sse.ServeHTTP(w, r)
	case s.mayOpenSession(w, c):
		stream, closeStream := context.WithCancel(r.Context())
		defer closeStream()
		idle := &idleTimer{limit: s.IdleTimeout, timer: time.AfterFunc(s.IdleTimeout, closeStream)}
		defer idle.pause()
		listening, end := context.WithCancel(stream)
		defer end()
		defer context.AfterFunc(s.open, end)()
		ctx := serve.WhileListening(context.WithValue(stream, idleTimerKey{}, idle), listening)
		c.sse.ServeHTTP(w, r.WithContext(ctx))
	}
}

// idleTimer closes an SSE session, which the SDK never would. It runs while no request does.
type idleTimer struct {
	limit time.Duration
	timer *time.Timer

	mu     sync.Mutex
	pauses int
}

type idleTimerKey struct{}

func (t *idleTimer) pause() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses++
	t.timer.Stop()
}

func (t *idleTimer) resume() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pauses--
	if t.pauses == 0 {
		t.timer.Reset(t.limit)
	}
}

// accountForSSE does for a request on SSE what its own POST would, had that waited for the reply:
// it keeps the session open, and holds a slot. With none free, the next POST is refused.
func (s *server) accountForSSE(c *caller) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			idle, isSSE := ctx.Value(idleTimerKey{}).(*idleTimer)
			if !isSSE {
				return next(ctx, method, req)
			}
			idle.pause()
			defer idle.resume()
			if release, err := s.posts.take(c, s.quota()); err == nil {
				context.AfterFunc(ctx, release) // the SDK ends it once the reply is written
			}
			return next(ctx, method, req)
		}
	}
}
