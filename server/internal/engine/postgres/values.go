package postgres

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/statements"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// The ids of built-in types, which never change.
const (
	boolean, bytea, bigint, smallint, integer, oid = 16, 17, 20, 21, 23, 26
	float4, float8, numeric                        = 700, 701, 1700
	date, clock, timestamp, timestampTZ            = 1082, 1083, 1114, 1184
)

var columnTypes = map[uint32]result.Type{
	float4: result.Real, date: result.Date, clock: result.Time,
	timestamp: result.DateTime, timestampTZ: result.DateTimeOffset,
}

// rowReader turns the rows of one result set into values.
type rowReader struct {
	columns []result.Column
	kinds   []uint32
	values  []driver.Value
	times   timeReader
}

func (s *session) newRowReader(fields []pgproto3.FieldDescription) *rowReader {
	r := &rowReader{values: make([]driver.Value, len(fields)), times: newTimeReader(s.dateStyle, s.timeZone)}
	for _, f := range fields {
		column := result.Column{Name: string(f.Name), Type: columnTypes[f.DataTypeOID], Scale: 6}
		if f.TypeModifier >= 0 {
			column.Scale = min(int(f.TypeModifier), 6)
		}
		if column.Name == "?column?" {
			column.Name = ""
		}
		r.columns = append(r.columns, column)
		r.kinds = append(r.kinds, f.DataTypeOID)
	}
	return r
}

func (r *rowReader) deliver(texts [][]byte, output *statements.Output) {
	if len(texts) == 0 { // SELECT with no column
		return
	}
	output.Row(func() []driver.Value {
		for i, text := range texts {
			r.values[i] = r.valueOf(r.kinds[i], text)
		}
		return r.values
	})
}

// valueOf reads the server's text. What has no form of ours, such as infinity or a year BC, stays that text.
func (r *rowReader) valueOf(kind uint32, text []byte) driver.Value {
	if text == nil {
		return nil
	}
	switch kind {
	case boolean:
		return text[0] == 't'
	case smallint, integer, bigint, oid:
		n, _ := strconv.ParseInt(string(text), 10, 64)
		return n
	case float4:
		n, _ := strconv.ParseFloat(string(text), 32)
		return n
	case float8:
		n, _ := strconv.ParseFloat(string(text), 64)
		return n
	case numeric:
		if last := text[len(text)-1]; last >= '0' && last <= '9' {
			return result.Digits(string(text))
		}
	case bytea:
		return binaryOf(text)
	case date, clock, timestamp, timestampTZ:
		return r.times.read(kind, string(text))
	}
	return string(text)
}

// binaryOf reads both settings of bytea_output. The escapes of the older one are among Go's.
func binaryOf(text []byte) []byte {
	if digits, isHex := bytes.CutPrefix(text, []byte(`\x`)); isHex {
		decoded, _ := hex.AppendDecode([]byte{}, digits)
		return decoded
	}
	decoded := []byte{}
	for rest := string(text); rest != ""; {
		value, _, tail, _ := strconv.UnquoteChar(rest, 0)
		decoded = append(decoded, byte(value))
		rest = tail
	}
	return decoded
}
