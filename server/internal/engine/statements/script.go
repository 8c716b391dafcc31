package statements

import (
	"errors"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

// Statement is one statement of a script.
type Statement struct {
	source string
	Tokens []Token
	line   int
}

// SQL is its text.
func (s *Statement) SQL() string { return s.source[s.Tokens[0].Start:s.Tokens[len(s.Tokens)-1].End] }

// Text is a token as written, or "" past either end.
func (s *Statement) Text(i int) string {
	if i < 0 || i >= len(s.Tokens) {
		return ""
	}
	return s.source[s.Tokens[i].Start:s.Tokens[i].End]
}

// Is reports whether a token is one of the words or symbols, unquoted.
func (s *Statement) Is(i int, words ...string) bool {
	text := s.Text(i)
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

// Name is a word or a quoted name, in lower case; else "".
func (s *Statement) Name(i int) string {
	switch text := s.Text(i); {
	case text == "":
	case s.Tokens[i].Kind == Word:
		return strings.ToLower(text)
	case s.Tokens[i].Kind == QuotedName:
		return strings.ToLower(text[1 : len(text)-1])
	}
	return ""
}

// Mentions reports whether any token is one of the words.
func (s *Statement) Mentions(words ...string) bool {
	for i := range s.Tokens {
		if s.Is(i, words...) {
			return true
		}
	}
	return false
}

// IsQuery reports whether it starts as a statement that returns rows does.
func (s *Statement) IsQuery() bool { return s.Is(0, "SELECT", "VALUES", "TABLE", "(") }

// ControlsTransaction reports whether it begins or ends a transaction or a savepoint.
func (s *Statement) ControlsTransaction() bool {
	if s.Is(1, "PREPARED") { // another transaction, which is a change like any other
		return false
	}
	return s.Is(0, "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE") ||
		s.Is(0, "PREPARE") && s.Is(1, "TRANSACTION")
}

// Commits reports whether it can make a transaction's work stay.
func (s *Statement) Commits() bool {
	return s.ControlsTransaction() && s.Is(0, "COMMIT", "END", "RELEASE", "PREPARE")
}

// RollsBack reports whether it undoes the session's whole transaction.
func (s *Statement) RollsBack() bool {
	return s.Is(0, "ROLLBACK", "ABORT") && !s.Mentions("TO", "PREPARED")
}

// Line is that of a byte of the statement, in the caller's SQL.
func (s *Statement) Line(offset int) int {
	sql := s.SQL()
	return s.line + strings.Count(sql[:min(max(offset, 0), len(sql))], "\n")
}

func (s *Statement) lineOf(token int) int {
	return s.Line(int(s.Tokens[token].Start - s.Tokens[0].Start))
}

// Refuse names a token and its line.
func (s *Statement) Refuse(i int, reason string) *tsql.Refusal {
	word := result.Clip(s.Text(i), 40)
	if s.Tokens[i].Kind == Unclear || s.Tokens[i].Kind == Text {
		word = "The text" // which may hold a password
	}
	return &tsql.Refusal{Word: word, Line: s.lineOf(i), Reason: reason}
}

// Split cuts SQL at each semicolon that is outside brackets and the body of a trigger or function.
func (s Syntax) Split(sql string) (script []*Statement, _ error) {
	if len(sql) > tsql.MaxScriptBytes {
		return nil, errors.New("not run: the SQL is over the limit of 4 MB")
	}
	sql = strings.TrimPrefix(sql, "\uFEFF")
	all := &Statement{source: sql, Tokens: s.Lex(sql)}
	first, depth, body, line, counted := 0, 0, 0, 1, int32(0)
	for i := 0; i <= len(all.Tokens); i++ {
		switch {
		case i == len(all.Tokens) || all.Is(i, ";") && depth <= 0 && body == 0:
			if i > first {
				start := all.Tokens[first].Start
				line, counted = line+strings.Count(sql[counted:start], "\n"), start
				script = append(script, &Statement{sql, all.Tokens[first:i], line})
			}
			first, depth = i+1, 0
		case all.Is(i, "("):
			depth++
		case all.Is(i, ")"):
			depth--
		case body == 0 && all.Is(i, "BEGIN") && all.Is(first, "CREATE") && (all.Is(i+1, "ATOMIC") || !s.Postgres && (all.Is(first+1, "TRIGGER") || all.Is(first+2, "TRIGGER"))):
			body++
		case body > 0 && all.Is(i, "END") && all.Is(i-1, ";", "ATOMIC"):
			body--
		}
	}
	if len(script) == 0 {
		return nil, errors.New("not run: the SQL has no statement")
	}
	return script, nil
}
