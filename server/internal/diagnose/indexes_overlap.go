package diagnose

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// overlap is an index that another, which stays, makes needless.
type overlap struct {
	table         *catalog.Object
	extra, keeper *catalog.Index
	// lacking is what extra includes and keeper does not hold.
	lacking []string
}

// startsWith reports whether keys begin with prefix. An index can be read backwards.
func startsWith(keys, prefix []catalog.IndexKey) bool {
	if len(prefix) > len(keys) {
		return false
	}
	reversed := keys[0].Descending != prefix[0].Descending
	for i, key := range prefix {
		key.Descending = key.Descending != reversed
		if key != keys[i] {
			return false
		}
	}
	return true
}

// isComparable reports whether the catalog says all that tells the index from another. In PostgreSQL that holds for
// every method; a remark in its type, such as (invalid), sets an index apart.
func isComparable(index *catalog.Index) bool {
	isPostgres := first(index.Keys).Dialect == standard.Postgres
	return isRowstore(index) || isPostgres && !strings.Contains(index.Type, "(")
}

// replaces reports whether keeper does what index does, but for included columns.
func replaces(keeper, index *catalog.Index) bool {
	sameLength := len(keeper.Keys) == len(index.Keys)
	switch {
	case keeper.Filter != index.Filter || !startsWith(keeper.Keys, index.Keys):
		return false
	case !isRowstore(keeper) || !isRowstore(index): // options such as pages_per_range change what these are good for
		return sameLength && keeper.Type == index.Type && keeper.Options == index.Options
	case index.Unique: // a shorter one says something of its own
		return sameLength && keeper.NullsNotDistinct == index.NullsNotDistinct && keeper.Deferrable == index.Deferrable
	}
	return sameLength || !isClustered(keeper) // a shorter one is far smaller than the table
}

// worth ranks the indexes of a table: of two that overlap, the worthier stays.
func (a *audit) worth(table *catalog.Object, index *catalog.Index) []float64 {
	point := func(earned bool) float64 {
		if earned {
			return 1
		}
		return 0
	}
	return []float64{
		point(isClustered(index)), float64(len(index.Keys)), point(index.PrimaryKey), point(index.Unique),
		float64(len(index.Included)), point(index.Inherited), a.of(table.ID, index.ID).Reads,
	}
}

// overlapsOf compares each index only with better ones that stay, so no two advise dropping each other.
func (a *audit) overlapsOf(table *catalog.Object) (overlaps []overlap) {
	var ranked, kept []*catalog.Index
	var everywhere []string // the clustered key is in every index
	for i := range table.Indexes {
		index := &table.Indexes[i]
		if !isComparable(index) || index.Filter == catalog.Hidden {
			continue
		}
		ranked = append(ranked, index)
		if isClustered(index) {
			everywhere = index.KeyColumns()
		}
	}
	slices.SortStableFunc(ranked, func(x, y *catalog.Index) int {
		return slices.Compare(a.worth(table, y), a.worth(table, x))
	})
	for _, index := range ranked {
		at := slices.IndexFunc(kept, func(keeper *catalog.Index) bool { return replaces(keeper, index) })
		if at < 0 {
			kept = append(kept, index)
			continue
		}
		if index.Inherited { // it is judged once, on the parent table
			continue
		}
		o := overlap{table: table, extra: index, keeper: kept[at]}
		if !isClustered(o.keeper) {
			o.lacking = without(index.Included, o.keeper.KeyColumns(), o.keeper.Included, everywhere)
		}
		overlaps = append(overlaps, o)
	}
	return overlaps
}

func overlapping(sameKeys bool) func(*audit, found) {
	verb := "start"
	if sameKeys {
		verb = "are"
	}
	return func(a *audit, report found) {
		for _, o := range a.overlaps {
			if same := len(o.extra.Keys) == len(o.keeper.Keys); same != sameKeys {
				continue
			}
			f := a.about(report, warning, o.table, o.extra, "Its keys (%s) %s those of %s.",
				o.extra.KeyList(), verb, o.table.Dialect.Quote(o.keeper.Name))
			switch {
			case !mayDrop(o.extra):
				f.Severity = info
				f.Evidence += " It enforces uniqueness, so no drop is offered."
			case len(o.lacking) == 0:
				a.offerDrop(f, o.table, o.extra)
			default:
				f.Severity = info
				f.Evidence += " Only it includes " + o.table.Dialect.List(o.lacking) + "."
				if mayDrop(o.keeper) {
					a.offerMerge(f, o)
				}
			}
		}
	}
}
