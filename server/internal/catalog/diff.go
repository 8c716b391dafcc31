package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Difference is one way in which two schemas differ.
type Difference struct {
	Kind   string `json:"kind"`
	Object string `json:"object"`
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	Diff   string `json:"diff,omitempty"`
}

// Comparison is what differs, and what could not be compared.
type Comparison struct {
	Differences []Difference
	// Unseen may or may not differ: a login lacks permission, or a module is encrypted.
	Unseen   []string
	Compared int
}

const absent = "(none)"

// ComparedParts is what Compare needs of each schema.
const ComparedParts = Columns | Indexes | Constraints | Sources | Settings

// Compare lists the differences between two schemas.
func Compare(source, target *Schema) *Comparison {
	c := &comparer{source: source, target: target}
	c.differ("collation", "the database", source.Collation, target.Collation)
	fullName := func(o **Object) string { return (*o).FullName() }
	for _, p := range pair(WithoutShadows(source.Objects), WithoutShadows(target.Objects), fullName) {
		c.Compared++
		switch {
		case p.a == nil:
			c.onlyOne(*p.b, source, absent, "present")
		case p.b == nil:
			c.onlyOne(*p.a, target, "present", absent)
		default:
			c.objects(*p.a, *p.b)
		}
	}
	return &c.Comparison
}

type comparer struct {
	Comparison
	source, target *Schema
}

type paired[T any] struct{ a, b *T }

// pair matches items by name: exactly where it can, else ignoring case.
func pair[T any](as, bs []T, name func(*T) string) []paired[T] {
	pairs := make([]paired[T], len(as))
	taken := make([]bool, len(bs))
	left := len(as)
	for _, fold := range []func(string) string{func(s string) string { return s }, strings.ToLower} {
		if left == 0 {
			break
		}
		free := make(map[string]int, len(bs))
		for j := range bs {
			if !taken[j] {
				free[fold(name(&bs[j]))] = j
			}
		}
		for i := range as {
			if pairs[i].a = &as[i]; pairs[i].b == nil {
				if j, found := free[fold(name(&as[i]))]; found && !taken[j] {
					pairs[i].b, taken[j], left = &bs[j], true, left-1
				}
			}
		}
	}
	for j := range bs {
		if !taken[j] {
			pairs = append(pairs, paired[T]{b: &bs[j]})
		}
	}
	return pairs
}

func (c *comparer) differ(kind, object, a, b string) {
	switch {
	case strings.Contains(a, Hidden) || strings.Contains(b, Hidden):
		if a != "" && b != "" {
			c.Unseen = append(c.Unseen, kind+" of "+object)
			return
		}
	case a == b:
		return
	}
	c.Differences = append(c.Differences, Difference{Kind: kind, Object: object, Source: cmp.Or(a, absent), Target: cmp.Or(b, absent)})
}

func (c *comparer) onlyOne(o *Object, lacking *Schema, source, target string) {
	if lacking.SeesAll {
		c.differ(string(o.Kind()), o.FullName(), source, target)
	} else {
		c.Unseen = append(c.Unseen, fmt.Sprintf("%s %s is visible only in the %s", o.Kind(), o.FullName(), map[bool]string{true: "source", false: "target"}[lacking == c.target]))
	}
}

func (c *comparer) objects(a, b *Object) {
	name, kind := a.FullName(), string(a.Kind())
	switch {
	case a.Kind() != b.Kind():
		c.differ(kind, name, kind, string(b.Kind()))
	case a.Virtual != "" || b.Virtual != "": // the module's arguments say everything
		c.differ("virtual table", name, a.Virtual, b.Virtual)
	case a.Kind() == Table:
		c.columns(a, b)
		c.members(name, membersOf(a), membersOf(b))
	case a.Definition == "" || b.Definition == "":
		c.Unseen = append(c.Unseen, "source of "+kind+" "+name)
	case a.Kind() == Synonym:
		c.differ(kind, name, a.Definition, b.Definition)
	case a.Definition != b.Definition:
		if diff := unifiedDiff(normalise(a.Definition), normalise(b.Definition)); diff != "" {
			c.Differences = append(c.Differences, Difference{Kind: kind, Object: name, Diff: diff})
		}
	}
	if a.Kind() == b.Kind() {
		c.differ(kind, name, a.enabled(), b.enabled())
	}
}

func (o *Object) enabled() string {
	if o.Disabled {
		return "disabled"
	}
	return "enabled"
}

// normalise drops line ends, spaces at the ends of lines, and blank lines around the source.
func normalise(source string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSpace(source))) {
		lines.WriteString(strings.TrimRight(line, " \t\n") + "\n")
	}
	return lines.String()
}

func unifiedDiff(a, b string) string {
	const contextLines = 1
	diff, _ := udiff.ToUnified("source", "target", a, udiff.Lines(a, b), contextLines)
	_, hunks, _ := strings.Cut(diff, "+++ target\n")
	return strings.TrimSuffix(hunks, "\n")
}

func (c *comparer) columns(a, b *Object) {
	nullability := map[bool]string{true: "NULL", false: "NOT NULL"}
	whole := func(c *Column) string {
		if c == nil {
			return ""
		}
		return c.Type + " " + nullability[c.Nullable]
	}
	for _, p := range pair(a.Columns, b.Columns, func(c *Column) string { return c.Name }) {
		x, y := p.a, p.b
		if x != nil && y != nil && *x == *y && x.Default != Hidden && x.Computed != Hidden {
			continue
		}
		name := a.FullName() + "." + a.Dialect.Quote(cmp.Or(x, y).Name)
		if x == nil || y == nil {
			c.differ("column", name, whole(x), whole(y))
			continue
		}
		persisted := map[bool]string{true: " PERSISTED"}
		c.differ("computed", name, x.Computed+persisted[x.Persisted], y.Computed+persisted[y.Persisted])
		if x.Computed == "" && y.Computed == "" { // else both follow from the formula
			c.differ("type", name, x.Type, y.Type)
			c.differ("nullability", name, nullability[x.Nullable], nullability[y.Nullable])
		}
		c.differ("default", name, x.Default, y.Default)
		c.differ("identity", name, x.Identity, y.Identity)
		// Where both only follow their database, that is the one difference.
		if x.Collation != "" && y.Collation != "" && (x.Collation != c.source.Collation || y.Collation != c.target.Collation) {
			c.differ("collation", name, x.Collation, y.Collation)
		}
	}
}

// member is a key, an index or a check. Its name is "" if the server made it up.
type member struct{ kind, name, shape string }

var generatedName = lazyregexp.New(`^(PK|UQ|FK|CK)__.*[0-9A-F]{8}$|^sqlite_autoindex_`)

func membersOf(o *Object) (members []member) {
	add := func(kind, name string, systemNamed bool, shape string) {
		if systemNamed || (strings.Contains(name, "__") || o.Dialect == standard.SQLite) && generatedName().MatchString(name) {
			name = ""
		}
		members = append(members, member{kind, name, shape})
	}
	for _, index := range o.Indexes {
		switch {
		case index.Hypothetical:
		case index.PrimaryKey:
			add("primary key", index.Name, false, index.Shape())
		case index.UniqueConstraint:
			add("unique key", index.Name, false, index.Shape())
		default:
			add("index", index.Name, false, index.Shape())
		}
	}
	for _, key := range o.ForeignKeys {
		add("foreign key", key.Name, key.SystemNamed, fmt.Sprintf("(%s) → %s (%s)%s", o.Dialect.List(key.Columns), key.Target, o.Dialect.List(key.TargetColumns), key.options()))
	}
	for _, check := range o.Checks {
		add("check", check.Name, check.SystemNamed, check.Definition+state(check.Disabled, check.Untrusted))
	}
	return members
}

// Shape is the index without its name.
func (i *Index) Shape() string {
	shape := i.Type + " (" + i.KeyList() + ")"
	if i.Unique {
		shape = "unique " + shape
	}
	if i.NullsNotDistinct {
		shape += " NULLS NOT DISTINCT"
	}
	if i.Deferrable {
		shape += " DEFERRABLE"
	}
	if len(i.Included) > 0 {
		shape += " INCLUDE (" + strings.Join(slices.Sorted(slices.Values(i.Included)), ", ") + ")"
	}
	return shape + labelled(" WHERE ", i.Filter) + state(i.Disabled, false)
}

// members pairs what is alike, then what shares a name, then what differs only in name.
func (c *comparer) members(table string, as, bs []member) {
	sameShape := func(a, b member) bool {
		return a.shape == b.shape || a.kind != "check" && strings.EqualFold(a.shape, b.shape) && !strings.Contains(a.shape, "'")
	}
	sameName := func(a, b member) bool { return strings.EqualFold(a.name, b.name) }
	where := func(m member) string { return table + labelled(" ", m.name) }
	for _, round := range []struct {
		matches func(a, b member) bool
		report  func(a, b member)
	}{
		{func(a, b member) bool { return sameShape(a, b) && (sameName(a, b) || a.name == "" || b.name == "") },
			func(a, _ member) { c.differ(a.kind, where(a), a.shape, a.shape) }},
		{func(a, b member) bool {
			return a.name != "" && sameName(a, b) || a.kind == "primary key" && !sameShape(a, b) || strings.Contains(a.shape+b.shape, Hidden) && sameName(a, b)
		}, func(a, b member) { c.differ(a.kind, where(a), a.shape, b.shape) }},
		{sameShape, func(a, b member) { c.differ(a.kind+" name", table, a.name, b.name) }},
	} {
		as = slices.DeleteFunc(as, func(a member) bool {
			i := slices.IndexFunc(bs, func(b member) bool { return a.kind == b.kind && round.matches(a, b) })
			if i >= 0 {
				round.report(a, bs[i])
				bs = slices.Delete(bs, i, i+1)
			}
			return i >= 0
		})
	}
	for _, a := range as {
		c.differ(a.kind, where(a), a.shape, "")
	}
	for _, b := range bs {
		c.differ(b.kind, where(b), "", b.shape)
	}
}

// Only keeps the objects of a name, with their triggers.
func (s *Schema) Only(name sqltext.Name) {
	named := index(Filter(s.Objects, Named(name)))
	s.Objects = Filter(s.Objects, func(o *Object) bool { return named[o.ID] != nil || named[o.ParentID] != nil })
}
