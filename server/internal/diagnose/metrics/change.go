package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// changeIn finds the stretch of buckets that departs most from the baseline, if any departs by
// three deviations and a tenth.
func changeIn(before, now []sums) []sums {
	usual := sumOf(before).mean()
	var variance float64
	for _, b := range before {
		variance += (b.mean() - usual) * (b.mean() - usual) / float64(len(before))
	}
	slack := max(3*math.Sqrt(variance), math.Abs(usual)/10)
	sign := 1.0
	stretch, rise := heaviest(now, usual, 1, slack)
	if lower, fall := heaviest(now, usual, -1, slack); fall > rise {
		stretch = lower
		sign = -1
	}
	if stretch == nil {
		return nil
	}
	height := sign * (sumOf(stretch).mean() - usual)
	// Among dozens of buckets, chance alone takes one just past the slack.
	if height*math.Sqrt(float64(len(stretch))) < 1.5*slack {
		return nil
	}
	// Searching again with a third of the height as slack trims the noise at the edges.
	stretch, _ = heaviest(now, usual, sign, max(slack, height/3))
	return stretch
}

// heaviest is the stretch whose departures from the usual mean, less the slack, add up to the most.
// The sign is 1 for a rise and -1 for a fall.
func heaviest(buckets []sums, usual, sign, slack float64) (best []sums, most float64) {
	var start int
	var sum float64
	for i, b := range buckets {
		sum += sign*(b.mean()-usual) - slack
		if sum <= 0 {
			start = i + 1
			sum = 0
		} else if sum > most {
			best = buckets[start : i+1]
			most = sum
		}
	}
	return best, most
}

// blame splits the change in the mean among the groups. A group counts both by its own change and
// by its share of the rows, and the parts add up to the whole.
func blame(rows []sums, before, during sums) (lines []string) {
	type group struct {
		name   string
		parts  [2]sums
		effect float64
	}
	byName := map[string]*group{}
	wholes := [2]sums{before, during}
	var groups []*group
	for _, row := range rows {
		name := "NULL"
		if row.Label != nil {
			name = fmt.Sprintf("%q", shorten.OneLine(*row.Label, 200))
		}
		if byName[name] == nil {
			byName[name] = &group{name: name}
			groups = append(groups, byName[name])
		}
		g := byName[name]
		g.parts[row.Part] = sumOf([]sums{g.parts[row.Part], row})
		// An excess in the window adds to the change, and one in the baseline takes from it.
		sign := float64(2*row.Part - 1)
		excess := row.Total - row.N*before.mean()
		g.effect += sign * excess / wholes[row.Part].N / (during.mean() - before.mean())
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.effect, a.effect), strings.Compare(a.name, b.name))
	})
	for _, g := range groups[:min(len(groups), 8)] {
		if g.effect < 0.03 && lines != nil {
			break
		}
		describe := func(part int) string {
			if g.parts[part].N == 0 {
				return "no rows"
			}
			share := finding.Percent(g.parts[part].N / wholes[part].N)
			return fmt.Sprintf("mean %s on %s of the rows", finding.Number(g.parts[part].mean()), share)
		}
		share := finding.Percent(g.effect)
		line := fmt.Sprintf("%s: %s of the change; from %s to %s", g.name, share, describe(0), describe(1))
		lines = append(lines, line)
	}
	return lines
}
