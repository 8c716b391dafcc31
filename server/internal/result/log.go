package result

import (
	"fmt"
	"slices"
)

const (
	// MaxMessages is how many messages, errors or counts a reply lists.
	MaxMessages     = 500
	maxMessageChars = 8000
)

// ServerError is one error that the server raised.
type ServerError struct {
	Number    int    `json:"number,omitempty"`
	Code      string `json:"code,omitempty"` // on engines whose errors have no number
	Line      int    `json:"line,omitempty"`
	Procedure string `json:"procedure,omitempty"`
	Message   string `json:"message"`
}

// Log is what the server said beside the rows. It holds a bounded amount.
type Log struct {
	Messages Ends[string]
	Errors   Ends[ServerError]
	Counts   Ends[int64]
	// Affected is the sum of all counts, the ones that are no longer held too.
	Affected int64
}

// AddCount records a statement's count of rows.
func (l *Log) AddCount(rows int64) {
	l.Counts.Add(rows)
	l.Affected += rows
}

// AddMessage records PRINT output or the like.
func (l *Log) AddMessage(text string) { l.Messages.Add(Clip(text, maxMessageChars)) }

// AddError records an error.
func (l *Log) AddError(e ServerError) {
	e.Message = Clip(e.Message, maxMessageChars)
	l.Errors.Add(e)
}

// Ends keeps the first and the last items of a sequence, and counts the rest.
type Ends[T any] struct {
	items []T // the second half becomes a ring once full
	total int
}

// Add appends an item.
func (e *Ends[T]) Add(item T) {
	const half = MaxMessages / 2
	if e.total < MaxMessages {
		e.items = append(e.items, item)
	} else {
		e.items[half+e.total%half] = item
	}
	e.total++
}

// Len counts every item added.
func (e *Ends[T]) Len() int { return e.total }

// Kept returns the items still held, in order.
func (e *Ends[T]) Kept() []T {
	const half = MaxMessages / 2
	if e.total <= MaxMessages {
		return e.items
	}
	oldest := half + e.total%half
	return slices.Concat(e.items[:half], e.items[oldest:], e.items[half:oldest])
}

// render lists as many items from both ends as fit, with a count in place of the rest.
func (e *Ends[T]) render(budget int) []any {
	kept := e.Kept()
	room := len(kept)
	if e.total > len(kept) {
		room-- // for the count
	}
	var head, tail []any
	for len(head)+len(tail) < room {
		item, side := kept[len(head)], &head
		if len(tail) < len(head) {
			item, side = kept[len(kept)-1-len(tail)], &tail
		}
		if budget -= WireSize(JSON(item)) + 1; budget < 0 {
			break
		}
		*side = append(*side, item)
	}
	if left := e.total - len(head) - len(tail); left > 0 {
		head = append(head, fmt.Sprintf("... %d more left out ...", left))
	}
	slices.Reverse(tail)
	return append(head, tail...)
}
