package standard

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// wordSet holds words in lower case.
type wordSet map[string]bool

func wordsOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// has takes a word in any case, and allocates nothing.
func (s wordSet) has(word string) bool {
	var lower [len("current_timestamp")]byte
	if len(word) > len(lower) {
		return false
	}
	for i := range len(word) {
		lower[i] = word[i]
		if 'A' <= word[i] && word[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return s[string(lower[:len(word)])]
}

func doubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// isBare reports whether a name is one plain word that is not reserved.
func (s Syntax) isBare(name string) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz_", "0123456789"
	lower := sqltext.LowerASCII(name)
	isWord := name != "" && strings.Trim(lower, letters+digits) == "" && !strings.Contains(digits, name[:1])
	return isWord && !s.reserved().has(name)
}
