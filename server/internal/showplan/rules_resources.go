package showplan

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/lazy"
)

var resourceRules = []Rule{
	{Rule: rule("excessive-grant", "A memory grant of 1 GB is 10x what was used",
		"Other queries wait for it. Mend the overestimate, or sort narrower columns."), statement: excessiveGrant, evenIfSlight: true},
	{Rule: rule("grant-wait", "The statement waited for its memory; critical at 5 s",
		"The server was short of query memory. Find the large grants that ran beside it."), statement: grantWait, evenIfSlight: true},
	{Rule: rule("forced-serial", "A statement of cost 1 or more could not go parallel",
		"Remove the cause, if the statement is slow and cores are free."), statement: forcedSerial},
	{Rule: rule("thread-skew", "One thread has 50% of the rows (80% of two), from 1,000 rows a thread",
		"The others idle. A few key values hold most rows, or the driving input is too small to split."), statement: threadSkew},
	{Rule: rule("idle-parallelism", "A parallel run of 1 s uses no more CPU than 1.3 threads would",
		"It runs as if serial. Look at the operator that takes the time, and at the waits."), statement: idleParallelism},
	{Rule: rule("columnstore-row-mode", "A columnstore scan of 100,000 rows runs in row mode",
		"Batch mode is far faster. Raise the compatibility level, and remove functions or types that prevent it."), operator: columnstoreRowMode},
	{Rule: rule("slow-compile", "Compiling took 1 s of CPU; critical at 5 s",
		"Split the statement with #temp tables, and shorten long IN lists."), statement: slowCompile, evenIfSlight: true},
	{Rule: rule("optimizer-timeout", "The optimizer stopped searching, in a statement of cost 5 or more",
		"A better plan may exist. Split the statement with #temp tables."), statement: optimizerTimeout},
	{Rule: rule("optimizer-memory", "The optimizer ran out of memory",
		"The plan is whatever it had by then. Simplify the statement."), statement: optimizerMemory, evenIfSlight: true},
}

const gigabyte = 1 << 20 // in KB

func (s *Statement) grantIsExcessive() bool {
	grant := s.plan.Child("MemoryGrantInfo")
	return grant.Attr("MaxUsedMemory") != "" && grant.Number("GrantedMemory") >= max(gigabyte, 10*grant.Number("MaxUsedMemory"))
}

func excessiveGrant(c *scope) {
	if grant := c.plan.Child("MemoryGrantInfo"); c.grantIsExcessive() {
		c.report(nil, finding.Warning, "Granted %s, used %s.", size(grant.Number("GrantedMemory")), size(grant.Number("MaxUsedMemory")))
	}
}

func grantWait(c *scope) {
	// The schema of plans gives this one in seconds.
	if grant := c.plan.Child("MemoryGrantInfo"); grant.Number("GrantWaitTime") > 0 {
		seconds := grant.Number("GrantWaitTime")
		c.report(nil, finding.Grade(seconds, 0, 5), "Waited %s for %s.", millis(seconds*1000), size(grant.Number("RequestedMemory")))
	}
}

var wordStart = lazy.Regexp(`([a-z]|SQL|CLR|DOP|DML)([A-Z])`)

func forcedSerial(c *scope) {
	reason := c.plan.Attr("NonParallelPlanReason")
	if reason == "" || c.Cost < 1 || c.Timed && c.Elapsed < 1000 {
		return
	}
	severity := finding.Grade(c.Cost, 50, 1e100)
	// These were chosen, or come with the machine.
	if slices.Contains([]string{"MaxDOPSetToOne", "EstimatedDOPIsOne", "NoParallelPlansInDesktopOrExpressEdition"}, reason) {
		severity = finding.Info
	}
	c.report(nil, severity, "Cost %s on one thread: %s.", num(c.Cost), strings.ToLower(wordStart().ReplaceAllString(reason, "$1 $2")))
}

// threadSkew names only the costliest skewed operator, since skew flows up through all above it.
func threadSkew(c *scope) {
	var worst *Operator
	for _, op := range c.Operators {
		threads, limit := float64(len(op.threadRows)), 0.5
		if threads == 2 {
			limit = 0.8
		}
		if threads >= 2 && op.Rows >= 1000*threads && slices.Max(op.threadRows) >= limit*op.Rows && op.Share >= 0.05 &&
			(worst == nil || op.Share > worst.Share) {
			worst = op
		}
	}
	if op := worst; op != nil {
		c.report(op, finding.Warning, "One of %d threads has %s of %s rows.", len(op.threadRows), percent(slices.Max(op.threadRows)/op.Rows), num(op.Rows))
	}
}

func idleParallelism(c *scope) {
	if dop := c.plan.Number("DegreeOfParallelism"); dop > 2 && c.Elapsed >= 1000 && c.CPU > 0 && c.CPU <= 1.3*c.Elapsed && !c.waitsOnClient() {
		c.report(nil, finding.Warning, "%s threads used %s of CPU in %s.", num(dop), millis(c.CPU), millis(c.Elapsed))
	}
}

func columnstoreRowMode(c *scope, op *Operator) {
	if op.isColumnstore() && strings.HasSuffix(op.Physical, "Scan") && !op.batchMode && op.Rows >= 100_000 {
		c.report(op, finding.Warning, "%s rows are handled one at a time.", num(op.Rows))
	}
}

func slowCompile(c *scope) {
	if cpu := c.plan.Number("CompileCPU"); cpu >= 1000 {
		c.report(nil, finding.Grade(cpu, 1000, 5000), "Compiling took %s of CPU and %s.", millis(cpu), size(c.plan.Number("CompileMemory")))
	}
}

func optimizerTimeout(c *scope) {
	if c.elem.Attr("StatementOptmEarlyAbortReason") == "TimeOut" && c.Cost >= 5 {
		c.report(nil, finding.Info, "The search ended early, at cost %s with %d operators.", num(c.Cost), len(c.Operators))
	}
}

func optimizerMemory(c *scope) {
	if c.elem.Attr("StatementOptmEarlyAbortReason") == "MemoryLimitExceeded" {
		c.report(nil, finding.Critical, "Compiling stopped at %s.", size(c.plan.Number("CompileMemory")))
	}
}
