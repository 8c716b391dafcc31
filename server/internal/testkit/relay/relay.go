// Package relay stands between the product and any server, on loopback, and does what networks do.
package relay

import (
	"net"
	"sync"
)

// Relay passes bytes on until it is told otherwise.
type Relay struct {
	listener net.Listener
	target   string

	mu      sync.Mutex
	changed *sync.Cond
	links   map[*link]bool
	peak    int
	dials   int
	// trips counts the requests that waited for an earlier answer; those past allowed are held.
	trips, allowed int
	// onAnswer, if set, happens once, after so many more bytes from the server.
	onAnswer    func(*link)
	answerBytes int
	deaf        bool
}

type link struct {
	client, server net.Conn
	answered       bool // the latest bytes came from the server
	muted          bool
}

const unlimited = 1 << 62

// Start listens on loopback, for a server at host:port.
func Start(target string) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &Relay{listener: listener, target: target, links: map[*link]bool{}, allowed: unlimited}
	r.changed = sync.NewCond(&r.mu)
	go r.accept()
	return r, nil
}

// Address is host:port.
func (r *Relay) Address() string { return r.listener.Addr().String() }

// Close stops the relay.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Unlimit()
	r.Cut()
}

func (r *Relay) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
	r.changed.Broadcast()
}

// Cut drops every link, as a restart does.
func (r *Relay) Cut() {
	r.change(func() {
		for l := range r.links {
			l.cut()
		}
	})
}

// Mute makes every open link swallow what it is sent, as a firewall that has forgotten it does.
func (r *Relay) Mute() {
	r.change(func() {
		for l := range r.links {
			l.muted = true
		}
	})
}

// Deafen mutes each new link from its start.
func (r *Relay) Deafen() { r.change(func() { r.deaf = true }) }

// CutAfter drops the link over which so many more bytes come from the server.
func (r *Relay) CutAfter(bytes int) {
	r.change(func() {
		r.answerBytes = bytes
		r.onAnswer = (*link).cut
	})
}

// Allow lets so many more round trips through, over all links, and holds any after them. A call that
// is answered has then needed no more, whatever it sends after its reply.
func (r *Relay) Allow(trips int) { r.change(func() { r.allowed = r.trips + trips }) }

// Unlimit ends what Allow began.
func (r *Relay) Unlimit() { r.change(func() { r.allowed = unlimited }) }

// Links counts those that are open, and the most that ever were.
func (r *Relay) Links() (open, peak int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.links), r.peak
}

// Dials counts the links that were ever opened.
func (r *Relay) Dials() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.dials
}

func (l *link) cut() {
	_ = l.client.Close()
	_ = l.server.Close()
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", r.target)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server, answered: true}
		r.change(func() {
			l.muted = r.deaf
			r.links[l] = true
			r.dials++
			r.peak = max(r.peak, len(r.links))
		})
		go r.pass(l, client, server, r.admitRequest)
		go r.pass(l, server, client, r.admitAnswer)
	}
}

func (r *Relay) pass(l *link, from, to net.Conn, admit func(*link, int) bool) {
	defer r.change(func() { delete(r.links, l) })
	defer l.cut()
	buffer := make([]byte, 256<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if admit(l, n) {
			_, _ = to.Write(buffer[:n]) // the next read ends a broken link
		}
	}
}

func (r *Relay) admitRequest(l *link, _ int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.answered {
		for r.trips >= r.allowed {
			r.changed.Wait()
		}
		r.trips++
		l.answered = false
	}
	return !l.muted
}

func (r *Relay) admitAnswer(l *link, bytes int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	l.answered = true
	r.answerBytes -= bytes
	if r.onAnswer != nil && r.answerBytes < 0 {
		r.onAnswer(l)
		r.onAnswer = nil
	}
	return !l.muted
}
