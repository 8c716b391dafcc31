package tsql

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Quote makes any text one identifier.
func Quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

// QuoteIfNeeded quotes a name only where T-SQL needs it, for replies that are read and pasted.
func QuoteIfNeeded(name string) string {
	if isBare(name) {
		return name
	}
	return Quote(name)
}

func isBare(name string) bool {
	if name == "" || !isLetter(name[0]) && name[0] != '_' || lookupKeyword(name).IsReserved() {
		return false
	}
	for i := range len(name) {
		if !isWordByte(name[i]) {
			return false
		}
	}
	return true
}

// Literal makes any text one Unicode string literal.
func Literal(text string) string { return "N'" + strings.ReplaceAll(text, "'", "''") + "'" }

// QuoteAll is QuoteIfNeeded for a list.
func QuoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = QuoteIfNeeded(name)
	}
	return quoted
}

// IndexName makes up a name for an index on the keys.
func IndexName(keys []string) string { return QuoteIfNeeded(sqltext.IndexName(keys)) }

// CreateIndex writes the statement for a new index. Its arguments must be quoted already.
func CreateIndex(table string, keys, includes []string) string {
	sql := "CREATE INDEX " + IndexName(keys) + " ON " + table + " (" + strings.Join(keys, ", ") + ")"
	if len(includes) > 0 {
		sql += " INCLUDE (" + strings.Join(includes, ", ") + ")"
	}
	return sql + ";"
}
