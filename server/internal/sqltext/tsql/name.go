package tsql

import (
	"errors"
	"strings"
)

// Quote makes any text one identifier.
func Quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

// QuoteIfNeeded quotes a name only where T-SQL needs it, for replies that are read and pasted.
func QuoteIfNeeded(name string) string {
	if name == "" || !isLetter(name[0]) && name[0] != '_' || lookupKeyword(name).reserved() {
		return Quote(name)
	}
	for i := range len(name) {
		if !isWordByte(name[i]) {
			return Quote(name)
		}
	}
	return name
}

// Literal makes any text one Unicode string literal.
func Literal(text string) string { return "N'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Name is an object's name. Database and Schema may be empty.
type Name struct{ Database, Schema, Object string }

func (n Name) String() string {
	text := QuoteIfNeeded(n.Object)
	if n.Schema != "" {
		text = QuoteIfNeeded(n.Schema) + "." + text
	} else if n.Database != "" {
		text = "." + text
	}
	if n.Database != "" {
		text = QuoteIfNeeded(n.Database) + "." + text
	}
	return text
}

var errBadName = errors.New("write the name as Orders, sales.Orders or [sales].[Order Lines]")

// ParseName reads a name as people type it. Unlike in T-SQL, spaces and keywords need no quotes.
func ParseName(text string) (Name, error) {
	var parts []string
	for rest, more := text, true; more; {
		rest = strings.TrimSpace(rest)
		var part string
		if strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, `"`) {
			l := lexer{src: rest}
			if l.scan().Kind != Quoted {
				return Name{}, errBadName
			}
			quoted := Stream{Source: rest, Tokens: []Token{{0, uint32(l.pos), class{Kind: Quoted}}}}
			part = quoted.Identifier(0)
			if rest, more = strings.CutPrefix(strings.TrimSpace(rest[l.pos:]), "."); !more && rest != "" {
				return Name{}, errBadName
			}
		} else {
			part, rest, more = strings.Cut(rest, ".")
			part = strings.TrimSpace(part)
		}
		parts = append(parts, part)
	}
	name, ok := nameOf(parts)
	if !ok {
		return Name{}, errBadName
	}
	return name, nil
}

func nameOf(parts []string) (name Name, ok bool) {
	if len(parts) == 0 || len(parts) > 3 {
		return Name{}, false
	}
	var padded [3]string
	copy(padded[3-len(parts):], parts)
	return Name{padded[0], padded[1], padded[2]}, padded[2] != ""
}

// QuoteAll is QuoteIfNeeded for a list.
func QuoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = QuoteIfNeeded(name)
	}
	return quoted
}

// IndexName makes up a name for an index on the keys.
func IndexName(keys []string) string {
	const longest = 100
	name := []rune("IX_" + strings.NewReplacer("[", "", "]", "", " ", "").Replace(strings.Join(keys, "_")))
	return QuoteIfNeeded(string(name[:min(len(name), longest)]))
}

// CreateIndex writes the statement for a new index. Its arguments must be quoted already.
func CreateIndex(table string, keys, includes []string) string {
	sql := "CREATE INDEX " + IndexName(keys) + " ON " + table + " (" + strings.Join(keys, ", ") + ")"
	if len(includes) > 0 {
		sql += " INCLUDE (" + strings.Join(includes, ", ") + ")"
	}
	return sql + ";"
}
