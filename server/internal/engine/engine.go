// Package engine is what the tools need of a database engine, and the rules that all engines share.
package engine

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Pool holds one entry's sessions, and dials on demand. The database "" is the entry's own.
type Pool interface {
	Entry() *config.Entry
	// Query is the one way in for a caller's SQL. The report is never nil.
	Query(context.Context, Request, result.Sink) (*Report, error)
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

// Grantee is a login's name for a suggested GRANT.
func Grantee(l config.Login) string {
	switch {
	case l.User == "":
		return "[the user]"
	case l.Domain != "":
		return tsql.Quote(l.Domain + `\` + l.User)
	}
	return tsql.Quote(l.User)
}
