package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/dialect"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/near"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// Find resolves a name to one object of the given kinds. The server's collation decides whether
// case matters. A name that fits several objects, or none, is an error that lists what there is.
func (r Reader) Find(ctx context.Context, name tsql.Name, wanted ...Kind) (*Object, error) {
	isWanted := func(o *Object) bool { return slices.Contains(wanted, o.Kind()) }
	var others []*Object
	for _, statement := range []string{"find", "find_other"} {
		found, err := r.lookUp(ctx, statement, name)
		if err != nil {
			return nil, err
		}
		others = append(others, found...)
		switch matches := Filter(others, isWanted); {
		case len(matches) == 1:
			return matches[0], nil
		case len(matches) > 1:
			return nil, fmt.Errorf("%s is in several schemas; give one of: %s", name, strings.Join(fullNames(matches), ", "))
		case len(others) > 0:
			return nil, r.wrongKind(ctx, others[0])
		}
	}
	all, err := r.All(ctx, 0)
	if err != nil {
		return nil, err
	}
	if hint := near.Hint(fullNames(near.By(name.Object, Filter(all, isWanted), 5, func(o *Object) string { return o.Name }))); hint != "" {
		return nil, fmt.Errorf("no %s %s was found.%s", wanted[0], name, hint)
	}
	if r.Dialect != dialect.SQLServer {
		return nil, fmt.Errorf("no %s %s was found; search_schema looks by part of a name", wanted[0], name)
	}
	return nil, fmt.Errorf("no %s %s was found. Check the database; if it does exist, the login cannot see it and needs: %s",
		wanted[0], name, r.grantViewDefinition())
}

// lookUp asks SQL Server, which alone knows its collation. Elsewhere case matters only between
// names that differ in nothing else.
func (r Reader) lookUp(ctx context.Context, statement string, name tsql.Name) ([]*Object, error) {
	if r.Dialect == dialect.SQLServer {
		var found []Object
		err := r.fetch(ctx, []string{statement}, map[string]any{"name": name.Object, "schema": name.Schema}, &found)
		return pointers(found), err
	}
	all, err := r.All(ctx, 0)
	named := Filter(all, Named(name))
	if overloads := Filter(all, func(o *Object) bool { return strings.HasPrefix(o.Name, name.Object+"(") }); len(named) == 0 && len(overloads) > 0 {
		return nil, fmt.Errorf("%s is overloaded; give one of: %s", name, strings.Join(fullNames(overloads), ", "))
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

func fullNames(objects []*Object) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.FullName()
	}
	slices.Sort(names)
	return names
}

// Named is a test for objects that are read already.
func Named(name tsql.Name) func(*Object) bool {
	return func(o *Object) bool {
		return strings.EqualFold(o.Name, name.Object) && (name.Schema == "" || strings.EqualFold(o.Schema, name.Schema))
	}
}
