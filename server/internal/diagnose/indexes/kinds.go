package indexes

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
)

// IsClustered reports whether the index is the table itself.
func IsClustered(index *catalog.Index) bool { return strings.HasPrefix(index.Type, "clustered") }

// IsRowstore reports whether it is an ordinary index that queries can use.
func IsRowstore(index *catalog.Index) bool {
	isTree := index.Type == "clustered" || index.Type == "nonclustered" || index.Type == "btree"
	return isTree && !index.Disabled && !index.Hypothetical && len(index.Keys) > 0
}

// MayDrop is false for a unique index, which enforces a rule whether or not a constraint names it.
func MayDrop(index *catalog.Index) bool { return !index.Unique && !IsClustered(index) }

// Without lists the names that are in none of the lists.
func Without(names []string, lists ...[]string) []string {
	held := slices.Concat(lists...)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(held, name) })
}
