package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/suggest"
)

// lookup is the search for a name.
type lookup struct {
	name sqltext.Name
	// found and err are the answer to the first request.
	found []*Object
	err   error
	// listAll reads every object, once at most.
	listAll func() ([]*Object, error)
}

// Find resolves a name to one object of the given kinds. A name that fits several objects, or none,
// is an error that lists what there is.
func (r Reader) Find(ctx context.Context, name sqltext.Name, wanted ...Kind) (*Object, error) {
	l, request := r.startLookup(ctx, name)
	if err := r.Read(ctx, request); err != nil {
		return nil, err
	}
	return r.finishLookup(ctx, l, wanted...)
}

// startLookup gives the first request of a search, which may leave together with others.
func (r Reader) startLookup(ctx context.Context, name sqltext.Name) (*lookup, Request) {
	l := &lookup{name: name}
	l.listAll = sync.OnceValues(func() ([]*Object, error) { return r.All(ctx, 0) })
	receive := func(answer engine.Answer) error {
		var found []Object
		l.err = cmp.Or(answer.Err, answer.Tables.Scan(&found))
		if l.err == nil {
			l.found = r.own(found)
		}
		return nil
	}
	return l, Request{BuiltIn: r.flavor().lookUp(r, name), Receive: receive}
}

func (r Reader) finishLookup(ctx context.Context, l *lookup, wanted ...Kind) (*Object, error) {
	named, err := r.flavor().resolve(ctx, r, l)
	if err != nil {
		return nil, err
	}
	matches := ofKinds(named, wanted)
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("%s is in several schemas; give one of: %s", r.Dialect.Format(l.name), listOf(matches))
	case len(named) > 0:
		return nil, r.wrongKind(ctx, named[0])
	}
	return nil, r.notFound(l, wanted)
}

func ofKinds(objects []*Object, kinds []Kind) []*Object {
	return Filter(objects, func(o *Object) bool { return slices.Contains(kinds, o.Kind()) })
}

func (r Reader) notFound(l *lookup, wanted []Kind) error {
	all, err := l.listAll()
	if err != nil {
		return err
	}
	missing := fmt.Sprintf("no %s %s was found", wanted[0], r.Dialect.Format(l.name))
	similar := suggest.By(l.name.Object, ofKinds(all, wanted), 5, func(o *Object) string { return o.Name })
	if hint := suggest.Hint(fullNames(similar)); hint != "" {
		return fmt.Errorf("%s.%s", missing, hint)
	}
	if r.flavor().hidesObjects() {
		return fmt.Errorf("%s. Check the database; if it does exist, the login cannot see it and needs: %s",
			missing, r.grantViewDefinition())
	}
	return fmt.Errorf("%s; search_schema looks by part of a name", missing)
}

func (r Reader) grantViewDefinition() string { return "GRANT VIEW DEFINITION TO " + r.Grantee }

func (r Reader) wrongKind(ctx context.Context, o *Object) error {
	switch o.Kind() {
	case Synonym:
		if err := r.Load(ctx, o, Sources); err != nil || o.Definition == "" {
			return fmt.Errorf("%s is a synonym; ask for the object that it stands for", o.FullName())
		}
		return fmt.Errorf("%s is a synonym for %s; ask for that", o.FullName(), o.Definition)
	case Table:
		return fmt.Errorf("%s is a table; use get_schema", o.FullName())
	}
	return fmt.Errorf("%s is a %s; use get_stored_procedure", o.FullName(), o.Kind())
}

// Filter returns the objects that pass.
func Filter(objects []*Object, keep func(*Object) bool) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return !keep(o) })
}

// WithoutShadows leaves out the tables in which SQLite keeps the data of a virtual table.
func WithoutShadows(objects []*Object) []*Object {
	return Filter(objects, func(o *Object) bool { return o.ShadowOf == "" })
}

func fullNames(objects []*Object) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.FullName()
	}
	slices.Sort(names)
	return names
}

// Named is a test for objects that are read already.
func Named(name sqltext.Name) func(*Object) bool {
	return func(o *Object) bool { return o.isCalled(name) }
}

func (o *Object) isCalled(name sqltext.Name) bool {
	inSchema := name.Schema == "" || strings.EqualFold(o.Schema, name.Schema)
	return inSchema && strings.EqualFold(o.Name, name.Object)
}

func listOf(objects []*Object) string { return strings.Join(fullNames(objects), ", ") }
