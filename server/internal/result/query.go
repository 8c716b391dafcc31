package result

import (
	"fmt"
	"slices"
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

// Query is all that came of a caller's SQL.
type Query struct {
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
	// Plan is the digest of the actual plan. NoPlan says why there is none, if one was asked for.
	Plan   *Draft
	NoPlan string
}

type queryBody struct {
	Error string `json:"error,omitempty"`
	Notice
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

// Draft gives the rows all the room that the rest leaves.
func (q *Query) Draft() Draft {
	body := &queryBody{Outcome: q.Outcome, Metadata: q.Metadata}
	var parts []Part
	if q.Error != "" {
		clip := newPart(func(s space) { body.Error = Clip(q.Error, s.limit/32) })
		parts = append(parts, clip)
	}
	if q.NoPlan != "" {
		body.Plan = q.NoPlan
	}
	if q.Plan != nil {
		parts = append(parts, Inner(*q.Plan).Within(1.0/3), Then(func() { body.Plan = q.Plan.Body }))
	}
	parts = append(parts,
		q.Log.Errors.part(&body.Errors).Within(1.0/4),
		q.Log.Messages.part(&body.Messages).Within(1.0/4),
	)
	if q.MayWrite {
		body.RowsAffected = &[]any{}
		body.Unseen = q.Reach.Unseen
		parts = append(parts,
			q.Log.Counts.part(body.RowsAffected).Within(1.0/16),
			Keep(q.Reach.Tables, body.showReach).Within(1.0/16),
		)
	}
	parts = append(parts, newPart(func(s space) { q.fitRows(body, s) }))
	return Draft{Body: body, Parts: parts, Tail: q.Rows, Bulk: true, Failed: q.Error != "", RowCount: &body.RowCount}
}

func (b *queryBody) showReach(tables []Reached, left int) {
	b.Reaches = tables
	if left > 0 {
		b.Unseen = append(slices.Clip(b.Unseen), fmt.Sprintf("%d more tables that it reaches do not fit here", left))
	}
}

func (q *Query) fitRows(body *queryBody, s space) {
	rows := q.Rows
	rows.endDocument()
	rows.fit(s.room())
	body.RowCount = rows.count
	if rows.cut != Whole {
		q.explainCut(&body.Notice)
	}
	if rows.cutCells > 0 {
		body.Truncate(fmt.Sprintf("%d text value(s) were cut at %d characters, and end with their true length; "+
			"read the rest with SUBSTRING.", rows.cutCells, MaxCellChars))
	}
}

func (q *Query) explainCut(notice *Notice) {
	rows := q.Rows
	if rows.cut == ByRows {
		notice.Truncate(fmt.Sprintf("Only the first %d rows are shown (maxRows).", rows.count))
	} else {
		notice.Truncate(fmt.Sprintf("Only the first %d rows fit the reply limit of %d bytes (maxReplyBytes); "+
			"select fewer or shorter columns.", rows.count, rows.limits.Bytes))
	}
	switch sets := len(rows.sets); {
	case rows.begun > sets:
		notice.Say(fmt.Sprintf("Result set %d and any after it are left out; csv needs less room for several sets.",
			sets+1))
	case sets > 1:
		notice.Say(fmt.Sprintf("The cut is in result set %d.", sets))
	}
	if q.LoweredFrom > 0 {
		notice.Say(fmt.Sprintf("maxRows %d was lowered to the limit of %d.", q.LoweredFrom, rows.limits.Rows))
	}
	notice.Say(q.aboutTheRest())
}

// aboutTheRest says what became of the rows after the cut, and how to get them.
func (q *Query) aboutTheRest() string {
	const totalUnknown = "More rows exist and the total is unknown: get it with COUNT(*), or narrow with WHERE, " +
		"or page with OFFSET and FETCH."
	switch {
	case q.MayWrite:
		return fmt.Sprintf("It returned %d rows in all. The batch may write, so it was not cancelled: "+
			"the rest was read and dropped. Do not run it again to see them.", q.RowsRead)
	case q.Cancelled:
		return totalUnknown + " The batch was cancelled there, so later statements did not run."
	case q.Error == "" && q.RowsRead > int64(q.Rows.count):
		return fmt.Sprintf("It returned %d rows in all; narrow with WHERE, or page with OFFSET and FETCH.", q.RowsRead)
	}
	return totalUnknown
}
