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

const (
	typeNVarChar = 0xe7
	unlimited    = 0xffff
)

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
	c := Column{name: name, frame: byteFrame}
	switch base {
	case "tinyint", "smallint", "int", "bigint":
		width := map[string]int{"tinyint": 1, "smallint": 2, "int": 4, "bigint": 8}[base]
		c.info, c.encode = []byte{0x26, byte(width)}, func(v any) []byte { return littleEndian(scaled(v, 0).Int64(), width) }
	case "bit":
		c.info, c.encode = []byte{0x68, 1}, func(v any) []byte { return []byte{map[any]byte{true: 1}[v]} }
	case "real":
		c.info, c.encode = []byte{0x6d, 4}, func(v any) []byte { return le.AppendUint32(nil, math.Float32bits(float32(v.(float64)))) }
	case "float":
		c.info, c.encode = []byte{0x6d, 8}, func(v any) []byte { return le.AppendUint64(nil, math.Float64bits(v.(float64))) }
	case "smallmoney":
		c.info, c.encode = []byte{0x6e, 4}, func(v any) []byte { return littleEndian(scaled(v, 4).Int64(), 4) }
	case "money":
		c.info, c.encode = []byte{0x6e, 8}, func(v any) []byte {
			n := scaled(v, 4).Int64()
			return append(littleEndian(n>>32, 4), littleEndian(n, 4)...)
		}
	case "decimal":
		c.info, c.encode = []byte{0x6a, byte(1 + decimalWidth(size)), byte(size), byte(scale)}, func(v any) []byte { return decimal(v, size, scale) }
	case "uniqueidentifier":
		c.info, c.encode = []byte{0x24, 16}, guid
	case "date":
		c.info, c.encode = []byte{0x28}, func(v any) []byte { return date(moment(v)) }
	case "time":
		c.info, c.encode = []byte{0x29, byte(size)}, func(v any) []byte { return clock(moment(v), size) }
	case "datetime2":
		c.info, c.encode = []byte{0x2a, byte(size)}, func(v any) []byte { return append(clock(moment(v), size), date(moment(v))...) }
	case "datetimeoffset":
		c.info, c.encode = []byte{0x2b, byte(size)}, func(v any) []byte {
			t := moment(v)
			_, offset := t.Zone()
			return slices.Concat(clock(t.UTC(), size), date(t.UTC()), littleEndian(int64(offset/60), 2))
		}
	case "datetime":
		c.info, c.encode = []byte{0x6f, 8}, func(v any) []byte { return oldDateTime(moment(v), 300, 4) }
	case "smalldatetime":
		c.info, c.encode = []byte{0x6f, 4}, func(v any) []byte { return oldDateTime(moment(v), 1.0/60, 2) }
	case "nvarchar":
		c.variable(typeNVarChar, 2*size, collation, ucs2)
	case "varchar":
		c.variable(0xa7, size, collation, latin)
	case "varbinary":
		c.variable(0xa5, size, nil, raw)
	case "xml":
		c.info, c.encode, c.frame = []byte{0xf1, 0}, ucs2, chunkFrame
	case "ntext":
		c.info, c.encode, c.frame = slices.Concat([]byte{0x63, 0xfe, 0xff, 0xff, 0x7f}, collation, []byte{0}), ucs2, pointerFrame
	case "image":
		c.info, c.encode, c.frame = []byte{0x22, 0xff, 0xff, 0xff, 0x7f, 0}, raw, pointerFrame
	case "sql_variant":
		c.info, c.encode, c.frame = []byte{0x62, 0x49, 0x1f, 0, 0}, variant, longFrame
	case "null":
		c.info, c.frame = []byte{0x1f}, func(dst, _ []byte) []byte { return dst }
	default:
		names := appendShortText(appendShortText(appendShortText([]byte{0xf0, 0xff, 0xff}, "db"), "dbo"), base)
		c.info, c.encode, c.frame = appendText(names, "Assembly"), raw, chunkFrame
	}
	return c
}

// variable sets up a type with a length; zero is max.
func (c *Column) variable(id byte, size int, collation []byte, encode func(any) []byte) {
	if c.encode, c.frame = encode, shortFrame; size == 0 {
		size, c.frame = unlimited, chunkFrame
	}
	c.info = append(le.AppendUint16([]byte{id}, uint16(size)), collation...)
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

func littleEndian(n int64, width int) []byte { return le.AppendUint64(nil, uint64(n))[:width] }

func scaled(v any, scale int) *big.Int {
	whole, fraction, _ := strings.Cut(fmt.Sprint(v), ".")
	n, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10)
	return n
}

func decimalWidth(precision int) int {
	larger, _ := slices.BinarySearch([]int{9, 19, 28}, precision)
	return 4 + 4*larger
}

func decimal(v any, precision, scale int) []byte {
	n := scaled(v, scale)
	digits := n.FillBytes(make([]byte, decimalWidth(precision)))
	slices.Reverse(digits)
	return append([]byte{byte(min(n.Sign()+1, 1))}, digits...)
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
	return littleEndian(int64(sinceMidnight(t))/int64(math.Pow10(9-scale)), []int{3, 3, 3, 4, 4, 5, 5, 5}[scale])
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
