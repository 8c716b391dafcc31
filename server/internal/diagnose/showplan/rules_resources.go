package showplan

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/support/lazyregexp"
)

var resourceRules = []Rule{
	{
		Rule: finding.Rule{
			ID:     "excessive-grant",
			When:   "A memory grant of 1 GB is 10x what was used, or the engine calls it excessive",
			Advice: "Other queries may have to wait for it. Mend the overestimate, or sort narrower columns.",
		},
		statement:    excessiveGrant,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "grant-wait",
			When:   "The statement waited for its memory; critical at 5 s",
			Advice: "The server was short of query memory. Find the large grants that ran beside it.",
		},
		statement:    grantWait,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "forced-serial",
			When:   "A statement of cost 1 or more could not go parallel",
			Advice: "Remove the cause, if the statement is slow and cores are free.",
		},
		statement: forcedSerial,
	},
	{
		Rule: finding.Rule{
			ID:     "thread-skew",
			When:   "One thread does 50% of the work (80% of two), from 1,000 rows a thread",
			Advice: "The others idle. A few key values hold most rows, or the driving input is too small to split.",
		},
		statement: threadSkew,
	},
	{
		Rule: finding.Rule{
			ID:     "idle-parallelism",
			When:   "A parallel run of 1 s uses no more CPU than 1.3 threads would",
			Advice: "It runs as if serial. Look at the operator that takes the time, and at the waits.",
		},
		statement: idleParallelism,
	},
	{
		Rule: finding.Rule{
			ID:   "columnstore-row-mode",
			When: "A columnstore scan of 100,000 rows runs in row mode",
			Advice: "Batch mode is far faster. " +
				"Raise the compatibility level, and remove functions or types that prevent it.",
		},
		operator: columnstoreRowMode,
	},
	{
		Rule: finding.Rule{
			ID:     "slow-compile",
			When:   "Compiling took 1 s of CPU; critical at 5 s",
			Advice: "Split the statement with #temp tables, and shorten long IN lists.",
		},
		statement:    slowCompile,
		evenIfSlight: true,
	},
	{
		Rule: finding.Rule{
			ID:     "optimizer-timeout",
			When:   "The optimizer stopped searching, in a statement of cost 5 or more",
			Advice: "A better plan may exist. Split the statement with #temp tables.",
		},
		statement: optimizerTimeout,
	},
	{
		Rule: finding.Rule{
			ID:     "optimizer-memory",
			When:   "The optimizer ran out of memory",
			Advice: "The plan is whatever it had by then. Simplify the statement.",
		},
		statement:    optimizerMemory,
		evenIfSlight: true,
	},
}

const gigabyte = 1 << 20 // in KB

func (s *Statement) grantIsExcessive() bool {
	grant := s.plan.Child("MemoryGrantInfo")
	if grant.Attr("MaxUsedMemory") == "" {
		return false
	}
	return grant.Number("GrantedMemory") >= max(gigabyte, 10*grant.Number("MaxUsedMemory"))
}

func excessiveGrant(c *scope) {
	severity := finding.Info
	if c.grantIsExcessive() {
		severity = finding.Warning
	} else if c.plan.Child("Warnings", "MemoryGrantWarning").Attr("GrantWarningKind") != "Excessive Grant" {
		return
	}
	grant := c.plan.Child("MemoryGrantInfo")
	c.report(nil, severity, "Granted %s, used %s.",
		size(grant.Number("GrantedMemory")), size(grant.Number("MaxUsedMemory")))
}

func grantWait(c *scope) {
	// The schema of plans gives these in seconds.
	grant := c.plan.Child("MemoryGrantInfo")
	seconds := grant.Number("GrantWaitTime")
	if warning := c.plan.Child("Warnings", "Wait"); warning.Attr("WaitType") == "Memory Grant" {
		seconds = max(seconds, warning.Number("WaitTime"))
	}
	if seconds > 0 {
		c.report(nil, finding.Grade(seconds, 0, 5), "Waited %s for %s.",
			millis(seconds*1000), size(grant.Number("RequestedMemory")))
	}
}

var wordStart = lazyregexp.New(`([a-z]|SQL|CLR|DOP|DML)([A-Z])`)

// serialByChoice are the reasons for a serial plan that somebody chose, or that come with the machine.
var serialByChoice = []string{"MaxDOPSetToOne", "EstimatedDOPIsOne", "NoParallelPlansInDesktopOrExpressEdition"}

func forcedSerial(c *scope) {
	reason := c.plan.Attr("NonParallelPlanReason")
	if reason == "" || c.Cost < 1 || c.Timed && c.Elapsed < 1000 {
		return
	}
	severity := finding.Grade(c.Cost, 50, neverCritical)
	if slices.Contains(serialByChoice, reason) {
		severity = finding.Info
	}
	inWords := strings.ToLower(wordStart().ReplaceAllString(reason, "$1 $2"))
	c.report(nil, severity, "Cost %s on one thread: %s.", num(c.Cost), inWords)
}

// threadSkew names only the costliest skewed operator, since skew flows up through all above it.
func threadSkew(c *scope) {
	var worst *Operator
	for _, op := range c.Operators {
		if op.Share >= 0.05 && (worst == nil || op.Share > worst.Share) && op.isSkewed() {
			worst = op
		}
	}
	if worst != nil {
		rows, total := worst.rowsByWorker()
		c.report(worst, finding.Warning, "One of %d threads handles %s of %s rows.",
			len(rows), percent(slices.Max(rows)/total), num(total))
	}
}

// rowsByWorker counts what each parallel thread handled, which is more than it kept.
func (op *Operator) rowsByWorker() (rows []float64, total float64) {
	for _, t := range op.threads() {
		if t.Number("Thread") > 0 {
			handled := max(t.Number("ActualRows"), t.Number("ActualRowsRead"), t.Number("ActualExecutions"))
			rows = append(rows, handled)
			total += handled
		}
	}
	return rows, total
}

func (op *Operator) isSkewed() bool {
	rows, total := op.rowsByWorker()
	// One thread builds an index spool, whatever the data.
	if len(rows) < 2 || total < 1000*float64(len(rows)) || op.Parent.isEagerIndexSpool() {
		return false
	}
	limit := 0.5
	if len(rows) == 2 {
		limit = 0.8
	}
	// The CPU must be uneven too: a thread with few rows but as much CPU was not idle.
	return slices.Max(rows) >= limit*total && op.most("ActualCPUms") >= limit*op.total("ActualCPUms")
}

func idleParallelism(c *scope) {
	dop := c.plan.Number("DegreeOfParallelism")
	asIfSerial := c.CPU > 0 && c.CPU <= 1.3*c.Elapsed
	if dop > 2 && c.Elapsed >= 1000 && asIfSerial && !c.waitsOnClient() {
		c.report(nil, finding.Warning, "%s threads used %s of CPU in %s.", num(dop), millis(c.CPU), millis(c.Elapsed))
	}
}

func columnstoreRowMode(c *scope, op *Operator) {
	if op.isColumnstore() && strings.HasSuffix(op.Physical, "Scan") && !op.batchMode && op.Rows >= 100_000 {
		c.report(op, finding.Warning, "%s rows are handled one at a time.", num(op.Rows))
	}
}

func slowCompile(c *scope) {
	cpu := c.plan.Number("CompileCPU")
	if cpu < 1000 {
		return
	}
	memory := c.plan.Number("CompileMemory")
	f := c.report(nil, finding.Grade(cpu, 1000, 5000), "Compiling took %s of CPU and %s.", millis(cpu), size(memory))
	// A long search for a plan would have taken more memory than this.
	if memory > 0 && memory < 2048 {
		advise(f, "The search was small, so the time most likely went into creating or updating statistics.")
	}
}

func optimizerTimeout(c *scope) {
	if c.elem.Attr("StatementOptmEarlyAbortReason") == "TimeOut" && c.Cost >= 5 {
		c.report(nil, finding.Info, "The search ended early, at cost %s with %d operators.",
			num(c.Cost), len(c.Operators))
	}
}

func optimizerMemory(c *scope) {
	if c.elem.Attr("StatementOptmEarlyAbortReason") == "MemoryLimitExceeded" {
		c.report(nil, finding.Critical, "Compiling stopped at %s.", size(c.plan.Number("CompileMemory")))
	}
}
