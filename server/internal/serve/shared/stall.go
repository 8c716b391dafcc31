package shared

import (
	"errors"
	"net"
	"os"
	"time"
)

const (
	// stallLimit is how long a client may take nothing of a reply. A slow one has as long as it needs.
	stallLimit = 30 * time.Second
	// retryEvery finds a little room that the system would wake no writer for.
	retryEvery = 5 * time.Second
)

// stallListener makes connections that give up on a client that has stopped reading.
type stallListener struct{ net.Listener }

func (l stallListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return stallConn{conn}, nil
}

type stallConn struct{ net.Conn }

func (c stallConn) Write(p []byte) (written int, _ error) {
	for lastProgress := time.Now(); ; {
		if err := c.SetWriteDeadline(time.Now().Add(retryEvery)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(p[written:])
		written += n
		if n > 0 {
			lastProgress = time.Now()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
		if time.Since(lastProgress) >= stallLimit {
			_ = c.Close() // or TLS would wait as long again, to say goodbye
			return written, err
		}
	}
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c stallConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}
