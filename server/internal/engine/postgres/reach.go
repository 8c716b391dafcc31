package postgres

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

var (
	//go:embed sql/counts.sql
	countsSQL string
	//go:embed sql/sequences.sql
	sequencesSQL string
)

// mostCounted bounds the cost for a script of many small statements: each count reads pg_class twice.
const mostCounted = 200

// counter decides which of a script's statements have their rows counted by table.
type counter struct {
	on      bool
	counted int
}

func (c *counter) askIfOn() *request {
	return &request{sql: "SHOW track_counts", row: func(values [][]byte) { c.on = string(values[0]) == "on" }}
}

// plan returns the count to take round a statement, or nil, and the effect as far as it is known.
func (c *counter) plan(s *standard.Statement, inTransaction bool) (*count, statements.Effect) {
	effect := statements.Effect{Affected: -1}
	changesRows := s.IsQuery() || s.Is(0, "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "COPY", "EXECUTE", "EXPLAIN")
	changesRows = changesRows || s.Is(0, "TRUNCATE") && s.Mentions("CASCADE")
	runsCode := s.Is(0, "DO", "CALL")
	runsDeferred := inTransaction && s.Commits() && !s.Is(0, "RELEASE")
	switch {
	case !changesRows && !runsCode && !runsDeferred:
	case runsCode && !inTransaction && commitsByItself(s):
		effect.Unseen = "the rows that a CALL or a DO changes, since it may commit by itself"
	case !c.on:
		effect.Unseen = "what keys and triggers change, since track_counts is off"
	case c.counted == mostCounted:
		effect.Unseen = fmt.Sprintf("what keys and triggers change after the first %d statements", mostCounted)
	default:
		c.counted++
		effect.Counted = true
		if s.Is(0, "DO") && strings.Contains(strings.ToLower(s.SQL()), "exception") {
			effect.Unseen = "which of the counted rows an EXCEPTION block undid"
		}
		return newCount(), effect
	}
	return nil, effect
}

// figures are one table's.
type figures struct {
	result.Reached
	newFile string // if the transaction has given it one
}

// count is the server's figures on both sides of a statement. Those before it are not zero: the
// server keeps earlier ones until it next reports them.
type count struct {
	before, after *request
	start, end    map[string]figures // by the table's oid
}

func newCount() *count {
	c := &count{start: map[string]figures{}, end: map[string]figures{}}
	c.before = askCounts(c.start)
	c.after = askCounts(c.end)
	return c
}

func askCounts(into map[string]figures) *request {
	number := func(text []byte) int64 {
		n, _ := strconv.ParseInt(string(text), 10, 64)
		return n
	}
	return &request{sql: countsSQL, row: func(values [][]byte) {
		rows := result.Reached{
			Table:    string(values[1]),
			Inserted: number(values[2]),
			Updated:  number(values[3]),
			Deleted:  number(values[4]),
		}
		into[string(values[0])] = figures{rows, string(values[5])}
	}}
}

func (c *count) tables() result.Tally {
	tally := result.Tally{}
	for oid, table := range c.end {
		start := c.start[oid]
		// A TRUNCATE in between sets the figures back.
		table.Inserted = max(table.Inserted-start.Inserted, 0)
		table.Updated = max(table.Updated-start.Updated, 0)
		table.Deleted = max(table.Deleted-start.Deleted, 0)
		if table.newFile != start.newFile && table.newFile != "" {
			table.How = "truncated or rewritten, which counts no rows"
		}
		if table.Rows() > 0 || table.How != "" {
			tally.Add(table.Reached)
		}
	}
	return tally
}

const sequencesLast = "If it used a sequence, no rollback restores that."

// sequences are those that a trial has used, each with its value now.
type sequences []string

func (s *sequences) ask() *request {
	return &request{sql: sequencesSQL, row: func(values [][]byte) {
		name := string(values[0])
		if values[1] != nil {
			name += " (now at " + string(values[1]) + ")"
		}
		*s = append(*s, name)
	}}
}

func (s sequences) warning() string {
	const most = 10
	if len(s) == 0 {
		return ""
	}
	if len(s) > most {
		s = append(s[:most], "and more")
	}
	return "But no rollback restores a sequence, and it used " + strings.Join(s, ", ") + "."
}
