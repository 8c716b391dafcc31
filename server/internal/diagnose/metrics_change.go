package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/shorten"
)

// changeIn finds the stretch of buckets that departs most from the baseline, if any departs by
// three deviations and a tenth.
func changeIn(before, now []sums) []sums {
	usual, variance := sumOf(before).mean(), 0.0
	for _, b := range before {
		variance += (b.mean() - usual) * (b.mean() - usual) / float64(len(before))
	}
	// heaviest is the stretch whose excess over slack adds up to the most.
	heaviest := func(sign, slack float64) (best []sums, most float64) {
		start, sum := 0, 0.0
		for i, b := range now {
			if sum += sign*(b.mean()-usual) - slack; sum <= 0 {
				start, sum = i+1, 0
			} else if sum > most {
				best, most = now[start:i+1], sum
			}
		}
		return best, most
	}
	slack, sign := max(3*math.Sqrt(variance), math.Abs(usual)/10), 1.0
	stretch, rise := heaviest(1, slack)
	if lower, fall := heaviest(-1, slack); fall > rise {
		stretch, sign = lower, -1
	}
	// Among dozens of buckets, chance alone takes one just past the slack.
	if stretch == nil || sign*(sumOf(stretch).mean()-usual)*math.Sqrt(float64(len(stretch))) < 1.5*slack {
		return nil
	}
	// Against a third of its own height, noise at its edges drops out.
	stretch, _ = heaviest(sign, max(slack, sign*(sumOf(stretch).mean()-usual)/3))
	return stretch
}

// blame splits the change in the mean among the groups. A group counts both by its own change and
// by its share of the rows, and the parts add up to the whole.
func blame(rows []sums, before, during sums) (lines []string) {
	type group struct {
		name   string
		parts  [2]sums
		effect float64
	}
	byName, wholes := map[string]*group{}, [2]sums{before, during}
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
		g.effect += float64(2*row.Part-1) * (row.Total - row.N*before.mean()) / wholes[row.Part].N / (during.mean() - before.mean())
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(cmp.Compare(b.effect, a.effect), strings.Compare(a.name, b.name)) })
	for _, g := range groups[:min(len(groups), 8)] {
		if g.effect < 0.03 && lines != nil {
			break
		}
		describe := func(part int) string {
			if g.parts[part].N == 0 {
				return "no rows"
			}
			return fmt.Sprintf("mean %s on %s of the rows", number(g.parts[part].mean()), percent(g.parts[part].N/wholes[part].N))
		}
		lines = append(lines, fmt.Sprintf("%s: %s of the change; from %s to %s", g.name, percent(g.effect), describe(0), describe(1)))
	}
	return lines
}
