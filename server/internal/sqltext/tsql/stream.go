package tsql

import (
	"fmt"
	"slices"
	"strings"
)

// Stream is a run of tokens with their source. Every index is safe: out of range gives End.
type Stream struct {
	Source string
	Tokens []Token
}

// At returns token i.
func (s *Stream) At(i int) Token {
	if uint(i) < uint(len(s.Tokens)) {
		return s.Tokens[i]
	}
	return Token{}
}

// Text returns token i as written.
func (s *Stream) Text(i int) string {
	t := s.At(i)
	return s.Source[t.Start:t.End]
}

// Is reports whether token i is one of the words, unquoted. They are given in upper case, and need
// not be keywords.
func (s *Stream) Is(i int, words ...string) bool {
	t := s.At(i)
	if t.Kind != Word {
		return false
	}
	if t.keyword != 0 {
		return slices.Contains(words, t.Keyword())
	}
	text := s.Source[t.Start:t.End]
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) == len(text) && strings.EqualFold(word, text)
	})
}

// IsSymbol reports whether token i is one of the characters.
func (s *Stream) IsSymbol(i int, symbols string) bool {
	t := s.At(i)
	return t.Kind == Symbol && strings.IndexByte(symbols, s.Source[t.Start]) >= 0
}

// isValue reports whether token i is a number or a variable.
func (s *Stream) isValue(i int) bool { return s.At(i).Kind == Number || s.At(i).Kind == Variable }

// Identifier returns the name that token i stands for, without its quotes.
func (s *Stream) Identifier(i int) string {
	text := s.Text(i)
	if s.At(i).Kind != Quoted {
		return text
	}
	closing := text[len(text)-1:]
	return strings.ReplaceAll(text[1:len(text)-1], closing+closing, closing)
}

// keywordEvenIfQuoted is Token.Keyword for the places where [XLOCK] may mean XLOCK.
func (s *Stream) keywordEvenIfQuoted(i int) string {
	if s.At(i).Kind == Quoted {
		return keywords[lookupKeyword(s.Identifier(i))]
	}
	return s.At(i).Keyword()
}

// isNamed reports whether token i is one of the names, quoted or not.
func (s *Stream) isNamed(i int, names ...string) bool {
	if !s.At(i).IsName() {
		return false
	}
	text := s.Identifier(i)
	return slices.ContainsFunc(names, func(name string) bool {
		return len(name) == len(text) && strings.EqualFold(name, text)
	})
}

// NameAt reads a dotted name and returns its parts and the index after it. A part that was left
// out, as in master..sp_who, is "".
func (s *Stream) NameAt(i int) (parts []string, next int) {
	for s.At(i).IsName() {
		parts = append(parts, s.Identifier(i))
		if i++; !s.IsSymbol(i, ".") {
			break
		}
		for i++; s.IsSymbol(i, "."); i++ {
			parts = append(parts, "")
		}
		if !s.At(i).IsName() {
			parts = append(parts, "")
		}
	}
	return parts, i
}

// SkipGroup returns the index after the parenthesised group at i, or i if none starts there.
func (s *Stream) SkipGroup(i int) int {
	if !s.IsSymbol(i, "(") {
		return i
	}
	for depth := 0; i < len(s.Tokens); i++ {
		if s.IsSymbol(i, "(") {
			depth++
		} else if s.IsSymbol(i, ")") {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return i
}

// skipOptional returns the index after token i if that is one of the keywords, else i.
func (s *Stream) skipOptional(i int, words ...string) int {
	if s.Is(i, words...) {
		return i + 1
	}
	return i
}

// firstStatement is the index of the first token that is not a semicolon.
func (s *Stream) firstStatement() int {
	i := 0
	for s.IsSymbol(i, ";") {
		i++
	}
	return i
}

// Refusal names the word that stopped some SQL, and why.
type Refusal struct {
	Word   string
	Line   int
	Reason string
	offset int // of the word in the source
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s on line %d %s", r.Word, r.Line, r.Reason) }

func (s *Stream) refuse(i int, reason string) *Refusal {
	const longestWord = 60
	t := s.At(i)
	word := s.Text(i)
	switch {
	case t.doubt == strayCharacter:
		word = fmt.Sprintf("%+q", word)
	case t.doubt == loneReturn || t.doubt == openComment:
		word = word[:2]
	case t.doubt == openString || t.doubt == openName || t.Kind == String:
		word = "The quote" // what follows may be a password
	case t.keyword != 0:
		word = t.Keyword()
	case len(word) > longestWord:
		word = strings.ToValidUTF8(word[:longestWord], "") + "..."
	}
	return &Refusal{Word: word, Line: LineAt(s.Source, int(t.Start)), Reason: reason, offset: int(t.Start)}
}

func (s *Stream) refuseUnclear(i int) *Refusal { return s.refuse(i, doubts[s.At(i).doubt]) }

// Spells reports whether the tokens from i are these words, known keywords or not.
func (s *Stream) Spells(i int, words ...string) bool {
	for n, word := range words {
		if !strings.EqualFold(s.Text(i+n), word) {
			return false
		}
	}
	return true
}
