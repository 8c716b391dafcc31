package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// This file writes the statements that index findings offer.

func dropIndex(table *catalog.Object, name string) string {
	return table.Dialect.DropIndex(table.Schema, table.Name, name)
}

func alterIndex(table *catalog.Object, index *catalog.Index, action string) string {
	return "ALTER INDEX " + table.Dialect.Quote(index.Name) + " ON " + table.FullName() + " " + action + ";"
}

func refill(table *catalog.Object, index *catalog.Index, fillFactor int) string {
	return alterIndex(table, index, fmt.Sprintf("REBUILD WITH (FILLFACTOR = %d)", fillFactor))
}

func createIndex(table *catalog.Object, index *catalog.Index) string {
	sql := "CREATE INDEX " + table.Dialect.Quote(index.Name) + " ON " + table.FullName() + " (" + index.KeyList() + ")"
	if len(index.Included) > 0 {
		sql += " INCLUDE (" + table.Dialect.List(index.Included) + ")"
	}
	if index.Filter != "" {
		sql += " WHERE " + index.Filter
	}
	return sql
}

// recreate makes a non-unique index again, where it was and as it was. It is "" if some of that is hidden.
func (a *audit) recreate(table *catalog.Object, index *catalog.Index, options ...string) string {
	s := a.of(table.ID, index.ID).storage
	if s.Space == "" || index.Filter == catalog.Hidden || a.history[table.ID].InMemory {
		return ""
	}
	add := func(when bool, option string) {
		if when {
			options = append(options, option)
		}
	}
	add(index.FillFactor > 0, fmt.Sprint("FILLFACTOR = ", index.FillFactor))
	add(s.Padded, "PAD_INDEX = ON")
	add(!s.RowLocks, "ALLOW_ROW_LOCKS = OFF")
	add(!s.PageLocks, "ALLOW_PAGE_LOCKS = OFF")
	for _, kind := range []string{"ROW", "PAGE"} {
		var numbers []string
		for _, p := range s.compressed {
			if p.Compression == kind {
				numbers = append(numbers, fmt.Sprint(p.Number))
			}
		}
		add(numbers != nil && s.PartitionColumn == "", "DATA_COMPRESSION = "+kind)
		add(numbers != nil && s.PartitionColumn != "", "DATA_COMPRESSION = "+kind+" ON PARTITIONS ("+strings.Join(numbers, ", ")+")")
	}
	sql := createIndex(table, index)
	if options != nil {
		sql += " WITH (" + strings.Join(options, ", ") + ")"
	}
	if sql += " ON " + tsql.Quote(s.Space); s.PartitionColumn != "" {
		sql += " (" + table.Dialect.Quote(s.PartitionColumn) + ")"
	}
	return sql + ";"
}

// definition is the engine's own SQL for an index, with that of its partitions, which a drop takes too.
func (a *audit) definition(index *catalog.Index) string {
	statements := []string{index.Definition}
	for _, partition := range a.indexPartitions[index.ID] {
		statements = append(statements, a.definition(partition))
	}
	return strings.Join(statements, "\n")
}

// offerDrop offers nothing that it could not undo.
func (a *audit) offerDrop(f *finding.Finding, table *catalog.Object, index *catalog.Index) {
	undo := cmp.Or(a.definition(index), a.recreate(table, index))
	if undo != "" && !a.claimed[index] {
		a.claimed[index] = true
		offerIfShort(f, dropIndex(table, index.Name), undo)
	}
}

// offerIfShort keeps a statement for each of many partitions from filling the reply.
func offerIfShort(f *finding.Finding, sql, undo string) {
	const mostBytes = 16_000
	if len(sql)+len(undo) > mostBytes {
		f.Evidence += " No SQL is offered: with its undo it is too long to show. pg_dump --schema-only has each index."
		return
	}
	f.SQL = sql
	f.Undo = undo
}

func (a *audit) widen(table *catalog.Object, index *catalog.Index, columns []string) (sql, undo string) {
	const inPlace = "DROP_EXISTING = ON"
	if a.claimed[index] {
		return "", ""
	}
	a.claimed[index] = true
	wider := *index
	wider.Included = slices.Concat(index.Included, columns)
	return a.recreate(table, &wider, inPlace), a.recreate(table, index, inPlace)
}

func (a *audit) offerMerge(f *finding.Finding, o overlap) {
	if sql, undo := a.widen(o.table, o.keeper, o.lacking); sql != "" {
		if a.offerDrop(f, o.table, o.extra); f.SQL != "" {
			f.SQL, f.Undo = sql+"\n"+f.SQL, f.Undo+"\n"+undo
		}
	}
}

// newName is a name that no index has, and that no other finding offers.
func (a *audit) newName(table *catalog.Object, keys []string) string {
	base := strings.Trim(tsql.IndexName(append([]string{table.Name}, keys...)), "[]")
	if table.Dialect == standard.Postgres { // which cuts a name at 63 bytes
		base = strings.ToValidUTF8(base[:min(len(base), 58)], "")
	}
	name := base
	for n := 2; a.names[nameOf(table, name)]; n++ {
		name = fmt.Sprint(base, "_", n)
	}
	a.names[nameOf(table, name)] = true
	return name
}

// indexName is a name in the scope where it must be unique.
type indexName struct{ scope, name string }

func nameOf(table *catalog.Object, name string) indexName {
	if table.Dialect == tsql.Dialect {
		return indexName{table.FullName(), strings.ToLower(name)}
	}
	return indexName{table.Schema, strings.ToLower(name)}
}

func (a *audit) offerCreate(f *finding.Finding, table *catalog.Object, keys, included []string) {
	index := &catalog.Index{Name: a.newName(table, keys), Included: included}
	for _, key := range keys {
		index.Keys = append(index.Keys, catalog.IndexKey{Column: key, Dialect: table.Dialect})
	}
	f.SQL = createIndex(table, index) + ";"
	f.Undo = dropIndex(table, index.Name)
	if a.history[table.ID].InMemory {
		alter := "ALTER TABLE " + table.FullName()
		name := table.Dialect.Quote(index.Name)
		f.SQL = alter + " ADD INDEX " + name + " (" + index.KeyList() + ");"
		f.Undo = alter + " DROP INDEX " + name + ";"
	}
}
