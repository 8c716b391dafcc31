package diagnose

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// metricsTable writes the SQL. Names are the catalog's own, quoted, and times are ours.
type metricsTable struct {
	*survey
	table, time, value, group string
}

// windows ends the window at until, or just after the newest row, on the edge of a bucket.
func (m *metricsTable) windows(ctx context.Context, q MetricsQuestion) (window, baseline Window, step time.Duration, _ error) {
	length, err := parseSpan("window", q.Window)
	shift := length
	if err == nil && q.Baseline != "" {
		if shift, err = parseSpan("baseline", q.Baseline); err == nil && shift < length {
			err = errors.New("baseline is how much earlier to look, and must be at least the window")
		}
	}
	if err != nil {
		return window, baseline, 0, err
	}
	step = bucketFor(length)
	end, given := parseTime(q.Until)
	if !given && q.Until != "" {
		return window, baseline, 0, errors.New("until must be a time such as 2026-05-01T06:00")
	} else if !given {
		var newest []struct{ Seconds *int64 }
		if err := m.run(ctx, fmt.Sprintf("SELECT %s AS seconds FROM %s;", m.Dialect.SecondsSince("MAX("+m.time+")", epoch), m.table), nil, &newest); err != nil {
			return window, baseline, 0, err
		} else if first(newest).Seconds == nil {
			return window, baseline, 0, fmt.Errorf("%s has no rows with a time", m.table)
		}
		end = epoch.Add(time.Duration(*newest[0].Seconds) * time.Second).Truncate(step).Add(step)
	}
	end = end.Truncate(time.Second)
	window = Window{end.Add(-length.Truncate(time.Second)), end}
	return window, Window{window.Since.Add(-shift), end.Add(-shift)}, step, nil
}

// epoch is near enough for seconds to fit an int.
var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func bucketFor(length time.Duration) time.Duration {
	const mostBuckets, day = 48, 24 * time.Hour
	for _, seconds := range []time.Duration{1, 5, 15, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600} {
		if length <= mostBuckets*seconds*time.Second {
			return seconds * time.Second
		}
	}
	return (length/mostBuckets + day - 1).Truncate(day)
}

func plain(t time.Time) string { return t.Format("2006-01-02T15:04:05") }

func (m *metricsTable) rowsOf(w Window, columns string) string {
	return fmt.Sprintf("SELECT %s, CAST(%s AS float) AS v FROM %s WHERE %s AND %[2]s IS NOT NULL",
		columns, m.value, m.table, m.Dialect.Within(m.time, w.Since, w.Until))
}

func (m *metricsTable) seriesSQL(w Window, step time.Duration) string {
	return "SELECT r.bucket, SUM(CAST(1 AS float)) AS n, SUM(r.v) AS total, MAX(r.v) AS highest FROM (" +
		m.rowsOf(w, fmt.Sprintf("%s / %d AS bucket", m.Dialect.SecondsSince(m.time, w.Since), int(step.Seconds()))) + ") AS r GROUP BY r.bucket ORDER BY r.bucket;\n"
}

// groupsSQL keeps the groups with the largest totals, since a column may have a value for each row.
func (m *metricsTable) groupsSQL(baseline, during Window) string {
	label := m.Dialect.AsText(m.group) + " AS label"
	return "SELECT g.part, g.label, g.n, g.total FROM (SELECT r.part, r.label, SUM(CAST(1 AS float)) AS n, SUM(r.v) AS total, " +
		"ROW_NUMBER() OVER (PARTITION BY r.part ORDER BY ABS(SUM(r.v)) DESC) AS place FROM (" +
		m.rowsOf(baseline, "0 AS part, "+label) + " UNION ALL " + m.rowsOf(during, "1 AS part, "+label) +
		") AS r GROUP BY r.part, r.label) AS g WHERE g.place <= 10000;"
}
