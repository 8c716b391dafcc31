package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// wish is one or more requests for a missing index.
type wish struct {
	equality, keys, included []string
	uses, benefit            float64
	requests                 int
}

func columnsOf(list string) (names []string) {
	s := tsql.NewStream(list)
	for i, token := range s.Tokens {
		if token.IsName() {
			names = append(names, s.Identifier(i))
		}
	}
	return names
}

// servedBy reports whether an index on keys could seek as the wish would: equality columns in
// any order, and then its first range column.
func (w *wish) servedBy(keys []string) bool {
	n := len(w.equality)
	return len(keys) >= min(n+1, len(w.keys)) && isSubset(keys[:n], w.equality) && (len(w.keys) == n || keys[n] == w.keys[n])
}

func mergeWishes(requests []missingIndex) (merged []*wish) {
	var wishes []*wish
	for _, r := range requests {
		w := &wish{equality: columnsOf(r.Equality), included: columnsOf(r.Included), uses: r.Uses, benefit: r.Uses * r.Cost * r.Impact, requests: 1}
		w.keys = slices.Concat(w.equality, columnsOf(r.Inequality))
		wishes = append(wishes, w)
	}
	slices.SortStableFunc(wishes, func(a, b *wish) int { return cmp.Or(len(b.keys)-len(a.keys), cmp.Compare(b.benefit, a.benefit)) })
	for _, w := range wishes {
		i := slices.IndexFunc(merged, func(longer *wish) bool { return w.servedBy(longer.keys) })
		if i < 0 {
			merged = append(merged, w)
			continue
		}
		into := merged[i]
		into.uses, into.benefit, into.requests = into.uses+w.uses, into.benefit+w.benefit, into.requests+1
		into.included = append(into.included, without(slices.Concat(w.keys, w.included), into.keys, into.included)...)
	}
	return merged
}

func without(names []string, lists ...[]string) []string {
	held := slices.Concat(lists...)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(held, name) })
}

func missingIndexes(a *audit, report found) {
	requests := map[int64][]missingIndex{}
	for _, m := range a.missing {
		requests[m.ID] = append(requests[m.ID], m)
	}
	for _, table := range a.tables {
		for _, w := range mergeWishes(requests[table.ID]) {
			if daily := w.benefit / max(a.uptimeDays, 1); daily >= 100_000 {
				a.reportWish(table, w, daily, report)
			}
		}
	}
}

func (a *audit) reportWish(table *catalog.Object, w *wish, daily float64, report found) {
	var near *catalog.Index
	for i := range table.Indexes {
		if index := &table.Indexes[i]; isRowstore(index) && index.Filter == "" && w.servedBy(index.KeyColumns()) {
			if isClustered(index) || len(without(slices.Concat(w.keys, w.included), index.KeyColumns(), index.Included)) == 0 {
				return // made since it was asked for
			}
			if mayDrop(index) {
				near = index
			}
		}
	}
	f := report(warning, table.FullName(), "%d requests for (%s) would have served %s statements; benefit %s a day.",
		w.requests, strings.Join(tsql.QuoteAll(w.keys), ", "), number(w.uses), number(daily))
	if f.Weight = daily; near != nil {
		f.Evidence += " " + tsql.QuoteIfNeeded(near.Name) + " has the keys, and lacks some columns."
		f.SQL, f.Undo = a.widen(table, near, without(slices.Concat(w.keys, w.included), near.KeyColumns(), near.Included))
	} else {
		a.offerCreate(f, table, w.keys, w.included)
	}
}
