// Package standard reads the SQL of PostgreSQL and SQLite, whose statements end at a semicolon.
package standard

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// Syntax is where two engines split text differently.
type Syntax struct {
	escapeStrings  bool   // $tag$...$tag$, E'...' and U&"..."
	otherQuotes    bool   // [name] and `name`
	nestedComments bool   // /* /* */ */
	triggerBodies  bool   // CREATE TRIGGER ... BEGIN ...; END
	commentEnds    string // the characters that end a -- comment
	reserved       func() wordSet
}

// unfinished is the length of a token that does not end, or that cannot be read safely.
const unfinished = -1

// blank is the kind of white space and comments, which make no token.
const blank = sqltext.End

// Lex splits SQL as the engine does. Each digit of a number is a symbol.
func (s Syntax) Lex(sql string) (tokens []sqltext.Token) {
	reserved := s.reserved()
	for at := 0; at < len(sql); {
		kind, length := s.scan(sql[at:])
		if length == unfinished {
			kind = sqltext.Unclear
			length = len(sql) - at
		}
		token := sqltext.Token{Start: uint32(at), End: uint32(at + length), Class: sqltext.Class{Kind: kind}}
		if kind == sqltext.Word && reserved.has(sql[at:at+length]) {
			token.Keyword = sqltext.Reserved
		}
		if kind != blank {
			tokens = append(tokens, token)
		}
		at += length
	}
	return tokens
}

var dollarTag = lazyregexp.New(`^\$([A-Za-z_\x{80}-\x{10FFFF}][\w\x{80}-\x{10FFFF}]*)?\$`)

// scan measures the first token.
func (s Syntax) scan(rest string) (kind sqltext.Kind, length int) {
	switch c := rest[0]; {
	case c == 0: // the engine would stop here, and say nothing
		return sqltext.Unclear, unfinished
	case strings.IndexByte(" \t\n\r\f\v", c) >= 0:
		return blank, 1
	case strings.HasPrefix(rest, "--"):
		return blank, s.lineComment(rest)
	case strings.HasPrefix(rest, "/*"):
		return blank, s.blockComment(rest)
	case c == '\'':
		return sqltext.String, quoted(rest, 1, '\'', false)
	case c == '"', c == '`' && s.otherQuotes:
		return sqltext.Quoted, quoted(rest, 1, c, false)
	case c == '[' && s.otherQuotes:
		return sqltext.Quoted, through(rest, 1, "]")
	case s.escapeStrings && c|0x20 == 'e' && strings.HasPrefix(rest[1:], "'"):
		return sqltext.String, escaped(rest)
	case s.escapeStrings && c|0x20 == 'u' && strings.HasPrefix(rest[1:], `&"`): // its escapes can spell any name
		return sqltext.Unclear, unfinished
	case s.escapeStrings && c == '$':
		if tag := dollarTag().FindString(rest); tag != "" {
			return sqltext.String, through(rest, len(tag), tag)
		}
	case startsWord(c):
		for length < len(rest) && continuesWord(rest[length]) {
			length++
		}
		return sqltext.Word, length
	}
	return sqltext.Symbol, 1
}

func startsWord(c byte) bool { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80 }

func continuesWord(c byte) bool { return startsWord(c) || c == '$' || '0' <= c && c <= '9' }

// through measures text up to and including the first end after from.
func through(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return unfinished
}

// quoted measures text up to and including its closing quote. A doubled quote does not close it.
func quoted(text string, from int, quote byte, backslashes bool) int {
	for i := from; i < len(text) && text[i] != 0; i++ {
		switch {
		case backslashes && text[i] == '\\', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return unfinished
}

// continuation joins two strings across a line break, and the second keeps the first's escapes.
var continuation = lazyregexp.New(`^(?:[ \t\f\v]|--[^\n\r]*)*[\n\r](?:[\s\v]|--[^\n\r]*[\n\r])*'`)

// escaped measures an E'...' string, with the strings that continue it.
func escaped(text string) int {
	end := quoted(text, 2, '\'', true)
	for end != unfinished {
		gap := continuation().FindString(text[end:])
		if gap == "" {
			break
		}
		end = quoted(text, end+len(gap), '\'', true)
	}
	return end
}

func (s Syntax) lineComment(text string) int {
	if end := strings.IndexAny(text, s.commentEnds+"\x00"); end >= 0 {
		return end
	}
	return len(text)
}

func (s Syntax) blockComment(text string) int {
	depth := 1
	for i := 2; i+1 < len(text) && text[i] != 0; i++ {
		switch pair := text[i : i+2]; {
		case pair == "/*" && s.nestedComments:
			depth++
			i++
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth--
			i++
		}
	}
	return unfinished
}
