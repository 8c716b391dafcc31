package dial

import (
	"net"
	"sync/atomic"
	"time"
)

// Link is an open connection to a server.
type Link struct {
	net.Conn
	// RoundTrip is how long a trivial request took, once the engine has measured it.
	RoundTrip time.Duration

	watchdog atomic.Pointer[time.Timer]
	silent   atomic.Bool
}

// Patience is how long a trivial request may take before the link counts as dead.
func (l *Link) Patience() time.Duration { return max(750*time.Millisecond, 5*l.RoundTrip) }

// ExpectAnswer closes the link unless something arrives within its patience. A firewall that has
// forgotten a connection drops its packets without a word, and TCP would wait for minutes.
func (l *Link) ExpectAnswer() {
	l.watchdog.Store(time.AfterFunc(l.Patience(), func() {
		l.silent.Store(true)
		_ = l.Close()
	}))
}

// WasSilent reports whether ExpectAnswer closed the link.
func (l *Link) WasSilent() bool { return l.silent.Load() }

func (l *Link) Read(buffer []byte) (int, error) {
	n, err := l.Conn.Read(buffer)
	if n == 0 {
		return n, err
	}
	if watchdog := l.watchdog.Swap(nil); watchdog != nil {
		watchdog.Stop()
	}
	return n, err
}
