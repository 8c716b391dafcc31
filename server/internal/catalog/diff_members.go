package catalog

import (
	"slices"
	"strings"
)

// member is a key, an index or a check. Its name is "" if the server made it up.
type member struct{ kind, name, shape string }

func membersOf(o *Object) (members []member) {
	add := func(kind, name string, systemNamed bool, shape string) {
		if systemNamed || o.flavor().isGenerated(name) {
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
		add("foreign key", key.Name, key.SystemNamed, key.shape(o.Dialect))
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

func namedAlike(a, b member) bool { return strings.EqualFold(a.name, b.name) }

// shapedAlike ignores case, except where it may be that of a string.
func shapedAlike(a, b member) bool {
	if a.kind == "check" || strings.Contains(a.shape, "'") {
		return a.shape == b.shape
	}
	return strings.EqualFold(a.shape, b.shape)
}

func isUnchanged(a, b member) bool {
	return shapedAlike(a, b) && (namedAlike(a, b) || a.name == "" || b.name == "")
}

// isRedefined reports whether b is a with another shape. A table has one primary key, whatever its name.
func isRedefined(a, b member) bool {
	if a.kind == "primary key" && !shapedAlike(a, b) {
		return true
	}
	return namedAlike(a, b) && (a.name != "" || strings.Contains(a.shape+b.shape, Hidden))
}

// members pairs what is alike, then what shares a name, then what differs only in name.
func (c *comparer) members(table string, as, bs []member) {
	where := func(m member) string { return table + labelled(" ", m.name) }
	pairOff := func(matches func(a, b member) bool, report func(a, b member)) {
		as = slices.DeleteFunc(as, func(a member) bool {
			i := slices.IndexFunc(bs, func(b member) bool { return a.kind == b.kind && matches(a, b) })
			if i < 0 {
				return false
			}
			report(a, bs[i])
			bs = slices.Delete(bs, i, i+1)
			return true
		})
	}
	// Shapes that look alike are still reported as unseen if a part of them is hidden.
	pairOff(isUnchanged, func(a, _ member) { c.differ(a.kind, where(a), a.shape, a.shape) })
	pairOff(isRedefined, func(a, b member) { c.differ(a.kind, where(a), a.shape, b.shape) })
	pairOff(shapedAlike, func(a, b member) { c.differ(a.kind+" name", table, a.name, b.name) })
	for _, a := range as {
		c.differ(a.kind, where(a), a.shape, "")
	}
	for _, b := range bs {
		c.differ(b.kind, where(b), "", b.shape)
	}
}
