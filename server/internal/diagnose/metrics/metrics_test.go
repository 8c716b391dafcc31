package metrics

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/timespan"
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
		to := from + 1 + random.IntN(48-from)
		by := []float64{80, -60}[random.IntN(2)]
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

// arrivals is a day of rows that come after each pause.
func arrivals(pause func() float64) series {
	const bucketSeconds = 1800
	s := series{Span: timespan.Span{Since: earliestTime, Until: earliestTime.Add(24 * time.Hour)}, step: bucketSeconds * time.Second}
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
			d := new(check.Diagnosis)
			check.Judge(Checks, new(probe.Log), day, d)
			if slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Severity >= finding.Warning }) {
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

func TestARateCountsTheEmptyBucketsOfItsStretch(t *testing.T) {
	edgesOfAGap := []sums{{Bucket: 3, N: 1, Total: 7}, {Bucket: 9, N: 1, Total: 7}}
	if got := rowsInEach(edgesOfAGap); got != 2 {
		t.Errorf("14 rows in 7 buckets: got %v in each", got)
	}
}

func TestOneOfTwoSourcesStoppingIsFound(t *testing.T) {
	rows := 0
	day := &timeline{
		baseline: arrivals(func() float64 { return 60 }),
		window: arrivals(func() float64 {
			rows++
			if rows > 720 {
				return 116
			}
			return 60
		}),
	}
	d := new(check.Diagnosis)
	check.Judge(Checks, new(probe.Log), day, d)
	if !slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Rule == "row-rate" }) {
		t.Errorf("got %+v", d.Findings)
	}
}
