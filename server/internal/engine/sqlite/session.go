package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
)

// session opens the file anew for each call, which takes under a millisecond and leaves nothing behind.
type session struct {
	entry *config.Entry
	conn  *sqlite3.Conn
	// unchecked are the tables, in lower case, that a write has dropped or changed with foreign keys off.
	unchecked map[string]bool
}

func connect(entry *config.Entry, database string) (statements.Session, error) {
	if database != entry.Database {
		return nil, errors.New("an SQLite connection has one database; leave out the database argument")
	}
	if info, err := os.Stat(entry.File); !entry.InMemory && (err != nil || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf(`there is no file at %s; correct the entry's "database"`, entry.File)
	}
	return &session{entry: entry}, nil
}

func (s *session) Database() string { return s.entry.Database }

func (s *session) InTransaction() bool { return !s.conn.GetAutocommit() }

func (s *session) Doubt() {}

func (s *session) IsClean() bool { return false }

func (s *session) Clean() bool { return false }

func (s *session) Close() { _ = s.conn.Close() }

func (s *session) open(ctx context.Context, reading bool) error {
	path := s.entry.File
	flags := sqlite3.OPEN_READWRITE
	if reading {
		flags = sqlite3.OPEN_READONLY
	}
	if s.entry.InMemory {
		path = inMemory(path)
		flags |= sqlite3.OPEN_URI
	}
	var err error
	s.conn, err = sqlite3.OpenFlags(path, flags)
	if err == nil {
		s.conn.SetInterrupt(ctx)
		err = s.equip(reading)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", s.entry.File, err)
	}
	return nil
}

func (s *session) equip(reading bool) error {
	// No SQL reaches another file. VACUUM INTO attaches one too; a plain VACUUM attaches "".
	authorize := func(action sqlite3.AuthorizerActionCode, file, _, _, _ string) sqlite3.AuthorizerReturnCode {
		if action == sqlite3.AUTH_ATTACH && (reading || file != "") {
			return sqlite3.AUTH_DENY
		}
		return sqlite3.AUTH_OK
	}
	if err := errors.Join(s.conn.BusyTimeout(5*time.Second), s.conn.SetAuthorizer(authorize)); err != nil {
		return err
	}
	if err := loadSchema(s.conn); err != nil {
		return err
	}
	err := errors.Join(registerFunctions(s.conn), fts5.Register(s.conn), rtree.Register(s.conn))
	if err == nil && reading {
		err = s.conn.Exec("PRAGMA query_only = 1; BEGIN")
	}
	return err
}

func (s *session) Read(ctx context.Context, readings ...*statements.Reading) error {
	if err := s.open(ctx, true); err != nil {
		return err
	}
	for _, reading := range readings {
		for i, statement := range reading.Script {
			reading.Failed = i
			_, reading.Err = s.run(statement, reading)
			if reading.Err != nil && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if reading.Err != nil || !reading.WantsMore() {
				break
			}
		}
		if reading.Done != nil {
			reading.Done()
		}
	}
	return nil
}
