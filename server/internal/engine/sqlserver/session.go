// Package sqlserver talks to SQL Server: logins, pooled sessions, and the one entry point for a
// caller's SQL, where the guard is enforced. No other package imports the driver.
package sqlserver

import (
	"context"
	"errors"
	"strings"

	gomssql "github.com/microsoft/go-mssqldb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/dial"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// The statements that keep a session clean.
const (
	rollbackSQL = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;"
	stateSQL    = "SELECT @@ROWCOUNT AS last_count, @@TRANCOUNT AS transactions, DB_NAME() AS [database], " +
		"@@OPTIONS & 512 AS no_count, " +
		"CASE WHEN @@VERSION LIKE 'Babelfish%' THEN 1 ELSE 0 END AS holds_messages;"
	pingSQL = "SELECT 1;"
	// A read must lose a deadlock with the application. A write takes its chance like any other.
	readPrioritySQL  = "SET DEADLOCK_PRIORITY LOW;"
	writePrioritySQL = "SET DEADLOCK_PRIORITY NORMAL;"
)

// session is one logged-in connection. One goroutine owns it at a time.
type session struct {
	conn     *gomssql.Conn
	link     *dial.Link
	settings []string

	asked    string // the database asked for at login; "" is the login's default
	database string // the one that the server gave
	fellBack bool   // to the default database
	// holdsMessages says that the server ignores WITH NOWAIT, as Babelfish does.
	holdsMessages bool

	doubted bool
	// begun says that the call's work must not be run again.
	begun      bool
	need       cleanup
	broken     bool
	unfinished *response // stopped at a cap, and not yet cancelled
}

// Close ends the session, and with it whatever it runs or holds on the server. The driver's own
// Close would recycle a buffer that its reader may still be filling.
func (s *session) Close() {
	s.broken = true
	_ = s.link.Close()
}

func (s *session) Doubt() { s.doubted = true }

// signOfLife goes in front of a request on a doubted link. The server answers it at once, so a dead
// link is told from a slow query without the round trip of a ping.
const (
	signOfLife    = "mcp-sqlserver is still connected"
	signOfLifeSQL = "RAISERROR ('" + signOfLife + "', 0, 1) WITH NOWAIT; "
)

// checkLink returns what to put in front of the next request.
func (s *session) checkLink(ctx context.Context) (prefix string, _ error) {
	if !s.doubted {
		return "", nil
	}
	s.doubted = false
	s.link.ExpectAnswer()
	if !s.holdsMessages {
		return signOfLifeSQL, nil
	}
	_, err := s.fetch(ctx, pingSQL)
	return "", err
}

// fetch runs one of our own statements. An error from the server fails it.
func (s *session) fetch(ctx context.Context, sql string) (result.Tables, error) {
	var tables result.Tables
	var log result.Log
	if err := s.run(ctx, &exchange{sql: sql, sink: &tables, log: &log}); err != nil {
		return nil, err
	}
	if log.Errors.Len() > 0 {
		return nil, raisedErrors(log.Errors.Kept())
	}
	return tables, nil
}

type sessionState struct {
	LastCount     int64
	Transactions  int
	Database      string
	NoCount       int
	HoldsMessages bool
}

// state runs some statements of ours, then asks where the session stands. A session that was left
// in NOEXEC or plan mode gives no proper answer, which is an error.
func (s *session) state(ctx context.Context, before string) (sessionState, error) {
	tables, err := s.fetch(ctx, before+stateSQL)
	if err != nil {
		return sessionState{}, err
	}
	var states []sessionState
	if err := tables[:min(len(tables), 1)].Scan(&states); err != nil || len(states) != 1 {
		return sessionState{}, errNoState
	}
	return states[0], nil
}

var errNoState = errors.New("the session does not execute statements")

// cleanup is what a session needs before its next call.
type cleanup uint8

const (
	nothing cleanup = iota
	rollback
	reset // a rollback, then the server's reset and our settings again
	discard
)

func (s *session) IsClean() bool { return s.need == nothing && !s.broken && s.unfinished == nil }

func (s *session) Clean() bool {
	if s.unfinished != nil {
		s.cancelUnfinished()
	}
	if s.broken || s.need == discard {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*s.link.Patience())
	defer cancel()
	// Alone in its request: a reset must not name a transaction that the reset itself ends.
	if _, err := s.fetch(ctx, rollbackSQL); err != nil || s.need == rollback {
		return err == nil
	}
	if s.conn.ResetSession(ctx) != nil {
		return false
	}
	// Some engines keep a USE across the reset.
	state, err := s.applySettings(ctx)
	return err == nil && state.Transactions == 0 && state.Database == s.database
}

func (s *session) applySettings(ctx context.Context) (sessionState, error) {
	return s.state(ctx, strings.Join(s.settings, "; ")+"; "+readPrioritySQL+" ")
}
