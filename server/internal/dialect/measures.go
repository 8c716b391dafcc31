package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file writes the SQL that reads times and numbers from a user's table. A time without a zone is taken as UTC.
// In SQLite any column can hold anything, so the engine's seconds_of and number_of judge each value.

// HoldsTimes reports whether a column of the type can be read as times.
func (d Dialect) HoldsTimes(columnType string) bool {
	return d == SQLite || isScalar(columnType, "date", "timestamp")
}

// HoldsNumbers reports whether a column of the type can be read as numbers.
func (d Dialect) HoldsNumbers(columnType string) bool {
	return d == SQLite || isScalar(columnType, "int", "decimal", "numeric", "float", "real", "double", "money") ||
		d == SQLServer && columnType == "bit"
}

func isScalar(columnType string, words ...string) bool {
	has := func(word string) bool { return strings.Contains(strings.ToLower(columnType), word) }
	return slices.ContainsFunc(words, has) && !slices.ContainsFunc([]string{"[]", "range", "interval", "point"}, has)
}

// NumberOf is a column as a float. It is NULL for what no sum can take: text, NaN, an infinity, or nearly one.
func (d Dialect) NumberOf(column, columnType string) string {
	if d == SQLite {
		return "number_of(" + column + ")"
	}
	if d == Postgres && columnType == "money" {
		column = "CAST(" + column + " AS numeric)"
	}
	return fmt.Sprintf("CASE WHEN ABS(CAST(%s AS float)) < %g THEN CAST(%[1]s AS float) END", column, LargestNumber)
}

// LargestNumber is a size whose square can still be summed.
const LargestNumber = 1e150

// TimeOf is a column in a form that sorts by time, and compares with Moment. It is NULL for what is no time.
func (d Dialect) TimeOf(column string) string {
	if d == SQLite {
		return "seconds_of(" + column + ")"
	}
	return column
}

// Moment writes a time. PostgreSQL converts it to the type beside it, so beside a date it is only the day.
func (d Dialect) Moment(t time.Time) string {
	text := t.Format("2006-01-02T15:04:05")
	return [...]string{
		SQLServer: "CAST('" + text + "' AS datetime2)",
		Postgres:  "'" + text + "+00'",
		SQLite:    fmt.Sprintf("(%d)", t.Unix()),
	}[d]
}

// SecondsSince counts whole seconds from t to a TimeOf, which on SQL Server must be within 68 years of it.
func (d Dialect) SecondsSince(moment string, t time.Time) string {
	return [...]string{
		SQLServer: fmt.Sprintf("DATEDIFF(second, %s, %s)", d.Moment(t), moment),
		Postgres:  fmt.Sprintf("CAST(floor(extract(epoch FROM %s)) - (%d) AS bigint)", moment, t.Unix()),
		SQLite:    fmt.Sprintf("(%s - %s)", moment, d.Moment(t)),
	}[d]
}

// UnixSeconds counts whole seconds from 1970 to a TimeOf of any year.
func (d Dialect) UnixSeconds(moment string) string {
	epoch := time.Unix(0, 0).UTC()
	if d != SQLServer {
		return d.SecondsSince(moment, epoch)
	}
	// DATEDIFF gives an int, so the days are counted apart.
	days := fmt.Sprintf("DATEDIFF(day, %s, %s)", d.Moment(epoch), moment)
	return fmt.Sprintf("CAST(%s AS bigint) * 86400 + DATEDIFF(second, DATEADD(day, %[1]s, %s), %s)",
		days, d.Moment(epoch), moment)
}

// Within tests that a TimeOf is from one time up to another, so that an index on it can help.
func (d Dialect) Within(moment string, from, to time.Time) string {
	between := func(from, to time.Time) string {
		return fmt.Sprintf("%s >= %s AND %[1]s < %[3]s", moment, d.Moment(from), d.Moment(to))
	}
	return [...]string{
		SQLServer: between(from, to),
		Postgres: between(from, to.AddDate(0, 0, 1)) + fmt.Sprintf(
			" AND floor(extract(epoch FROM %s)) BETWEEN %d AND %d", moment, from.Unix(), to.Unix()-1),
		SQLite: fmt.Sprintf("%s BETWEEN %d AND %d", moment, from.Unix(), to.Unix()-1),
	}[d]
}
