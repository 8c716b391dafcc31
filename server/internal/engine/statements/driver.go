// Package statements is the engine.Pool for engines that take one statement at a time, and that can
// themselves hold a session to reading: PostgreSQL and SQLite.
package statements

import (
	"context"
	"database/sql/driver"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// Rules are what is particular to an engine.
type Rules struct {
	standard.Syntax
	// Connect logs in, within the entry's time limit.
	Connect func(entry *config.Entry, database string) (Session, error)
	// Reports says whether a statement that is no query only shows something.
	Reports func(*standard.Statement) bool
	// Escapes says whether token i calls a function that acts outside a transaction.
	Escapes func(s *standard.Statement, i int) bool
	// Irreversible says whether a statement does what a rollback may not undo.
	Irreversible func(*standard.Statement) bool
	// BindsNeighbours says whether a statement, and those round it, must succeed or fail together.
	BindsNeighbours func(*standard.Statement) bool
	// Lasting is what may outlast a rollback, for when it is too late to ask the engine.
	Lasting string
	// Explain goes in front of a statement, and Plan words the rows that come back.
	Explain string
	Plan    func(result.Table) string
}

// Session is one connection. An error that is not an engine.ServerErrors means that it is lost.
type Session interface {
	pool.Session
	Database() string
	// Read runs each reading so that nothing can write, and fills in how it ended.
	Read(ctx context.Context, readings ...*Reading) error
	// BeginWrite readies the session for a script that may write, and proves that it is alive.
	BeginWrite(ctx context.Context) error
	// Write runs one statement as the engine's own shell would.
	Write(ctx context.Context, step *Step) (Effect, error)
	// RunDeferred does and checks all that a commit would, short of committing, and counts the rows
	// that deferred triggers change.
	RunDeferred(ctx context.Context) (result.Tally, error)
	// Aftermath is a warning about what the write leaves behind, or "". In a trial, it comes before
	// the rollback.
	Aftermath(ctx context.Context) string
	InTransaction() bool
}

// Output is where the answers to a script go.
type Output struct {
	Sink result.Sink
	Log  *result.Log // nil for built-in statements
	// Finish says to read the rest and drop it when the sink is full.
	Finish bool

	Full bool
	Rows int64 // the dropped ones too
}

// Begin starts a result set.
func (o *Output) Begin(columns []result.Column) {
	if !o.Full && len(columns) > 0 {
		o.Full = !o.Sink.Begin(columns)
	}
}

// Row takes a row. Its values are asked for only if the sink has room.
func (o *Output) Row(values func() []driver.Value) {
	o.Rows++
	if !o.Full {
		o.Full = !o.Sink.Row(values())
	}
}

// WantsMore reports whether the engine should go on.
func (o *Output) WantsMore() bool { return !o.Full || o.Finish }

// Reading is a script that only reads. It runs until a statement fails or the sink is full.
type Reading struct {
	Script []*standard.Statement
	*Output
	// Prefix goes in front of each statement.
	Prefix string
	// BuiltIn marks our own SQL, which has Params, by the name after @, and no search path.
	BuiltIn bool
	Params  map[string]any

	// Done, if set, is called as soon as it has ended, unless the call's context has.
	Done func()

	// Err is what the server raised, in the statement at index Failed.
	Err    error
	Failed int
}

// Step is one statement of a write.
type Step struct {
	*standard.Statement
	*Output
	// Later are the statements that follow it in the same transaction, if it is in one.
	Later []*standard.Statement
}

// Effect is what a step did.
type Effect struct {
	// Affected is the statement's own count, or -1.
	Affected int64
	// Tables has the rows that it changed, through keys and triggers too, if Counted.
	Tables  result.Tally
	Counted bool
	// Unseen says why it was not counted, if it could have reached other tables.
	Unseen string
	// Replaced counts the rows that it deleted to make room for others.
	Replaced int64
	// PartRemains says of a statement that failed that some of its work may stay.
	PartRemains bool
}
