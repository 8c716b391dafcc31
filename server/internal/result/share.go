package result

import (
	"encoding/json"
	"slices"
)

// Share cuts the rows of several sources to the room, and to maxRows in all. What a small source
// leaves goes to the large ones, in equal parts. The body must already hold each source's head.
func Share(sources []*Rows, maxRows int) Part {
	const growthOfAHead = len(`\"truncated\":true,10000,\"data\":[],`)
	return newPart(func(s space) {
		for _, r := range sources {
			r.endDocument()
		}
		divide(sources, maxRows, (*Rows).Count, ByRows)
		divide(sources, s.room()-growthOfAHead*len(sources), (*Rows).size, ByBytes)
	})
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

// After encodes an object with the rows' data as its last field. It releases the rows.
func (r *Rows) After(head any) json.RawMessage { return encode(head, r) }

// Data is the first result set as a JSON array. It releases the rows.
func (r *Rows) Data() json.RawMessage {
	defer r.release()
	r.endDocument()
	return r.appendArray(nil, 0)
}

// Lines is the messages that fit in a budget, from both ends.
func (l *Log) Lines(budget int) []any { return l.Messages.render(budget) }
