package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
)

var structureChecks = []Check[audit]{
	check("duplicate-index", "", "Two indexes have the same keys and filter",
		"Every write maintains both. Search the code for a hint that names it before dropping it.", overlapping(true)),
	check("prefix-index", "", "A non-unique index's keys start another's, with the same filter",
		"The longer index serves the same seeks. Search the code for a hint that names it before dropping it.", overlapping(false)),
	check("many-indexes", "", "10 or more nonclustered indexes on a table",
		"Each one slows every write. Start with the duplicate and unused ones.", manyIndexes),
	check("wide-index", "", "An index has 7 or more columns",
		"It is nearly a copy of the table. Keep only the columns that frequent queries need.", eachIndex(wideIndex)),
	check("wide-clustered-key", "", "A clustered key of over 3 columns or 16 bytes, on a table with other indexes",
		"Every other index repeats that key in each row. A narrow unique key is cheaper.", eachIndex(wideClusteredKey)),
	check("unindexed-foreign-key", "", "No index starts with a foreign key's columns",
		"Deleting a parent row scans this table, and so may a join.", unindexedForeignKeys),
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
		count, size := 0, 0.0
		for i := range table.Indexes {
			if index := &table.Indexes[i]; isRowstore(index) && !isClustered(index) {
				count, size = count+1, size+a.of(table.ID, index.ID).SizeKB
			}
		}
		if count >= 10 {
			report(info, table.FullName(), "It has %d nonclustered indexes.", count).Weight = size + float64(count)
		}
	}
}

func wideIndex(a *audit, table *catalog.Object, index *catalog.Index, report found) {
	if isRowstore(index) && !isClustered(index) && len(index.Keys)+len(index.Included) >= 7 {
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

// leadsWith reports whether an index's first keys are the columns, in any order.
func leadsWith(index *catalog.Index, columns []string) bool {
	return len(index.Keys) >= len(columns) && isSubset(index.KeyColumns()[:len(columns)], columns)
}

func unindexedForeignKeys(a *audit, report found) {
	for _, table := range a.tables {
		offered := map[string]bool{}
		for _, key := range table.ForeignKeys {
			columns := table.Dialect.List(key.Columns)
			if key.Disabled || offered[columns] || slices.ContainsFunc(table.Indexes, func(index catalog.Index) bool {
				// A unique index on some of the columns finds the one row too.
				return isRowstore(&index) && (index.Filter == "" || strings.HasSuffix(strings.Trim(index.Filter, "()"), "IS NOT NULL")) &&
					(leadsWith(&index, key.Columns) || index.Unique && len(index.Keys) < len(key.Columns) && isSubset(index.KeyColumns(), key.Columns))
			}) {
				continue
			}
			offered[columns] = true
			rows := max(a.of(table.ID, 0).Rows, a.of(table.ID, 1).Rows)
			f := report(finding.Grade(rows, 10_000, 1e18), table.FullName(), "(%s) refers to %s.", columns, cmp.Or(key.Target, "a table"))
			if f.Weight = rows; a.known["index_sizes"] {
				f.Evidence += " " + number(rows) + " rows."
			}
			a.offerCreate(f, table, key.Columns, nil)
		}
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
			alter, name := "ALTER TABLE "+table.FullName(), table.Dialect.Quote(name)
			f := report(warning, table.FullName()+"."+name, "It is %s.", map[bool]string{true: "disabled", false: "enabled, but not trusted"}[disabled])
			if f.SQL = alter + " " + table.Dialect.Validate() + " " + name + ";"; disabled {
				f.Undo = alter + " NOCHECK CONSTRAINT " + name + ";"
			}
		}
		for _, key := range table.ForeignKeys {
			judge(key.Name, key.Disabled, key.Untrusted && !key.NotForReplication)
		}
		for _, c := range table.Checks {
			judge(c.Name, c.Disabled, c.Untrusted && !c.NotForReplication)
		}
	}
}
