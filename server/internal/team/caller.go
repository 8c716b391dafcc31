package team

import (
	"context"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/audit"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/exports"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/serve"
)

// caller is one token's own MCP server. Its sessions and approvals are in no other's.
type caller struct {
	name                string
	view                *fleet.Limited
	tools               *serve.Server
	sessions, stateless *mcp.StreamableHTTPHandler
	sse                 *mcp.SSEHandler
	// host is the name by which it last reached us.
	host atomic.Pointer[string]
}

// idleTimer is in the context of an SSE session, which the SDK would never close.
type idleTimer struct{}

func (s *server) callerOf(token *config.Token) *caller {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.callers[token.Digest]; c != nil && c.name == token.Name {
		return c
	}
	c := &caller{name: token.Name, view: &fleet.Limited{Fleet: s.fleet, Token: func(snapshot *fleet.Snapshot) *config.Token { return s.tokenOf(snapshot, token.Digest) }}}
	c.tools = serve.New(serve.Options{
		Fleet: c.view, Version: s.version, Audit: s.audit, Caller: c.name, NeverAsk: s.Stateless,
		Link: func(path string) string {
			return s.scheme() + "://" + *c.host.Load() + "/exports/" + url.PathEscape(filepath.Base(path))
		},
		Watch: func() func(*audit.Record) {
			s.calls.Add(1)
			return func(r *audit.Record) { s.metrics.called(r); s.calls.Add(-1) }
		},
	})
	c.tools.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if timer, ok := ctx.Value(idleTimer{}).(*time.Timer); ok {
				timer.Stop()
				defer timer.Reset(s.IdleTimeout)
			}
			return next(ctx, method, req)
		}
	})
	own := func(*http.Request) *mcp.Server { return c.tools.MCP }
	// The SDK's check of Host knows no proxy; admit has made ours.
	options := mcp.StreamableHTTPOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBodyBytes, SessionTimeout: s.IdleTimeout, PropagateRequestCancellation: true}
	c.sessions = mcp.NewStreamableHTTPHandler(own, &options)
	options.Stateless = true
	c.stateless = mcp.NewStreamableHTTPHandler(own, &options)
	c.sse = mcp.NewSSEHandler(own, &mcp.SSEOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBodyBytes})
	s.callers[token.Digest] = c
	return c
}

func (s *server) hasRoom(w http.ResponseWriter, c *caller) bool {
	open := 0
	for range c.tools.MCP.Sessions() {
		open++
	}
	if open >= maxSessions {
		s.reject(w, http.StatusTooManyRequests, "this token has too many sessions; close some, or wait until they expire")
	}
	return open < maxSessions
}

func (s *server) streamable(w http.ResponseWriter, r *http.Request, c *caller) {
	if s.Stateless || r.Header.Get("Mcp-Protocol-Version") >= serve.FirstStatelessProtocol {
		c.stateless.ServeHTTP(w, r)
	} else if r.Header.Get("Mcp-Session-Id") != "" || s.hasRoom(w, c) {
		c.sessions.ServeHTTP(w, r)
	}
}

func (s *server) sse(w http.ResponseWriter, r *http.Request, c *caller) {
	switch {
	case s.Stateless:
		s.reject(w, http.StatusNotFound, "this server keeps no sessions, which SSE needs; use /mcp")
	case r.Method != http.MethodGet:
		c.sse.ServeHTTP(w, r)
	case s.hasRoom(w, c):
		ctx, end := context.WithCancel(r.Context())
		defer end()
		timer := time.AfterFunc(s.IdleTimeout, end)
		defer timer.Stop()
		c.sse.ServeHTTP(w, r.WithContext(context.WithValue(ctx, idleTimer{}, timer)))
	}
}

// export serves a file from the token's own folder.
func (s *server) export(w http.ResponseWriter, r *http.Request, c *caller) {
	name := r.PathValue("name")
	file, err := exports.Open(c.view.Current().Exports.Folder, name)
	if err != nil {
		s.reject(w, http.StatusNotFound, "this token has no such export; they are kept for a day")
		return
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, file)
}
