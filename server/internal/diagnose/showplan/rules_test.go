package showplan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func el(name, attributes string, children ...string) string {
	return "<" + name + " " + attributes + ">" + strings.Join(children, "") + "</" + name + ">"
}

// planOf is a costly statement. Its attributes come first, so they win over the defaults.
func planOf(statement, plan string, content ...string) string {
	return el(Root, "", el("StmtSimple", statement+` StatementText="SELECT" StatementSubTreeCost="100"`, el("QueryPlan", plan, content...)))
}

func op(physical, attributes string, content ...string) string {
	name, logical, _ := strings.Cut(physical, "/")
	return el("RelOp", fmt.Sprintf(`%s PhysicalOp=%q LogicalOp=%q EstimatedTotalSubtreeCost="100" EstimateRows="10"`, attributes, name, logical), content...)
}

const table = `<Object Schema="[dbo]" Table="[T]" Index="[i]"/>`

func access(physical, attributes string, content ...string) string {
	return op(physical, attributes, el("IndexScan", "", append(content, table)...))
}

func above(physical, attributes string, children ...string) string {
	return op(physical, attributes, el("Detail", "", children...))
}

func ran(threadRows ...int) (counters string) {
	for i, rows := range threadRows {
		counters += fmt.Sprintf(`<RunTimeCountersPerThread Thread="%d" ActualRows="%d" ActualExecutions="1"/>`, i+1, rows)
	}
	return el("RunTimeInformation", "", counters)
}

func scalar(content ...string) string { return el("ScalarOperator", `ScalarString="x"`, content...) }

func where(content string) string { return el("Predicate", "", scalar(content)) }

var (
	column   = scalar(`<Identifier><ColumnReference Table="[T]" Column="c"/></Identifier>`)
	variable = scalar(`<Identifier><ColumnReference Column="@p"/></Identifier>`)
	sniffed  = `<ParameterList><ColumnReference Column="@p" ParameterCompiledValue="1"/></ParameterList>`
	plain    = access("Index Seek", "")
	filter   = where(el("Compare", "", column))
)

func pick[T any](hit bool, trigger, nearMiss T) T {
	if hit {
		return trigger
	}
	return nearMiss
}

func attr(name string, value any) string { return fmt.Sprintf(` %s="%v"`, name, value) }

func wrapped(element, attributes string) func(bool) string {
	return func(hit bool) string {
		sides := pick(hit, scalar(el(element, attributes, column))+variable, column+scalar(el(element, attributes, variable)))
		return planOf("", "", sniffed, access("Index Scan", `TableCardinality="5000"`, where(el("Compare", "", sides))))
	}
}

func request(impact int, keys ...string) string {
	var columns string
	for _, key := range keys {
		columns += el("Column", attr("Name", key))
	}
	return el("MissingIndexGroup", attr("Impact", impact), el("MissingIndex", `Schema="[dbo]" Table="[T]"`, el("ColumnGroup", `Usage="EQUALITY"`, columns)))
}

func warned(warning, attributes string) func(bool) string {
	return func(hit bool) string {
		return planOf(`StatementSubTreeCost="0.01"`, "", op("Sort", "", el("Warnings", pick(hit, attributes, ""), pick(hit, warning, ""))))
	}
}

func withPlanAttribute(statement, plan [2]string, content ...[2]string) func(bool) string {
	return func(hit bool) string {
		i, inner := pick(hit, 0, 1), ""
		for _, c := range content {
			inner += c[i]
		}
		return planOf(statement[i], plan[i], inner, plain)
	}
}

func withContent(trigger, nearMiss string) func(bool) string {
	return withPlanAttribute([2]string{}, [2]string{}, [2]string{trigger, nearMiss})
}

func lookups(physical, flag string) func(bool) string {
	return func(hit bool) string {
		return planOf("", "", op(physical, attr("EstimateRebinds", pick(hit, 99, 98)), el("IndexScan", flag, table)))
	}
}

func ranWith(value int) string {
	return strings.Replace(sniffed, "/>", attr("ParameterRuntimeValue", value)+"/>", 1)
}

func statistics(attributes string) string {
	return el("OptimizerStatsUsage", "", el("StatisticsInfo", `Schema="[dbo]" Table="[T]" Statistics="[s]" `+attributes))
}

// Each fixture gives a plan that triggers its rule, and one just short of it.
var fixtures = map[string]func(hit bool) string{
	"missing-index":      withContent(el("MissingIndexes", "", request(90, "[a]")), "<MissingIndexes/>"),
	"weak-missing-index": withContent(el("MissingIndexes", "", request(24, "[a]")), el("MissingIndexes", "", request(25, "[a]"))),
	"overlapping-missing-indexes": withContent(el("MissingIndexes", "", request(50, "[a]"), request(50, "[a]", "[b]")),
		el("MissingIndexes", "", request(50, "[a]"), request(50, "[b]"))),
	"implicit-conversion":      warned(`<PlanAffectingConvert ConvertIssue="Cardinality Estimate"/>`, ""),
	"no-join-predicate":        warned("", `NoJoinPredicate="1"`),
	"no-statistics":            warned(`<ColumnsWithNoStatistics><ColumnReference Column="c"/></ColumnsWithNoStatistics>`, ""),
	"spill":                    warned(`<SpillToTempDb SpillLevel="1"/>`, ""),
	"unmatched-filtered-index": withContent(el("UnmatchedIndexes", "", el("Parameterization", "", table)), "<UnmatchedIndexes/>"),
	"waits": withContent(`<QueryTimeStats ElapsedTime="900"/><WaitStats><Wait WaitType="LCK_M_S" WaitTimeMs="800"/></WaitStats>`,
		`<QueryTimeStats ElapsedTime="900"/><WaitStats><Wait WaitType="CXPACKET" WaitTimeMs="800"/></WaitStats>`),

	"key-lookup": lookups("Clustered Index Seek", `Lookup="1"`),
	"rid-lookup": lookups("RID Lookup", `Lookup="1"`),
	"scan-with-filter": func(hit bool) string {
		return planOf("", "", op("Index Scan", `TableCardinality="50000"`, el("IndexScan", pick(hit, "", `Storage="ColumnStore"`), table, filter)))
	},
	"seek-with-filter": func(hit bool) string {
		return planOf("", "", access("Index Seek", attr("EstimatedRowsRead", pick(hit, 10_000, 9_999)), filter))
	},
	"costly-scan": func(hit bool) string {
		return planOf("", "", op("Table Scan", `EstimateRows="100000"`, pick(hit, "", `<RunTimeInformation><C ActualExecutions="0"/></RunTimeInformation>`), el("TableScan", "", table)))
	},
	"function-on-column":   wrapped("Intrinsic", `FunctionName="upper"`),
	"isnull-on-column":     wrapped("Intrinsic", `FunctionName="isnull"`),
	"case-on-column":       wrapped("IF", ""),
	"conversion-on-column": wrapped("Convert", ""),
	"leading-wildcard": func(hit bool) string {
		pattern := scalar(el("Const", attr("ConstValue", pick(hit, "N'%a'", "N'a%'"))))
		return planOf("", "", access("Index Scan", `TableCardinality="5000"`, where(el("Intrinsic", `FunctionName="like"`, column, pattern))))
	},
	"catch-all-predicate": func(hit bool) string {
		or := el("Logical", `Operation="OR"`, scalar(el("Compare", "", column, variable)), scalar(el("Compare", "", pick(hit, variable, column))))
		return planOf("", "", sniffed, access("Index Scan", `TableCardinality="5000"`, where(or)))
	},
	"mismatched-range-seek": func(hit bool) string {
		return planOf("", "", above("Compute Scalar", "", el("Intrinsic", attr("FunctionName", pick(hit, "GetRangeWithMismatchedTypes", "LikeRangeStart")))))
	},
	"late-filter": func(hit bool) string {
		return planOf("", "", above("Filter", "", filter, above(pick(hit, "Hash Match/Left Outer Join", "Hash Match/Aggregate"), `EstimateRows="50000"`, plain)))
	},
	"top-above-scan": func(hit bool) string {
		scan := access("Index Scan", `TableCardinality="50000" EstimateRowsWithoutRowGoal="11"`+attr("EstimateRebinds", pick(hit, 5, 0)), filter)
		return planOf("", "", above("Top", "", scan))
	},
	"costly-sort": func(hit bool) string {
		return planOf("", "", above("Sort", "", access("Index Seek", `EstimateRows="200000"`+attr("EstimatedTotalSubtreeCost", pick(hit, 55, 65)))))
	},

	"bad-estimate": func(hit bool) string {
		outer := op("Index Seek", `EstimatedTotalSubtreeCost="1"`, ran(5000), el("IndexScan", "", table))
		return planOf("", "", above(pick(hit, "Nested Loops", "Merge Join"), "", outer, plain))
	},
	"default-guess": func(hit bool) string {
		return planOf("", "", access("Index Seek", `TableCardinality="200000"`+attr("EstimateRows", pick(hit, 60_000, 60_100))))
	},
	"row-goal": func(hit bool) string {
		return planOf("", "", access("Index Scan", attr("EstimateRowsWithoutRowGoal", pick(hit, 20, 19))))
	},
	"local-variable": func(hit bool) string {
		return planOf("", "", pick(hit, "", sniffed), access("Index Seek", "", el("SeekPredicates", "", variable)))
	},
	"optimize-for-unknown": withPlanAttribute([2]string{`StatementText="OPTION (optimize for unknown)"`, `StatementText="SELECT 'OPTIMIZE FOR UNKNOWN'"`}, [2]string{}),
	"table-variable": func(hit bool) string {
		return planOf("", "", op("Table Scan", "", ran(pick(hit, 5000, 12)), `<TableScan><Object Table="[@t]"/></TableScan>`))
	},
	"multi-statement-function": func(hit bool) string {
		return planOf("", "", above("Table-valued function", "", pick(hit, table, `<Object Table="[STRING_SPLIT]"/>`)))
	},
	"parameter-sniffing": func(hit bool) string {
		return planOf("", "", ranWith(pick(hit, 2, 1)), access("Index Seek", "", el("SeekPredicates", "", variable)))
	},
	"legacy-estimator": withPlanAttribute([2]string{`CardinalityEstimationModelVersion="70"`, `CardinalityEstimationModelVersion="120"`}, [2]string{}),
	"stale-statistics": func(hit bool) string {
		return planOf("", "", statistics(attr("ModificationCount", pick(hit, 2000, 1999))), access("Index Seek", `TableCardinality="20000"`))
	},
	"thin-sample": func(hit bool) string {
		return planOf("", "", statistics(attr("SamplingPercent", pick(hit, 0.5, 1))), op("Index Seek", "", ran(5000), el("IndexScan", "", table)))
	},

	"eager-index-spool": func(hit bool) string {
		return planOf("", "", above(pick(hit, "Index Spool/Eager Spool", "Table Spool/Eager Spool"), "", access("Index Scan", `EstimateRows="5000"`)))
	},
	"lazy-spool": func(hit bool) string {
		return planOf("", "", above("Nested Loops", "", plain, above("Table Spool/Lazy Spool", `EstimateRebinds="200"`+attr("EstimateRewinds", pick(hit, 999, 1000)), plain)))
	},
	"busy-inner-side": func(hit bool) string {
		return planOf("", "", above("Nested Loops", "", plain, access("Index Seek", attr("EstimateRebinds", pick(hit, 100_000, 99_999)))))
	},
	"loop-over-every-pair": func(hit bool) string {
		return planOf("", "", above("Nested Loops", "", pick(hit, filter, ""), plain, above("Table Spool", `EstimateRows="2000" EstimateRewinds="2000"`)))
	},
	"many-to-many-merge": func(hit bool) string {
		return planOf("", "", op("Merge Join", "", el("Merge", attr("ManyToMany", hit))))
	},
	"or-in-join": func(hit bool) string {
		ranges := above("Merge Interval", "", above("Concatenation", attr("EstimateRebinds", pick(hit, 500, 0)), op("Constant Scan", ""), op("Constant Scan", "")))
		return planOf("", "", above("Nested Loops", "", plain, ranges))
	},
	"not-in-nullable": func(hit bool) string {
		nulls := access("Index Scan", "", el("Predicate", "", el("ScalarOperator", attr("ScalarString", pick(hit, "[c] IS NULL", "[c]=1")))))
		return planOf("", "", above("Nested Loops/Left Anti Semi Join", "", plain, above("Row Count Spool", "", nulls)))
	},

	"excessive-grant": withContent(`<MemoryGrantInfo GrantedMemory="2000000" MaxUsedMemory="200000"/>`, `<MemoryGrantInfo GrantedMemory="2000000" MaxUsedMemory="200001"/>`),
	"grant-wait":      withContent(`<MemoryGrantInfo GrantWaitTime="1"/>`, `<MemoryGrantInfo GrantWaitTime="0"/>`),
	"forced-serial":   withPlanAttribute([2]string{`StatementSubTreeCost="1"`, `StatementSubTreeCost="0.9"`}, [2]string{`NonParallelPlanReason="X"`, `NonParallelPlanReason="X"`}),
	"thread-skew": func(hit bool) string {
		return planOf("", "", op("Index Seek", "", ran(pick(hit, 8000, 7000), 2000), el("IndexScan", "", table)))
	},
	"idle-parallelism": withPlanAttribute([2]string{}, [2]string{`DegreeOfParallelism="8"`, `DegreeOfParallelism="8"`},
		[2]string{`<QueryTimeStats ElapsedTime="2000" CpuTime="2100"/>`, `<QueryTimeStats ElapsedTime="2000" CpuTime="2700"/>`}),
	"columnstore-row-mode": func(hit bool) string {
		return planOf("", "", op("Index Scan", `EstimateRows="200000"`+attr("EstimatedExecutionMode", pick(hit, "Row", "Batch")), el("IndexScan", `Storage="ColumnStore"`, table)))
	},
	"slow-compile":      withPlanAttribute([2]string{}, [2]string{`CompileCPU="1000"`, `CompileCPU="999"`}),
	"optimizer-timeout": withPlanAttribute([2]string{`StatementOptmEarlyAbortReason="TimeOut"`, `StatementOptmEarlyAbortReason="TimeOut" StatementSubTreeCost="4"`}, [2]string{}),
	"optimizer-memory":  withPlanAttribute([2]string{`StatementOptmEarlyAbortReason="MemoryLimitExceeded"`, `StatementOptmEarlyAbortReason="GoodEnoughPlanFound"`}, [2]string{}),

	"scalar-function": func(hit bool) string {
		return planOf("", "", above("Compute Scalar", attr("EstimateRows", pick(hit, 100, 99)), `<UserDefinedFunction FunctionName="[dbo].[f]"/>`))
	},
	"scalar-function-time": withContent(`<QueryTimeStats ElapsedTime="900" UdfElapsedTime="90"/>`, `<QueryTimeStats ElapsedTime="900" UdfElapsedTime="89"/>`),
	"dynamic-cursor": func(hit bool) string {
		operations := strings.Repeat(el("Operation", "", el("QueryPlan", "", plain)), 2)
		return el(Root, "", el("StmtCursor", `StatementText="DECLARE"`, el("CursorPlan", attr("CursorActualType", pick(hit, "Dynamic", "SnapShot")), operations)))
	},
	"remote-query": func(hit bool) string { return planOf("", "", above(pick(hit, "Remote Query", "Constant Scan"), "")) },
	"forced-index": func(hit bool) string {
		return planOf(pick(hit, `StatementText="FROM t WITH (INDEX(i))"`, ""), "", op("Index Seek", "", el("IndexScan", `ForcedIndex="1"`, table)))
	},
	"forced-plan": withPlanAttribute([2]string{}, [2]string{`UsePlan="1"`, `UsePlan="0"`}),
	"many-indexes-modified": func(hit bool) string {
		var objects string
		for i := range pick(hit, 5, 4) {
			objects += el("Object", `Table="[T]"`+attr("Index", i))
		}
		return planOf("", "", op("Clustered Index Insert", "", el("ScalarInsert", "", objects)))
	},
}

func rulesFound(t *testing.T, xml string) (ids []string) {
	t.Helper()
	plan, err := Parse(xml)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range plan.Findings() {
		if strings.Contains(f.Evidence, "%!") || strings.Contains(f.Evidence, "NaN") {
			t.Errorf("%+v", f)
		}
		// Two rules comment on another's finding, and cannot come without it.
		if f.Rule != "missing-index" || !strings.Contains(t.Name(), "-missing-index") {
			ids = append(ids, f.Rule)
		}
	}
	return ids
}

func TestEachRuleHasATriggerAndANearMiss(t *testing.T) {
	for _, rule := range Rules {
		t.Run(rule.ID, func(t *testing.T) {
			fixture := fixtures[rule.ID]
			if fixture == nil {
				t.Fatal("no fixture")
			}
			if hit, miss := rulesFound(t, fixture(true)), rulesFound(t, fixture(false)); !slices.Equal(hit, []string{rule.ID}) || miss != nil {
				t.Errorf("the trigger gives %v, and the near miss %v", hit, miss)
			}
		})
	}
}

func TestTimesAndThreads(t *testing.T) {
	timed := func(mode string, ms, rows int) string {
		counters := fmt.Sprintf(`ActualExecutions="1" ActualExecutionMode=%q ActualElapsedms="%d" ActualRows="%d"`, mode, ms, rows)
		return el("RunTimeInformation", "", el("C", `Thread="1" `+counters), el("C", `Thread="2" `+counters))
	}
	scan := op("Index Scan", `NodeId="2"`, timed("Batch", 200, 5), el("IndexScan", "", table))
	plan, _ := Parse(planOf("", "", op("Sort", "", timed("Row", 1000, 5), el("Sort", "", op("Filter", `NodeId="1"`, timed("Batch", 300, 5), el("Filter", "", scan))))))
	want := []string{"#0 Sort 50% 10 rows (est 10)", " #1 Filter 30% 10 rows (est 10)", "  #2 Index Scan dbo.T.i 20% 10 rows (est 10)"}
	if got := plan.Digest(Brief).Statements[0].Tree; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestSuggestedSQLQuotesWhatThePlanSays(t *testing.T) {
	plan, _ := Parse(withContent(el("MissingIndexes", "", request(90, "[a]); DROP TABLE t --", "[order]")), "")(true))
	if got, want := plan.Findings()[0].SQL, "CREATE INDEX [IX_a);DROPTABLEt--_order] ON dbo.T ([[a]]); DROP TABLE t --], [order]);"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestNestedStatementsAreWalked(t *testing.T) {
	inner := el("StmtCond", `StatementText="IF"`, el("Condition", "", el("QueryPlan", "", plain)),
		el("Then", "", el("Statements", "", el("StmtSimple", `StatementText="DELETE"`, el("QueryPlan", `CompileCPU="6000"`, plain)))))
	plan, _ := Parse(el(Root, "", el("StmtSimple", `StatementText="EXEC"`, el("StoredProc", `ProcName="[dbo].[p]"`, el("Statements", "", inner)))))
	d := plan.Digest(Brief)
	if got := fmt.Sprintf("%d %d %s %s", d.StatementCount, d.OperatorCount, d.Findings[0].Where, d.Statements[1].Module); got != "3 2 statement 3 dbo.p" {
		t.Error(got)
	}
}
