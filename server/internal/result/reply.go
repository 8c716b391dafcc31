package result

import (
	"fmt"
	"strings"
	"unsafe"
)

// Metadata labels a reply with where it came from.
type Metadata struct {
	Connection      string `json:"connection"`
	ConnectionGroup string `json:"connectionGroup,omitempty"`
	Description     string `json:"description,omitempty"`
	Server          string `json:"server"`
	Database        string `json:"database,omitempty"`
	Dialect         string `json:"dialect,omitempty"`
	Warning         string `json:"warning,omitempty"`
}

// Reply is everything that the answer to a query says.
type Reply struct {
	Metadata  Metadata
	Rows      *Rows
	Log       *Log
	Error     string
	Outcome   string // what became of a write
	MayWrite  bool
	Reach     Reach
	Cancelled bool  // the batch was stopped at the cut
	RowsRead  int64 // the dropped ones too
	// LoweredFrom is the maxRows that was asked for, if that was too many.
	LoweredFrom int
	Plan        any
}

// head is in reading order: a client that clips long output keeps the start.
type head struct {
	Error        string    `json:"error,omitempty"`
	Truncated    bool      `json:"truncated,omitempty"`
	Note         string    `json:"note,omitempty"`
	Outcome      string    `json:"outcome,omitempty"`
	Errors       []any     `json:"errors,omitempty"`
	Metadata     Metadata  `json:"metadata"`
	Plan         any       `json:"plan,omitempty"`
	RowCount     int       `json:"rowCount"`
	RowsAffected *[]any    `json:"rowsAffected,omitempty"`
	Reaches      []Reached `json:"reaches,omitempty"`
	Unseen       []string  `json:"unseen,omitempty"`
	Messages     []any     `json:"messages,omitempty"`
}

// reserve covers the note and the protocol's envelope.
const reserve = 1200

// Text renders the reply within its limit, and releases the rows.
func (r *Reply) Text() string {
	rows := r.Rows
	defer rows.Release()
	rows.endDocument()
	limit := rows.limits.Bytes
	h := head{
		Error: Clip(r.Error, limit/32), Outcome: r.Outcome, Metadata: r.Metadata, Plan: r.Plan,
		Errors: r.Log.Errors.render(limit / 4), Messages: r.Log.Messages.render(limit / 4),
	}
	if r.MayWrite {
		counts := append([]any{}, r.Log.Counts.render(limit/16)...)
		h.RowsAffected = &counts
		reach := r.Reach.within(limit / 16)
		h.Reaches = reach.Tables
		h.Unseen = reach.Unseen
	}
	h.RowCount = rows.count
	text := JSON(&h)
	if rows.fit(limit - reserve - WireSize(text)); rows.cut != Whole || rows.cutCells > 0 {
		h.Truncated, h.Note, h.RowCount = true, r.note(), rows.count
		text = JSON(&h)
	}
	whole := make([]byte, 0, len(text)+len(rows.text)+len(rows.sets)*24+64)
	whole = rows.appendBody(append(whole, text[:len(text)-1]...))
	return unsafe.String(&whole[0], len(whole)) // nothing else holds the bytes
}

func (r *Reply) note() string {
	rows := r.Rows
	var note []string
	switch rows.cut {
	case ByRows:
		note = append(note, fmt.Sprintf("Only the first %d rows are shown (maxRows).", rows.count))
	case ByBytes:
		note = append(note, fmt.Sprintf("Only the first %d rows fit the reply limit of %d bytes (maxReplyBytes); select fewer or shorter columns.",
			rows.count, rows.limits.Bytes))
	}
	if rows.cut != Whole {
		if rows.begun > len(rows.sets) {
			note = append(note, fmt.Sprintf("Result set %d and any after it are left out; csv needs less room for several sets.", len(rows.sets)+1))
		} else if len(rows.sets) > 1 {
			note = append(note, fmt.Sprintf("The cut is in result set %d.", len(rows.sets)))
		}
		if r.LoweredFrom > 0 {
			note = append(note, fmt.Sprintf("maxRows %d was lowered to the limit of %d.", r.LoweredFrom, rows.limits.Rows))
		}
		switch {
		case r.MayWrite:
			note = append(note, fmt.Sprintf("It returned %d rows in all. The batch may write, so it was not cancelled: "+
				"the rest was read and dropped. Do not run it again to see them.", r.RowsRead))
		case r.Cancelled:
			note = append(note, moreRows, "The batch was cancelled there, so later statements did not run.")
		case r.Error == "" && r.RowsRead > int64(rows.count):
			note = append(note, fmt.Sprintf("It returned %d rows in all; narrow with WHERE, or page with OFFSET and FETCH.",
				r.RowsRead))
		default:
			note = append(note, moreRows)
		}
	}
	if rows.cutCells > 0 {
		note = append(note, fmt.Sprintf("%d text value(s) were cut at %d characters, and end with their true length; read the rest with SUBSTRING.",
			rows.cutCells, MaxCellChars))
	}
	return strings.Join(note, " ")
}

const moreRows = "More rows exist and the total is unknown: get it with COUNT(*), or narrow with WHERE, or page with OFFSET and FETCH."
