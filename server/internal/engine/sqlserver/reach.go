package sqlserver

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

//go:embed sql/reach.sql
var reachSQL string

// reachFinder follows a write through foreign keys and triggers. SQL Server has no counts for those.
type reachFinder struct {
	result.Reach
	mayFireTrigger bool

	pool *Pool
	home string // the database that the write starts in
	seen map[string]bool
}

// touch is one way in which a table is changed.
type touch struct {
	sqltext.Name
	action  string // INSERT, UPDATE or DELETE
	columns []string
}

func (t touch) table() string { return tsql.Dialect.Format(t.Name) }

func newReachFinder(p *Pool, database string) *reachFinder {
	return &reachFinder{pool: p, home: cmp.Or(database, p.Entry().Database), seen: map[string]bool{}}
}

// find fails only if the write's own database cannot be reached at all.
func (f *reachFinder) find(ctx context.Context, script *tsql.Script) error {
	const deepest = 8
	defer func() { f.mayFireTrigger = f.mayFireTrigger || len(f.Unseen) > 0 }()
	var touches []touch
	for _, m := range script.Modifications() {
		touches = append(touches, f.touchesOf(m, "")...)
	}
	if slices.ContainsFunc(script.Batches, func(b tsql.Batch) bool { return b.RunsOtherCode() }) {
		f.Miss("keys and triggers of what its procedures or dynamic SQL change")
	}
	if len(touches) > 0 && script.Mentions("TRIGGER", "CASCADE") {
		f.Miss("keys and triggers that this SQL itself makes or changes")
	}
	for depth := 0; len(touches) > 0; depth++ {
		if depth == deepest {
			f.Miss(fmt.Sprintf("keys and triggers more than %d steps away", deepest))
			break
		}
		next, err := f.follow(ctx, touches)
		if err != nil {
			return err
		}
		touches = next
	}
	return nil
}

// touchesOf lists what a statement does that has not been followed yet.
func (f *reachFinder) touchesOf(m tsql.Modification, database string) (touches []touch) {
	if len(m.Target) == 0 || len(m.Target) > 3 {
		f.Miss("what a write through a derived table or a linked server reaches")
		return nil
	}
	name := nameIn(database, m.Target)
	if strings.EqualFold(name.Database, f.home) {
		name.Database = ""
	}
	for _, action := range actionsOf(m) {
		touches = append(touches, f.once(touch{name, action, m.Columns})...)
	}
	return touches
}

func nameIn(database string, parts []string) sqltext.Name {
	name, _ := sqltext.NameOf(parts)
	name.Database = cmp.Or(name.Database, database)
	return name
}

func actionsOf(m tsql.Modification) (actions []string) {
	if m.Inserts {
		actions = append(actions, "INSERT")
	}
	if m.Updates {
		actions = append(actions, "UPDATE")
	}
	if m.Deletes {
		actions = append(actions, "DELETE")
	}
	return actions
}

func (f *reachFinder) once(t touch) []touch {
	if !f.isNew(fmt.Sprint(t.table(), t.action, t.columns)) {
		return nil
	}
	return []touch{t}
}

func (f *reachFinder) isNew(key string) bool {
	key = strings.ToLower(key)
	isNew := !f.seen[key]
	f.seen[key] = true
	return isNew
}

func (f *reachFinder) add(table, how string) {
	if f.isNew(table + " " + how) {
		f.Tables = append(f.Tables, result.Reached{Table: table, How: how})
	}
}

// follow takes one step from each touch, with a round trip for each database.
func (f *reachFinder) follow(ctx context.Context, touches []touch) (next []touch, _ error) {
	const mostDatabases = 10
	var databases []string
	byDatabase := map[string][]touch{}
	for _, t := range touches {
		if byDatabase[t.Database] == nil {
			databases = append(databases, t.Database)
		}
		byDatabase[t.Database] = append(byDatabase[t.Database], t)
	}
	if len(databases) > mostDatabases {
		f.Miss(fmt.Sprintf("keys and triggers beyond the first %d databases", mostDatabases))
		databases = databases[:mostDatabases]
	}
	for _, database := range databases {
		links, answered, err := f.read(ctx, cmp.Or(database, f.home), byDatabase[database])
		if err != nil && database == "" && !answered {
			return nil, err
		}
		if err != nil {
			where := cmp.Or(database, "this database")
			f.Miss(fmt.Sprintf("keys and triggers in %s, which could not be read: %v", where, err))
			continue
		}
		for _, t := range byDatabase[database] {
			next = append(next, f.step(t, links)...)
		}
	}
	return next, nil
}

// parent is the object that a key, trigger or view row is about.
type parent struct{ ParentSchema, ParentName string }

// foreignKey is one column of a key that acts on its own table.
type foreignKey struct {
	parent
	Name, ChildSchema, ChildName string
	ParentColumn, ChildColumn    string
	OnDelete, OnUpdate           string
}

// actionOn is what the key does about a touch of its parent, such as CASCADE, or "".
func (k foreignKey) actionOn(t touch) string {
	isKeyColumn := func(column string) bool { return strings.EqualFold(column, k.ParentColumn) }
	action := ""
	switch {
	case t.action == "DELETE":
		action = k.OnDelete
	case t.action == "UPDATE" && slices.ContainsFunc(t.columns, isKeyColumn):
		action = k.OnUpdate
	}
	return strings.ReplaceAll(strings.TrimPrefix(action, "NO_ACTION"), "_", " ")
}

// links is what reach.sql returns.
type links struct {
	login []struct {
		DefaultSchema string
		SeesAll       bool
	}
	keys     []foreignKey
	triggers []struct {
		parent
		Name, Definition string
	}
	standIns []parent
}

func (f *reachFinder) read(ctx context.Context, database string, touches []touch) (_ *links, answered bool, _ error) {
	var names []string
	for _, t := range touches {
		names = append(names, tsql.Quote(t.Object))
	}
	slices.Sort(names)
	params := map[string]any{"names": strings.Join(slices.Compact(names), "")}
	tables, from, err := engine.ReadOne(ctx, f.pool, database, engine.BuiltIn{SQL: reachSQL, Params: params})
	if err != nil {
		return nil, from != "" && engine.IsRaised(err), err
	}
	l := new(links)
	if err := tables.Scan(&l.login, &l.keys, &l.triggers, &l.standIns); err != nil {
		return nil, true, err
	}
	if !l.login[0].SeesAll {
		f.Miss("keys and triggers that this login cannot see without VIEW DEFINITION")
	}
	return l, true, nil
}

// is takes a name without a schema for both of the places where the server would look.
func (l *links) is(p parent, name sqltext.Name) bool {
	inSchema := strings.EqualFold(p.ParentSchema, cmp.Or(name.Schema, "dbo")) ||
		name.Schema == "" && p.ParentSchema == l.login[0].DefaultSchema
	return inSchema && strings.EqualFold(p.ParentName, name.Object)
}

func (f *reachFinder) step(t touch, l *links) (next []touch) {
	for _, key := range l.keys {
		action := key.actionOn(t)
		if action == "" || !l.is(key.parent, t.Name) {
			continue
		}
		name := sqltext.Name{Database: t.Database, Schema: key.ChildSchema, Object: key.ChildName}
		child := touch{name, "UPDATE", []string{key.ChildColumn}}
		if t.action == "DELETE" && action == "CASCADE" {
			child = touch{Name: name, action: "DELETE"}
		}
		f.add(child.table(), fmt.Sprintf("ON %s %s from %s", t.action, action, t.table()))
		next = append(next, f.once(child)...)
	}
	for _, trigger := range l.triggers {
		if l.is(trigger.parent, t.Name) {
			f.mayFireTrigger = true
			next = append(next, f.fire(t, trigger.Name, trigger.Definition)...)
		}
	}
	if slices.ContainsFunc(l.standIns, func(p parent) bool { return l.is(p, t.Name) }) {
		f.Miss(fmt.Sprintf("keys and triggers of the tables behind %s, a view or a synonym", t.table()))
	}
	return next
}

// fire follows what a trigger writes, if the touch sets it off.
func (f *reachFinder) fire(t touch, name, definition string) (next []touch) {
	trigger := fmt.Sprintf("trigger %s on %s", tsql.QuoteIfNeeded(name), t.table())
	if definition == "" {
		f.Miss("what " + trigger + " does: its source cannot be read")
		return nil
	}
	source := tsql.NewStream(definition)
	fires, runsCode := readTrigger(source, t.action)
	if !fires {
		return nil
	}
	if runsCode {
		f.Miss("what the procedures or dynamic SQL in " + trigger + " do")
	}
	for _, m := range tsql.ModificationsIn(source) {
		if len(m.Target) > 0 && len(m.Target) <= 3 {
			f.add(tsql.Dialect.Format(nameIn(t.Database, m.Target)), m.Verb+" in "+trigger)
		}
		next = append(next, f.touchesOf(m, t.Database)...)
	}
	return next
}

// readTrigger looks for the action in the heading, which ends at the first AS that is not EXECUTE AS.
func readTrigger(s *tsql.Stream, action string) (fires, runsCode bool) {
	inBody := false
	for i := range s.Tokens {
		inBody = inBody || s.Is(i, "AS") && !s.Is(i-1, "EXEC", "EXECUTE")
		fires = fires || !inBody && s.Is(i, action)
		runsCode = runsCode || inBody && s.Is(i, "EXEC", "EXECUTE")
	}
	return fires, runsCode
}
