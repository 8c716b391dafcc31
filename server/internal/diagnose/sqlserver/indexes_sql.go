package sqlserver

import (
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/indexes"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Create knows that a memory-optimized table takes an index only through ALTER TABLE.
func (a *audit) Create(table *catalog.Object, index *catalog.Index) (sql, undo string) {
	if !a.history[table.ID].InMemory {
		return indexes.CreateIndex(table, index) + ";", indexes.DropIndex(table, index.Name)
	}
	alter := "ALTER TABLE " + table.FullName()
	name := tsql.QuoteIfNeeded(index.Name)
	return alter + " ADD INDEX " + name + " (" + index.KeyList() + ");", alter + " DROP INDEX " + name + ";"
}

func (a *audit) Restore(table *catalog.Object, index *catalog.Index) string {
	return a.recreate(table, index)
}

func (a *audit) Redefine(table *catalog.Object, index *catalog.Index) string {
	return a.recreate(table, index, "DROP_EXISTING = ON")
}

// recreate makes a non-unique index again, where it was and as it was. It is "" if some of that is hidden.
func (a *audit) recreate(table *catalog.Object, index *catalog.Index, options ...string) string {
	id := idOf(table.ID, index.ID)
	storage := a.storage[id]
	if storage.Space == "" || index.Filter == catalog.Hidden || a.history[table.ID].InMemory {
		return ""
	}
	add := func(when bool, option string) {
		if when {
			options = append(options, option)
		}
	}
	add(index.FillFactor > 0, fmt.Sprint("FILLFACTOR = ", index.FillFactor))
	add(storage.Padded, "PAD_INDEX = ON")
	add(!storage.RowLocks, "ALLOW_ROW_LOCKS = OFF")
	add(!storage.PageLocks, "ALLOW_PAGE_LOCKS = OFF")
	options = append(options, compressionOptions(a.compressed[id], storage.PartitionColumn != "")...)

	sql := indexes.CreateIndex(table, index)
	if options != nil {
		sql += " WITH (" + strings.Join(options, ", ") + ")"
	}
	sql += " ON " + tsql.Quote(storage.Space)
	if storage.PartitionColumn != "" {
		sql += " (" + tsql.QuoteIfNeeded(storage.PartitionColumn) + ")"
	}
	return sql + ";"
}

func compressionOptions(compressed []CompressedPartition, partitioned bool) []string {
	var options []string
	for _, kind := range []string{"ROW", "PAGE"} {
		var numbers []string
		for _, p := range compressed {
			if p.Compression == kind {
				numbers = append(numbers, fmt.Sprint(p.Number))
			}
		}
		if numbers == nil {
			continue
		}
		option := "DATA_COMPRESSION = " + kind
		if partitioned {
			option += " ON PARTITIONS (" + strings.Join(numbers, ", ") + ")"
		}
		options = append(options, option)
	}
	return options
}
