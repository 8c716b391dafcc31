package indexes

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

// Overlap is an index that another, which stays, makes needless.
type Overlap struct {
	Table         *catalog.Object
	Extra, Keeper *catalog.Index
	// lacking is what Extra includes and Keeper does not hold.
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

// isComparable reports whether the catalog says all that tells the index from another. A remark in its
// type, such as (invalid), sets an index apart.
func isComparable(table *catalog.Object, index *catalog.Index) bool {
	if IsRowstore(index) {
		return true
	}
	return table.Indexing().DescribesEveryMethod && len(index.Keys) > 0 && !strings.Contains(index.Type, "(")
}

// noteUncompared keeps "no duplicates" from seeming to cover the indexes that a remark sets apart.
func (a *Audit) noteUncompared(d *check.Diagnosis) {
	var names []string
	for table, index := range a.All() {
		if table.Indexing().DescribesEveryMethod && !isComparable(table, index) {
			names = append(names, placeOf(table, index.Name))
		}
	}
	if names != nil {
		d.Note("Not compared with other indexes, being invalid or an exclusion constraint's: %s.",
			finding.List(names, 5))
	}
}

// FindOverlaps runs before the checks, and after Figures is set: of two twins, the one that is read more stays.
func (a *Audit) FindOverlaps() {
	for _, table := range a.Tables {
		a.Overlaps = append(a.Overlaps, a.overlapsOf(table)...)
	}
}

// replaces reports whether keeper does what index does, but for included columns.
func replaces(keeper, index *catalog.Index) bool {
	sameLength := len(keeper.Keys) == len(index.Keys)
	switch {
	case keeper.Filter != index.Filter || !startsWith(keeper.Keys, index.Keys):
		return false
	case !IsRowstore(keeper) || !IsRowstore(index): // options such as pages_per_range change what these are good for
		return sameLength && keeper.Type == index.Type && keeper.Options == index.Options
	case index.Unique: // a shorter one says something of its own
		return sameLength && keeper.NullsNotDistinct == index.NullsNotDistinct && keeper.Deferrable == index.Deferrable
	}
	return sameLength || !IsClustered(keeper) // a shorter one is far smaller than the table
}

// worth ranks the indexes of a table: of two that overlap, the worthier stays.
func (a *Audit) worth(table *catalog.Object, index *catalog.Index) []float64 {
	point := func(earned bool) float64 {
		if earned {
			return 1
		}
		return 0
	}
	return []float64{
		point(IsClustered(index)), float64(len(index.Keys)), point(index.PrimaryKey), point(index.Unique),
		float64(len(index.Included)), point(index.Inherited), a.Figures.Of(table.ID, index.ID).Reads,
	}
}

// overlapsOf compares each index only with better ones that stay, so no two advise dropping each other.
func (a *Audit) overlapsOf(table *catalog.Object) (overlaps []Overlap) {
	var ranked, kept []*catalog.Index
	var everywhere []string // the clustered key is in every index
	for i := range table.Indexes {
		index := &table.Indexes[i]
		if !isComparable(table, index) || index.Filter == catalog.Hidden {
			continue
		}
		ranked = append(ranked, index)
		if IsClustered(index) {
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
		o := Overlap{Table: table, Extra: index, Keeper: kept[at]}
		if !IsClustered(o.Keeper) {
			o.lacking = Without(index.Included, o.Keeper.KeyColumns(), o.Keeper.Included, everywhere)
		}
		overlaps = append(overlaps, o)
	}
	return overlaps
}

func overlapping(sameKeys bool) func(*Audit, check.Found) {
	verb := "start"
	if sameKeys {
		verb = "are"
	}
	return func(a *Audit, report check.Found) {
		for _, o := range a.Overlaps {
			if same := len(o.Extra.Keys) == len(o.Keeper.Keys); same != sameKeys {
				continue
			}
			f := a.About(report, o.Table, o.Extra)(finding.Warning, "Its keys (%s) %s those of %s.",
				o.Extra.KeyList(), verb, o.Table.Dialect.Quote(o.Keeper.Name))
			switch {
			case !MayDrop(o.Extra):
				f.Severity = finding.Info
				f.Evidence += " It enforces uniqueness, so no drop is offered."
			case len(o.lacking) == 0:
				a.OfferDrop(f, o.Table, o.Extra)
			default:
				f.Severity = finding.Info
				f.Evidence += " Only it includes " + o.Table.Dialect.List(o.lacking) + "."
				if MayDrop(o.Keeper) {
					a.offerMerge(f, o)
				}
			}
		}
	}
}
