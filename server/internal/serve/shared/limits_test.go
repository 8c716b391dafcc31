package shared

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
)

// These tests run on a false clock, over pipes that hold nothing: a write waits for its reader.

const (
	idleLimit = time.Minute
	hello     = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":"t","version":"1"}}}`
	write = `{"jsonrpc":"2.0","id":2,"method":"tools/call",` +
		`"params":{"name":"query","arguments":{"connection":"asks","sql":"DELETE t"}}}`
	ping = `{"jsonrpc":"2.0","id":3,"method":"ping"}`
)

type pipes struct {
	*testing.T
	server   *server
	accepted chan net.Conn
	closed   context.Context
	close    func()
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error   { p.close(); return nil }
func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipes) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func onFalseClock(t *testing.T, test func(*pipes)) {
	synctest.Test(t, func(t *testing.T) {
		p := &pipes{T: t, accepted: make(chan net.Conn)}
		p.closed, p.close = context.WithCancel(context.Background())
		file, err := config.Parse(config.Location{}, []byte(`{"connections":[{"name":"asks","server":"127.0.0.1"}]}`))
		p.check(err)
		p.server = newServer(Options{NoAuth: true, MaxCalls: 4, IdleTimeout: idleLimit}, fleet.Fixed(file), nil, "1")
		p.check(p.server.chooseToken())
		served := make(chan error)
		ctx, stop := context.WithCancel(context.Background())
		go func() { served <- p.server.serve(ctx, p) }()
		test(p)
		stop()
		p.check(<-served)
		time.Sleep(2 * idleLimit) // synctest then fails if any goroutine is left
	})
}

// send makes a request, and reads nothing.
func (p *pipes) send(method, path, session, body string) net.Conn {
	ours, theirs := net.Pipe()
	p.accepted <- theirs
	request, err := http.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	p.check(err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Session-Id", session)
	p.check(request.Write(ours))
	return ours
}

// read returns the whole reply, and its session.
func (p *pipes) read(from io.Reader) (text, session string) {
	response, err := http.ReadResponse(bufio.NewReader(from), nil)
	p.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	p.check(err)
	return fmt.Sprint(response.StatusCode, " ", string(body)), response.Header.Get("Mcp-Session-Id")
}

func (p *pipes) expect(from io.Reader, want string) {
	p.Helper()
	if text, _ := p.read(from); !strings.Contains(text, want) {
		p.Errorf("no %q in %s", want, text)
	}
}

func (p *pipes) openSession() string {
	_, session := p.read(p.send("POST", "/mcp", "", hello))
	return session
}

// openSSE returns where to post, and the events.
func (p *pipes) openSSE() (endpoint string, events io.ReadCloser) {
	response, err := http.ReadResponse(bufio.NewReader(p.send("GET", "/sse", "", "")), nil)
	p.check(err)
	_, err = fmt.Fscanf(response.Body, "event: endpoint\ndata: %s", &endpoint)
	p.check(err)
	return endpoint, response.Body
}

func (p *pipes) slotsAfter(wait time.Duration, want int64) {
	p.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if got := p.server.posts.inUse(); got != want {
		p.Errorf("%d slots are in use, want %d", got, want)
	}
}

func TestAnUnansweredQuestionExpires(t *testing.T) {
	onFalseClock(t, func(p *pipes) {
		start := time.Now()
		p.expect(p.send("POST", "/mcp", p.openSession(), write), "no answer came from the person. Nothing was sent")
		if waited := time.Since(start); waited != 5*time.Minute {
			p.Errorf("it waited for %v", waited)
		}
		p.slotsAfter(0, 0)
	})
}

func TestClosingASessionWithdrawsItsQuestion(t *testing.T) {
	onFalseClock(t, func(p *pipes) {
		session := p.openSession()
		go func() { _, _ = io.Copy(io.Discard, p.send("POST", "/mcp", session, write)) }()
		p.slotsAfter(0, 1)
		start := time.Now()
		p.expect(p.send("DELETE", "/mcp", session, ""), "204")
		if waited := time.Since(start); waited > 0 {
			p.Errorf("it waited for %v", waited)
		}
	})
}

func TestAStalledReaderLosesItsSlot(t *testing.T) {
	onFalseClock(t, func(p *pipes) {
		p.send("POST", "/mcp", p.openSession(), ping)
		p.slotsAfter(stallLimit-time.Second, 1)
		p.slotsAfter(time.Second, 0)

		endpoint, _ := p.openSSE()
		p.expect(p.send("POST", endpoint, "", hello), "202")
		p.slotsAfter(stallLimit-time.Second, 1)
		p.slotsAfter(time.Second, 0)
	})
}

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(stallLimit - retryEvery - time.Second)
	return r.Reader.Read(p[:1])
}

func TestASlowReaderGetsEverything(t *testing.T) {
	onFalseClock(t, func(p *pipes) {
		p.expect(slowReader{p.send("POST", "/mcp", p.openSession(), ping)}, `"result":{}`)
	})
}

func TestOnlyIdleSessionsAreClosed(t *testing.T) {
	onFalseClock(t, func(p *pipes) {
		session := p.openSession()
		endpoint, events := p.openSSE()
		all := make(chan []byte)
		go func() {
			content, _ := io.ReadAll(events)
			all <- content
		}()
		start := time.Now()
		for _, message := range []string{hello, write, ping} { // the ping ends while the write still waits
			p.expect(p.send("POST", endpoint, "", message), "202")
			synctest.Wait()
		}
		if content := <-all; !strings.Contains(string(content), "no answer came") {
			p.Errorf("%s", content)
		}
		if lasted := time.Since(start); lasted != 5*time.Minute+idleLimit {
			p.Errorf("it lasted for %v", lasted)
		}
		p.expect(p.send("POST", "/mcp", session, ping), "404")
	})
}

func TestEveryTokenKeepsItsShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		limit := 1 + random.Int64N(40)
		callers := make([]caller, 1+random.IntN(6))
		q := quotaOf(limit, int64(len(callers)))
		var s slots
		releases := make([][]func(), len(callers))
		for range 300 {
			i := random.IntN(1 + random.IntN(len(callers))) // the first is greedy
			if held := releases[i]; len(held) > 0 && random.IntN(4) == 0 {
				held[0]()
				releases[i] = held[1:]
				continue
			}
			release, err := s.take(&callers[i], q)
			switch {
			case err == nil:
				releases[i] = append(releases[i], release)
			case int64(len(releases[i])) < q.share, len(callers) == 1 && s.inUse() < limit:
				t.Fatalf("limit %d, %d tokens: one with %d was refused", limit, len(callers), len(releases[i]))
			}
			if s.inUse() > max(limit, int64(len(callers))) {
				t.Fatalf("%d in use of %d", s.inUse(), limit)
			}
		}
	}
}
