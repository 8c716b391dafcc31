// Package sqltext is what all engines' SQL has in common: tokens, a cursor over them, names and
// refusals. What differs is a Dialect.
package sqltext

import (
	"fmt"
	"strings"
)

// MaxScriptBytes is the most SQL that one call may carry.
const MaxScriptBytes = 4 << 20

// Kind is the class of a token.
type Kind uint8

// The kinds of token. Comments and white space are not tokens.
const (
	End      Kind = iota // past the last token
	Word                 // a keyword or a bare name, #temp names included
	Quoted               // [name], "name" or `name`
	Variable             // @name or @@name
	String
	Number
	Symbol  // one character
	Unclear // text that is unfinished, or that a server might split another way
)

// Token is a span of the source.
type Token struct {
	Start, End uint32
	Class
}

// Class is what sort of token it is. It is a struct of its own so that the compiler keeps tokens in registers.
type Class struct {
	Keyword Keyword
	Kind    Kind
	// Doubt says why a token is Unclear, in its lexer's own terms.
	Doubt uint8
}

// Keyword is a word's number in its lexer's own table, with Reserved added if it cannot be a bare
// name. Zero is no keyword.
type Keyword uint16

// Reserved marks a Keyword.
const Reserved Keyword = 1 << 15

// IsReserved reports whether the word cannot be a name unless it is quoted.
func (k Keyword) IsReserved() bool { return k&Reserved != 0 }

// IsName reports whether the token can be an identifier.
func (t Token) IsName() bool { return t.Kind == Quoted || t.Kind == Word && !t.Keyword.IsReserved() }

// LineAt is the line of a byte offset, from 1.
func LineAt(source string, offset int) int { return 1 + strings.Count(source[:offset], "\n") }

// Refusal names the word that stopped some SQL, and why.
type Refusal struct {
	Word   string
	Line   int
	Reason string
	Offset int // of the word in the source
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s on line %d %s", r.Word, r.Line, r.Reason) }
