package result

import (
	"strings"
	"unsafe"
)

// Draft is what a tool has to say, before it has a size. Fit makes the reply's text from it.
type Draft struct {
	// Body holds all that is sent whole. Its fields are in reading order, since a client that clips
	// long output keeps the start.
	Body Body
	// Parts fill in the fields of Body that may be long. Each gets the room that those before it left.
	Parts []Part
	// Tail, if set, is encoded after the fields of Body.
	Tail Tail
	// Bulk marks rows or a document that the caller asked for, which may take more than a page.
	Bulk bool
	// Failed makes the reply an error.
	Failed bool
	// RowCount, if set, points to the field of Body that counts rows of data.
	RowCount *int
	// IfTooLong, if set, gives the draft or the error to use if this one is over its limit.
	IfTooLong func() (Draft, error)
}

// Body is a pointer to a struct that embeds a Notice.
type Body interface{ notice() *Notice }

// Notice is how a reply says that there is more, and how to get it.
type Notice struct {
	Truncated bool   `json:"truncated,omitempty"`
	Note      string `json:"note,omitempty"`
}

func (n *Notice) notice() *Notice { return n }

// Say adds a sentence to the note.
func (n *Notice) Say(sentence string) { n.Note = strings.TrimSpace(n.Note + " " + sentence) }

// Truncate records that something was left out, and adds the sentence that says what.
func (n *Notice) Truncate(sentence string) {
	n.Truncated = true
	n.Say(sentence)
}

// Tail is the end of a reply that no struct can hold.
type Tail interface {
	// after completes a JSON object that lacks only its closing brace.
	after(head []byte) []byte
}

// Field is a Tail whose key is chosen at run time. Value points to what the last Part fills in.
type Field struct {
	Key   string
	Value any
}

func (f Field) after(head []byte) []byte {
	text := AppendJSONString(append(head, ','), f.Key)
	text = append(text, ':')
	text = append(text, JSON(f.Value)...)
	return append(text, '}')
}

// Sizes are the most bytes that a reply may take on the wire.
type Sizes struct {
	Page int
	Bulk int // for a Draft that is marked so
}

// Fitted is a draft within its limit.
type Fitted struct {
	Text      string
	Failed    bool
	Truncated bool
	RowCount  int
}

const (
	// envelopeBytes covers the protocol's message round the text.
	envelopeBytes = 200
	// noteBytes covers the sentences that parts add once they have taken their room.
	noteBytes = 1000
)

// Fit fills in the parts and encodes the body. The draft cannot be used again.
func (d Draft) Fit(sizes Sizes) (Fitted, error) {
	limit := sizes.Page
	if d.Bulk {
		limit = sizes.Bulk
	}
	const reserved = envelopeBytes + noteBytes
	d.fill(limit-reserved, sizes.Page-reserved)
	text := encode(d.Body, d.Tail)
	if d.IfTooLong != nil && WireSize(text) > limit-envelopeBytes {
		other, err := d.IfTooLong()
		if err != nil {
			return Fitted{}, err
		}
		return other.Fit(sizes)
	}
	fitted := Fitted{
		Text:      unsafe.String(&text[0], len(text)), // nothing else holds the bytes
		Failed:    d.Failed,
		Truncated: d.Body.notice().Truncated,
	}
	if d.RowCount != nil {
		fitted.RowCount = *d.RowCount
	}
	return fitted, nil
}

func (d Draft) fill(limit, page int) {
	for _, part := range d.Parts {
		part.fill(space{body: d.Body, limit: limit, page: page, share: part.share})
	}
}

func encode(body any, tail Tail) []byte {
	text := JSON(body)
	if tail == nil {
		return text
	}
	return tail.after(text[:len(text)-1])
}

// space is what one part may take of a body.
type space struct {
	body  Body
	limit int // of the whole body
	page  int // the limit of a body that is not bulk
	share float64
}

// room is the part's share of what the body leaves, as it is now.
func (s space) room() int {
	left := s.limit - WireSize(JSON(s.body))
	return int(float64(left) * s.share)
}
