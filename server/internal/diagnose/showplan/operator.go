package showplan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

// Operator is one node of a plan.
type Operator struct {
	ID                int
	Physical, Logical string
	Parent            *Operator
	Children          []*Operator
	// Estimate is the rows expected of each run. Rows, RowsRead and Runs are totals: counted if
	// Actual, else estimated. Threads that work on a run together make one run.
	Estimate, Rows, RowsRead, Runs float64
	Actual                         bool
	// Cost and Time are its own, without its children's. Share is of the statement's time, or cost.
	Cost, Time, Share float64
	Reads             float64

	elem   *xmltree.Node // its RelOp element
	detail *xmltree.Node // the child of elem that describes it, such as IndexScan
	object *xmltree.Node // the table or index that it touches, or nil

	rebinds, rewinds                   float64
	elapsed, subtreeCost, subtreeShare float64

	batchMode     bool
	onInnerSide   bool // a loop runs it for each outer row
	runsPerThread bool // each thread runs it alone
	broadcast     bool // each thread has all its rows
	stoppedEarly  bool // its reader did not ask for all its rows
	withheld      bool // see withholdsRows
	unseekable    bool // a rule has found that its filter cannot be sought
}

// bookkeeping are the children of a RelOp other than the one that describes it.
var bookkeeping = []string{
	"OutputList", "Warnings", "MemoryFractions", "RunTimeInformation", "RunTimePartitionSummary", "InternalInfo",
}

func (s *Statement) addOperator(n *xmltree.Node, parent *Operator) {
	op := &Operator{
		ID:          int(n.Number("NodeId")),
		Physical:    n.Attr("PhysicalOp"),
		Logical:     n.Attr("LogicalOp"),
		Estimate:    n.Number("EstimateRows"),
		elem:        n,
		subtreeCost: n.Number("EstimatedTotalSubtreeCost"),
		rebinds:     n.Number("EstimateRebinds"),
		rewinds:     n.Number("EstimateRewinds"),
		batchMode:   n.Attr("EstimatedExecutionMode") == "Batch",
	}
	describes := func(child *xmltree.Node) bool { return !slices.Contains(bookkeeping, child.Name) }
	if i := slices.IndexFunc(n.Children, describes); i >= 0 {
		op.detail = n.Children[i]
	}
	op.object = op.detail.Child("Object")
	if op.detail.Flag("Lookup") && op.Physical != "RID Lookup" {
		op.Physical = "Key Lookup"
		op.Logical = "Key Lookup"
	}
	s.Operators = append(s.Operators, op)
	if parent != nil {
		parent.adopt(op)
	}
	for child := range n.Find("RelOp") {
		s.addOperator(child, op)
	}
}

func (op *Operator) adopt(child *Operator) {
	place := len(op.Children)
	isInner := op.Physical == "Nested Loops" && place > 0 || op.Physical == "Adaptive Join" && place == 2
	child.Parent = op
	child.onInnerSide = isInner || op.onInnerSide
	// An exchange has threads of its own on the far side, which share each run.
	child.runsPerThread = (isInner || op.runsPerThread) && !op.isExchange() && !child.isExchange()
	op.Children = append(op.Children, child)
}

func (op *Operator) isExchange() bool { return op.Physical == "Parallelism" }

func (op *Operator) isLookup() bool { return strings.HasSuffix(op.Physical, "Lookup") }

func (op *Operator) isEagerIndexSpool() bool {
	return op != nil && op.Physical == "Index Spool" && op.Logical == "Eager Spool"
}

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

// child is input i, or an empty operator if there is none.
func (op *Operator) child(i int) *Operator {
	if i < len(op.Children) {
		return op.Children[i]
	}
	return new(Operator)
}

// producer skips the operators that only pass rows on, and returns the one that makes them.
func (op *Operator) producer() *Operator {
	for len(op.Children) == 1 && (op.Physical == "Compute Scalar" || op.isExchange()) {
		op = op.Children[0]
	}
	return op
}

// predicate is the filter that the operator applies to each row. It is nil if the filter only probes
// bitmaps, since the engine adds those itself.
func (op *Operator) predicate() *xmltree.Node {
	filter := cmp.Or(
		op.detail.Child("Predicate", "ScalarOperator"),
		op.detail.Child("ProbeResidual", "ScalarOperator"),
		op.detail.Child("Residual", "ScalarOperator"),
	)
	if onlyProbes(filter.Attr("ScalarString")) {
		return nil
	}
	return filter
}

func onlyProbes(filter string) bool {
	if !strings.HasPrefix(filter, "PROBE(") {
		return false
	}
	otherTerms := strings.ReplaceAll(filter, " AND PROBE(", "")
	return !strings.Contains(otherTerms, " AND ")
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
	if op.isExchange() {
		return op.Logical
	}
	if op.Logical != "Inner Join" && op.Logical != "Compute Scalar" && !strings.Contains(name, op.Logical) {
		name += " (" + strings.TrimSuffix(strings.TrimSuffix(op.Logical, " Join"), " Spool") + ")"
	}
	return name
}
