package result

import (
	"database/sql/driver"
	"strconv"
	"sync"
	"unicode/utf8"
)

// Limits bound one reply.
type Limits struct {
	Rows  int
	Bytes int // on the wire
}

// Cut says which limit ended the rows.
type Cut uint8

// The reasons for a cut.
const (
	Whole Cut = iota
	ByRows
	ByBytes
)

// Rows is a Sink that encodes rows as they arrive, until a limit is reached.
type Rows struct {
	encoder
	limits Limits
	*buffers
	sets  []int // index in parts of each set's heading
	begun int   // sets, the dropped ones too
	count int
	cut   Cut

	columns  []Column
	prefixes [][]byte // what precedes each column's value
	document *document
}

type buffers struct {
	text  []byte
	parts []part
}

// part is a row or a set's heading. Its fields are running totals, so parts can be taken off the end.
type part struct{ end, wire, cutCells int }

// document gathers the chunks of FOR JSON or FOR XML.
type document struct {
	text   []byte
	unseen int
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// NewRows returns an empty sink for JSON or CSV.
func NewRows(limits Limits, csv bool) *Rows {
	return &Rows{encoder: encoder{csv: csv}, limits: limits, buffers: bufferPool.Get().(*buffers)}
}

// Release gives the buffers back. The rows must not be used again.
func (r *Rows) Release() {
	r.text, r.parts = r.text[:0], r.parts[:0]
	bufferPool.Put(r.buffers)
	r.buffers = nil
}

// Begin starts a result set.
func (r *Rows) Begin(columns []Column) bool {
	if r.endDocument(); r.cut != Whole {
		return false
	}
	r.columns = columns
	r.text, r.prefixes = r.heading(r.text, columns)
	r.sets, r.begun = append(r.sets, len(r.parts)), r.begun+1
	return r.endPart(len(`\n\n-- recordset 1000000\n`))
}

// Row adds a row, unless it is one too many.
func (r *Rows) Row(values []driver.Value) bool {
	if r.document == nil && r.count == r.limits.Rows {
		r.cut = ByRows
		return false
	}
	if chunk, ok := values[0].(string); ok && r.columns[0].Type == Document {
		r.addChunk(chunk)
		return true
	}
	text := r.openRow()
	for i, value := range values {
		text = r.value(append(text, r.prefixes[i]...), &r.columns[i], value)
	}
	return r.closeRow(text)
}

func (r *Rows) openRow() []byte {
	switch {
	case r.csv:
		return append(r.text, '\n')
	case len(r.parts)-1 > r.sets[len(r.sets)-1]:
		return append(r.text, ',', '{')
	}
	return append(r.text, '{')
}

func (r *Rows) closeRow(text []byte) bool {
	if r.text = text; !r.csv {
		r.text = append(text, '}')
	}
	r.count++
	return r.endPart(0)
}

func (r *Rows) addChunk(chunk string) {
	if r.document == nil {
		r.document = new(document)
	}
	if len(r.document.text) < MaxCellChars*utf8.UTFMax {
		r.document.text = append(r.document.text, chunk...)
	} else {
		r.document.unseen += utf8.RuneCountInString(chunk)
	}
}

func (r *Rows) endDocument() {
	if d := r.document; d != nil {
		r.document = nil
		r.closeRow(r.str(append(r.openRow(), r.prefixes[0]...), string(d.text), d.unseen))
	}
}

func (r *Rows) last() part {
	if len(r.parts) == 0 {
		return part{}
	}
	return r.parts[len(r.parts)-1]
}

func (r *Rows) endPart(punctuation int) bool {
	last := r.last()
	size := jsonWireSize
	if r.csv {
		size = WireSize
	}
	r.parts = append(r.parts, part{len(r.text), last.wire + size(r.text[last.end:]) + punctuation, r.cutCells})
	return r.fit(r.limits.Bytes)
}

// size counts the first of several JSON sets twice: it is both data and recordsets[0].
func (r *Rows) size() int {
	if len(r.sets) > 1 && !r.csv {
		return r.last().wire + r.parts[r.sets[1]-1].wire
	}
	return r.last().wire
}

// fit drops rows from the end until the rest fits, and reports whether all did.
func (r *Rows) fit(budget int) bool {
	return r.dropWhile(ByBytes, func() bool { return r.size() > budget })
}

func (r *Rows) dropWhile(why Cut, tooMuch func() bool) (keptAll bool) {
	if !tooMuch() {
		return true
	}
	for len(r.parts) > 0 && tooMuch() {
		r.parts = r.parts[:len(r.parts)-1]
		if lastSet := len(r.sets) - 1; r.sets[lastSet] == len(r.parts) {
			r.sets = r.sets[:lastSet]
		} else {
			r.count--
		}
	}
	r.text, r.cutCells, r.cut = r.text[:r.last().end], r.last().cutCells, why
	return false
}

func (r *Rows) set(i int) []byte {
	start, end := 0, len(r.text)
	if i > 0 {
		start = r.parts[r.sets[i]-1].end
	}
	if i+1 < len(r.sets) {
		end = r.parts[r.sets[i+1]-1].end
	}
	return r.text[start:end]
}

// appendBody finishes a reply whose head lacks only its closing brace.
func (r *Rows) appendBody(dst []byte) []byte {
	if r.csv {
		dst = append(dst, `,"format":"csv"}`...)
		for i := range max(len(r.sets), 1) {
			dst = append(dst, "\n\n"...)
			if len(r.sets) > 1 {
				dst = append(strconv.AppendInt(append(dst, "-- recordset "...), int64(i+1), 10), '\n')
			}
			dst = append(dst, r.set(i)...)
		}
		return dst
	}
	dst = append(append(append(dst, `,"data":[`...), r.set(0)...), ']')
	if len(r.sets) > 1 {
		separator := `,"recordsets":[[`
		for i := range r.sets {
			dst = append(append(append(dst, separator...), r.set(i)...), ']')
			separator = ",["
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}
