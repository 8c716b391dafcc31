package stepwise

import (
	"errors"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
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

// Refuse names a token and its line.
func (s *Statement) Refuse(i int, reason string) *tsql.Refusal {
	line := s.line + strings.Count(s.source[s.Tokens[0].Start:s.Tokens[i].Start], "\n")
	return &tsql.Refusal{Word: result.Clip(s.Text(i), 40), Line: line, Reason: reason}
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

func firstRefusal(script []*Statement, judge func(*Statement) *tsql.Refusal) *tsql.Refusal {
	for _, s := range script {
		if refusal := judge(s); refusal != nil {
			return refusal
		}
	}
	return nil
}

// escapes finds what could outlast a rollback, or be hiding something that could.
func (d *Driver) escapes(s *Statement) *tsql.Refusal {
	for i, token := range s.Tokens {
		if token.Kind == Unclear {
			return s.Refuse(i, "starts a string, name or comment that cannot be read to its end")
		} else if name := s.Name(i); name != "" && d.Escapes(name) {
			return s.Refuse(i, "can act outside the transaction")
		}
	}
	return nil
}

// mayWrite only tells which way a statement goes. What holds a read to reading is the engine.
func (d *Driver) mayWrite(s *Statement) *tsql.Refusal {
	if !s.Is(0, "SELECT", "WITH", "VALUES", "TABLE", "EXPLAIN", "(") && !d.Reports(s) {
		return s.Refuse(0, "does not start a read")
	}
	for i := range s.Tokens {
		if s.Is(i, "INSERT", "UPDATE", "DELETE", "MERGE", "INTO") || s.Is(0, "EXPLAIN") && s.Is(i, "CREATE", "EXECUTE", "REFRESH", "PRAGMA") {
			return s.Refuse(i, "may write")
		}
	}
	return d.escapes(s)
}

func (d *Driver) irreversible(s *Statement) *tsql.Refusal {
	if s.Is(0, "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "PREPARE") {
		return s.Refuse(0, "controls the transaction")
	} else if s.Is(0, "CALL", "DO", "COPY", "VACUUM", "CHECKPOINT", "LOAD", "PRAGMA", "ATTACH") {
		return s.Refuse(0, "does what a rollback may not undo")
	}
	return d.escapes(s)
}

func singleModification(script []*Statement) *tsql.Refusal {
	if len(script) > 1 {
		return script[1].Refuse(0, "starts a second statement")
	} else if script[0].Is(2, "REPLACE") && script[0].Is(1, "OR") {
		return script[0].Refuse(2, "deletes rows that are not counted")
	} else if !script[0].Is(0, "INSERT", "UPDATE", "DELETE", "MERGE") { // a WITH may hold writes that are not counted
		return script[0].Refuse(0, "does not start an INSERT, UPDATE, DELETE or MERGE")
	}
	return nil
}

func (d *Driver) unplannable(s *Statement) *tsql.Refusal {
	if !s.Is(0, "SELECT", "WITH", "VALUES", "TABLE", "(", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE") {
		return s.Refuse(0, "starts nothing that has a plan")
	}
	return d.escapes(s)
}
