package statements

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Syntax is where two engines split text differently.
type Syntax struct {
	// Postgres: $tag$ and E'' strings, nested comments, and a carriage return that ends a comment.
	// Otherwise, [names] and `names`.
	Postgres bool
}

// TokenKind is what a token is.
type TokenKind uint8

// The kinds of token.
const (
	Symbol TokenKind = iota // also a digit
	Word
	QuotedName
	Text
	Unclear // unfinished, or not to be read safely
)

// Token is a piece of SQL. Comments and spaces make none.
type Token struct {
	Kind       TokenKind
	Start, End int32
}

var dollarTag = lazyregexp.New(`^\$([A-Za-z_\x{80}-\x{10FFFF}][\w\x{80}-\x{10FFFF}]*)?\$`)

func startsWord(c byte) bool { return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80 }

// Lex splits SQL as the engine does.
func (s Syntax) Lex(sql string) (tokens []Token) {
	for at := 0; at < len(sql); {
		kind, n, skip := s.scan(sql[at:])
		if n < 0 {
			kind, n, skip = Unclear, len(sql)-at, false
		}
		if !skip {
			tokens = append(tokens, Token{kind, int32(at), int32(at + n)})
		}
		at += n
	}
	return tokens
}

// scan measures the first token; the length is negative if it does not end.
func (s Syntax) scan(rest string) (kind TokenKind, length int, skip bool) {
	switch c := rest[0]; {
	case c == 0: // the engine would stop here, and say nothing
		return Unclear, -1, false
	case strings.IndexByte(" \t\n\r\f\v", c) >= 0:
		return 0, 1, true
	case strings.HasPrefix(rest, "--"):
		if end := strings.IndexAny(rest, map[bool]string{true: "\n\r\x00", false: "\n\x00"}[s.Postgres]); end >= 0 {
			return 0, end, true
		}
		return 0, len(rest), true
	case strings.HasPrefix(rest, "/*"):
		return 0, s.comment(rest), true
	case c == '\'':
		return Text, quoted(rest, 1, '\'', false), false
	case c == '"' || c == '`' && !s.Postgres:
		return QuotedName, quoted(rest, 1, c, false), false
	case c == '[' && !s.Postgres:
		return QuotedName, through(rest, 1, "]"), false
	case s.Postgres && c|0x20 == 'e' && strings.HasPrefix(rest[1:], "'"):
		return Text, escaped(rest), false
	case s.Postgres && c|0x20 == 'u' && strings.HasPrefix(rest[1:], `&"`): // its escapes can spell any name
		return Unclear, -1, false
	case s.Postgres && c == '$':
		if tag := dollarTag().FindString(rest); tag != "" {
			return Text, through(rest, len(tag), tag), false
		}
	case startsWord(c):
		for length < len(rest) && (startsWord(rest[length]) || rest[length] == '$' || rest[length]-'0' < 10) {
			length++
		}
		return Word, length, false
	}
	return Symbol, 1, false
}

func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return -1
}

func quoted(text string, from int, quote byte, backslashes bool) int {
	for i := from; i < len(text) && text[i] != 0; i++ {
		switch {
		case backslashes && text[i] == '\\', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return -1
}

// continuation joins two strings across a line break, and the second keeps the first's escapes.
var continuation = lazyregexp.New(`^(?:[ \t\f\v]|--[^\n\r]*)*[\n\r](?:[\s\v]|--[^\n\r]*[\n\r])*'`)

func escaped(text string) int {
	end := quoted(text, 2, '\'', true)
	for end >= 0 {
		gap := continuation().FindString(text[end:])
		if gap == "" {
			break
		}
		end = quoted(text, end+len(gap), '\'', true)
	}
	return end
}

func (s Syntax) comment(text string) int {
	for i, depth := 2, 1; i+1 < len(text) && text[i] != 0; i++ {
		switch text[i : i+2] {
		case "/*":
			if s.Postgres {
				depth, i = depth+1, i+1
			}
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}
