package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/suggest"
)

// Find resolves a name to one object of the given kinds. A name that fits several objects, or none,
// is an error that lists what there is.
func (r Reader) Find(ctx context.Context, name sqltext.Name, wanted ...Kind) (*Object, error) {
	isWanted := func(o *Object) bool { return slices.Contains(wanted, o.Kind()) }
	listAll := sync.OnceValues(func() ([]*Object, error) { return r.All(ctx, 0) })
	var named []*Object
	var err error
	if r.Dialect == tsql.Dialect {
		named, err = r.askFor(ctx, name)
	} else {
		named, err = pickFrom(listAll, name)
	}
	switch matches := Filter(named, isWanted); {
	case err != nil:
		return nil, err
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("%s is in several schemas; give one of: %s", r.Dialect.Format(name), strings.Join(fullNames(matches), ", "))
	case len(named) > 0:
		return nil, r.wrongKind(ctx, named[0])
	}
	all, err := listAll()
	if err != nil {
		return nil, err
	}
	if hint := suggest.Hint(fullNames(suggest.By(name.Object, Filter(all, isWanted), 5, func(o *Object) string { return o.Name }))); hint != "" {
		return nil, fmt.Errorf("no %s %s was found.%s", wanted[0], r.Dialect.Format(name), hint)
	}
	if r.Dialect != tsql.Dialect {
		return nil, fmt.Errorf("no %s %s was found; search_schema looks by part of a name", wanted[0], r.Dialect.Format(name))
	}
	return nil, fmt.Errorf("no %s %s was found. Check the database; if it does exist, the login cannot see it and needs: %s",
		wanted[0], r.Dialect.Format(name), r.grantViewDefinition())
}

// askFor leaves the match to SQL Server, whose collation decides whether case matters.
func (r Reader) askFor(ctx context.Context, name sqltext.Name) ([]*Object, error) {
	for _, statement := range []string{"find", "find_other"} {
		var found []Object
		if err := r.fetch(ctx, []string{statement}, map[string]any{"name": name.Object, "schema": name.Schema}, &found); err != nil || len(found) > 0 {
			return r.own(found), err
		}
	}
	return nil, nil
}

// pickFrom lets case matter only between names that differ in nothing else.
func pickFrom(listAll func() ([]*Object, error), name sqltext.Name) ([]*Object, error) {
	all, err := listAll()
	named := Filter(all, Named(name))
	if overloads := Filter(all, func(o *Object) bool { return strings.HasPrefix(o.Name, name.Object+"(") }); len(named) == 0 && len(overloads) > 0 {
		return nil, fmt.Errorf("%s is overloaded; give one of: %s", name.Object, strings.Join(fullNames(overloads), ", "))
	}
	return Filter(named, func(o *Object) bool {
		return o.Name == name.Object || !slices.ContainsFunc(named, func(other *Object) bool { return other.Schema == o.Schema && other.Name == name.Object })
	}), err
}

func (r Reader) grantViewDefinition() string { return "GRANT VIEW DEFINITION TO " + r.Grantee }

func (r Reader) wrongKind(ctx context.Context, o *Object) error {
	switch o.Kind() {
	case Synonym:
		var rows partRows
		names, targets := rows.plan(Sources)
		params := r.IDs(o)
		params["text"] = ""
		if err := r.fetch(ctx, names, params, targets...); err != nil || len(rows.synonyms) == 0 {
			return fmt.Errorf("%s is a synonym; ask for the object that it stands for", o.FullName())
		}
		return fmt.Errorf("%s is a synonym for %s; ask for that", o.FullName(), rows.synonyms[0].Definition)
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
	return func(o *Object) bool {
		return strings.EqualFold(o.Name, name.Object) && (name.Schema == "" || strings.EqualFold(o.Schema, name.Schema))
	}
}
