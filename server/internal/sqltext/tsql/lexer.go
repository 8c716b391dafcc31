// Package tsql reads T-SQL as tokens: it splits batches, tells reads from writes, and quotes names.
package tsql

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

type class = sqltext.Class

// doubt says why a token is Unclear.
type doubt = uint8

const (
	openString doubt = iota + 1
	openName
	openComment
	loneReturn
	gluedNumber
	strayCharacter
	falseKeyword
)

var doubts = [...]string{
	openString:     "starts a string that never ends",
	openName:       "starts a quoted name that never ends",
	openComment:    "starts a comment that never ends",
	loneReturn:     "starts a comment that ends in a lone carriage return; end it with a line feed",
	gluedNumber:    "is a number that runs into what follows; put a space after it",
	strayCharacter: "is not a character of T-SQL outside a string or a quoted name",
	falseKeyword:   "may be read as a keyword; put a space after the keyword, or the name in [brackets]",
}

// Lex splits src into tokens. It never fails: what it cannot be sure of becomes an Unclear token.
func Lex(src string) []sqltext.Token {
	l := lexer{src: src, lastLineFeed: strings.LastIndexByte(src, '\n')}
	tokens := make([]sqltext.Token, 0, len(src)) // never grows; pages that stay unused cost nothing
	for l.pos < len(src) {
		start := l.pos
		if src[start] == ' ' {
			l.pos++
		} else if c := l.scan(); c.Kind != sqltext.End {
			tokens = append(tokens, sqltext.Token{Start: uint32(start), End: uint32(l.pos), Class: c})
		}
	}
	return tokens
}

type lexer struct {
	src          string
	pos          int
	lastLineFeed int
}

func unclear(why doubt) class { return class{Kind: sqltext.Unclear, Doubt: why} }

func (l *lexer) at(offset int) byte {
	if l.pos+offset < len(l.src) {
		return l.src[l.pos+offset]
	}
	return 0
}

// scan consumes one token, or some space or a comment, for which it returns the zero class.
func (l *lexer) scan() class {
	switch c := l.src[l.pos]; {
	case c == 0 || c == 0x7f:
		l.pos++
		return unclear(strayCharacter)
	case c <= ' ': // SQL Server takes every control character for a space
		l.pos++
		return class{}
	case c == '\'':
		return l.delimited('\'', sqltext.String, openString)
	case (c == 'N' || c == 'n') && l.at(1) == '\'':
		l.pos++
		return l.delimited('\'', sqltext.String, openString)
	case isLetter(c) || c == '_' || c == '#':
		return l.word()
	case isDigit(c) || c == '.' && isDigit(l.at(1)):
		return l.number()
	case c == '@':
		l.skipWord()
		return class{Kind: sqltext.Variable}
	case c == '[':
		return l.delimited(']', sqltext.Quoted, openName)
	case c == '"':
		return l.delimited('"', sqltext.Quoted, openName)
	case c == '-' && l.at(1) == '-':
		return l.lineComment()
	case c == '/' && l.at(1) == '*':
		return l.blockComment()
	case c == '$' || c == '\\':
		l.pos++
		return l.afterCurrency()
	case c >= utf8.RuneSelf:
		return l.nonASCII()
	}
	l.pos++
	return class{Kind: sqltext.Symbol}
}

func (l *lexer) nonASCII() class {
	r, size := utf8.DecodeRuneInString(l.src[l.pos:])
	if unicode.IsLetter(r) {
		return l.word()
	}
	byteOrderMark := r == '\uFEFF' && l.pos == 0
	l.pos += size
	switch {
	case unicode.IsSpace(r) || byteOrderMark:
		return class{}
	case unicode.Is(unicode.Sc, r):
		return l.afterCurrency()
	}
	return unclear(strayCharacter)
}

// afterCurrency catches "$--1": a money literal may take the first minus as its sign,
// and then no comment starts.
func (l *lexer) afterCurrency() class {
	if strings.HasPrefix(strings.TrimLeft(l.src[l.pos:], " "), "--") {
		return unclear(gluedNumber)
	}
	return class{Kind: sqltext.Symbol}
}

func (l *lexer) word() class {
	start := l.pos
	for isLetter(l.at(0)) || l.at(0) == '_' {
		l.pos++
	}
	// Engines differ on whether EXEC@p is one word. Only SELECT@@x is harmless either way.
	if l.at(0) == '@' {
		if k := lookupKeyword(l.src[start:l.pos]); spelling(k) == "SELECT" {
			return class{Kind: sqltext.Word, Keyword: k}
		} else if k.IsReserved() {
			l.skipWord()
			return unclear(falseKeyword)
		}
	}
	ascii := l.skipWord()
	word := l.src[start:l.pos]
	if ascii {
		return class{Kind: sqltext.Word, Keyword: lookupKeyword(word)}
	}
	if imitatesKeyword(word) {
		return unclear(falseKeyword)
	}
	return class{Kind: sqltext.Word}
}

func (l *lexer) skipWord() (ascii bool) {
	ascii = true
	for l.pos < len(l.src) {
		if c := l.src[l.pos]; c < utf8.RuneSelf {
			if !isWordByte(c) {
				break
			}
			l.pos++
			continue
		}
		r, size := utf8.DecodeRuneInString(l.src[l.pos:])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) {
			break
		}
		ascii = false
		l.pos += size
	}
	return ascii
}

// number stops where SQL Server does, so 1DELETE is two tokens. Where the number itself could
// swallow a letter or a sign (0xDROP, 1EXEC, 1e--1), engines differ and the token is Unclear.
func (l *lexer) number() class {
	if l.at(0) == '0' && lower(l.at(1)) == 'x' {
		l.pos += 2
		l.skip(isHexDigit)
		if isLetter(l.at(0)) || l.at(0) == '\\' { // a backslash continues the digits on the next line
			l.skipWord()
			return unclear(gluedNumber)
		}
		return class{Kind: sqltext.Number}
	}
	l.skip(isDigit)
	if l.at(0) == '.' {
		l.pos++
		l.skip(isDigit)
	}
	if lower(l.at(0)) == 'e' {
		l.pos++
		if l.at(0) == '+' || l.at(0) == '-' {
			l.pos++
		}
		if !isDigit(l.at(0)) {
			l.skipWord()
			return unclear(gluedNumber)
		}
		l.skip(isDigit)
	}
	return class{Kind: sqltext.Number}
}

func (l *lexer) skip(match func(byte) bool) {
	for match(l.at(0)) {
		l.pos++
	}
}

// delimited reads to the closing character, which is escaped by doubling it.
func (l *lexer) delimited(closing byte, kind sqltext.Kind, open doubt) class {
	for {
		l.pos++
		n := strings.IndexByte(l.src[l.pos:], closing)
		if n < 0 {
			l.pos = len(l.src)
			return unclear(open)
		}
		l.pos += n + 1
		if l.at(0) != closing {
			return class{Kind: kind}
		}
	}
}

// lineComment ends at CR or LF. An engine that ends it only at LF would read what lies between
// the two as comment, so text there is in doubt.
func (l *lexer) lineComment() class {
	for l.pos < len(l.src) && l.src[l.pos] != '\r' && l.src[l.pos] != '\n' {
		l.pos++
	}
	after := l.pos
	for after < len(l.src) && l.src[after] == '\r' {
		after++
	}
	if after < l.lastLineFeed && l.src[after] != '\n' {
		return unclear(loneReturn)
	}
	return class{}
}

func (l *lexer) blockComment() class {
	for depth := 0; l.pos < len(l.src); {
		switch c := l.src[l.pos]; {
		case c == '/' && l.at(1) == '*':
			depth++
			l.pos += 2
		case c == '*' && l.at(1) == '/':
			l.pos += 2
			depth--
			if depth == 0 {
				return class{}
			}
		default:
			l.pos++
		}
	}
	return unclear(openComment)
}

// lower puts an ASCII letter in lower case. It never turns another byte into a letter.
func lower(c byte) byte { return c | 0x20 }

func isLetter(c byte) bool   { return 'a' <= lower(c) && lower(c) <= 'z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= lower(c) && lower(c) <= 'f' }
func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '#' || c == '@' || c == '$'
}
