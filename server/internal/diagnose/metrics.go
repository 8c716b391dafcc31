package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/near"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/tsql"
)

// MetricsQuestion says what to compare in a user's table of measurements.
type MetricsQuestion struct {
	Table                            *catalog.Object
	TimeColumn, ValueColumn, GroupBy string
	Window, Until, Baseline          string
}

// Metrics is a window compared with its baseline.
type Metrics struct {
	Origin
	Summary  string `json:"summary"`
	Window   Period `json:"window"`
	Baseline Period `json:"baseline"`
	Began    string `json:"changeBegan,omitempty"`
	Ended    string `json:"changeEnded,omitempty"`
	// Groups account for the change, the largest part first.
	Groups []string `json:"groups,omitempty"`
	Bucket string   `json:"bucket"`
	// Series has the start, rows, mean and maximum of each bucket of the window that has rows.
	Series [][4]any `json:"series"`
}

// Period is the figures of a window.
type Period struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Rows int64    `json:"rows"`
	Mean *float64 `json:"mean"`
}

// sums are the values in a bucket or a group.
type sums struct {
	Part              int // 1 is the window, and 0 the baseline
	Bucket            int
	Label             *string
	N, Total, Highest float64
}

func (s sums) mean() float64 { return s.Total / s.N }

func sumOf(list []sums) (all sums) {
	for _, s := range list {
		all.N, all.Total = all.N+s.N, all.Total+s.Total
	}
	return all
}

// AnalyzeMetrics aggregates on the server, and says what changed, when and where.
func AnalyzeMetrics(ctx context.Context, reader catalog.Reader, q MetricsQuestion) (*Report, error) {
	if err := reader.Load(ctx, q.Table, catalog.Columns); err != nil {
		return nil, err
	}
	m := &metricsTable{survey: newSurvey(reader), table: q.Table.FullName()}
	var errs [3]error
	m.time, errs[0] = column(q.Table, q.TimeColumn, "a date or time", reader.Dialect.TimeTypes()...)
	m.value, errs[1] = column(q.Table, q.ValueColumn, "a number", "int", "decimal", "numeric", "float", "real", "double", "money", "bit")
	if q.GroupBy != "" {
		m.group, errs[2] = column(q.Table, q.GroupBy, "", "")
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	window, baseline, step, err := m.windows(ctx, q)
	if err != nil {
		return nil, err
	}
	var before, now []sums
	if err := m.run(ctx, m.seriesSQL(baseline, step)+m.seriesSQL(window, step), nil, &before, &now); err != nil {
		return nil, err
	}
	answer := &Metrics{Window: periodOf(window, now), Baseline: periodOf(baseline, before), Bucket: millis(float64(step.Milliseconds())), Series: [][4]any{}}
	startOf := func(bucket int) time.Time { return window.Since.Add(time.Duration(bucket) * step) }
	for _, b := range now {
		answer.Series = append(answer.Series, [4]any{plain(startOf(b.Bucket)), b.N, significant(b.mean()), significant(b.Highest)})
	}
	report := &Report{Items: []Item{answer}}
	report.note("Times are as the column holds them, or UTC if it has a zone. A series row is start, rows, mean, maximum.")
	if len(before) == 0 || len(now) == 0 {
		answer.Summary = "The window or its baseline has no rows, so there is nothing to compare. Change window, until or baseline."
		return report, nil
	}
	usual, changed := sumOf(before).mean(), changeIn(before, now)
	if changed == nil {
		answer.Summary = fmt.Sprintf("No stretch of the window stands out from the baseline's usual spread: the mean is %s against %s.", number(sumOf(now).mean()), number(usual))
		return report, nil
	}
	during := Window{startOf(changed[0].Bucket), startOf(changed[len(changed)-1].Bucket + 1)}
	if answer.Began = plain(during.Since); changed[len(changed)-1].Bucket < now[len(now)-1].Bucket {
		answer.Ended = plain(during.Until)
	} else {
		during.Until = window.Until
	}
	mean := sumOf(changed).mean()
	answer.Rank = math.Abs(mean-usual) / max(math.Abs(usual), 1e-9)
	answer.Summary = fmt.Sprintf("The mean %s from %s in the baseline to %s, from %s %s.", map[bool]string{true: "rose", false: "fell"}[mean > usual],
		number(usual), number(mean), answer.Began, map[bool]string{true: "to the end of the window", false: "to " + answer.Ended}[answer.Ended == ""])
	if m.group != "" {
		var groups []sums
		err = m.run(ctx, m.groupsSQL(baseline, during), nil, &groups)
		answer.Groups = blame(groups, sumOf(before), sumOf(changed))
	}
	return report, err
}

// column finds a column, which must have a type with one of the words in its name.
func column(table *catalog.Object, name, kind string, typeWords ...string) (string, error) {
	if parsed, err := tsql.ParseName(name); err == nil && parsed.Schema == "" {
		name = parsed.Object
	}
	i := slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		var names []string
		for _, c := range table.Columns {
			names = append(names, c.Name)
		}
		return "", fmt.Errorf("%s has no column %.130q.%s get_schema lists them", table.FullName(), name, near.Hint(near.Names(name, names, 3)))
	}
	c := table.Columns[i]
	if !slices.ContainsFunc(typeWords, func(word string) bool { return strings.Contains(strings.ToLower(c.Type), word) }) {
		return "", fmt.Errorf("column %s is %s, and must be %s; a view can convert it", c.Name, c.Type, kind)
	}
	return table.Dialect.AlwaysQuote(c.Name), nil
}

func periodOf(w Window, buckets []sums) Period {
	all := sumOf(buckets)
	p := Period{From: plain(w.Since), To: plain(w.Until), Rows: int64(all.N)}
	if all.N > 0 {
		p.Mean = new(significant(all.mean()))
	}
	return p
}

func significant(n float64) (rounded float64) {
	_, _ = fmt.Sscan(fmt.Sprintf("%.5g", n), &rounded)
	return rounded
}
