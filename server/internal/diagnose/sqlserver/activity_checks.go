package sqlserver

import (
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/check"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
)

// ActivityRules are the rules of Activity, in the order of the docs.
func ActivityRules() []finding.Rule { return check.Rules(activityChecks) }

var activityChecks = []check.Check[*Facts, *activity]{
	{
		ID:       "head-blocker",
		When:     "A session blocks others for a second (30 s), and waits for none",
		Advice:   "Ask its owner to finish. KILL rolls its work back, which can take as long again.",
		Requires: probes{sessionsProbe},
		Run:      headBlockers,
	},
	{
		ID:   "open-transaction",
		When: "A transaction has been open for 5 minutes, or idle for one (an hour)",
		Advice: "It holds its locks, and the log cannot be cleared. An idle one usually means that the " +
			"application lost track of it.",
		Requires: probes{sessionsProbe},
		Run:      openTransactions,
	},
	{
		ID:       "waiting-for-memory",
		When:     "A request waits for its memory grant",
		Advice:   "It cannot start until others give theirs back; look at the largest grants.",
		Requires: probes{grantsProbe},
		Run:      waitingForMemory,
	},
	{
		ID:       "large-grant",
		When:     "A request holds a grant of 1 GB or more",
		Advice:   "Others may queue behind it. If little is used, its estimates are wrong: see its plan.",
		Requires: probes{grantsProbe},
		Run:      largeGrants,
	},
	{
		ID:       "tempdb-use",
		When:     "A session holds 1 GB or more of tempdb (10 GB)",
		Advice:   "Look for spills and large temporary tables in its plan.",
		Requires: probes{tempdbProbe},
		Run:      tempdbUse,
	},
	{
		ID:       "stalling-wait",
		When:     "A wait that stalls the server grew during the sample",
		Advice:   "New work is queuing now. Look at the head blockers and the largest grants.",
		Requires: probes{earlierWaitsProbe, waitsProbe},
		Run:      stallingWaits,
	},
}

func sessionName(id int) string { return fmt.Sprint("session ", id) }

func headBlockers(a *activity, report check.Found) {
	for _, s := range a.roots {
		count, longest := a.blockedBy(s)
		if longest < 1000 {
			continue
		}
		f := report(gradeFrom(longest, 30_000), sessionName(s.Session),
			"It blocks %d sessions, for up to %s. It is %s.", count, millis(longest), s.state())
		f.Weight = longest * float64(count)
		if s.Status != "background" && s.Status != "rollback" {
			f.SQL = fmt.Sprintf("KILL %d;", s.Session)
		}
	}
}

func openTransactions(a *activity, report check.Found) {
	for _, s := range a.Clients {
		if open := valueOf(s.TransactionSeconds); open >= 300 || open >= 60 && valueOf(s.IdleSeconds) >= 60 {
			f := report(gradeFrom(open, 3600), sessionName(s.Session), "It is %s. %s", s.state(), s.origin())
			f.Weight = open
		}
	}
}

func waitingForMemory(a *activity, report check.Found) {
	for _, g := range a.Grants {
		if g.Waiting {
			f := report(critical, sessionName(g.Session), "It has waited %s for %s.",
				millis(g.WaitMS), kilobytes(g.RequestedKB))
			f.Weight = g.WaitMS
		}
	}
}

func largeGrants(a *activity, report check.Found) {
	for _, g := range a.Grants {
		if g.GrantedKB >= gigabyte {
			f := report(warning, sessionName(g.Session), "It holds %s, and has used %s.",
				kilobytes(g.GrantedKB), kilobytes(g.UsedKB))
			f.Weight = g.GrantedKB
		}
	}
}

func tempdbUse(a *activity, report check.Found) {
	for _, t := range a.TempdbUse {
		if t.SizeKB >= gigabyte {
			f := report(gradeFrom(t.SizeKB, 10*gigabyte), sessionName(t.Session), "It holds %s.", kilobytes(t.SizeKB))
			f.Weight = t.SizeKB
		}
	}
}

func stallingWaits(a *activity, report check.Found) {
	for _, w := range a.grown {
		if waits.IsPoison(w.Type) && w.MS >= 100 {
			f := report(critical, w.Type, "%s during the sample: %s", millis(w.MS), waits.Explain(w.Type))
			f.Weight = w.MS
		}
	}
}
