// Package engine is what the tools need of a database engine, and the rules that all engines share.
package engine

import (
	"cmp"
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Driver is an engine: its dialect, and how to reach an entry's server.
type Driver struct {
	Dialect *sqltext.Dialect
	// NewPool dials nothing. The entry must be unlocked.
	NewPool func(*config.Entry) Pool
}

// Pool holds one entry's sessions, and dials on demand. The database "" is the entry's own.
type Pool interface {
	Entry() *config.Entry
	// Prepare is the one way in for a caller's SQL: it parses it, and applies the guard and the write
	// mode. It sends nothing.
	Prepare(Request) (*Prepared, error)
	// Read runs built-in statements, in one round trip. Each gets an answer.
	Read(context.Context, Reads) Answers
	// Explain returns estimated plans, as showplan XML or as the engine's own text. Nothing runs.
	Explain(ctx context.Context, database, sql string) (plans []string, answered string, _ error)
	// Sessions counts those in use and those that wait.
	Sessions() (busy, idle int)
	// Retire closes the idle sessions, and each busy one when its call ends. A call that already
	// holds the pool can still use it.
	Retire()
}

// Grantee is an entry's login, as a suggested GRANT names it.
func Grantee(entry *config.Entry) string {
	name := cmp.Or(entry.Login.User, "the user")
	if entry.Login.User != "" && entry.Login.Domain != "" {
		name = entry.Login.Domain + `\` + name
	}
	return entry.Dialect.AlwaysQuote(name)
}
