package postgres

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/dial"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// idle is the status of a session outside any transaction.
const idle = 'I'

type session struct {
	entry    *config.Entry
	database string
	conn     *pgconn.PgConn
	link     *dial.Link
	sending  sync.WaitGroup

	// pooled says that a pooler stands in between, which may hand the server's session to another
	// client whenever no transaction is open.
	pooled bool
	// needsIsolation says that the default level is serializable, which a standby cannot do.
	needsIsolation bool

	// What the server last reported.
	status        byte
	dateStyle     string
	timeZone      string
	wrongEncoding bool

	doubted bool
	broken  bool
	dirty   bool
	// unread is an answer that filled its sink. The program's exit waits until it is dealt with.
	unread      *exchange
	releaseExit func()

	log     *result.Log // of the statement that is running
	writing *writing    // nil unless the call writes
}

func (s *session) Database() string { return s.database }

func (s *session) Doubt() { s.doubted = true }

func (s *session) IsClean() bool { return !s.broken && !s.dirty && s.unread == nil }

func (s *session) noteSetting(name, value string) {
	switch name {
	case "DateStyle":
		s.dateStyle = value
	case "TimeZone":
		s.timeZone = value
	case "client_encoding":
		s.wrongEncoding = value != "UTF8"
	}
}

func (s *session) Clean() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 4*s.link.Patience())
	defer cancel()
	if s.unread != nil && s.drain(ctx) != nil {
		return false
	}
	var requests []*request
	if s.status != idle {
		requests = append(requests, command("ROLLBACK"))
	}
	if s.pooled && s.writing != nil {
		requests = append(requests, s.resetForPooler()...)
	}
	requests = append(requests, command("BEGIN ISOLATION LEVEL READ COMMITTED"))
	s.writing = nil
	s.dirty = false
	return s.run(ctx, append(requests, s.endRead()...)...) == nil
}

// endRead ends a transaction, and undoes what its rollback does not. Behind a pooler that is only
// the seed: the rest of the server's session may be another client's.
func (s *session) endRead() []*request {
	reseed := &request{sql: "SELECT pg_catalog.setseed($1)", args: [][]byte{fmt.Append(nil, 2*rand.Float64()-1)}}
	requests := []*request{reseed, command("ROLLBACK")}
	if s.pooled {
		return append(requests, syncPoint())
	}
	if s.needsIsolation {
		requests = append(requests,
			command("BEGIN"), command("SET default_transaction_isolation = 'read committed'"), command("COMMIT"))
	}
	return append(requests, command("DISCARD ALL"), syncPoint())
}

// resetForPooler undoes a write's settings before the server's session goes to another client. The
// pooler takes the reset values for ours, so the login's are set again.
func (s *session) resetForPooler() []*request {
	const again = `SELECT pg_catalog.set_config('client_encoding', 'UTF8', false),
		pg_catalog.set_config('standard_conforming_strings', 'on', false),
		pg_catalog.set_config('application_name', $1, false)`
	return []*request{
		command("DISCARD ALL"),
		command("BEGIN"),
		{sql: again, args: [][]byte{[]byte(s.applicationName())}},
		command("COMMIT"),
	}
}

// Close drops the socket, which rolls back.
func (s *session) Close() {
	if s.IsClean() { // a goodbye keeps the server's log quiet
		_ = s.link.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
		_, _ = s.conn.Conn().Write([]byte{'X', 0, 0, 0, 4})
	}
	if s.releaseExit != nil {
		s.releaseExit()
	}
	_ = s.link.Close()
}

// setSearchPath is nil if the entry has none. The scope is LOCAL or SESSION.
func (s *session) setSearchPath(scope string) []*request {
	if len(s.entry.SearchPath) == 0 {
		return nil
	}
	var schemas []string
	for _, name := range s.entry.SearchPath {
		schemas = append(schemas, s.entry.Dialect.AlwaysQuote(name))
	}
	return []*request{command("SET " + scope + " search_path = " + strings.Join(schemas, ", "))}
}
