package tsql

import (
	"errors"
	"fmt"
	"strings"
)

// MaxScriptBytes is the most SQL that one call may carry.
const MaxScriptBytes = 4 << 20

// Script is a caller's SQL, split at its GO lines.
type Script struct {
	Source  string
	Batches []Batch
}

// Batch is what goes to the server in one request.
type Batch struct {
	Stream
	SQL       string
	FirstLine int // of SQL within the script
	start     int
}

// Parse splits src into batches. Batches without a token are dropped.
func Parse(src string) (*Script, error) {
	if len(src) > MaxScriptBytes {
		return nil, fmt.Errorf("the SQL is %.1f MB and the limit is 4 MB; send it in parts", float64(len(src))/(1<<20))
	}
	src = strings.TrimPrefix(src, "\uFEFF")
	all := Stream{Source: src, Tokens: Lex(src)}
	if at := strings.IndexByte(src, 0); at >= 0 {
		return nil, fmt.Errorf("line %d holds a NUL character; write it as CHAR(0)", LineAt(src, at))
	}
	script := &Script{Source: src}
	firstToken, start, line, counted := 0, 0, 1, 0
	add := func(endToken, end int) {
		if endToken == firstToken {
			return
		}
		line += strings.Count(src[counted:start], "\n")
		counted = start
		script.Batches = append(script.Batches, Batch{
			Stream: Stream{Source: src, Tokens: all.Tokens[firstToken:endToken]},
			SQL:    src[start:end], FirstLine: line, start: start,
		})
	}
	for i, t := range all.Tokens {
		if t.Keyword() != "GO" || !startsLine(src, int(t.Start)) {
			continue
		}
		if all.At(i+1).Kind == Number && !strings.ContainsAny(src[t.End:all.At(i+1).Start], "\r\n") {
			return nil, all.refuse(i, "has a repeat count, which is not supported; use a WHILE loop")
		}
		if endsLine(&all, i) {
			add(i, int(t.Start))
			firstToken, start = i+1, int(t.End)
		}
	}
	add(len(all.Tokens), len(src))
	if len(script.Batches) == 0 {
		return nil, errors.New("the SQL holds no statement")
	}
	return script, nil
}

func startsLine(src string, at int) bool {
	before := strings.TrimRight(src[:at], " \t")
	return before == "" || before[len(before)-1] == '\n' || before[len(before)-1] == '\r'
}

// endsLine reports whether only comments follow token i on its line.
func endsLine(s *Stream, i int) bool {
	next := s.At(i + 1)
	return next.Kind == End || strings.ContainsAny(s.Source[s.At(i).End:next.Start], "\r\n")
}

// After returns the batch with a statement put in front of it on its first line, so that line
// numbers hold. Only a batch's first statement may call a procedure without EXEC, so that is added.
func (b *Batch) After(statement string) string {
	first := b.firstStatement()
	if !b.callsWithoutExec(first) {
		return statement + b.SQL
	}
	at := int(b.At(first).Start) - b.start
	return statement + b.SQL[:at] + "EXEC " + b.SQL[at:]
}

// callsWithoutExec reports whether a batch that starts at token i runs it as a procedure.
func (s *Stream) callsWithoutExec(i int) bool {
	return s.At(i).IsName() && !s.Is(i, "THROW") && !s.IsSymbol(i+1, ":") && !s.startsUnreservedStatement(i)
}

// startsUnreservedStatement recognises the statements whose first word is not reserved.
// All of them write.
func (s *Stream) startsUnreservedStatement(i int) bool {
	switch s.At(i).Keyword() {
	case "ENABLE", "DISABLE":
		return s.Is(i+1, "TRIGGER")
	case "GET", "MOVE":
		return s.Is(i+1, "CONVERSATION")
	case "SEND":
		return s.Is(i+1, "ON") && s.Is(i+2, "CONVERSATION")
	case "RENAME":
		return s.Is(i+1, "OBJECT", "DATABASE")
	case "RECEIVE":
		isColumn := s.IsSymbol(i-1, ",.=") || s.Is(i-1, "SELECT", "AS", "WHERE", "AND", "OR", "BY", "WHEN", "THEN", "FROM", "JOIN") ||
			s.At(i+1).Kind == End || s.IsSymbol(i+1, ",.=<>!);") || s.Is(i+1, "FROM", "AS", "IS", "IN", "ON", "WHERE", "END")
		return !isColumn
	}
	return false
}
