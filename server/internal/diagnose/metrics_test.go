package diagnose

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
)

func TestAChangeIsFoundWhereItWasPut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	series := func(from, to int, by float64) (buckets []sums) {
		for i := range 48 {
			mean := 100 + 3*random.NormFloat64()
			if from <= i && i < to {
				mean += by
			}
			buckets = append(buckets, sums{Bucket: i, N: 10, Total: 10 * mean})
		}
		return buckets
	}
	for range 200 {
		from := random.IntN(47)
		to, by := from+1+random.IntN(48-from), pick(random.IntN(2) == 0, 80.0, -60)
		if got := changeIn(series(0, 0, 0), series(from, to, by)); len(got) != to-from || got[0].Bucket != from {
			t.Fatalf("%v from %d to %d: got %v", by, from, to, got)
		}
	}
	alarms := 0
	for range 200 {
		if changeIn(series(0, 0, 0), series(0, 0, 0)) != nil {
			alarms++
		}
	}
	if alarms > 2 {
		t.Errorf("%d false alarms in 200 quiet windows", alarms)
	}
}

func TestWindows(t *testing.T) {
	now := time.Date(2026, 5, 2, 12, 0, 0, 0, time.UTC)
	for given, want := range map[[2]string]string{
		{"", ""}:                         "2026-05-01T12:00:00Z to 2026-05-02T12:00:00Z",
		{"1.5d", "90m"}:                  "2026-05-01T00:00:00Z to 2026-05-02T10:30:00Z",
		{"2026-05-01 22:00+02:00", ""}:   "2026-05-01T20:00:00Z to 2026-05-02T12:00:00Z",
		{"", "2026-04-02"}:               "2026-04-01T00:00:00Z to 2026-04-02T00:00:00Z",
		{"1h", "2h"}:                     "",
		{"yesterday", ""}:                "",
		{"NaNd", ""}:                     "",
		{"99999999999999999999999d", ""}: "",
	} {
		if got, err := ParseWindow(given[0], given[1], now); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: %v, %v", given, got, err)
		}
	}
}

// arrivals is a day of rows that come after each pause.
func arrivals(pause func() float64) series {
	const bucketSeconds = 1800
	s := series{Window: Window{earliestTime, earliestTime.Add(24 * time.Hour)}, step: bucketSeconds * time.Second}
	for at := pause(); at < 86_400; at += pause() {
		if len(s.buckets) == 0 || s.buckets[len(s.buckets)-1].Bucket != int(at)/bucketSeconds {
			s.buckets = append(s.buckets, bucket{sums: sums{Bucket: int(at) / bucketSeconds}, FirstRow: int(at)})
		}
		last := &s.buckets[len(s.buckets)-1]
		last.N++
		last.LastRow = int(at)
	}
	return s
}

func TestSparseRowsAreNotAGap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	warned := func(pause func() float64) (days int) {
		for range 200 {
			day := &timeline{window: arrivals(pause), baseline: arrivals(pause)}
			report := new(Diagnosis)
			judge(MetricsChecks, day, day.unanswerable(), report)
			if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Severity >= warning }) {
				days++
			}
		}
		return days
	}
	for _, seconds := range []float64{60, 1000, 3600, 4 * 3600} {
		if days := warned(func() float64 { return seconds * (0.95 + random.Float64()/10) }); days > 0 {
			t.Errorf("a row every %v s: warnings on %d of 200 days", seconds, days)
		}
	}
	for _, seconds := range []float64{60, 600, 1800} {
		if days := warned(func() float64 { return seconds * random.ExpFloat64() }); days > 16 {
			t.Errorf("rows at random, %v s apart: warnings on %d of 200 days", seconds, days)
		}
	}
}
