package showplan

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

// measure works out the operator's rows, runs, cost and time. Its children must be measured first.
func (op *Operator) measure() {
	op.Runs = 1 + op.rebinds + op.rewinds
	// A lookup finds one row at most. With a filter, the engine writes the total of all runs here.
	if op.isLookup() && op.Estimate > 1 {
		op.Estimate = min(op.Estimate/op.Runs, 1)
	}
	op.Rows = op.Estimate * op.Runs
	op.RowsRead = op.elem.Number("EstimatedRowsRead") * op.Runs
	if threads := op.threads(); len(threads) > 0 {
		op.count(threads)
	}
	if op.lacksCounts() {
		op.takeCountsOf(op.Children[0])
	}
	hasRowGoal := op.elem.Attr("EstimateRowsWithoutRowGoal") != ""
	if op.RowsRead == 0 && op.isScan() && op.predicate() != nil && !hasRowGoal && !op.stoppedEarly {
		op.RowsRead = op.tableRows() * op.Runs
	}
	op.RowsRead = max(op.RowsRead, op.Rows)
	op.withheld = op.withholdsRows()
	op.takeOwnShare()
}

func (op *Operator) threads() []*xmltree.Node { return op.elem.Child("RunTimeInformation").All() }

// total adds a counter up over the threads.
func (op *Operator) total(counter string) (sum float64) {
	for _, thread := range op.threads() {
		sum += thread.Number(counter)
	}
	return sum
}

// most is the largest of the threads' values of a counter.
func (op *Operator) most(counter string) (most float64) {
	for _, thread := range op.threads() {
		most = max(most, thread.Number(counter))
	}
	return most
}

func (op *Operator) count(threads []*xmltree.Node) {
	op.Actual = true
	op.Rows = op.total("ActualRows")
	op.RowsRead = op.total("ActualRowsRead")
	op.Reads = op.total("ActualLogicalReads") + op.total("ActualLobLogicalReads")
	op.rebinds = op.total("ActualRebinds")
	op.rewinds = op.total("ActualRewinds")
	op.elapsed = op.most("ActualElapsedms")
	// Threads that share a run each report an execution.
	op.Runs = op.most("ActualExecutions")
	if op.runsPerThread {
		op.Runs = op.total("ActualExecutions")
	}
	// After a broadcast, each thread has the same rows.
	op.broadcast = op.detail.Attr("PartitioningType") == "Broadcast" ||
		len(op.Children) == 1 && op.Children[0].broadcast && !op.isExchange()
	if op.broadcast {
		op.Rows = op.most("ActualRows")
	}
	for _, thread := range threads {
		if mode := thread.Attr("ActualExecutionMode"); mode != "" && thread.Number("ActualExecutions") > 0 {
			op.batchMode = mode == "Batch"
		}
	}
	// A run that does not reach the end of its rows was stopped early. Batch mode does not count those ends.
	countsEnds := !op.batchMode && threads[0].Attr("ActualEndOfScans") != ""
	op.stoppedEarly = countsEnds && op.total("ActualEndOfScans") < op.total("ActualExecutions")/2
}

// lacksCounts is true of operators that rows pass through uncounted: a Compute Scalar whose work is
// deferred, and SQL Server 2012's helpers of batch mode.
func (op *Operator) lacksCounts() bool {
	if len(op.Children) != 1 || !op.Children[0].Actual {
		return false
	}
	isDeferred := op.Physical == "Compute Scalar" && !op.Actual
	isBatchHelper := op.isExchange() && op.NeverRan() || op.Physical == "Batch Hash Table Build"
	return isDeferred || isBatchHelper
}

func (op *Operator) takeCountsOf(input *Operator) {
	op.Actual = true
	op.Rows = input.Rows
	op.RowsRead = 0
	op.Runs = input.Runs
	op.broadcast = input.broadcast
}

// withholdsRows reports whether the operator gave fewer rows than estimated for a reason that the
// estimate does not cover: a bitmap dropped them, its reader had enough, or it is a write that passes none on.
func (op *Operator) withholdsRows() bool {
	isWrite := slices.Contains([]string{"Insert", "Update", "Delete", "Merge"}, op.Logical)
	passesOn := len(op.Children) == 1 || op.Physical == "Sequence"
	return op.probesBitmap() || op.stoppedEarly || isWrite && op.Rows == 0 ||
		passesOn && slices.ContainsFunc(op.Children, func(child *Operator) bool { return child.withheld })
}

func (op *Operator) probesBitmap() bool {
	return strings.Contains(op.detail.Child("Predicate", "ScalarOperator").Attr("ScalarString"), "PROBE(")
}

// takeOwnShare takes the children's cost and time out of the operator's.
func (op *Operator) takeOwnShare() {
	var childCost, childTime float64
	for _, child := range op.Children {
		childCost += child.subtreeCost
		childTime += child.elapsed
	}
	op.Cost = max(op.subtreeCost-childCost, 0)
	// In row mode a time includes the children's; in batch mode it does not.
	if op.batchMode {
		op.Time = op.elapsed
		op.elapsed += childTime
	} else {
		op.Time = max(op.elapsed-childTime, 0)
		op.elapsed = max(op.elapsed, childTime)
	}
	// An exchange's time is mostly waiting for the operators around it.
	if op.isExchange() && op.elem.Child("Warnings") == nil {
		op.Time = min(op.Time, op.most("ActualCPUms"))
	}
}

// Expected is the estimate for as many runs as there were, so that it compares with Rows.
func (op *Operator) Expected() float64 { return op.Estimate * max(op.Runs, 1) }

// NeverRan reports whether the statement ran without this operator.
func (op *Operator) NeverRan() bool { return op.Actual && op.Runs == 0 }

// estimateError is how many times the estimate is off, either way. Small counts do not matter.
func (op *Operator) estimateError() float64 {
	if !op.Actual || op.NeverRan() || max(op.Rows, op.Expected()) < 1000 {
		return 1
	}
	actual := max(op.Rows/max(op.Runs, 1), 1)
	estimate := max(op.Estimate, 1)
	if op.withheld {
		return max(actual/estimate, 1)
	}
	return max(actual/estimate, estimate/actual)
}
