package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

const readableTimes = "A time starts with its year, as in 2026-05-01 22:00+0200, or is Unix time or a Julian day. " +
	"A view can convert other forms."

// MetricsChecks find what a mean does not show, in the order of the docs.
var MetricsChecks = []Check[timeline]{
	check("gap", "spacing",
		"No rows for a bucket or longer, and for 6 times their usual spacing, "+
			"or for 3 times it and twice the baseline's longest pause",
		"The mean says nothing of that time. Check whether the source or its collector was down.", gaps),
	check("row-rate", "rates", "The rows in a bucket halve or double, beyond the baseline's spread",
		"A source may have stopped or started. Count that time's rows by source.", rowRate),
	check("missing-values", "", "Rows have NULL as their value (twice the baseline's share, and 1% more)",
		"They are left out of every figure. Check what failed to measure them.", missingValues),
	check("unreadable-values", "", "Values are text, NaN or infinite",
		"They are left out of every figure. A view can convert those that mean a number.", unreadableValues),
	check("missing-times", "", "Rows anywhere in the table have NULL as their time",
		"They are left out, and some may belong to the window.", missingTimes),
	check("unreadable-times", "", "Times anywhere in an SQLite table cannot be read",
		"They are left out, and some may belong to the window. "+readableTimes, unreadableTimes),
	check("future-times", "", "Rows are dated after today in every time zone, such as 9999-12-31",
		"They do not count as the newest row. To look at them, give until.", futureTimes),
}

// unanswerable says why the checks that need a baseline or several buckets cannot run.
func (t *timeline) unanswerable() map[string]string {
	const leastBuckets = 3
	why := map[string]string{}
	if len(t.window.pauses())+len(t.baseline.pauses()) < leastBuckets {
		why["spacing"] = "too few buckets have rows; try another window"
	}
	if len(t.window.buckets) < 2 || len(t.baseline.buckets) < leastBuckets {
		why["rates"] = "too few buckets have rows; try another window"
	}
	return why
}

// pauses run from the last row of each bucket to the next row.
func (s series) pauses() (pauses []Window) {
	for i := 1; i < len(s.buckets); i++ {
		pauses = append(pauses, Window{s.at(s.buckets[i-1].LastRow), s.at(s.buckets[i].FirstRow)})
	}
	return pauses
}

func (s series) longestPause() time.Duration { return first(longestFirst(s.pauses())).Length() }

// silences are the pauses, and the time before the first row and after the last, up to end.
func (s series) silences(end time.Time) []Window {
	if len(s.buckets) == 0 {
		return []Window{s.Window}
	}
	before := Window{s.Since, s.at(s.buckets[0].FirstRow)}
	after := Window{s.at(s.buckets[len(s.buckets)-1].LastRow), end}
	return append(s.pauses(), before, after)
}

func longestFirst(spans []Window) []Window {
	slices.SortStableFunc(spans, func(a, b Window) int { return cmp.Compare(b.Length(), a.Length()) })
	return spans
}

func gaps(t *timeline, report found) {
	pauses := longestFirst(slices.Concat(t.window.pauses(), t.baseline.pauses()))
	usual := pauses[len(pauses)/2].Length()
	longestBefore := t.baseline.longestPause()
	long := max(t.window.step, 6*usual)
	unusual := max(t.window.step, 3*usual, 2*longestBefore)
	describe := func(where string, silences []Window, least time.Duration) *finding.Finding {
		var listed []string
		for _, silence := range longestFirst(silences) {
			if silence.Length() >= least {
				listed = append(listed, fmt.Sprintf("%s between %s and %s",
					lasting(silence.Length()), plain(silence.Since), plain(silence.Until)))
			}
		}
		if listed == nil {
			return nil
		}
		return report(info, where, "No rows for %s. They are usually %s apart.",
			finding.List(listed, 3), lasting(usual))
	}
	silences := longestFirst(t.window.silences(cmp.Or(t.newest, t.window.Until)))
	if f := describe("window", silences, min(long, unusual)); f != nil && silences[0].Length() >= unusual {
		f.Severity = warning
	}
	describe("baseline", t.baseline.silences(t.baseline.Until), long)
}

// rates are the rows of each bucket, as values. The last bucket may be short, or still filling.
func (s series) rates() (rates []sums) {
	for _, b := range s.buckets[:len(s.buckets)-1] {
		rates = append(rates, sums{Bucket: b.Bucket, N: 1, Total: b.rows()})
	}
	return rates
}

func rowRate(t *timeline, report found) {
	before := t.baseline.rates()
	stretch := changeIn(before, t.window.rates())
	if len(stretch) < 2 { // one bucket is often just the edge of a gap
		return
	}
	usual := sumOf(before).mean()
	changed := sumOf(stretch).mean()
	if changed <= usual/2 || changed >= usual*2 {
		span := t.window.spanOf(stretch)
		report(warning, "window", "%s rows in each %s from %s to %s, against %s in the baseline.",
			number(changed), lasting(t.window.step), plain(span.Since), plain(span.Until), number(usual))
	}
}

func missingValues(t *timeline, report found) {
	now := t.window.whole()
	before := t.baseline.whole()
	shareBefore := before.Nulls / max(before.rows(), 1)
	if now.Nulls == 0 && before.Nulls == 0 {
		return
	}
	if now.Nulls == 0 {
		report(info, "baseline", "%s is NULL in %.0f of %.0f rows.", t.table.value, before.Nulls, before.rows())
		return
	}
	f := report(info, "window", "%s is NULL in %.0f of %.0f rows, from %s to %s; in the baseline, in %.0f of %.0f.",
		t.table.value, now.Nulls, now.rows(), plain(t.window.at(now.FirstNull)), plain(t.window.at(now.LastNull)),
		before.Nulls, before.rows())
	if now.Nulls/now.rows() >= min(2*shareBefore+0.01, 1) {
		f.Severity = warning
	}
}

func unreadableValues(t *timeline, report found) {
	describe := func(where string, all bucket) {
		if all.Unreadable > 0 {
			report(warning, where, "%s is not a usable number in %.0f of %.0f rows, such as %q.",
				t.table.value, all.Unreadable, all.rows(), shorten.OneLine(all.Example, 40))
		}
	}
	describe("window", t.window.whole())
	describe("baseline", t.baseline.whole())
}

func missingTimes(t *timeline, report found) {
	if t.strays.Nulls > 0 {
		report(info, t.table.name, "%s is NULL in %.0f rows.", t.table.time, t.strays.Nulls)
	}
}

func (t *timeline) unreadableTimes() string {
	return fmt.Sprintf("%s is not a time in %.0f rows, such as %q.",
		t.table.time, t.strays.Unreadable, shorten.OneLine(t.strays.Example, 40))
}

func unreadableTimes(t *timeline, report found) {
	if t.strays.Unreadable > 0 {
		report(warning, t.table.name, "%s", t.unreadableTimes())
	}
}

func futureTimes(t *timeline, report found) {
	if t.strays.Future > 0 && !t.newest.IsZero() {
		report(info, t.table.name, "%s is in the future in %.0f rows.", t.table.time, t.strays.Future)
	}
}
