package tsql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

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
	if len(src) > sqltext.MaxScriptBytes {
		return nil, fmt.Errorf("the SQL is %.1f MB and the limit is 4 MB; send it in parts", float64(len(src))/(1<<20))
	}
	src = strings.TrimPrefix(src, "\uFEFF")
	all := *NewStream(src)
	if at := strings.IndexByte(src, 0); at >= 0 {
		return nil, fmt.Errorf("line %d holds a NUL character; write it as CHAR(0)", sqltext.LineAt(src, at))
	}
	goLines := findGo(&all)
	script := &Script{Source: src, Batches: make([]Batch, 0, len(goLines)+1)}
	firstToken := 0 // of the batch being read
	start := 0      // its offset
	line := 1
	counted := 0 // the offset up to which lines are counted
	add := func(endToken, end int) {
		if endToken == firstToken {
			return
		}
		line += strings.Count(src[counted:start], "\n")
		counted = start
		script.Batches = append(script.Batches, Batch{
			Stream:    Stream{sqltext.Cursor{Source: src, Tokens: all.Tokens[firstToken:endToken]}},
			SQL:       src[start:end],
			FirstLine: line,
			start:     start,
		})
	}
	for _, i := range goLines {
		t := all.At(i)
		if all.At(i+1).Kind == sqltext.Number && !strings.ContainsAny(src[t.End:all.At(i+1).Start], "\r\n") {
			return nil, all.refuse(i, "has a repeat count, which is not supported; use a WHILE loop")
		}
		if endsLine(&all, i) {
			add(i, int(t.Start))
			firstToken = i + 1
			start = int(t.End)
		}
	}
	add(len(all.Tokens), len(src))
	if len(script.Batches) == 0 {
		return nil, errors.New("the SQL holds no statement")
	}
	return script, nil
}

// findGo lists the tokens GO that start a line.
func findGo(s *Stream) (found []int) {
	word := lookupKeyword("GO")
	for i, t := range s.Tokens {
		if t.Keyword == word && startsLine(s.Source, int(t.Start)) {
			found = append(found, i)
		}
	}
	return found
}

func startsLine(src string, at int) bool {
	before := strings.TrimRight(src[:at], " \t")
	return before == "" || before[len(before)-1] == '\n' || before[len(before)-1] == '\r'
}

// endsLine reports whether only comments follow token i on its line.
func endsLine(s *Stream, i int) bool {
	next := s.At(i + 1)
	return next.Kind == sqltext.End || strings.ContainsAny(s.Source[s.At(i).End:next.Start], "\r\n")
}

// InTransaction returns the batch with begin put in front of it, on the same line so that line
// numbers hold. Only a batch's first statement may call a procedure without EXEC, so that is added.
// RESTORE is not allowed in a transaction, so a batch that only lists backups gets none.
func (b *Batch) InTransaction(begin string) string {
	if b.onlyListsBackups() {
		return b.SQL
	}
	if last := b.leadingIsolationLevel(); last >= 0 { // some levels cannot be set inside a transaction
		at := int(b.At(last).End) - b.start
		return b.SQL[:at] + "; " + begin + b.SQL[at:]
	}
	if first := b.firstStatement(); b.callsWithoutExec(first) {
		at := int(b.At(first).Start) - b.start
		return begin + b.SQL[:at] + "EXEC " + b.SQL[at:]
	}
	return begin + b.SQL
}

// leadingIsolationLevel finds the last token of a SET TRANSACTION ISOLATION LEVEL that only USE
// and SET option ON or OFF precede, or returns -1.
func (s *Stream) leadingIsolationLevel() int {
	for i := 0; ; {
		switch {
		case s.IsSymbol(i, ";"):
			i++
		case s.Is(i, "USE") && s.At(i+1).IsName():
			i += 2
		case s.Is(i, "SET") && s.At(i+1).IsName() && s.Is(i+2, "ON", "OFF"):
			i += 3
		case s.Is(i, "SET") && s.Is(i+1, "TRAN", "TRANSACTION") && s.Is(i+2, "ISOLATION") && s.Is(i+3, "LEVEL"):
			last := i + 4
			if s.Is(last, "READ", "REPEATABLE") {
				last++
			}
			isLevel := s.Is(last, "COMMITTED", "UNCOMMITTED", "READ", "SNAPSHOT", "SERIALIZABLE")
			if !isLevel || !s.startsStatement(last+1) {
				return -1
			}
			return last
		default:
			return -1
		}
	}
}

// startsStatement reports whether token i may follow a semicolon in a batch that reads.
func (s *Stream) startsStatement(i int) bool {
	return s.At(i).Kind == sqltext.End || s.At(i).Keyword.IsReserved() || s.IsSymbol(i, ";(") || s.Is(i, "THROW")
}

// callsWithoutExec reports whether a batch that starts at token i runs it as a procedure.
func (s *Stream) callsWithoutExec(i int) bool {
	return s.At(i).IsName() && !s.Is(i, "THROW") && !s.IsSymbol(i+1, ":") && !s.startsUnreservedStatement(i)
}

// startsUnreservedStatement recognises the statements whose first word is not reserved.
// All of them write.
func (s *Stream) startsUnreservedStatement(i int) bool {
	switch s.wordAt(i) {
	case "ENABLE", "DISABLE":
		return s.Is(i+1, "TRIGGER")
	case "GET", "MOVE":
		return s.Is(i+1, "CONVERSATION")
	case "SEND":
		return s.Is(i+1, "ON") && s.Is(i+2, "CONVERSATION")
	case "RENAME":
		return s.Is(i+1, "OBJECT", "DATABASE")
	case "RECEIVE":
		return !s.standsAsName(i)
	}
	return false
}

// standsAsName reports whether a neighbour of token i shows that it names a column or a table.
func (s *Stream) standsAsName(i int) bool {
	if s.IsSymbol(i-1, ",.=") || s.Is(i-1, "SELECT", "AS", "WHERE", "AND", "OR", "BY", "WHEN", "THEN", "FROM", "JOIN") {
		return true
	}
	return s.At(i+1).Kind == sqltext.End || s.IsSymbol(i+1, ",.=<>!);") ||
		s.Is(i+1, "FROM", "AS", "IS", "IN", "ON", "WHERE", "END")
}

// Mentions reports whether any of the words appears outside strings and comments.
func (s *Script) Mentions(words ...string) bool {
	for b := range s.Batches {
		for i := range s.Batches[b].Tokens {
			if s.Batches[b].Is(i, words...) {
				return true
			}
		}
	}
	return false
}
