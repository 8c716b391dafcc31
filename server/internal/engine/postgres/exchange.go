package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
)

// request is one statement of an exchange. It uses the extended protocol, in which the server
// itself refuses a second statement.
type request struct {
	sql  string
	args [][]byte
	// isSync marks no statement, but the point to which the server skips after an error.
	isSync bool
	// flush makes the server send what it has so far.
	flush bool

	// output takes the answer to a caller's statement, and row that to one of ours.
	output *statements.Output
	row    func(values [][]byte)

	// then, on a sync point, is called when the server has reached it.
	then func()

	finished bool
	tag      pgconn.CommandTag
	raised   *pgconn.PgError
	// status is the transaction's, at a sync point.
	status byte
}

func command(sql string) *request { return &request{sql: sql} }

func syncPoint() *request { return &request{isSync: true} }

// exchange is requests that leave together, and so cost one round trip. The last is a sync point.
//
// The library's own pipeline answers a lost link with a cancel request in the background, which an
// exit would cut short. That crashes PgBouncer 1.18.
type exchange struct {
	requests []*request
	next     int
	rows     *rowReader
	// draining says that nobody wants the rest of the answer.
	draining bool
}

// cancelGrace is how long the server has to answer a cancel request before the socket is closed.
const cancelGrace = 400 * time.Millisecond

// run is send, and returns the first error that the server raised too.
func (s *session) run(ctx context.Context, requests ...*request) error {
	if err := s.send(ctx, requests...); err != nil {
		return err
	}
	for _, r := range requests {
		if r.raised != nil {
			return r.raised
		}
	}
	return nil
}

// send sends the requests and reads their answers, until a read's sink is full. An error means that
// the session is broken.
func (s *session) send(ctx context.Context, requests ...*request) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.broken {
		return &engine.LinkError{Cause: errors.New("it was closed")}
	}
	if s.doubted {
		s.doubted = false
		s.link.ExpectAnswer()
	}
	stopWatching := context.AfterFunc(ctx, s.interrupt)
	s.broken = true // until proved otherwise, a panic included
	s.transmit(requests)
	err := s.receive(&exchange{requests: requests})
	s.broken = !stopWatching() || err != nil
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// interrupt stops the running statement. The server's error then says what became of it.
func (s *session) interrupt() {
	defer pool.HoldExit()()
	time.AfterFunc(max(cancelGrace, 6*s.link.RoundTrip), func() { _ = s.link.Close() })
	s.requestCancel()
}

// requestCancel waits until the server hangs up on the request, as it must for a pooler's sake.
func (s *session) requestCancel() {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	_ = s.conn.CancelRequest(ctx)
}

func (s *session) transmit(requests []*request) {
	// Past what the socket's buffers hold, the server may answer before it has read all, and each
	// side would wait for the other.
	const surelyBuffered = 16 << 10
	s.sending.Wait()
	wire := s.conn.Frontend()
	size := 0
	for _, r := range requests {
		size += len(r.sql) + 64
		if r.isSync {
			wire.SendSync(&pgproto3.Sync{})
			continue
		}
		wire.SendParse(&pgproto3.Parse{Query: r.sql})
		wire.SendBind(&pgproto3.Bind{Parameters: r.args})
		if r.output != nil {
			wire.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
		}
		wire.SendExecute(&pgproto3.Execute{})
		if r.flush {
			wire.Send(&pgproto3.Flush{})
		}
	}
	flush := func() {
		if wire.Flush() != nil {
			_ = s.link.Close() // so that the read fails
		}
	}
	if size > surelyBuffered {
		s.sending.Go(flush)
	} else {
		flush()
	}
}

// receive leaves the exchange in s.unread if it stops at a full sink.
func (s *session) receive(x *exchange) error {
	wire := s.conn.Frontend()
	for x.next < len(x.requests) {
		message, err := wire.Receive()
		if err != nil {
			return &engine.LinkError{Cause: err}
		}
		r := x.requests[x.next]
		if err := s.take(x, r, message); err != nil {
			return err
		}
		if r.output != nil && !x.draining && !r.output.WantsMore() {
			x.draining = true
			s.unread = x
			s.releaseExit = pool.HoldExit()
			return nil
		}
	}
	return nil
}

func (s *session) take(x *exchange, r *request, message pgproto3.BackendMessage) error {
	switch m := message.(type) {
	case *pgproto3.DataRow:
		switch {
		case x.draining:
		case r.output != nil:
			x.rows.deliver(m.Values, r.output)
		case r.row != nil:
			r.row(m.Values)
		}
	case *pgproto3.RowDescription:
		if !x.draining {
			x.rows = s.newRowReader(m.Fields)
			r.output.Begin(x.rows.columns)
		}
	case *pgproto3.CommandComplete:
		r.tag = pgconn.NewCommandTag(string(m.CommandTag))
		x.finish(r)
	case *pgproto3.EmptyQueryResponse:
		x.finish(r)
	case *pgproto3.ReadyForQuery:
		s.status = m.TxStatus
		r.status = m.TxStatus
		x.finish(r)
		if r.then != nil && !x.draining {
			r.then()
		}
	case *pgproto3.ErrorResponse:
		r.raised = pgconn.ErrorResponseToPgError(m)
		if m.SeverityUnlocalized != "ERROR" {
			return &engine.LinkError{Cause: r.raised, Farewell: m.Message}
		}
		for !x.requests[x.next].isSync {
			x.next++
		}
	case *pgproto3.NoticeResponse:
		if s.log != nil && !x.draining {
			s.log.AddMessage(m.Message)
		}
	case *pgproto3.ParameterStatus:
		s.noteSetting(m.Name, m.Value)
	}
	return nil
}

func (x *exchange) finish(r *request) {
	r.finished = true
	x.next++
}

// drain reads the rest of an answer that filled its sink. If that takes more than a moment, it
// cancels the statement.
func (s *session) drain(ctx context.Context) error {
	const moment = 20 * time.Millisecond
	defer s.releaseExit()
	x := s.unread
	s.unread = nil
	defer context.AfterFunc(ctx, func() { _ = s.link.Close() })()
	cancelSent := make(chan struct{})
	canceller := time.AfterFunc(moment, func() {
		defer close(cancelSent)
		s.requestCancel()
	})
	err := s.receive(x)
	if canceller.Stop() {
		return err
	}
	<-cancelSent
	for _, r := range x.requests {
		if r.raised != nil && r.raised.Code == cancelled {
			return err
		}
	}
	return errors.New("the cancel request came late, and could hit another statement")
}
