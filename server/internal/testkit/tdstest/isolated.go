package tdstest

import (
	"regexp"
	"strings"
)

// isolatedCall is how the product wraps each of several built-in statements.
var isolatedCall = regexp.MustCompile(
	`BEGIN TRY EXEC sp_executesql N'((?:[^']|'')*)'(?:, N'[^']*')?([^;]*); SELECT 0 AS (\w+)`)

var assignment = regexp.MustCompile(`@(\w+) = @(\w+)`)

// answerIsolated runs each wrapped statement as TRY and CATCH would, and reports whether there were any.
func (r *Request) answerIsolated() bool {
	calls := isolatedCall.FindAllStringSubmatch(r.Batch, -1)
	if calls == nil {
		return false
	}
	before, _, _ := strings.Cut(r.Batch, "BEGIN TRY")
	r.executeAll(before)
	outer := r.Params
	for _, call := range calls {
		r.Params = map[string]any{"scoped": true}
		for _, pair := range assignment.FindAllStringSubmatch(call[2], -1) {
			r.Params[pair[1]] = outer[pair[2]]
		}
		r.Batch = strings.ReplaceAll(call[1], "''", "'")
		r.caught = new(Error)
		r.executeAll(r.Batch)
		caught := r.caught
		r.caught = nil
		if r.aborted || r.Cancelled() {
			break
		}
		r.Table([]Column{Col(call[3], "int"), Col("message", "nvarchar(4000)")}, []any{caught.Number, caught.Message})
		r.Flush()
	}
	return true
}

func (r *Request) executeAll(batch string) {
	for _, statement := range splitStatements(batch) {
		inCatch := r.caught != nil && r.caught.Number != 0
		if !r.Cancelled() && !r.aborted && !inCatch {
			r.execute(statement)
		}
	}
}
