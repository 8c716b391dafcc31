package diagnose

import (
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/waits"
)

// ActivityChecks are the checks of Activity, in the order of the docs.
var ActivityChecks = []Check[activity]{
	check("head-blocker", "", "A session blocks others for a second (30 s), and waits for none",
		"Ask its owner to finish. KILL rolls its work back, which can take as long again.", headBlockers),
	check("open-transaction", "", "A transaction has been open for 5 minutes, or idle for one (an hour)",
		"It holds its locks, and the log cannot be cleared. An idle one usually means that the application lost track of it.", openTransactions),
	check("waiting-for-memory", "grants", "A request waits for its memory grant",
		"It cannot start until others give theirs back; look at the largest grants.", waitingForMemory),
	check("large-grant", "grants", "A request holds a grant of 1 GB or more",
		"Others may queue behind it. If little is used, its estimates are wrong: see its plan.", largeGrants),
	check("tempdb-use", "tempdb", "A session holds 1 GB or more of tempdb (10 GB)",
		"Look for spills and large temporary tables in its plan.", tempdbUse),
	check("stalling-wait", "waits", "A wait that stalls the server grew during the sample",
		"New work is queuing now. Look at the head blockers and the largest grants.", stallingWaits),
}

func sessionName(id int) string { return fmt.Sprint("session ", id) }

func headBlockers(a *activity, report found) {
	for _, s := range a.roots {
		if count, longest := a.blockedBy(s); longest >= 1000 {
			f := report(gradeFrom(longest, 30_000), sessionName(s.Session), "It blocks %d sessions, for up to %s. It is %s.", count, millis(longest), s.state())
			if f.Weight = longest * float64(count); s.Status != "background" && s.Status != "rollback" {
				f.SQL = fmt.Sprintf("KILL %d;", s.Session)
			}
		}
	}
}

func openTransactions(a *activity, report found) {
	for _, s := range a.sessions {
		if open := valueOf(s.TransactionSeconds); open >= 300 || open >= 60 && valueOf(s.IdleSeconds) >= 60 {
			report(gradeFrom(open, 3600), sessionName(s.Session), "It is %s. %s", s.state(), s.client()).Weight = open
		}
	}
}

func waitingForMemory(a *activity, report found) {
	for _, g := range a.grants {
		if g.Waiting {
			report(critical, sessionName(g.Session), "It has waited %s for %s.", millis(g.WaitMS), kilobytes(g.RequestedKB)).Weight = g.WaitMS
		}
	}
}

func largeGrants(a *activity, report found) {
	for _, g := range a.grants {
		if g.GrantedKB >= gigabyte {
			report(warning, sessionName(g.Session), "It holds %s, and has used %s.", kilobytes(g.GrantedKB), kilobytes(g.UsedKB)).Weight = g.GrantedKB
		}
	}
}

func tempdbUse(a *activity, report found) {
	for _, t := range a.tempdb {
		if t.SizeKB >= gigabyte {
			report(gradeFrom(t.SizeKB, 10*gigabyte), sessionName(t.Session), "It holds %s.", kilobytes(t.SizeKB)).Weight = t.SizeKB
		}
	}
}

func stallingWaits(a *activity, report found) {
	for _, w := range a.waits {
		if waits.IsPoison(w.Type) && w.MS >= 100 {
			report(critical, w.Type, "%s during the sample: %s", millis(w.MS), waits.Explain(w.Type)).Weight = w.MS
		}
	}
}
