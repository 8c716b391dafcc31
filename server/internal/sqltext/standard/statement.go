package standard

import (
	"errors"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// Statement is one statement of a script.
type Statement struct {
	sqltext.Cursor
	line int
}

// SQL is the statement's text.
func (s *Statement) SQL() string { return s.Source[s.Tokens[0].Start:s.Tokens[len(s.Tokens)-1].End] }

// Name is a word or a quoted name, in lower case; else "".
func (s *Statement) Name(i int) string {
	if kind := s.At(i).Kind; kind != sqltext.Word && kind != sqltext.Quoted {
		return ""
	}
	return strings.ToLower(s.Identifier(i))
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

// Line turns an offset in the statement into a line of the caller's SQL.
func (s *Statement) Line(offset int) int {
	sql := s.SQL()
	return s.line + strings.Count(sql[:min(max(offset, 0), len(sql))], "\n")
}

// LineOf is a token's line in the caller's SQL.
func (s *Statement) LineOf(token int) int {
	return s.Line(int(s.Tokens[token].Start - s.Tokens[0].Start))
}

// Refuse names a token and its line.
func (s *Statement) Refuse(i int, reason string) *sqltext.Refusal {
	const longestWord = 40
	word := s.Text(i)
	switch kind := s.At(i).Kind; {
	case kind == sqltext.Unclear || kind == sqltext.String:
		word = "The text" // which may hold a password
	case len(word) > longestWord:
		word = strings.ToValidUTF8(word[:longestWord], "") + "..."
	}
	return &sqltext.Refusal{Word: word, Line: s.LineOf(i), Reason: reason, Offset: int(s.At(i).Start)}
}

// Split cuts SQL at each semicolon that is outside brackets and the body of a trigger or function.
func (s Syntax) Split(sql string) (script []*Statement, _ error) {
	if len(sql) > sqltext.MaxScriptBytes {
		return nil, errors.New("not run: the SQL is over the limit of 4 MB")
	}
	sql = strings.TrimPrefix(sql, "\uFEFF")
	all := &sqltext.Cursor{Source: sql, Tokens: s.Lex(sql)}
	line := 1
	counted := uint32(0)
	for first := 0; first < len(all.Tokens); {
		end := s.endOfStatement(all, first)
		if end > first {
			start := all.Tokens[first].Start
			line += strings.Count(sql[counted:start], "\n")
			counted = start
			script = append(script, &Statement{sqltext.Cursor{Source: sql, Tokens: all.Tokens[first:end]}, line})
		}
		first = end + 1
	}
	if len(script) == 0 {
		return nil, errors.New("not run: the SQL has no statement")
	}
	return script, nil
}

// endOfStatement is the index of its semicolon, or the end.
func (s Syntax) endOfStatement(all *sqltext.Cursor, first int) int {
	isTrigger := s.triggerBodies && (all.Is(first+1, "TRIGGER") || all.Is(first+2, "TRIGGER"))
	depth := 0
	inBody := false
	for i := first; i < len(all.Tokens); i++ {
		switch {
		case all.IsSymbol(i, ";") && depth <= 0 && !inBody:
			return i
		case all.IsSymbol(i, "("):
			depth++
		case all.IsSymbol(i, ")"):
			depth--
		case inBody:
			endsBody := all.Is(i, "END") && all.Is(i-1, ";", "ATOMIC")
			inBody = !endsBody
		case all.Is(i, "BEGIN") && all.Is(first, "CREATE"):
			inBody = isTrigger || all.Is(i+1, "ATOMIC")
		}
	}
	return len(all.Tokens)
}
