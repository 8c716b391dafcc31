package tdstest

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"
)

// Type ids, from MS-TDS 2.2.5.4. Where there is a choice, they are the ones that allow NULL.
const (
	typeNull           = 0x1f
	typeImage          = 0x22
	typeGUID           = 0x24
	typeInt            = 0x26
	typeDate           = 0x28
	typeTime           = 0x29
	typeDateTime2      = 0x2a
	typeDateTimeOffset = 0x2b
	typeVariant        = 0x62
	typeNText          = 0x63
	typeBit            = 0x68
	typeDecimal        = 0x6a
	typeFloat          = 0x6d
	typeMoney          = 0x6e
	typeDateTime       = 0x6f
	typeVarBinary      = 0xa5
	typeVarChar        = 0xa7
	typeNVarChar       = 0xe7
	typeCLR            = 0xf0
	typeXML            = 0xf1
)

// unlimited is the length of a (max) type.
const unlimited = 0xffff

// collation is SQL_Latin1_General_CP1_CI_AS.
var collation = []byte{0x09, 0x04, 0xd0, 0x00, 0x34}

// Column is a column with its type's wire form, from MS-TDS 2.2.5.
type Column struct {
	name   string
	info   []byte
	encode func(value any) []byte
	frame  func(dst, value []byte) []byte // value is nil for NULL
}

// Variant is a value of a sql_variant column.
type Variant struct {
	Type  string
	Value any
}

// EncodeRow is a row's token. Numbers and times may be given as text; nil is NULL.
func EncodeRow(columns []Column, values ...any) []byte {
	row := []byte{tokenRow}
	for i, c := range columns {
		var encoded []byte
		if values[i] != nil {
			encoded = append([]byte{}, c.encode(values[i])...)
		}
		row = c.frame(row, encoded)
	}
	return row
}

// Col declares a column of a type written as in T-SQL. An unknown name is a CLR type.
func Col(name, sqlType string) Column {
	base, arguments, _ := strings.Cut(strings.TrimSuffix(sqlType, ")"), "(")
	first, second, _ := strings.Cut(arguments, ",")
	size, _ := strconv.Atoi(first)
	scale, _ := strconv.Atoi(second)
	c := columnOf(base, size, scale)
	c.name = name
	return c
}

var integerWidths = map[string]int{"tinyint": 1, "smallint": 2, "int": 4, "bigint": 8}

func columnOf(base string, size, scale int) Column {
	switch base {
	case "tinyint", "smallint", "int", "bigint":
		width := integerWidths[base]
		return fixed(func(v any) []byte { return littleEndian(scaled(v, 0).Int64(), width) }, typeInt, byte(width))
	case "bit":
		return fixed(bit, typeBit, 1)
	case "real":
		return fixed(singleFloat, typeFloat, 4)
	case "float":
		return fixed(doubleFloat, typeFloat, 8)
	case "smallmoney":
		return fixed(smallMoney, typeMoney, 4)
	case "money":
		return fixed(money, typeMoney, 8)
	case "decimal":
		encode := func(v any) []byte { return decimal(v, size, scale) }
		return fixed(encode, typeDecimal, byte(1+decimalWidth(size)), byte(size), byte(scale))
	case "uniqueidentifier":
		return fixed(guid, typeGUID, 16)
	case "date":
		return fixed(func(v any) []byte { return date(moment(v)) }, typeDate)
	case "time":
		return fixed(func(v any) []byte { return clock(moment(v), size) }, typeTime, byte(size))
	case "datetime2":
		return fixed(func(v any) []byte { return dateTime2(moment(v), size) }, typeDateTime2, byte(size))
	case "datetimeoffset":
		return fixed(func(v any) []byte { return dateTimeOffset(moment(v), size) }, typeDateTimeOffset, byte(size))
	case "datetime":
		return fixed(func(v any) []byte { return oldDateTime(moment(v), 300, 4) }, typeDateTime, 8)
	case "smalldatetime":
		return fixed(func(v any) []byte { return oldDateTime(moment(v), 1.0/60, 2) }, typeDateTime, 4)
	case "nvarchar":
		return variable(ucs2, typeNVarChar, 2*size, collation)
	case "varchar":
		return variable(latin, typeVarChar, size, collation)
	case "varbinary":
		return variable(raw, typeVarBinary, size, nil)
	case "xml":
		return Column{info: []byte{typeXML, 0}, encode: ucs2, frame: chunkFrame}
	case "ntext":
		info := slices.Concat([]byte{typeNText, 0xfe, 0xff, 0xff, 0x7f}, collation, []byte{0})
		return Column{info: info, encode: ucs2, frame: pointerFrame}
	case "image":
		return Column{info: []byte{typeImage, 0xff, 0xff, 0xff, 0x7f, 0}, encode: raw, frame: pointerFrame}
	case "sql_variant":
		return Column{info: []byte{typeVariant, 0x49, 0x1f, 0, 0}, encode: variant, frame: longFrame}
	case "null":
		return Column{info: []byte{typeNull}, frame: func(dst, _ []byte) []byte { return dst }}
	}
	info := []byte{typeCLR, 0xff, 0xff}
	for _, part := range []string{"db", "dbo", base} {
		info = appendShortText(info, part)
	}
	return Column{info: appendText(info, "Assembly"), encode: raw, frame: chunkFrame}
}

// fixed is a column whose values all have one width. Its info is the type's id and that type's arguments.
func fixed(encode func(any) []byte, info ...byte) Column {
	return Column{info: info, encode: encode, frame: byteFrame}
}

// variable is a column of a type with a length; zero is max.
func variable(encode func(any) []byte, id byte, size int, collation []byte) Column {
	frame := shortFrame
	if size == 0 {
		size = unlimited
		frame = chunkFrame
	}
	info := le.AppendUint16([]byte{id}, uint16(size))
	return Column{info: append(info, collation...), encode: encode, frame: frame}
}

func byteFrame(dst, value []byte) []byte { return append(append(dst, byte(len(value))), value...) }

func longFrame(dst, value []byte) []byte {
	return append(le.AppendUint32(dst, uint32(len(value))), value...)
}

func shortFrame(dst, value []byte) []byte {
	if value == nil {
		return le.AppendUint16(dst, 0xffff)
	}
	return append(le.AppendUint16(dst, uint16(len(value))), value...)
}

func chunkFrame(dst, value []byte) []byte {
	if value == nil {
		return le.AppendUint64(dst, math.MaxUint64)
	}
	dst = le.AppendUint64(dst, uint64(len(value)))
	for chunk := range slices.Chunk(value, 8000) {
		dst = longFrame(dst, chunk)
	}
	return longFrame(dst, nil)
}

func pointerFrame(dst, value []byte) []byte {
	if value == nil {
		return append(dst, 0)
	}
	return longFrame(append(append(dst, 16), make([]byte, 16+8)...), value)
}

func raw(v any) []byte   { return v.([]byte) }
func ucs2(v any) []byte  { return appendUCS2(nil, v.(string)) }
func latin(v any) []byte { return must(charmap.Windows1252.NewEncoder().Bytes([]byte(v.(string)))) }

func bit(v any) []byte {
	if v == true {
		return []byte{1}
	}
	return []byte{0}
}

func singleFloat(v any) []byte { return le.AppendUint32(nil, math.Float32bits(float32(v.(float64)))) }
func doubleFloat(v any) []byte { return le.AppendUint64(nil, math.Float64bits(v.(float64))) }
func smallMoney(v any) []byte  { return littleEndian(scaled(v, 4).Int64(), 4) }

// money has its high half first.
func money(v any) []byte {
	n := scaled(v, 4).Int64()
	return append(littleEndian(n>>32, 4), littleEndian(n, 4)...)
}

func littleEndian(n int64, width int) []byte { return le.AppendUint64(nil, uint64(n))[:width] }

func scaled(v any, scale int) *big.Int {
	whole, fraction, _ := strings.Cut(fmt.Sprint(v), ".")
	n, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10)
	return n
}

func decimalWidth(precision int) int {
	switch {
	case precision <= 9:
		return 4
	case precision <= 19:
		return 8
	case precision <= 28:
		return 12
	}
	return 16
}

func decimal(v any, precision, scale int) []byte {
	n := scaled(v, scale)
	digits := n.FillBytes(make([]byte, decimalWidth(precision)))
	slices.Reverse(digits)
	return append(bit(n.Sign() >= 0), digits...)
}

func guid(v any) []byte {
	b := must(hex.DecodeString(strings.ReplaceAll(v.(string), "-", "")))
	slices.Reverse(b[:4])
	slices.Reverse(b[4:6])
	slices.Reverse(b[6:8])
	return b
}

func moment(v any) time.Time {
	if t, ok := v.(time.Time); ok {
		return t
	}
	for _, layout := range []string{time.DateTime + " -07:00", time.DateTime, time.DateOnly, time.TimeOnly} {
		if t, err := time.Parse(layout, v.(string)); err == nil {
			return t
		}
	}
	panic("not a time: " + v.(string))
}

func daysSince(year int, t time.Time) int64 {
	return (t.Unix() - time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix()) / 86400
}

func sinceMidnight(t time.Time) time.Duration { return t.Sub(t.Truncate(24 * time.Hour)) }

func date(t time.Time) []byte { return littleEndian(daysSince(1, t), 3) }

func clock(t time.Time, scale int) []byte {
	ticks := int64(sinceMidnight(t)) / int64(math.Pow10(9-scale))
	switch {
	case scale <= 2:
		return littleEndian(ticks, 3)
	case scale <= 4:
		return littleEndian(ticks, 4)
	}
	return littleEndian(ticks, 5)
}

func dateTime2(t time.Time, scale int) []byte { return append(clock(t, scale), date(t)...) }

func dateTimeOffset(t time.Time, scale int) []byte {
	_, seconds := t.Zone()
	return append(dateTime2(t.UTC(), scale), littleEndian(int64(seconds/60), 2)...)
}

func oldDateTime(t time.Time, ticksPerSecond float64, width int) []byte {
	ticks := math.Round(sinceMidnight(t).Seconds() * ticksPerSecond)
	return append(littleEndian(daysSince(1900, t), width), littleEndian(int64(ticks), width)...)
}

// variantIDs are the types that a sql_variant holds under a fixed-length id, with no properties.
var variantIDs = map[string]byte{
	"int": 0x38, "bigint": 0x7f, "bit": 0x32, "real": 0x3b, "float": 0x3e, "money": 0x3c, "datetime": 0x3d,
	"uniqueidentifier": 0x24,
}

func variant(v any) []byte {
	inner := v.(Variant)
	c := Col("", inner.Type)
	id, properties := c.info[0], c.info[1:]
	switch {
	case variantIDs[inner.Type] != 0:
		id = variantIDs[inner.Type]
		properties = nil
	case strings.HasPrefix(inner.Type, "decimal"):
		properties = properties[1:]
	case len(properties) > 2:
		properties = slices.Concat(collation, properties[:2])
	}
	return slices.Concat([]byte{id, byte(len(properties))}, properties, c.encode(inner.Value))
}
