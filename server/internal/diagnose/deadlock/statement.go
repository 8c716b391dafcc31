package deadlock

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// lockingHints make a read take locks even where row versions are on.
var lockingHints = []string{
	"REPEATABLEREAD", "SERIALIZABLE", "HOLDLOCK", "READCOMMITTEDLOCK", "UPDLOCK", "XLOCK", "TABLOCKX",
}

// statement is what a process's SQL says about its locks.
type statement struct {
	visible bool // the graph shows it, and not only a call of it
	writes  bool
	hint    string          // the first of lockingHints
	names   map[string]bool // in lower case
}

func readStatement(text string) statement {
	s := statement{names: map[string]bool{}}
	tokens := tsql.NewStream(text)
	for i, token := range tokens.Tokens {
		if token.IsName() {
			s.names[strings.ToLower(tokens.Identifier(i))] = true
		}
		if token.Kind != sqltext.Word {
			continue
		}
		word := strings.ToUpper(tokens.Text(i))
		switch {
		case word == "SELECT":
			s.visible = true
		case slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, word): // a MERGE has one of them too
			s.visible = true
			s.writes = true
		case s.hint == "" && slices.Contains(lockingHints, word) && !tokens.Spells(i-1, "LEVEL"):
			s.hint = word
		}
	}
	return s
}

// mentions reports whether the statement names a table, given as database.schema.table.
func (s statement) mentions(object string) bool {
	object = strings.ToLower(object)
	for more := true; more; { // any of the three may have a dot in it
		if s.names[object] {
			return true
		}
		_, object, more = strings.Cut(object, ".")
	}
	return false
}
