package sqltext

import (
	"slices"
	"strings"
)

// Cursor reads a run of tokens. Every index is safe: one out of range gives End.
type Cursor struct {
	Source string
	Tokens []Token
}

// At returns token i.
func (c *Cursor) At(i int) Token {
	if uint(i) < uint(len(c.Tokens)) {
		return c.Tokens[i]
	}
	return Token{}
}

// Text returns token i as written.
func (c *Cursor) Text(i int) string {
	t := c.At(i)
	return c.Source[t.Start:t.End]
}

// Is reports whether token i is one of the words or symbols, unquoted and in any case.
func (c *Cursor) Is(i int, words ...string) bool {
	text := c.Text(i)
	// Equal lengths keep out the letters of other alphabets that fold to ours.
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) == len(text) && strings.EqualFold(word, text)
	})
}

// IsSymbol reports whether token i is one of the characters.
func (c *Cursor) IsSymbol(i int, symbols string) bool {
	t := c.At(i)
	return t.Kind == Symbol && strings.IndexByte(symbols, c.Source[t.Start]) >= 0
}

// Spells reports whether the tokens from i are these words, in order.
func (c *Cursor) Spells(i int, words ...string) bool {
	for n, word := range words {
		if !c.Is(i+n, word) {
			return false
		}
	}
	return true
}

// Mentions reports whether any token is one of the words.
func (c *Cursor) Mentions(words ...string) bool {
	for i := range c.Tokens {
		if c.Is(i, words...) {
			return true
		}
	}
	return false
}

// Identifier returns the name that token i stands for, without its quotes.
func (c *Cursor) Identifier(i int) string {
	if c.At(i).Kind == Quoted {
		return Unquote(c.Text(i))
	}
	return c.Text(i)
}

// Unquote takes the delimiters off a name or a string, and undoes the doubling of the closing one.
func Unquote(text string) string {
	closing := text[len(text)-1:]
	return strings.ReplaceAll(text[1:len(text)-1], closing+closing, closing)
}

// NameAt reads a dotted name and returns its parts and the index after it. A part that was left
// out, as in master..sp_who, is "".
func (c *Cursor) NameAt(i int) (parts []string, next int) {
	for c.At(i).IsName() {
		parts = append(parts, c.Identifier(i))
		i++
		if !c.IsSymbol(i, ".") {
			break
		}
		for i++; c.IsSymbol(i, "."); i++ {
			parts = append(parts, "")
		}
		if !c.At(i).IsName() {
			parts = append(parts, "")
		}
	}
	return parts, i
}

// SkipGroup returns the index after the parenthesised group at i, or i if none starts there.
func (c *Cursor) SkipGroup(i int) int { return c.SkipGroupWithin(i, len(c.Tokens)) }

// SkipGroupWithin is SkipGroup that gives up after so many tokens, so that nested groups cost linear time.
func (c *Cursor) SkipGroupWithin(i, tokens int) int {
	if !c.IsSymbol(i, "(") {
		return i
	}
	end := min(i+tokens, len(c.Tokens))
	for depth := 0; i < end; i++ {
		switch {
		case c.IsSymbol(i, "("):
			depth++
		case c.IsSymbol(i, ")") && depth == 1:
			return i + 1
		case c.IsSymbol(i, ")"):
			depth--
		}
	}
	return i
}
