package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/near"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// Find resolves a name to one object of the given kinds. The server's collation decides whether
// case matters. A name that fits several objects, or none, is an error that lists what there is.
func (r Reader) Find(ctx context.Context, name tsql.Name, wanted ...Kind) (*Object, error) {
	isWanted := func(o *Object) bool { return slices.Contains(wanted, o.Kind()) }
	var others []*Object
	for _, statement := range []string{"find", "find_other"} {
		var found []Object
		if err := r.fetch(ctx, []string{statement}, map[string]any{"name": name.Object, "schema": name.Schema}, &found); err != nil {
			return nil, err
		}
		others = append(others, pointers(found)...)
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
	return nil, fmt.Errorf("no %s %s was found. Check the database; if it does exist, the login cannot see it and needs: %s",
		wanted[0], name, r.grantViewDefinition())
}

func (r Reader) grantViewDefinition() string { return "GRANT VIEW DEFINITION TO " + r.Grantee }

func (r Reader) wrongKind(ctx context.Context, o *Object) error {
	switch o.Kind() {
	case Synonym:
		var rows partRows
		names, targets := rows.plan(Sources)
		params := idRange(o.ID, o.ID)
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
