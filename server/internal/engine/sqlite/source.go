package sqlite

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// source is a statement of the schema. It is read by tokens, since a name, a string or a comment may hold any word.
type source struct {
	sql    string
	tokens []sqltext.Token
}

func sourceOf(sql string) source { return source{sql, standard.SQLiteSyntax.Lex(sql)} }

// is reports whether a token is the keyword or symbol.
func (s source) is(i int, word string) bool {
	return i < len(s.tokens) && strings.EqualFold(s.sql[s.tokens[i].Start:s.tokens[i].End], word)
}

// find gives the first token that is the keyword or symbol, or the end.
func (s source) find(word string) (i int) {
	for i < len(s.tokens) && !s.is(i, word) {
		i++
	}
	return i
}

// closing gives the bracket that closes the one at open, or the end.
func (s source) closing(open int) int {
	depth := 0
	for i := open; i < len(s.tokens); i++ {
		if s.is(i, "(") {
			depth++
		} else if s.is(i, ")") {
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return len(s.tokens)
}

// text writes tokens on one line, with a space for each run of spaces and comments.
func (s source) text(from, to int) string {
	var text strings.Builder
	for i := from; i < min(to, len(s.tokens)); i++ {
		if i > from && s.tokens[i].Start > s.tokens[i-1].End {
			text.WriteByte(' ')
		}
		text.WriteString(s.sql[s.tokens[i].Start:s.tokens[i].End])
	}
	return text.String()
}

// withoutTail drops a comment at the end, which would swallow whatever is written next.
func (s source) withoutTail() string { return s.sql[:s.tokens[len(s.tokens)-1].End] }
