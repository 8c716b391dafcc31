package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Where is the arguments that every tool for one database starts with.
type Where struct {
	Connection string `arg:"connection,required" help:"A name from list_connections"`
	Database   string `arg:"database" help:"Default: the connection's"`
}

func (w *Where) where() *Where { return w }

// target is the one database that a handler sees.
type target struct {
	*Call
	pool engine.Pool
	// asked is the database argument, and database the one that answered, once one has.
	asked, database string
	readOnly        bool
	exports         config.Exports
	// timeout is the time that the caller of a diagnostic tool asked for, if any.
	timeout time.Duration
	// warning goes in every reply while the file is broken, since a new limit may be waiting in it.
	warning string
}

// onTarget resolves the connection for a handler, and labels its errors.
func onTarget[A interface{ where() *Where }](handle func(context.Context, *target, A) (Reply, error)) func(context.Context, *Call, A) (Reply, error) {
	return func(ctx context.Context, call *Call, args A) (Reply, error) {
		t, err := call.resolve(call.Fleet.Current(), args.where())
		if err != nil {
			return Reply{}, err
		}
		reply, err := handle(ctx, t, args)
		if err != nil {
			reply = t.failure(err)
		}
		return reply, nil
	}
}

func (c *Call) resolve(snapshot *fleet.Snapshot, where *Where) (*target, error) {
	instance, err := snapshot.Lookup(where.Connection)
	if err != nil {
		return nil, err
	}
	pool, err := instance.Pool()
	if err != nil {
		return nil, err
	}
	database := where.Database
	if name, err := sqltext.ParseName(database); err == nil && name.Schema == "" && strings.HasPrefix(database, "[") {
		database = name.Object
	}
	if len([]rune(database)) > 128 {
		return nil, errors.New("a database's name has at most 128 characters")
	}
	t := &target{Call: c, pool: pool, asked: database, database: database, readOnly: snapshot.ReadOnly, exports: snapshot.Exports}
	if snapshot.Err != nil {
		t.warning = "The connections file cannot be read, so its last edit is not in force. Tell the person; list_connections says why."
	}
	return t, nil
}

func (t *target) metadata() result.Metadata {
	e := t.pool.Entry()
	return result.Metadata{
		Connection: e.Name, ConnectionGroup: e.Group, Description: e.Description,
		Server: e.Server, Database: cmp.Or(t.database, e.Database), Dialect: e.DialectLabel(), Warning: t.warning,
	}
}

func (t *target) failure(err error) Reply {
	reply := jsonReply(struct {
		Error    string          `json:"error"`
		Metadata result.Metadata `json:"metadata"`
	}{message(err), t.metadata()})
	reply.IsError = true
	return reply
}

func (t *target) catalog() catalog.Reader {
	send := func(ctx context.Context, reads engine.Reads) engine.Answers {
		reads.Database = t.asked
		answers := t.pool.Read(ctx, reads)
		t.database = cmp.Or(answers.Database, t.database)
		return answers
	}
	entry := t.pool.Entry()
	return catalog.Reader{
		Send:    send,
		Timeout: diagnose.StatementLimit(entry.RequestTimeout, t.timeout),
		Dialect: entry.Dialect,
		Grantee: engine.Grantee(entry),
	}
}

// find resolves an object's name.
func (t *target) find(ctx context.Context, text string, kinds ...catalog.Kind) (*catalog.Object, error) {
	name, err := t.locate(text)
	if err != nil {
		return nil, err
	}
	return t.catalog().Find(ctx, name, kinds...)
}

// locate parses an object's name. A three-part name moves the target to its database.
func (t *target) locate(text string) (sqltext.Name, error) {
	name, err := sqltext.ParseName(text)
	if err != nil || name.Database == "" {
		return name, err
	}
	if t.database != "" && !strings.EqualFold(t.database, name.Database) {
		const clash = "the name is in database %s, but the database argument says %s"
		return name, fmt.Errorf(clash, name.Database, t.database)
	}
	t.asked = name.Database
	t.database = name.Database
	return name, nil
}
