package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/timespan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

const readableTimes = "A time starts with its year, as in 2026-05-01 22:00+0200, or is Unix time or a Julian day. " +
	"A view can convert other forms."

// Checks find what a mean does not show, in the order of the docs.
var Checks = []check.Plain[*timeline]{
	{
		ID: "gap",
		When: "No rows for a bucket or longer, and for 6 times their usual spacing, or for 3 times it and twice " +
			"the baseline's longest pause",
		Advice:  "The mean says nothing of that time. Check whether the source or its collector was down.",
		Lacking: tooFewPauses,
		Run:     gaps,
	},
	{
		ID:      "row-rate",
		When:    "The rows in a bucket fall to 60% or double, beyond the baseline's spread",
		Advice:  "A source may have stopped or started. Count that time's rows by source.",
		Lacking: tooFewRates,
		Run:     rowRate,
	},
	{
		ID:     "missing-values",
		When:   "Rows have NULL as their value (twice the baseline's share, and 1% more)",
		Advice: "They are left out of every figure. Check what failed to measure them.",
		Run:    missingValues,
	},
	{
		ID:     "unreadable-values",
		When:   "Values are text, NaN or infinite",
		Advice: "They are left out of every figure. A view can convert those that mean a number.",
		Run:    unreadableValues,
	},
	{
		ID:     "missing-times",
		When:   "Rows anywhere in the table have NULL as their time",
		Advice: "They are left out, and some may belong to the window.",
		Run:    missingTimes,
	},
	{
		ID:     "unreadable-times",
		When:   "Times anywhere in an SQLite table cannot be read",
		Advice: "They are left out, and some may belong to the window. " + readableTimes,
		Run:    unreadableTimes,
	},
	{
		ID:     "future-times",
		When:   "Rows are dated after today in every time zone, such as 9999-12-31",
		Advice: "They do not count as the newest row. To look at them, give until.",
		Run:    futureTimes,
	},
}

const (
	leastBuckets  = 3
	tooFewBuckets = "too few buckets have rows; try another window"
)

func tooFewPauses(t *timeline) string {
	if len(t.window.pauses())+len(t.baseline.pauses()) < leastBuckets {
		return tooFewBuckets
	}
	return ""
}

func tooFewRates(t *timeline) string {
	if len(t.window.buckets) < 2 || len(t.baseline.buckets) < leastBuckets {
		return tooFewBuckets
	}
	return ""
}

// pauses run from the last row of each bucket to the next row.
func (s series) pauses() (pauses []timespan.Span) {
	for i := 1; i < len(s.buckets); i++ {
		pause := timespan.Span{Since: s.at(s.buckets[i-1].LastRow), Until: s.at(s.buckets[i].FirstRow)}
		pauses = append(pauses, pause)
	}
	return pauses
}

func (s series) longestPause() time.Duration { return first(longestFirst(s.pauses())).Length() }

// silences are the pauses, and the time before the first row and after the last, up to end.
func (s series) silences(end time.Time) []timespan.Span {
	if len(s.buckets) == 0 {
		return []timespan.Span{s.Span}
	}
	before := timespan.Span{Since: s.Since, Until: s.at(s.buckets[0].FirstRow)}
	after := timespan.Span{Since: s.at(s.buckets[len(s.buckets)-1].LastRow), Until: end}
	return append(s.pauses(), before, after)
}

func longestFirst(spans []timespan.Span) []timespan.Span {
	slices.SortStableFunc(spans, func(a, b timespan.Span) int { return cmp.Compare(b.Length(), a.Length()) })
	return spans
}

func gaps(t *timeline, report check.Found) {
	pauses := longestFirst(slices.Concat(t.window.pauses(), t.baseline.pauses()))
	usual := pauses[len(pauses)/2].Length()
	longestBefore := t.baseline.longestPause()
	long := max(t.window.step, 6*usual)
	unusual := max(t.window.step, 3*usual, 2*longestBefore)
	describe := func(where string, silences []timespan.Span, least time.Duration) *finding.Finding {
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
		return report(finding.Info, where, "No rows for %s. They are usually %s apart.",
			finding.List(listed, 3), lasting(usual))
	}
	silences := longestFirst(t.window.silences(cmp.Or(t.newest, t.window.Until)))
	if f := describe("window", silences, min(long, unusual)); f != nil && silences[0].Length() >= unusual {
		f.Severity = finding.Warning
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

func rowRate(t *timeline, report check.Found) {
	before := t.baseline.rates()
	stretch := changeIn(before, t.window.rates())
	if len(stretch) < 2 { // one bucket is often just the edge of a gap
		return
	}
	// 60%, not half, so that one of two sources stopping is found.
	ratio := sumOf(stretch).mean() / sumOf(before).mean()
	if ratio <= 0.6 || ratio >= 2 {
		span := t.window.spanOf(stretch)
		report(finding.Warning, "window", "%s rows in each %s from %s to %s, against %s in the baseline.",
			finding.Number(rowsInEach(stretch)), lasting(t.window.step), plain(span.Since), plain(span.Until),
			finding.Number(rowsInEach(before)))
	}
}

// rowsInEach is the mean over a stretch of rates, counting the empty buckets inside it.
func rowsInEach(stretch []sums) float64 {
	buckets := stretch[len(stretch)-1].Bucket - stretch[0].Bucket + 1
	return sumOf(stretch).Total / float64(buckets)
}

func missingValues(t *timeline, report check.Found) {
	now := t.window.whole()
	before := t.baseline.whole()
	shareBefore := before.Nulls / max(before.rows(), 1)
	if now.Nulls == 0 && before.Nulls == 0 {
		return
	}
	if now.Nulls == 0 {
		report(finding.Info, "baseline", "%s is NULL in %.0f of %.0f rows.", t.table.value, before.Nulls, before.rows())
		return
	}
	const evidence = "%s is NULL in %.0f of %.0f rows, from %s to %s; in the baseline, in %.0f of %.0f."
	f := report(finding.Info, "window", evidence,
		t.table.value, now.Nulls, now.rows(), plain(t.window.at(now.FirstNull)), plain(t.window.at(now.LastNull)),
		before.Nulls, before.rows())
	if now.Nulls/now.rows() >= min(2*shareBefore+0.01, 1) {
		f.Severity = finding.Warning
	}
}

func unreadableValues(t *timeline, report check.Found) {
	describe := func(where string, all bucket) {
		if all.Unreadable > 0 {
			report(finding.Warning, where, "%s is not a usable number in %.0f of %.0f rows, such as %q.",
				t.table.value, all.Unreadable, all.rows(), shorten.OneLine(all.Example, 40))
		}
	}
	describe("window", t.window.whole())
	describe("baseline", t.baseline.whole())
}

func missingTimes(t *timeline, report check.Found) {
	if t.strays.Nulls > 0 {
		report(finding.Info, t.table.name, "%s is NULL in %.0f rows.", t.table.time, t.strays.Nulls)
	}
}

func (t *timeline) unreadableTimes() string {
	return fmt.Sprintf("%s is not a time in %.0f rows, such as %q.",
		t.table.time, t.strays.Unreadable, shorten.OneLine(t.strays.Example, 40))
}

func unreadableTimes(t *timeline, report check.Found) {
	if t.strays.Unreadable > 0 {
		report(finding.Warning, t.table.name, "%s", t.unreadableTimes())
	}
}

func futureTimes(t *timeline, report check.Found) {
	if t.strays.Future > 0 && !t.newest.IsZero() {
		report(finding.Info, t.table.name, "%s is in the future in %.0f rows.", t.table.time, t.strays.Future)
	}
}
