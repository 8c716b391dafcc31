package sqlserver

import (
	"bytes"
	"database/sql/driver"
	"strings"

	gomssql "github.com/microsoft/go-mssqldb"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

// describe lists the columns of the current result set, and which of them are sql_variant.
func describe(rows *gomssql.Rowsq) (columns []result.Column, variants []int) {
	names := rows.Columns()
	columns = make([]result.Column, len(names))
	for i, name := range names {
		c := result.Column{Name: name}
		switch kind := typeName(rows, i); kind {
		case "DECIMAL", "MONEY", "SMALLMONEY":
			c.Type = result.Decimal
		case "REAL":
			c.Type = result.Real
		case "UNIQUEIDENTIFIER":
			c.Type = result.GUID
		case "DATE":
			c.Type = result.Date
		case "SMALLDATETIME":
			c.Type = result.DateTime
		case "DATETIME":
			c.Type = result.DateTime
			c.Scale = 3
		case "TIME", "DATETIME2", "DATETIMEOFFSET":
			_, scale, _ := rows.ColumnTypePrecisionScale(i)
			c.Type = scaledTypes[kind]
			c.Scale = int(scale)
		case "SQL_VARIANT":
			variants = append(variants, i)
		}
		columns[i] = c
	}
	if len(columns) == 1 {
		switch strings.ToUpper(names[0]) {
		case "JSON_F52E2B61-18A1-11D1-B105-00805F49916B":
			columns[0] = result.Column{Name: "json", Type: result.Document}
		case "XML_F52E2B61-18A1-11D1-B105-00805F49916B":
			columns[0] = result.Column{Name: "xml", Type: result.Document}
		}
	}
	return columns, variants
}

var scaledTypes = map[string]result.Type{
	"TIME":           result.Time,
	"DATETIME2":      result.DateTime,
	"DATETIMEOFFSET": result.DateTimeOffset,
}

// typeName is "" for the legacy types on which the driver panics; their values need no name.
func typeName(rows *gomssql.Rowsq, i int) (name string) {
	defer func() { _ = recover() }()
	return rows.ColumnTypeDatabaseTypeName(i)
}

var decimalDigits = lazyregexp.New(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// variantValue tells a decimal from binary data, which the driver hands over alike. Binary 0x31
// also spells "1", but the driver sizes binary exactly, and leaves a whole number room for a point.
func variantValue(value driver.Value) driver.Value {
	if b, ok := value.([]byte); ok && decimalDigits().Match(b) && (cap(b) > len(b) || bytes.IndexByte(b, '.') > 0) {
		return result.Digits(b)
	}
	return value
}
