package result

import (
	"encoding/json"
	"slices"
)

// Share cuts the rows of several sources to one budget. What a small source leaves goes to the
// large ones, in equal parts.
func Share(sources []*Rows, limits Limits) {
	for _, r := range sources {
		r.endDocument()
	}
	divide(sources, limits.Rows, (*Rows).Count, ByRows)
	divide(sources, limits.Bytes, (*Rows).size, ByBytes)
}

func divide(sources []*Rows, budget int, use func(*Rows) int, why Cut) {
	smallestFirst := slices.SortedStableFunc(slices.Values(sources), func(a, b *Rows) int { return use(a) - use(b) })
	for i, r := range smallestFirst {
		share := budget / (len(sources) - i)
		r.dropWhile(why, func() bool { return use(r) > share })
		budget -= use(r)
	}
}

// Count is the number of rows kept.
func (r *Rows) Count() int { return r.count }

// Truncated reports whether any row or value was cut.
func (r *Rows) Truncated() bool { return r.cut != Whole || r.cutCells > 0 }

// After completes an object with the rows' data, and releases them.
func (r *Rows) After(head any) json.RawMessage {
	defer r.Release()
	r.endDocument()
	text := JSON(head)
	return r.appendBody(text[:len(text)-1])
}

// Data is the first result set as a JSON array. It releases the rows.
func (r *Rows) Data() json.RawMessage {
	defer r.Release()
	r.endDocument()
	return slices.Concat([]byte("["), r.set(0), []byte("]"))
}

// Lines is the messages that fit in a budget, from both ends.
func (l *Log) Lines(budget int) []any { return l.Messages.render(budget) }
