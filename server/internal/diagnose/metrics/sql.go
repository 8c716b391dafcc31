package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/timespan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/suggest"
)

// metricsTable writes the SQL. Names are the catalog's own, quoted, and times are ours.
type metricsTable struct {
	dialect *sqltext.Dialect
	name    string
	// The columns as they are stored.
	time, value, group string
	// The time and the value as they are read: NULL where they cannot be.
	moment, number string
}

func newMetricsTable(q Question) (*metricsTable, error) {
	if q.Table.Unreadable != "" {
		return nil, fmt.Errorf("%s cannot be read: %s", q.Table.FullName(), q.Table.Unreadable)
	}
	d := q.Table.Dialect
	timeColumn, timeErr := columnOf(q.Table, q.TimeColumn, "a date or time", d.HoldsTimes)
	valueColumn, valueErr := columnOf(q.Table, q.ValueColumn, "a number", d.HoldsNumbers)
	m := &metricsTable{
		dialect: d,
		name:    q.Table.FullName(),
		time:    d.AlwaysQuote(timeColumn.Name),
		value:   d.AlwaysQuote(valueColumn.Name),
	}
	m.moment = d.TimeOf(m.time)
	m.number = d.NumberOf(m.value, valueColumn.Type)
	if q.GroupBy == "" {
		return m, errors.Join(timeErr, valueErr)
	}
	groupColumn, groupErr := columnOf(q.Table, q.GroupBy, "", func(string) bool { return true })
	m.group = d.AlwaysQuote(groupColumn.Name)
	return m, errors.Join(timeErr, valueErr, groupErr)
}

// columnOf finds a column, whose type must fit.
func columnOf(table *catalog.Object, name, kind string, fits func(columnType string) bool) (catalog.Column, error) {
	if parsed, err := sqltext.ParseName(name); err == nil && parsed.Schema == "" {
		name = parsed.Object
	}
	var names []string
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	}
	if i < 0 {
		return catalog.Column{}, fmt.Errorf("%s has no column %.130q.%s get_schema lists them",
			table.FullName(), name, suggest.Hint(suggest.Names(name, names, 3)))
	}
	c := table.Columns[i]
	if !fits(c.Type) {
		return c, fmt.Errorf("column %s is %s, and must be %s; a view can convert it", c.Name, c.Type, kind)
	}
	return c, nil
}

// countWhere is a float, which no table overflows.
func countWhere(condition string) string {
	return "SUM(CAST(CASE WHEN " + condition + " THEN 1 ELSE 0 END AS float))"
}

func (m *metricsTable) newestSQL(horizon time.Time) string {
	return fmt.Sprintf("SELECT %s AS seconds FROM (SELECT MAX(%s) AS newest FROM %s WHERE %s) AS r;",
		m.dialect.UnixSeconds("r.newest"), m.moment, m.name, m.dialect.Within(m.moment, earliestTime, horizon))
}

// strays are the rows of the whole table that have no place on the timeline.
type strays struct {
	Nulls, Unreadable, Future float64
	Example                   string // of the unreadable
}

func (m *metricsTable) straysSQL(horizon time.Time) string {
	unreadable := m.time + " IS NOT NULL AND " + m.moment + " IS NULL"
	future := m.moment + " >= " + m.dialect.Moment(horizon)
	return fmt.Sprintf("SELECT %s AS nulls, %s AS unreadable, %s AS future, MAX(CASE WHEN %s THEN %s END) AS example "+
		"FROM %s WHERE %s IS NULL OR %s;",
		countWhere(m.time+" IS NULL"), countWhere(unreadable), countWhere(future), unreadable, m.dialect.AsText(m.time),
		m.name, m.moment, future)
}

func (m *metricsTable) rowsOf(w timespan.Span, columns string) string {
	return fmt.Sprintf("SELECT %s, %s AS v FROM %s WHERE %s",
		columns, m.number, m.name, m.dialect.Within(m.moment, w.Since, w.Until))
}

func (m *metricsTable) seriesSQL(w timespan.Span, step time.Duration) string {
	seconds := m.dialect.SecondsSince(m.moment, w.Since)
	columns := fmt.Sprintf("%s / %d AS bucket, %[1]s AS s, %[3]s AS stored", seconds, int(step.Seconds()), m.value)
	figures := []string{
		countWhere("r.v IS NOT NULL") + " AS n",
		countWhere("r.stored IS NULL") + " AS nulls",
		countWhere("r.stored IS NOT NULL AND r.v IS NULL") + " AS unreadable",
		"SUM(r.v) AS total, MAX(r.v) AS highest, MIN(r.s) AS first_row, MAX(r.s) AS last_row",
		"MIN(CASE WHEN r.stored IS NULL THEN r.s END) AS first_null",
		"MAX(CASE WHEN r.stored IS NULL THEN r.s END) AS last_null",
		"MAX(CASE WHEN r.v IS NULL THEN " + m.dialect.AsText("r.stored") + " END) AS example",
	}
	return fmt.Sprintf("SELECT r.bucket, %s FROM (%s) AS r GROUP BY r.bucket ORDER BY r.bucket;\n",
		strings.Join(figures, ", "), m.rowsOf(w, columns))
}

// groupsSQL keeps the groups with the largest totals, since a column may have a value for each row.
func (m *metricsTable) groupsSQL(baseline, during timespan.Span) string {
	label := m.dialect.AsText(m.group) + " AS label"
	return "SELECT g.part, g.label, g.n, g.total FROM (" +
		"SELECT r.part, r.label, SUM(CAST(1 AS float)) AS n, SUM(r.v) AS total, " +
		"ROW_NUMBER() OVER (PARTITION BY r.part ORDER BY ABS(SUM(r.v)) DESC) AS place FROM (" +
		m.rowsOf(baseline, "0 AS part, "+label) + " UNION ALL " + m.rowsOf(during, "1 AS part, "+label) +
		") AS r WHERE r.v IS NOT NULL GROUP BY r.part, r.label) AS g WHERE g.place <= 10000;"
}
