package sqlserver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
)

// Activity says what the server is doing, and what it waits on during a sample. It takes two round
// trips: one at each end of the sample.
func Activity(ctx context.Context, reader catalog.Reader, sample time.Duration) (*check.Diagnosis, error) {
	f, err := begin(ctx, reader, sessionsProbe, grantsProbe, tempdbProbe, earlierWaitsProbe)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	d := new(check.Diagnosis)
	if why := sessionsProbe.Missing(f); why != "" {
		// A module's text can itself be locked, just when there is blocking to see.
		probe.Gather(ctx, reader, f, sessionsProbe.With(map[string]any{"texts": false}))
		switch {
		case sessionsProbe.Answered(f):
			d.Skip("statement texts", why)
		case f.CutShort != "":
			d.Skip("sessions", f.CutShort)
		default:
			return nil, errors.New("cannot see the sessions: " + why)
		}
	}
	if earlierWaitsProbe.Answered(f) {
		select {
		case <-time.After(sample - time.Since(start)):
		case <-ctx.Done():
		}
		f.SampleMS = float64(time.Since(start).Milliseconds())
		probe.Gather(ctx, reader, f, waitsProbe)
	}
	JudgeActivity(f, d)
	return d, nil
}

// activity is the view that activity checks judge.
type activity struct {
	*Facts
	// roots are the clients that nobody listed blocks; below maps a client to those that it blocks.
	roots []*Client
	below map[*Client][]*Client
	grown []Wait // during the sample
}

// JudgeActivity needs no server, so the facts may be stored ones.
func JudgeActivity(f *Facts, d *check.Diagnosis) {
	a := &activity{Facts: f, grown: waitsBetween(f.EarlierWaits, f.Waits)}
	a.link()
	if waitsProbe.Answered(f) {
		a.noteWaits(d)
	}
	check.Judge(activityChecks, f, a, d)
	d.Items = a.trees()
}

func waitsBetween(before, after []Wait) (grown []Wait) {
	earlier := map[string]float64{}
	for _, w := range before {
		earlier[w.Type] = w.MS
	}
	for _, w := range after {
		w.MS -= earlier[w.Type]
		if w.MS > 0 && !waits.IsBenign(w.Type) {
			grown = append(grown, w)
		}
	}
	slices.SortStableFunc(grown, func(a, b Wait) int { return cmp.Compare(b.MS, a.MS) })
	return grown
}

func (a *activity) noteWaits(d *check.Diagnosis) {
	sample := millis(a.SampleMS)
	if len(a.grown) == 0 {
		d.Note("No wait ended in a sample of %s.", sample)
	}
	for _, w := range a.grown[:min(len(a.grown), 5)] {
		if w.MS >= a.grown[0].MS/20 {
			d.Note("%s of %s ended in a sample of %s: %s", millis(w.MS), w.Type, sample, waits.Explain(w.Type))
		}
	}
}
