package tdstest

import (
	"bufio"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// session is one client connection.
type session struct {
	server    *Server
	id        int
	transport *transport
	stream    io.ReadWriter // the transport, or TLS over it

	packetSize int
	unsent     []byte
	attention  chan struct{} // holds one while a cancel is unacknowledged
	gone       chan struct{}
	muted      atomic.Bool

	home, database string
	settings       map[string]string
	transactions   atomic.Int32
	lastCount      int
}

func newSession(server *Server, socket net.Conn, id int) *session {
	t := &transport{Conn: socket, in: bufio.NewReader(socket)}
	return &session{
		server:     server,
		id:         id,
		transport:  t,
		stream:     t,
		packetSize: 4096,
		attention:  make(chan struct{}, 1),
		gone:       make(chan struct{}),
	}
}

func (c *session) cut() { _ = c.transport.Close() }

func (c *session) serve() {
	defer c.cut()
	if c.handshake() != nil {
		return
	}
	messages := make(chan message, 16)
	go c.listen(messages)
	for m := range messages {
		if m.kind != packetAttention {
			time.Sleep(c.server.Latency)
			c.answer(m)
			continue
		}
		select {
		case <-c.attention: // it came too late to stop anything
			c.write(done(tokenDone, doneAttention, 0))
			c.endMessage()
		default:
		}
	}
}

// listen reads ahead, so that an attention is seen while an answer is being written.
func (c *session) listen(messages chan<- message) {
	defer close(messages)
	defer close(c.gone)
	for {
		m, err := readMessage(c.stream)
		if err != nil {
			return
		}
		if c.muted.Load() {
			continue
		}
		if m.kind == packetAttention {
			c.server.record(func(h *History) { h.Attentions++ })
			select {
			case c.attention <- struct{}{}:
			default:
			}
		}
		messages <- m
	}
}

// write adds to the answer, and sends each packet that is full.
func (c *session) write(tokens []byte) {
	room := c.packetSize - headerSize
	for len(c.unsent)+len(tokens) > room {
		n := room - len(c.unsent)
		c.unsent = append(c.unsent, tokens[:n]...)
		tokens = tokens[n:]
		c.send(0)
	}
	c.unsent = append(c.unsent, tokens...)
}

func (c *session) endMessage() { c.send(statusLast) }

func (c *session) send(status byte) {
	if writePacket(c.stream, packetReply, status, c.unsent) != nil {
		c.cut()
	}
	c.unsent = c.unsent[:0]
}
