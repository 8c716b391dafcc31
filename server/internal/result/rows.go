package result

import (
	"database/sql/driver"
	"fmt"
	"sync"
	"unicode/utf8"
)

// Limits bound the rows that are kept for one reply.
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
	sets  []int // index in pieces of each set's heading
	begun int   // sets, the dropped ones too
	count int
	cut   Cut

	columns  []Column
	prefixes [][]byte // what precedes each column's value
	document *document
}

type buffers struct {
	text   []byte
	pieces []piece
}

// piece is a row or a set's heading. Its fields are running totals, so pieces can be taken off the end.
type piece struct{ end, wire, cutCells int }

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

// release gives the buffers back. The rows must not be used again.
func (r *Rows) release() {
	r.text = r.text[:0]
	r.pieces = r.pieces[:0]
	bufferPool.Put(r.buffers)
	r.buffers = nil
}

// Begin starts a result set.
func (r *Rows) Begin(columns []Column) bool {
	r.endDocument()
	if r.cut != Whole {
		return false
	}
	r.columns = columns
	r.text, r.prefixes = r.heading(r.text, columns)
	r.sets = append(r.sets, len(r.pieces))
	r.begun++
	return r.endPiece(len(`\n\n-- recordset 1000000\n`))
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
	case len(r.pieces)-1 > r.sets[len(r.sets)-1]:
		return append(r.text, ',', '{')
	}
	return append(r.text, '{')
}

func (r *Rows) closeRow(text []byte) bool {
	if !r.csv {
		text = append(text, '}')
	}
	r.text = text
	r.count++
	return r.endPiece(0)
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

func (r *Rows) last() piece {
	if len(r.pieces) == 0 {
		return piece{}
	}
	return r.pieces[len(r.pieces)-1]
}

func (r *Rows) endPiece(punctuation int) bool {
	last := r.last()
	size := jsonWireSize
	if r.csv {
		size = WireSize
	}
	r.pieces = append(r.pieces, piece{len(r.text), last.wire + size(r.text[last.end:]) + punctuation, r.cutCells})
	return r.fit(r.limits.Bytes)
}

// size counts the first of several JSON sets twice: it is both data and recordsets[0].
func (r *Rows) size() int {
	if len(r.sets) > 1 && !r.csv {
		return r.last().wire + r.pieces[r.sets[1]-1].wire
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
	for len(r.pieces) > 0 && tooMuch() {
		r.pieces = r.pieces[:len(r.pieces)-1]
		if lastSet := len(r.sets) - 1; r.sets[lastSet] == len(r.pieces) {
			r.sets = r.sets[:lastSet]
		} else {
			r.count--
		}
	}
	r.text = r.text[:r.last().end]
	r.cutCells = r.last().cutCells
	r.cut = why
	return false
}

func (r *Rows) set(i int) []byte {
	start, end := 0, len(r.text)
	if i > 0 {
		start = r.pieces[r.sets[i]-1].end
	}
	if i+1 < len(r.sets) {
		end = r.pieces[r.sets[i+1]-1].end
	}
	return r.text[start:end]
}

// after makes the rows a reply's Tail. It releases them.
func (r *Rows) after(head []byte) []byte {
	defer r.release()
	r.endDocument()
	const punctuationOfASet = 24
	text := make([]byte, 0, len(head)+len(r.text)+(len(r.sets)+2)*punctuationOfASet)
	text = append(text, head...)
	if r.csv {
		return r.appendCSV(text)
	}
	return r.appendJSON(text)
}

func (r *Rows) appendCSV(dst []byte) []byte {
	dst = append(dst, `,"format":"csv"}`...)
	for i := range max(len(r.sets), 1) {
		dst = append(dst, "\n\n"...)
		if len(r.sets) > 1 {
			dst = fmt.Appendf(dst, "-- recordset %d\n", i+1)
		}
		dst = append(dst, r.set(i)...)
	}
	return dst
}

func (r *Rows) appendJSON(dst []byte) []byte {
	dst = r.appendArray(append(dst, `,"data":`...), 0)
	if len(r.sets) > 1 {
		dst = r.appendArray(append(dst, `,"recordsets":[`...), 0)
		for i := 1; i < len(r.sets); i++ {
			dst = r.appendArray(append(dst, ','), i)
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

func (r *Rows) appendArray(dst []byte, set int) []byte {
	dst = append(dst, '[')
	dst = append(dst, r.set(set)...)
	return append(dst, ']')
}
