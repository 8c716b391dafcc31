package diagnose

import (
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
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
		if key.Column != keys[i].Column || (key.Descending != keys[i].Descending) != reversed {
			return false
		}
	}
	return true
}

// overlapsOf compares each index only with better ones that stay, so no two advise dropping each other.
func (a *audit) overlapsOf(table *catalog.Object) (overlaps []overlap) {
	var ranked, kept []*catalog.Index
	var everywhere []string // the clustered key is in every index
	for i := range table.Indexes {
		if index := &table.Indexes[i]; isRowstore(index) && index.Filter != catalog.Hidden {
			if ranked = append(ranked, index); isClustered(index) {
				everywhere = index.KeyColumns()
			}
		}
	}
	worth := func(i *catalog.Index) []float64 {
		flag := map[bool]float64{true: 1}
		return []float64{flag[isClustered(i)], float64(len(i.Keys)), flag[i.PrimaryKey], flag[i.Unique], float64(len(i.Included)), a.of(table.ID, i.ID).Reads}
	}
	slices.SortStableFunc(ranked, func(x, y *catalog.Index) int { return slices.Compare(worth(y), worth(x)) })
	for _, index := range ranked {
		at := slices.IndexFunc(kept, func(keeper *catalog.Index) bool {
			// A shorter index says something of its own if it is unique, and is far smaller than the table.
			return keeper.Filter == index.Filter && startsWith(keeper.Keys, index.Keys) &&
				(len(keeper.Keys) == len(index.Keys) || !index.Unique && !isClustered(keeper))
		})
		if at < 0 {
			kept = append(kept, index)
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
	return func(a *audit, report found) {
		for _, o := range a.overlaps {
			same := len(o.extra.Keys) == len(o.keeper.Keys)
			if same != sameKeys {
				continue
			}
			f := a.about(report, warning, o.table, o.extra, "Its keys (%s) %s those of %s.", o.extra.KeyList(),
				map[bool]string{true: "are", false: "start"}[same], o.table.Dialect.Quote(o.keeper.Name))
			switch {
			case !mayDrop(o.extra):
				f.Severity, f.Evidence = info, f.Evidence+" It enforces uniqueness, so no drop is offered."
			case len(o.lacking) == 0:
				a.offerDrop(f, o.table, o.extra)
			default:
				f.Severity, f.Evidence = info, f.Evidence+" Only it includes "+o.table.Dialect.List(o.lacking)+"."
				if mayDrop(o.keeper) {
					a.offerMerge(f, o)
				}
			}
		}
	}
}
