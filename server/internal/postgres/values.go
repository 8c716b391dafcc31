package postgres

import (
	"database/sql/driver"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// The ids of built-in types, which never change.
const (
	boolean, bytea, bigint, smallint, integer, oid = 16, 17, 20, 21, 23, 26
	float4, float8, numeric                        = 700, 701, 1700
	date, clock, timestamp, timestampTZ            = 1082, 1083, 1114, 1184
)

var columnTypes = map[uint32]result.Type{
	float4: result.Real, date: result.Date, clock: result.Time, timestamp: result.DateTime, timestampTZ: result.DateTimeOffset,
}

var layouts = map[uint32][]string{
	date: {time.DateOnly}, clock: {time.TimeOnly}, timestamp: {time.DateTime}, timestampTZ: {time.DateTime + "-07", time.DateTime + "-07:00"},
}

func describe(fields []pgconn.FieldDescription) []result.Column {
	columns := make([]result.Column, len(fields))
	for i, f := range fields {
		if columns[i] = (result.Column{Name: f.Name, Type: columnTypes[f.DataTypeOID], Scale: 6}); f.TypeModifier >= 0 {
			columns[i].Scale = min(int(f.TypeModifier), 6)
		}
		if f.Name == "?column?" {
			columns[i].Name = ""
		}
	}
	return columns
}

// valueOf reads the server's text. What has no form of ours, such as infinity or a year BC, stays that text.
func valueOf(kind uint32, text []byte) driver.Value {
	if text == nil {
		return nil
	}
	switch kind {
	case boolean:
		return text[0] == 't'
	case smallint, integer, bigint, oid:
		n, _ := strconv.ParseInt(string(text), 10, 64)
		return n
	case float4, float8:
		n, _ := strconv.ParseFloat(string(text), map[bool]int{true: 32, false: 64}[kind == float4])
		return n
	case numeric:
		if last := text[len(text)-1]; last >= '0' && last <= '9' {
			return result.Digits(string(text))
		}
	case bytea:
		if b, err := hex.AppendDecode([]byte{}, text[min(2, len(text)):]); err == nil {
			return b
		}
	case date, clock, timestamp, timestampTZ:
		for _, layout := range layouts[kind] {
			if t, err := time.Parse(layout, string(text)); err == nil {
				return t
			}
		}
	}
	return string(text)
}
