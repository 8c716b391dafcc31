package tdstest

import "strings"

// rpcReader reads the body of an RPC request, MS-TDS 2.2.6.6.
type rpcReader struct{ rest []byte }

func (r *rpcReader) take(n int) []byte {
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *rpcReader) uint8() int  { return int(r.take(1)[0]) }
func (r *rpcReader) uint16() int { return int(le.Uint16(r.take(2))) }
func (r *rpcReader) uint32() int { return int(le.Uint32(r.take(4))) }

// parseExecuteSQL reads a call of sp_executesql with text, integer and bit parameters.
func parseExecuteSQL(body []byte) (sql string, params map[string]any) {
	const byNumber = 0xffff // in place of the length of the procedure's name
	r := &rpcReader{body}
	if nameLength := r.uint16(); nameLength == byNumber {
		r.take(2)
	} else {
		r.take(2 * nameLength)
	}
	r.take(2) // options
	params = map[string]any{}
	for i := 0; len(r.rest) > 0; i++ {
		name, value := r.parameter()
		params[strings.TrimPrefix(name, "@")] = value
		if i == 0 {
			sql, _ = value.(string)
		}
	}
	return sql, params
}

func (r *rpcReader) parameter() (name string, value any) {
	name = fromUCS2(r.take(2 * r.uint8()))
	r.take(1) // status
	if r.uint8() == typeNVarChar {
		return name, r.text()
	}
	return name, r.integer()
}

func (r *rpcReader) integer() int64 {
	r.take(1) // the type's width
	var padded [8]byte
	size := copy(padded[:], r.take(r.uint8()))
	unusedBits := 64 - 8*size
	return int64(le.Uint64(padded[:])) << unusedBits >> unusedBits // extends the sign
}

func (r *rpcReader) text() string {
	longest := r.uint16()
	r.take(len(collation))
	if longest != unlimited {
		return fromUCS2(r.take(r.uint16()))
	}
	r.take(8) // the length of all the chunks
	var text []byte
	for n := r.uint32(); n > 0; n = r.uint32() {
		text = append(text, r.take(n)...)
	}
	return fromUCS2(text)
}
