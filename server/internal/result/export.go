package result

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
)

// Export is a Sink that writes one result set, whole, as CSV or JSON Lines.
type Export struct {
	encoder
	// Sample has the first rows, in a reply's forms.
	Sample      *Rows
	Rows, Bytes int64

	out      io.Writer
	maxBytes int64
	flushed  func(rows int64)
	pending  []byte
	columns  []Column
	prefixes [][]byte
	document []byte
	sampling bool
	err      error
}

// NewExport calls flushed each time that it has written some rows.
func NewExport(out io.Writer, csv bool, maxBytes int64, flushed func(rows int64)) *Export {
	return &Export{
		encoder: encoder{csv: csv, forFile: true}, out: out, maxBytes: maxBytes, flushed: flushed,
		Sample: NewRows(Limits{Rows: 3, Bytes: 4000}, false),
	}
}

// Begin writes the header.
func (e *Export) Begin(columns []Column) bool {
	if e.columns != nil {
		e.err = errors.New("the SQL returns more than one result set; export them one at a time")
		return false
	}
	e.columns = columns
	e.sampling = e.Sample.Begin(columns)
	if e.csv {
		e.pending = []byte("\uFEFF") // without it, Excel does not take the file for UTF-8
	}
	e.pending, e.prefixes = e.heading(e.pending, columns)
	if e.csv {
		e.pending = append(e.pending, "\r\n"...)
	}
	return true
}

// Row writes a row.
func (e *Export) Row(values []driver.Value) bool {
	e.sampling = e.sampling && e.Sample.Row(values)
	if chunk, ok := values[0].(string); ok && e.columns[0].Type == Document {
		e.document = append(e.document, chunk...)
		return e.within(len(e.document))
	}
	return e.write(values)
}

func (e *Export) write(values []driver.Value) bool {
	text := e.pending
	end := "\r\n"
	if !e.csv {
		text = append(text, '{')
		end = "}\n"
	}
	for i, value := range values {
		text = e.value(append(text, e.prefixes[i]...), &e.columns[i], value)
	}
	e.pending = append(text, end...)
	e.Rows++
	return len(e.pending) < 256<<10 || e.flush()
}

func (e *Export) within(more int) bool {
	if e.Bytes+int64(more) > e.maxBytes {
		e.err = fmt.Errorf("the export is over its limit of %d bytes; "+
			"export less, or ask the person to raise exports.maxBytes", e.maxBytes)
	}
	return e.err == nil
}

func (e *Export) flush() bool {
	if e.within(len(e.pending)) {
		_, e.err = e.out.Write(e.pending)
		e.Bytes += int64(len(e.pending))
		e.pending = e.pending[:0]
		e.flushed(e.Rows)
	}
	return e.err == nil
}

// Finish writes what is left, and says whether the export is whole.
func (e *Export) Finish() error {
	if e.columns == nil {
		return errors.New("the SQL returns no result set")
	}
	if e.document != nil && e.err == nil {
		e.write([]driver.Value{string(e.document)})
	}
	e.flush()
	return e.err
}
