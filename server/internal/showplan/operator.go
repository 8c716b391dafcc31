package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// Operator is one node of a plan.
type Operator struct {
	ID                int
	Physical, Logical string
	Parent            *Operator
	Children          []*Operator
	// Estimate is the rows expected of each execution. Rows, RowsRead and Executions are totals:
	// counted if Actual, else estimated.
	Estimate, Rows, RowsRead, Executions float64
	Actual                               bool
	// Cost and Time are its own, without its children's. Share is of the statement's time, or cost.
	Cost, Time, Share float64
	Reads             float64

	elem, detail, object               *xmltree.Node
	batchMode                          bool
	threadRows                         []float64 // of the parallel workers
	rebinds, rewinds, runs             float64
	elapsed, subtreeCost, subtreeShare float64
}

// bookkeeping are the children of a RelOp other than the one that describes it.
var bookkeeping = []string{"OutputList", "Warnings", "MemoryFractions", "RunTimeInformation", "RunTimePartitionSummary", "InternalInfo"}

func (s *Statement) addOperator(n *xmltree.Node, parent *Operator) {
	op := &Operator{
		ID: int(n.Number("NodeId")), Physical: n.Attr("PhysicalOp"), Logical: n.Attr("LogicalOp"), Parent: parent, elem: n,
		Estimate: n.Number("EstimateRows"), subtreeCost: n.Number("EstimatedTotalSubtreeCost"),
		rebinds: n.Number("EstimateRebinds"), rewinds: n.Number("EstimateRewinds"), batchMode: n.Attr("EstimatedExecutionMode") == "Batch",
	}
	if i := slices.IndexFunc(n.Children, func(c *xmltree.Node) bool { return !slices.Contains(bookkeeping, c.Name) }); i >= 0 {
		op.detail = n.Children[i]
	}
	op.object = op.detail.Child("Object")
	if op.detail.Flag("Lookup") && op.Physical != "RID Lookup" {
		op.Physical, op.Logical = "Key Lookup", "Key Lookup"
	}
	if s.Operators = append(s.Operators, op); parent != nil {
		parent.Children = append(parent.Children, op)
	}
	for child := range n.Find("RelOp") {
		s.addOperator(child, op)
	}
}

// measure needs the children measured first.
func (op *Operator) measure() {
	op.Executions = 1 + op.rebinds + op.rewinds
	op.Rows, op.RowsRead, op.runs = op.Estimate*op.Executions, op.elem.Number("EstimatedRowsRead")*op.Executions, op.Executions
	if threads := op.elem.Child("RunTimeInformation").All(); len(threads) > 0 {
		op.count(threads)
	}
	if op.RowsRead == 0 && op.isScan() && op.predicate() != nil && op.elem.Attr("EstimateRowsWithoutRowGoal") == "" {
		op.RowsRead = op.tableRows() * op.runs
	}
	op.RowsRead = max(op.RowsRead, op.Rows)

	var childCost, childTime float64
	for _, child := range op.Children {
		childCost, childTime = childCost+child.subtreeCost, childTime+child.elapsed
	}
	op.Cost = max(op.subtreeCost-childCost, 0)
	// In row mode a time includes the children's; in batch mode it does not.
	if op.batchMode {
		op.Time, op.elapsed = op.elapsed, op.elapsed+childTime
	} else {
		op.Time, op.elapsed = max(op.elapsed-childTime, 0), max(op.elapsed, childTime)
	}
	// An exchange's time is mostly waiting for the operators around it.
	if op.Physical == "Parallelism" && op.elem.Child("Warnings") == nil {
		op.Time = min(op.Time, op.cpuPerThread())
	}
}

func (op *Operator) count(threads []*xmltree.Node) {
	op.Actual = true
	op.Rows, op.RowsRead, op.Executions, op.rebinds, op.rewinds = 0, 0, 0, 0, 0
	var active, most float64
	for _, t := range threads {
		op.Rows += t.Number("ActualRows")
		op.RowsRead += t.Number("ActualRowsRead")
		op.Executions += t.Number("ActualExecutions")
		op.rebinds += t.Number("ActualRebinds")
		op.rewinds += t.Number("ActualRewinds")
		op.Reads += t.Number("ActualLogicalReads") + t.Number("ActualLobLogicalReads")
		op.elapsed = max(op.elapsed, t.Number("ActualElapsedms"))
		active, most = active+min(t.Number("ActualExecutions"), 1), max(most, t.Number("ActualExecutions"))
		if mode := t.Attr("ActualExecutionMode"); mode != "" && t.Number("ActualExecutions") > 0 {
			op.batchMode = mode == "Batch"
		}
		if t.Number("Thread") > 0 {
			op.threadRows = append(op.threadRows, t.Number("ActualRows"))
		}
	}
	// Threads that share one run each count as an execution. On a loop's inner side, each runs alone.
	if op.runs = op.Executions; !op.onInnerSide() && active > 0 {
		op.runs = most
	}
}

func (op *Operator) cpuPerThread() (most float64) {
	for _, t := range op.elem.Child("RunTimeInformation").All() {
		most = max(most, t.Number("ActualCPUms"))
	}
	return most
}

func (op *Operator) onInnerSide() bool {
	for ; op.Parent != nil; op = op.Parent {
		if op.Parent.Physical == "Nested Loops" && op != op.Parent.Children[0] {
			return true
		}
	}
	return false
}

// Expected is the estimate for as many runs as there were, so that it compares with Rows.
func (op *Operator) Expected() float64 { return op.Estimate * max(op.runs, 1) }

func (op *Operator) neverRan() bool { return op.Actual && op.Executions == 0 }

func (op *Operator) isColumnstore() bool {
	return op.detail.Attr("Storage") == "ColumnStore" || op.object.Attr("Storage") == "ColumnStore"
}

// isScan is a scan of a rowstore table or index.
func (op *Operator) isScan() bool {
	return (op.Physical == "Table Scan" || strings.HasSuffix(op.Physical, "Index Scan")) && !op.isColumnstore()
}

func (op *Operator) isSeek() bool { return strings.HasSuffix(op.Physical, "Index Seek") }

func (op *Operator) isJoin() bool { return strings.HasSuffix(op.Logical, "Join") }

func (op *Operator) tableRows() float64 { return op.elem.Number("TableCardinality") }

func (op *Operator) child(i int) *Operator {
	if i < len(op.Children) {
		return op.Children[i]
	}
	return new(Operator)
}

// source skips the operators that only pass rows on.
func (op *Operator) source() *Operator {
	for len(op.Children) == 1 && (op.Physical == "Compute Scalar" || op.Physical == "Parallelism") {
		op = op.Children[0]
	}
	return op
}

// predicate is the filter that the operator applies to each row. A bitmap probe is the engine's own.
func (op *Operator) predicate() *xmltree.Node {
	p := cmp.Or(op.detail.Child("Predicate", "ScalarOperator"), op.detail.Child("ProbeResidual", "ScalarOperator"), op.detail.Child("Residual", "ScalarOperator"))
	if text := p.Attr("ScalarString"); strings.HasPrefix(text, "PROBE(") && !strings.Contains(strings.ReplaceAll(text, " AND PROBE(", ""), " AND ") {
		return nil
	}
	return p
}

// Table is the table that the operator touches, as schema.name.
func (op *Operator) Table() string {
	return tidy(strings.TrimPrefix(op.object.Attr("Schema")+"."+op.object.Attr("Table"), "."))
}

// Object is the table with its index and alias.
func (op *Operator) Object() string {
	name := cmp.Or(op.Table(), op.detail.Attr("RemoteSource"))
	if index := op.object.Attr("Index"); index != "" {
		name += "." + tidy(index)
	}
	if alias := op.object.Attr("Alias"); alias != "" {
		name += " " + tidy(alias)
	}
	return name
}

// Name is what the operator does.
func (op *Operator) Name() string {
	name := op.Physical
	if op.isColumnstore() && strings.HasSuffix(name, "Scan") {
		return "Columnstore Scan"
	}
	if op.Physical == "Parallelism" {
		return op.Logical
	}
	if op.Logical != "Inner Join" && op.Logical != "Compute Scalar" && !strings.Contains(name, op.Logical) {
		name += " (" + strings.TrimSuffix(strings.TrimSuffix(op.Logical, " Join"), " Spool") + ")"
	}
	return name
}
