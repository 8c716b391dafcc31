// Package mssql talks to SQL Server: logins, pooled sessions, and the one entry point for a
// caller's SQL, where the guard is enforced. No other package imports the driver.
package mssql

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"strings"
	"time"

	gomssql "github.com/microsoft/go-mssqldb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// The statements that keep a session clean.
const (
	rollbackSQL = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;"
	stateSQL    = "SELECT @@ROWCOUNT AS last_count, @@TRANCOUNT AS transactions, DB_NAME() AS [database];"
	pingSQL     = "SELECT 1;"
)

// session is one logged-in connection. One goroutine owns it at a time.
type session struct {
	conn   *gomssql.Conn
	socket net.Conn

	asked     string        // the database asked for at login; "" is the login's default
	database  string        // the one that the server gave
	roundTrip time.Duration // of a trivial request
	fellBack  bool          // to the default database
	reused    bool
	idleSince time.Time
	expiry    *time.Timer

	broken     bool
	unfinished *response // stopped at a cap, and not yet cancelled
}

// close ends the session, and with it whatever it runs or holds on the server. The driver's own
// Close would recycle a buffer that its reader may still be filling.
func (s *session) close() {
	s.broken = true
	_ = s.socket.Close()
}

// patience is how long a trivial request may take before the link counts as dead.
func (s *session) patience() time.Duration { return max(750*time.Millisecond, 5*s.roundTrip) }

// fetch runs one of our own statements. An error from the server fails it.
func (s *session) fetch(ctx context.Context, sql string, args ...driver.NamedValue) (result.Tables, error) {
	var tables result.Tables
	var log result.Log
	if err := s.run(ctx, &exchange{sql: sql, args: args, sink: &tables, log: &log}); err != nil {
		return nil, err
	}
	if log.Errors.Len() > 0 {
		return nil, raisedErrors(log.Errors.Kept())
	}
	return tables, nil
}

type sessionState struct {
	LastCount    int64
	Transactions int
	Database     string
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

func (s *session) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.patience())
	defer cancel()
	_, err := s.fetch(ctx, pingSQL)
	return err
}

// cleanup is what a session needs before its next call.
type cleanup uint8

const (
	nothing cleanup = iota
	rollback
	reset // a rollback, then the server's reset and our settings again
	discard
)

// clean reports whether the session is as good as new.
func (s *session) clean(need cleanup, settings []string) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	if s.unfinished != nil {
		s.cancelUnfinished()
	}
	if s.broken || need == discard {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*s.patience())
	defer cancel()
	// Alone in its request: a reset must not name a transaction that the reset itself ends.
	if _, err := s.fetch(ctx, rollbackSQL); err != nil || need == rollback {
		return err == nil
	}
	if s.conn.ResetSession(ctx) != nil {
		return false
	}
	// Some engines keep a USE across the reset.
	state, err := s.state(ctx, settingsSQL(settings))
	return err == nil && state.Transactions == 0 && state.Database == s.database
}

func settingsSQL(settings []string) string { return strings.Join(settings, "; ") + "; " }
