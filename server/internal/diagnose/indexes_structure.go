package diagnose

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

const beforeDropping = "Search the code for a hint that names it before dropping it. " +
	"The drop locks the table briefly; the undo blocks writes while it builds."

var structureChecks = []Check[audit]{
	check("duplicate-index", "", "Two indexes have the same keys and filter",
		"Every write maintains both. "+beforeDropping, overlapping(true)),
	check("prefix-index", "", "A non-unique index's keys start another's, with the same filter",
		"The longer index serves the same seeks. "+beforeDropping, overlapping(false)),
	check("many-indexes", "", "10 or more nonclustered indexes on a table",
		"Each one slows every write. Start with the duplicate and unused ones.", manyIndexes),
	check("wide-index", "", "An index has 7 or more columns",
		"It is nearly a copy of the table. Keep only the columns that frequent queries need.", eachIndex(wideIndex)),
	check("wide-clustered-key", "", "A clustered key of over 3 columns or 16 bytes, on a table with other indexes",
		"Every other index repeats that key in each row. A narrow unique key is cheaper.", eachIndex(wideClusteredKey)),
	check("unindexed-foreign-key", "", "No index starts with a foreign key's columns",
		"Deleting a parent row scans this table, and so may a join. Building the index blocks writes to it.",
		unindexedForeignKeys),
	check("disabled-index", "", "An index is disabled",
		"No query can use it. Rebuild it if it is wanted, stating its compression again; else drop it.", eachIndex(disabledIndex)),
	check("hypothetical-index", "", "A hypothetical index is left over",
		"A tuning tool left it. It holds no data, so dropping it needs no undo.", eachIndex(hypotheticalIndex)),
	check("low-fill-factor", "", "A fill factor of 80 or less",
		"The empty space is read and cached too. Keep it only where page splits were measured. A rebuild locks the table.", eachIndex(lowFillFactor)),
	check("untrusted-constraint", "", "A foreign key or check is disabled, or not trusted though it could be",
		"Rows may break it, and the optimizer ignores it. Checking it reads the whole table under a lock.", untrustedConstraints),
}

func eachIndex(test func(*audit, *catalog.Object, *catalog.Index, found)) func(*audit, found) {
	return func(a *audit, report found) {
		for _, table := range a.tables {
			for i := range table.Indexes {
				test(a, table, &table.Indexes[i], report)
			}
		}
	}
}

// about reports on an index, with its figures.
func (a *audit) about(report found, severity finding.Severity, table *catalog.Object, index *catalog.Index, evidence string, args ...any) *finding.Finding {
	f := report(severity, table.FullName()+"."+table.Dialect.Quote(index.Name), evidence, args...)
	f.Evidence, f.Weight = strings.TrimSpace(f.Evidence+a.facts(table, index.ID)), a.of(table.ID, index.ID).SizeKB
	return f
}

func isClustered(index *catalog.Index) bool { return strings.HasPrefix(index.Type, "clustered") }

// isRowstore reports whether it is an ordinary index that queries can use.
func isRowstore(index *catalog.Index) bool {
	return (index.Type == "clustered" || index.Type == "nonclustered" || index.Type == "btree") && !index.Disabled && !index.Hypothetical && len(index.Keys) > 0
}

// mayDrop: a unique index enforces a rule, whether or not a constraint names it.
func mayDrop(index *catalog.Index) bool { return !index.Unique && !isClustered(index) }

func manyIndexes(a *audit, report found) {
	for _, table := range a.tables {
		var count, inherited int
		var size float64
		for i := range table.Indexes {
			index := &table.Indexes[i]
			if isComparable(index) && !isClustered(index) {
				count++
				size += a.of(table.ID, index.ID).SizeKB
			}
			if index.Inherited {
				inherited++
			}
		}
		if count >= 10 && inherited < 10 { // else the parent table has the finding
			report(info, table.FullName(), "It has %d nonclustered indexes.", count).Weight = size + float64(count)
		}
	}
}

func wideIndex(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if isRowstore(index) && !isClustered(index) && !index.Inherited && len(index.Keys)+len(index.Included) >= 7 {
		a.about(report, info, table, index, "It has %d key and %d included columns.", len(index.Keys), len(index.Included))
	}
}

func wideClusteredKey(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if index.Type != "clustered" || len(table.Indexes) == 1 {
		return
	}
	bytes, keys := 0, index.KeyColumns()
	for _, column := range table.Columns {
		if slices.Contains(keys, column.Name) {
			bytes += column.Bytes
		}
	}
	if len(keys) > 3 || bytes > 16 {
		a.about(report, info, table, index, "Its key has %d columns and up to %d bytes, repeated in %d indexes.", len(keys), bytes, len(table.Indexes)-1)
	}
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

func disabledIndex(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if index.Disabled && !index.Hypothetical {
		f := a.about(report, map[bool]finding.Severity{true: critical}[isClustered(index)], table, index, "It is disabled.")
		switch clustered := &table.Indexes[0]; {
		case isClustered(index):
			f.SQL = "ALTER INDEX ALL ON " + table.FullName() + " REBUILD;"
		case isClustered(clustered) && clustered.Disabled:
		case index.Unique: // disabling it again would disable the foreign keys that refer to it
			f.SQL = alterIndex(table, index, "REBUILD")
		default:
			f.SQL, f.Undo = alterIndex(table, index, "REBUILD"), alterIndex(table, index, "DISABLE")
		}
	}
}

func hypotheticalIndex(_ *audit, table *catalog.Object, index *catalog.Index, report found) {
	if index.Hypothetical {
		report(info, table.FullName()+"."+table.Dialect.Quote(index.Name), "It is on (%s).", index.KeyList()).SQL = dropIndex(table, index.Name)
	}
}

func lowFillFactor(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if isRowstore(index) && index.FillFactor > 0 && index.FillFactor <= 80 {
		f := a.about(report, info, table, index, "Its fill factor is %d.", index.FillFactor)
		f.SQL, f.Undo = refill(table, index, 100), refill(table, index, index.FillFactor)
	}
}

func untrustedConstraints(a *audit, report found) {
	for _, table := range a.tables {
		judge := func(name string, disabled, untrusted bool) {
			if !disabled && !untrusted {
				return
			}
			alter := "ALTER TABLE " + table.FullName()
			name = table.Dialect.Quote(name)
			f := report(warning, table.FullName()+"."+name, "It is enabled, but not trusted.")
			f.SQL = alter + " " + table.Dialect.Validate + " " + name + ";"
			if disabled {
				f.Evidence = "It is disabled."
				f.Undo = alter + " NOCHECK CONSTRAINT " + name + ";"
			}
		}
		for _, key := range table.ForeignKeys {
			judge(key.Name, key.Disabled, key.Untrusted && !key.NotForReplication)
		}
		for _, c := range table.Checks {
			judge(c.Name, c.Disabled, c.Untrusted && !c.NotForReplication && !c.Inherited)
		}
	}
}
