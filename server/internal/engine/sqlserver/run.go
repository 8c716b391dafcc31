package sqlserver

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/golang-sql/sqlexp"
	gomssql "github.com/microsoft/go-mssqldb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// attentionGrace is how long the server has to acknowledge a cancel before the socket is closed.
const attentionGrace = 250 * time.Millisecond

// exchange is one request, and where its answer goes.
type exchange struct {
	sql  string
	args []driver.NamedValue
	sink result.Sink
	log  *result.Log
	// finish: read to the end even when the sink is full, because cancelling could abort a write.
	finish     bool
	plans      *engine.Plans // if set, takes the result sets that are plans
	lineOffset int           // added to the line of each error in the batch itself

	resultSets int
	rows       int64 // dropped ones too
	sinkFull   bool
}

// response is a request under way.
//
// The driver reports messages on a queue and rows on a channel. Waiting on the queue hangs when
// the socket drops, and not reading it deadlocks. So a goroutine always drains the queue, and the
// caller only ever blocks on the rows, where transport errors arrive.
type response struct {
	*exchange
	stream *gomssql.Rowsq
	queue  sqlexp.ReturnMessage
	ctx    context.Context
	cancel context.CancelFunc
	// marks has one item for each stop that the driver makes: true at the start of a result set.
	marks   chan bool
	drained chan struct{}
	fault   error // a broken stream, which the driver may report on the queue alone
}

type endOfMessages struct{}

// run sends one request and streams its answer. SQL errors go to the log; an error returned means
// that the session is broken. When the sink fills, the rest is left for clean to cancel.
func (s *session) run(ctx context.Context, x *exchange) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.broken {
		return linkLost(net.ErrClosed)
	}
	prefix, err := s.checkLink(ctx)
	if err != nil {
		return err
	}
	r := &response{exchange: x, marks: make(chan bool, 32), drained: make(chan struct{})}
	// The driver takes a deadline for a network fault and sends no attention, so it only sees a cancel.
	r.ctx, r.cancel = context.WithCancel(context.Background())
	stopWatching := context.AfterFunc(ctx, func() {
		r.cancel()
		time.AfterFunc(attentionGrace, func() { _ = s.link.Close() })
	})
	s.broken = true // until proved otherwise, a panic included
	defer func() {
		if !stopWatching() {
			s.broken = true
		}
		if s.unfinished == nil || s.broken {
			r.cancel()
		}
	}()
	err = r.send(s.conn, prefix)
	if err == nil {
		err = r.receive()
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return linkLost(err)
	case x.sinkFull && !x.finish:
		s.unfinished = r
	}
	s.broken = false
	return nil
}

func (r *response) send(conn *gomssql.Conn, prefix string) error {
	// Without the line feed the driver would send one word as a procedure call.
	sql := prefix + r.sql + "\n"
	if len(sql) > 10 && strings.EqualFold(sql[:10], "INSERTBULK") { // the driver's own command
		sql = " " + sql
	}
	stmt, err := conn.PrepareContext(r.ctx, sql)
	if err != nil {
		return err
	}
	if err := conn.CheckNamedValue(&driver.NamedValue{Value: &r.queue}); !errors.Is(err, driver.ErrRemoveArgument) {
		return errors.Join(errors.New("the driver has no message queue"), err)
	}
	rows, err := stmt.(*gomssql.Stmt).QueryContext(r.ctx, r.args)
	if err == nil {
		r.stream = rows.(*gomssql.Rowsq)
	}
	return err
}

func (r *response) receive() (err error) {
	go r.drainMessages()
	defer func() {
		_ = sqlexp.ReturnMessageEnqueue(context.Background(), &r.queue, endOfMessages{})
		<-r.drained
		if err == nil {
			err = r.fault
		}
	}()
	for !r.sinkFull || r.finish {
		if err := r.stream.NextResultSet(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a dropped link
			return r.ctx.Err()
		} else if err != nil {
			return err
		}
		if hasRows, err := r.mark(); err != nil {
			return err
		} else if hasRows {
			if err := r.readResultSet(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *response) mark() (startsResultSet bool, _ error) {
	select {
	case mark, open := <-r.marks:
		if !open {
			return false, r.fault
		}
		return mark, nil
	case <-r.ctx.Done():
		return false, r.abandon()
	}
}

// abandon sends the attention that the driver only sends when it finds itself waiting.
func (r *response) abandon() error {
	_ = r.stream.Close()
	return context.Canceled
}

func (r *response) readResultSet() error {
	columns, variants := describe(r.stream)
	values := make([]driver.Value, len(columns))
	if r.plans != nil && len(columns) == 1 && columns[0].Name == planColumn {
		return r.eachRow(values, func() bool { r.plans.Add(values[0]); return true })
	}
	r.resultSets++
	r.sinkFull = r.sinkFull || !r.sink.Begin(columns)
	if r.sinkFull && !r.finish {
		return nil
	}
	before := r.rows
	return r.eachRow(values, func() bool {
		if columns[0].Type != result.Document || r.rows == before { // a document's chunks are one row
			r.rows++
		}
		if !r.sinkFull {
			for _, i := range variants {
				values[i] = variantValue(values[i])
			}
			r.sinkFull = !r.sink.Row(values)
		}
		return !r.sinkFull || r.finish
	})
}

// eachRow reads each row of the result set into values, while more returns true.
func (r *response) eachRow(values []driver.Value, more func() bool) error {
	for n := 1; ; n++ {
		switch err := r.stream.Next(values); {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a dropped link
			another, err := r.mark()
			if another {
				return errors.New("the server started a result set inside another")
			}
			return err
		case err != nil:
			return err
		case n%256 == 0 && r.ctx.Err() != nil:
			return r.abandon()
		case !more():
			return nil
		}
	}
}

func (r *response) drainMessages() {
	defer close(r.drained)
	for {
		switch m := r.queue.Message(context.Background()).(type) {
		case endOfMessages:
			return
		case sqlexp.MsgNext:
			r.addMark(true)
		case sqlexp.MsgNextResultSet:
			r.addMark(false)
		case sqlexp.MsgRowsAffected:
			r.log.AddCount(m.Count)
		case sqlexp.MsgNotice:
			if text := m.Message.String(); text != signOfLife {
				r.log.AddMessage(text)
			}
		case sqlexp.MsgError:
			if e, ok := m.Error.(gomssql.Error); ok { //nolint:errorlint // a wrapped one is a broken stream
				r.log.AddError(serverError(e, r.lineOffset))
			} else if r.fault == nil {
				r.fault = m.Error
				close(r.marks)
			}
		}
	}
}

// addMark never blocks. The driver runs at most a few tokens ahead, so the channel fills only
// while a cancelled answer is being thrown away.
func (r *response) addMark(startsResultSet bool) {
	if r.fault == nil {
		select {
		case r.marks <- startsResultSet:
		default:
		}
	}
}

// cancelUnfinished stops the batch on the server, or closes the socket if the server goes on.
func (s *session) cancelUnfinished() {
	r := s.unfinished
	s.unfinished = nil
	giveUp := time.AfterFunc(s.link.Patience(), func() { _ = s.link.Close() })
	err := r.stream.Close()
	r.cancel()
	s.broken = !giveUp.Stop() || err != nil || s.broken
}
