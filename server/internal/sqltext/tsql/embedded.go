package tsql

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file reads the SQL that a statement hands to the server as text, as in EXEC ('...').

const (
	// deepestEmbedding bounds the cost: each level lexes its text once more.
	deepestEmbedding = 4
	// longestJoin is where the + operator cuts Unicode text off. Longer text is refused, since its first
	// part alone may write even if the whole does not.
	longestJoin = 4000
)

const (
	badParameterList = "has a parameter list that is more than names and types; write it as N'@a int, @b date'"
	nestedTooDeeply  = "nests SQL in strings too deeply; send the inner SQL directly"
	continuesLine    = "starts text with a backslash at the end of a line, which the server drops; remove it"
	changesCodePage  = "starts text whose characters a code page may turn into others; put N before it"
	joinsTooMuch     = "starts joined text that the server may cut off; write it as one N'...' literal"
)

// embedded is the text of one string literal, or of several joined by +.
type embedded struct {
	Stream
	outer       *Stream
	first, last int // the literals' tokens in outer
}

// stringAt returns the value of the string literal at i. It refuses one that a server might read differently.
func (s *Stream) stringAt(i int) (string, *sqltext.Refusal) {
	prefix, body, _ := strings.Cut(s.Text(i), "'")
	switch {
	case strings.Contains(body, "\\\n") || strings.Contains(body, "\\\r"):
		return "", s.refuse(i, continuesLine)
	case prefix == "" && !isASCII(body): // U+02BC becomes a quote in code page 1252
		return "", s.refuse(i, changesCodePage)
	}
	return strings.ReplaceAll(body[:len(body)-1], "''", "'"), nil
}

// embeddedAt reads the literals from token i. It gives nil, and no refusal, for any other expression.
func (s *Stream) embeddedAt(i int) (*embedded, *sqltext.Refusal) {
	e := &embedded{outer: s, first: i, last: i}
	for s.At(e.last).Kind == sqltext.String && s.IsSymbol(e.last+1, "+") {
		e.last += 2
	}
	if s.At(e.last).Kind != sqltext.String || !s.endsArgument(e.last+1) {
		return nil, nil
	}
	var text strings.Builder
	text.WriteByte(' ') // Lex forgives a byte order mark at the very start, which a server need not
	for at := e.first; at <= e.last; at += 2 {
		value, refusal := s.stringAt(at)
		if refusal != nil {
			return nil, refusal
		}
		text.WriteString(value)
	}
	if e.last > e.first && text.Len() > longestJoin {
		return nil, s.refuse(i, joinsTooMuch)
	}
	e.Source = text.String()
	e.Tokens = Lex(e.Source)
	return e, nil
}

// locate moves a refusal of the embedded text to its place in the text around it.
func (e *embedded) locate(r *sqltext.Refusal) *sqltext.Refusal {
	if r == nil {
		return nil
	}
	r.Offset = e.outerOffset(r.Offset)
	r.Line = sqltext.LineAt(e.outer.Source, r.Offset)
	return r
}

func (e *embedded) outerOffset(offset int) int {
	source := e.outer.Source
	decoded := 1 // the space in front
	for i := e.first; i <= e.last; i += 2 {
		literal := e.outer.At(i)
		opening := int(literal.Start) + strings.IndexByte(e.outer.Text(i), '\'')
		for at := opening + 1; at < int(literal.End)-1; at++ {
			if decoded == offset {
				return at
			}
			decoded++
			if source[at] == '\'' {
				at++
			}
		}
	}
	return int(e.outer.At(e.first).Start)
}

// statementArguments are the names that sp_executesql and its kin have for their first argument.
var statementArguments = []string{"@stmt", "@statement", "@tsql"}

// argumentText reads the arguments "statement [, parameter list]" of the routine named at token call,
// as embeddedAt does. They go by position, whatever names they are given.
func (s *Stream) argumentText(call int) (*embedded, *sqltext.Refusal) {
	at := call + 1
	if s.isNamed(call, describingFunction) && s.IsSymbol(at, "(") {
		at++
	}
	text, refusal := s.embeddedAt(s.skipArgumentName(at, statementArguments...))
	if text == nil || !s.IsSymbol(text.last+1, ",") {
		return text, refusal
	}
	if refusal := s.checkParameterList(call, text.last+2); refusal != nil {
		return nil, refusal
	}
	return text, nil
}

// checkParameterList refuses a list that is more than declarations. The server runs "(list)statement",
// so a list could close the parenthesis and add statements of its own.
func (s *Stream) checkParameterList(call, i int) *sqltext.Refusal {
	i = s.skipArgumentName(i, "@params", "@parameters", "@browse_information_mode")
	if (s.Is(i, "NULL", "DEFAULT") || s.At(i).Kind == sqltext.Number) && s.endsArgument(i+1) {
		return nil
	}
	if s.At(i).Kind != sqltext.String || !s.endsArgument(i+1) {
		return s.refuse(call, badParameterList)
	}
	list, refusal := s.stringAt(i)
	if refusal == nil && !isParameterList(list) {
		return s.refuse(call, badParameterList)
	}
	return refusal
}

func isParameterList(list string) bool {
	source := "(" + list + ")\n"
	s := *NewStream(source)
	depth := 0
	for i, t := range s.Tokens {
		switch {
		case s.IsSymbol(i, "("):
			depth++
		case s.IsSymbol(i, ")"):
			depth--
		case t.Kind == sqltext.Unclear || s.IsSymbol(i, ";"):
			return false
		case i == 1 && t.Kind != sqltext.Variable:
			return false
		case t.Keyword.IsReserved() && !s.Is(i, "AS", "CURSOR", "DOUBLE", "NATIONAL", "NULL", "VARYING"):
			return false
		}
		if depth == 0 {
			return int(t.Start) == len("(")+len(list)
		}
	}
	return false
}

// isArgumentName reports whether token i starts "@name =", for one of the names in lower case.
func (s *Stream) isArgumentName(i int, names ...string) bool {
	isAssigned := s.At(i).Kind == sqltext.Variable && s.IsSymbol(i+1, "=")
	return isAssigned && slices.Contains(names, strings.ToLower(s.Text(i)))
}

func (s *Stream) skipArgumentName(i int, names ...string) int {
	if s.isArgumentName(i, names...) {
		return i + 2
	}
	return i
}

// endsCall reports whether token i is past the arguments of a procedure.
func (s *Stream) endsCall(i int) bool {
	t := s.At(i)
	isLabel := t.Kind == sqltext.Word && s.IsSymbol(i+1, ":")
	isKeyword := t.Keyword.IsReserved() && !s.Is(i, "AS", "COLLATE", "DEFAULT", "NULL")
	return t.Kind == sqltext.End || s.IsSymbol(i, ";") || isLabel || isKeyword
}

func (s *Stream) endsArgument(i int) bool { return s.IsSymbol(i, ",)") || s.endsCall(i) }
