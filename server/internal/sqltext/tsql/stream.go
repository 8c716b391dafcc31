package tsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Stream is a cursor that knows T-SQL.
type Stream struct{ sqltext.Cursor }

// NewStream lexes some T-SQL.
func NewStream(source string) *Stream {
	return &Stream{sqltext.Cursor{Source: source, Tokens: Lex(source)}}
}

// wordAt is token i in upper case if it is a known word, else "".
func (s *Stream) wordAt(i int) string { return spelling(s.At(i).Keyword) }

// Is reports whether token i is one of the words, unquoted. They are given in upper case, and need
// not be keywords.
func (s *Stream) Is(i int, words ...string) bool {
	t := s.At(i)
	if t.Kind != sqltext.Word {
		return false
	}
	if t.Keyword != 0 {
		return slices.Contains(words, spelling(t.Keyword))
	}
	return s.Cursor.Is(i, words...)
}

// isValue reports whether token i is a number or a variable.
func (s *Stream) isValue(i int) bool {
	return s.At(i).Kind == sqltext.Number || s.At(i).Kind == sqltext.Variable
}

// keywordEvenIfQuoted is Token.Keyword for the places where [XLOCK] may mean XLOCK.
func (s *Stream) keywordEvenIfQuoted(i int) string {
	if s.At(i).Kind == sqltext.Quoted {
		return spelling(lookupKeyword(s.Identifier(i)))
	}
	return s.wordAt(i)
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

func (s *Stream) refuse(i int, reason string) *sqltext.Refusal {
	const longestWord = 60
	t := s.At(i)
	word := s.Text(i)
	switch {
	case t.Doubt == strayCharacter:
		word = fmt.Sprintf("%+q", word)
	case t.Doubt == loneReturn || t.Doubt == openComment:
		word = word[:2]
	case t.Doubt == openString || t.Doubt == openName || t.Kind == sqltext.String:
		word = "The quote" // what follows may be a password
	case t.Keyword != 0:
		word = spelling(t.Keyword)
	case len(word) > longestWord:
		word = strings.ToValidUTF8(word[:longestWord], "") + "..."
	}
	offset := int(t.Start)
	return &sqltext.Refusal{Word: word, Line: sqltext.LineAt(s.Source, offset), Reason: reason, Offset: offset}
}

func (s *Stream) refuseUnclear(i int) *sqltext.Refusal { return s.refuse(i, doubts[s.At(i).Doubt]) }
