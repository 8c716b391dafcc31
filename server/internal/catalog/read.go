package catalog

import (
	"cmp"
	"context"
	"embed"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

//go:embed sql
var statements embed.FS

// Reader reads one database's catalog. Nothing is cached, so no answer is stale.
type Reader struct {
	// Send is the Read of a pool, in the reader's database.
	Send func(context.Context, engine.Reads) engine.Answers
	// Timeout is for each statement; zero is none.
	Timeout time.Duration
	Dialect *sqltext.Dialect
	// Grantee is who a suggested GRANT is for.
	Grantee string
}

// Read sends built-in statements in one round trip. Each fails, or runs out of time, alone.
func (r Reader) Read(ctx context.Context, statements ...engine.BuiltIn) []engine.Answer {
	return r.Send(ctx, engine.Reads{Timeout: r.Timeout, Statements: statements}).Each
}

// Query runs one built-in statement.
func (r Reader) Query(ctx context.Context, sql string, params map[string]any) (result.Tables, error) {
	answer := r.Read(ctx, engine.BuiltIn{SQL: sql, Params: params})[0]
	return answer.Tables, answer.Err
}

// NoTables explains why a database shows no table.
func (r Reader) NoTables() string {
	if r.Dialect != tsql.Dialect { // whose catalogs hide nothing
		return "This database has no tables."
	}
	return "This login sees no table here. Check the database, or " + r.grantViewDefinition()
}

// GraphTo is Graph, with a second table that it finds by name.
func (r Reader) GraphTo(ctx context.Context, table *Object, name sqltext.Name) (*Graph, *Object, error) {
	graph, err := r.Graph(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	other, err := r.Find(ctx, name, Table)
	return graph, other, err
}

// fetch runs the named statements in one round trip, and scans their result sets into targets.
func (r Reader) fetch(ctx context.Context, names []string, params map[string]any, targets ...any) error {
	var sql []string
	for _, name := range names {
		text, err := statements.ReadFile("sql/" + r.Dialect.Key + "/" + name + ".sql")
		if err != nil {
			return err
		}
		sql = append(sql, string(text))
	}
	tables, err := r.Query(ctx, strings.Join(sql, "\n"), params)
	if err != nil {
		return err
	}
	return tables.Scan(targets...)
}

// IDs are the parameters that pick one object, or all if that is nil.
func (r Reader) IDs(object *Object) map[string]any {
	first, last := int64(1), int64(math.MaxUint32)
	if object != nil {
		first, last = object.ID, object.ID
	}
	if r.Dialect != tsql.Dialect {
		return map[string]any{"first": first, "last": last}
	}
	return map[string]any{"first": int32(first), "last": int32(min(last, math.MaxInt32))}
}

// Parts selects what to read of each object.
type Parts uint8

// The parts. Indexes brings Columns with it.
const (
	Sizes Parts = 1 << iota
	Columns
	Indexes
	Constraints
	Sources
	Settings // of the database
)

// Schema is a database's own objects, sorted by name.
type Schema struct {
	Objects   []*Object
	Collation string
	// SeesAll: no object can be hidden from this login.
	SeesAll bool
}

// Schema reads a whole database in one round trip.
func (r Reader) Schema(ctx context.Context, parts Parts) (*Schema, error) {
	return r.read(ctx, parts, "")
}

// All is the objects of Schema.
func (r Reader) All(ctx context.Context, parts Parts) ([]*Object, error) {
	schema, err := r.Schema(ctx, parts)
	return schema.Objects, err
}

// read leaves out the sources that lack the squashed text.
func (r Reader) read(ctx context.Context, parts Parts, text string) (*Schema, error) {
	var rows partRows
	var found []Object
	names, targets := rows.plan(parts)
	params := r.IDs(nil)
	params["text"] = text
	err := r.fetch(ctx, append(names, "objects"), params, append(targets, &found)...)
	schema := new(Schema)
	if len(rows.settings) > 0 {
		schema = &rows.settings[0]
	}
	schema.Objects = r.own(found)
	slices.SortFunc(schema.Objects, func(a, b *Object) int {
		return cmp.Or(compareFold(a.Schema, b.Schema), compareFold(a.Name, b.Name))
	})
	rows.attach(schema.Objects)
	return schema, err
}

// Load adds parts to one object.
func (r Reader) Load(ctx context.Context, object *Object, parts Parts) error {
	var rows partRows
	names, targets := rows.plan(parts)
	if object.System {
		names, targets = []string{"system_columns"}, []any{&rows.columns}
	}
	err := r.fetch(ctx, names, r.IDs(object), targets...)
	rows.attach([]*Object{object})
	return err
}

// own marks objects that were just read as this database's.
func (r Reader) own(objects []Object) []*Object {
	list := make([]*Object, len(objects))
	for i := range objects {
		objects[i].Dialect = r.Dialect
		list[i] = &objects[i]
	}
	return list
}

func compareFold(a, b string) int {
	return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
}
