package showplan

import (
	"fmt"
	"strings"
	"testing"
)

// threads gives each parallel worker its counters.
func threads(counters ...string) string {
	var all string
	for i, own := range counters {
		all += el("RunTimeCountersPerThread", attr("Thread", i+1)+" "+own+` ActualExecutions="1"`)
	}
	return el("RunTimeInformation", "", all)
}

func counted(physical, counters string, children ...string) string {
	return op(physical, "", counters, el("Detail", "", children...))
}

func scan(attributes, counters string, content ...string) string {
	return op("Index Scan", attributes, counters, el("IndexScan", "", append(content, table)...))
}

func spilling(physical, details, counters, input string) string {
	warnings := el("Warnings", "", `<SpillToTempDb SpillLevel="2"/>`, details)
	return op(physical, "", warnings, counters, el("D", "", input))
}

func mustParse(t *testing.T, xml string) *Plan {
	t.Helper()
	plan, err := Parse(xml)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestWhatIsSaidFitsTheEvidence(t *testing.T) {
	const halfGrant = `<MemoryGrantInfo DesiredMemory="2048" GrantedMemory="1024"/>`
	exact := scan(`EstimateRows="5000"`, ran(5000))
	shared := scan(`NodeId="7" TableCardinality="50000"`, ran(1, 1, 1, 1), filter)
	bitmap := el("Predicate", "", `<ScalarOperator ScalarString="PROBE([Bitmap1],[c])"/>`)
	wildcard := where(el("Intrinsic", `FunctionName="like"`, column, scalar(`<Const ConstValue="'%a'"/>`)))
	isNull := el("Predicate", "", `<ScalarOperator ScalarString="[c] IS NULL"/>`)
	seekFor := func(value string) string {
		return el("SeekPredicateNew", "", el("Prefix", `ScanType="EQ"`,
			`<RangeColumns><ColumnReference Column="c"/></RangeColumns>`,
			el("RangeExpressions", "", el("ScalarOperator", attr("ScalarString", value)))))
	}
	const loop, antiLoop = "Nested Loops", "Nested Loops/Left Anti Semi Join"

	for name, c := range map[string]struct{ content, want, unwanted string }{
		"threads under an exchange share a run, even on a loop's inner side": {
			above(loop, "", plain, counted("Parallelism/Gather Streams", ran(4), shared)),
			"Reads 50K rows to keep 4", "runs"},
		"threads of a parallel loop each run its inner side": {
			counted("Parallelism/Gather Streams", ran(4), above(loop, "", plain, shared)),
			"4 rows (est 40) in 4 runs", ""},
		"so do those of an adaptive join": {
			above("Adaptive Join", "", plain, plain, shared), "4 rows (est 40) in 4 runs", ""},
		"a function is called once by threads that share a run": {
			counted("Table-valued function", ran(1, 1, 1), table), "Called 1 time(s)", ""},
		"a broadcast does not multiply rows": {
			op("Parallelism/Distribute Streams", "", ran(10, 10), el("P", `PartitioningType="Broadcast"`, plain)),
			"10 rows (est 10)", "20 rows"},
		"an exchange that batch mode bypasses did run": {
			counted("Parallelism", threads(`ActualExecutions="0"`), exact), "5000 rows (est 10)", "never ran"},
		"a deferred Compute Scalar has the rows of its input": {
			above("Compute Scalar", `EstimateRows="9000"`, `<UserDefinedFunction/>`, scan("", ran(3))),
			"", "scalar-function"},
		"a lookup finds one row at most": {
			op("Seek", `EstimateRows="5" EstimateRebinds="9"`, el("IndexScan", `Lookup="1"`, table)),
			"est 5 in 10 runs", ""},
		"a scan that was stopped did not read the table": {
			scan(`TableCardinality="50000"`, threads(`ActualRows="1" ActualEndOfScans="0"`), filter), "", "Reads"},
		"threads that read as much are not skewed": {
			scan("", threads(`ActualRows="9000" ActualRowsRead="9000"`, `ActualRowsRead="9000"`)), "", "thread-skew"},
		"nor are those that used as much CPU": {
			scan("", threads(`ActualRows="9000" ActualCPUms="50"`, `ActualCPUms="50"`)), "", "thread-skew"},
		"a bitmap is no bad estimate": {
			ranWith(2) + scan(`EstimateRows="90000"`, ran(5), bitmap, variable), "no large estimate", "x off"},
		"and is named": {scan("", ran(5), bitmap), "thinned by a join's bitmap", ""},
		"a variable that is only assigned is not sniffed": {ranWith(2) + exact, "", "parameter-sniffing"},
		"sniffing is not blamed on statistics": {
			ranWith(2) + spilling("Sort", "", ran(5000), scan("", ran(5000), variable)),
			"made for another parameter value", "Update the statistics"},
		"a spill is as large as what was read back": {
			halfGrant + spilling("Sort", `<SortSpillDetails WritesToTempDb="12" ReadsFromTempDb="175292"/>`, "", exact),
			"Spilled 1.34 GB", "96 KB"},
		"a capped grant": {
			halfGrant + spilling("Sort", "", "", exact), "wanted 2 MB and was allowed 1 MB", "Mend the estimate"},
		"a spill with an exact estimate": {spilling("Sort", "", "", exact), "wider than assumed", "Mend the estimate"},
		"a spill with a low estimate":    {spilling("Sort", "", "", scan("", ran(5000))), "Mend the estimate", ""},
		"a hash aggregate holds groups": {
			spilling("Hash Match/Aggregate", "", ran(900), exact), "900 groups were made, 10 were expected", ""},
		"an exchange spills for order": {
			spilling("Parallelism", "", ran(5000), exact), "More memory would not help", "expected"},
		"no index is promised for a wildcard": {
			access("Index Scan", `TableCardinality="50000"`, wildcard),
			"Mend the filter's form", "An index that leads"},
		"a row number cannot be filtered earlier": {
			above("Filter", "", where(""), above("Sequence Project", `EstimateRows="50000"`, plain)),
			"cannot come earlier", "Filter earlier"},
		"a loop that was foreseen": {
			above(loop, "", plain, access("Index Seek", `EstimateRebinds="200000"`)),
			"expected this many rows", "thought small"},
		"NOT IN is charged with both its loops": {
			above(antiLoop, "",
				above(antiLoop, "", isNull, op("Constant Scan", `EstimatedTotalSubtreeCost="0"`),
					access("Table Scan", `EstimateRebinds="200000"`)),
				above("Row Count Spool", `EstimatedTotalSubtreeCost="0"`,
					access("Table Scan", `EstimatedTotalSubtreeCost="0"`, isNull))),
			"NULLs 1 times, 100% of the cost", "busy-inner-side"},
		"ranges are alternatives": {
			access("Index Seek", "", el("SeekPredicates", "", seekFor("4"), seekFor("6"))), "seek c=4 OR c=6", ""},
		"the longest waits come first": {
			el("WaitStats", "", `<W WaitType="A" WaitTimeMs="1"/><W WaitType="B" WaitTimeMs="2"/>`,
				`<W WaitType="C" WaitTimeMs="3"/><W WaitType="D" WaitTimeMs="4"/>`) + plain,
			"D 4 ms, C 3 ms, B 2 ms", ""},
		"a share of the operators' time is not one of the statement's": {
			`<QueryTimeStats ElapsedTime="9000"/>` + scan("", threads(`ActualRows="200000" ActualElapsedms="90"`)),
			"100% of the operators' 90 ms", "% of the time"},
		"operators without times did not take none": {
			`<QueryTimeStats ElapsedTime="9000"/>` + exact, "9 s", "in the operators"},
		"the engine's warnings on memory": {
			el("Warnings", "", `<Wait WaitType="Memory Grant" WaitTime="7"/>`,
				`<MemoryGrantWarning GrantWarningKind="Excessive Grant"/>`) + halfGrant + plain,
			"Granted 1 MB", ""},
		"offered SQL names its database, and has its undo": {
			el("MissingIndexes", "", strings.Replace(request(90, "[a]"), "Schema=", `Database="[my db]" Schema=`, 1)),
			"USE [my db]; CREATE INDEX IX_a ON dbo.T (a); USE [my db]; DROP INDEX IX_a ON dbo.T;", ""},
	} {
		said := fmt.Sprint(mustParse(t, planOf("", "", c.content)).Digest(Whole))
		if !strings.Contains(said, c.want) || c.unwanted != "" && strings.Contains(said, c.unwanted) {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func TestCompareShowsWhatDiffers(t *testing.T) {
	long := "SELECT " + strings.Repeat("a, ", 200) + "b FROM t WHERE "
	text := func(sql string) string { return planOf(attr("StatementText", sql), "", plain) }
	timed := func(ms int) string {
		return planOf("", "", scan("", threads(attr("ActualElapsedms", ms))))
	}
	compiled := func(last string) string {
		value := attr("ParameterCompiledValue", strings.Repeat("x", 300)+last)
		return planOf("", "", el("ParameterList", "", el("C", `Column="@p"`+value)), plain)
	}
	tail := strings.Repeat("x", 40)
	for _, c := range []struct{ first, second, want string }{
		{text(long + "c = 1 ORDER BY a, b, c"), text(long + "c = 2 ORDER BY a, b, c"),
			"the text differs: ...t WHERE c = 1 ORDER BY a,... → ...t WHERE c = 2 ORDER BY a,..."},
		{text("SELECT 1"), text("SELECT 1 OPTION (RECOMPILE)"),
			"the text differs: SELECT 1 → SELECT 1 OPTION (RECOMPILE)"},
		{text("SELECT 'a'"), text("SELECT 'A'"), "the text differs: SELECT 'a' → SELECT 'A'"},
		{text("SELECT 1 -- a\n+ 2"), text("SELECT 1 -- a + 2"), "the text differs: SELECT 1 -- a\n+ 2 → SELECT 1"},
		{text("select a=1"), text("SELECT a = 1 -- the same"), ""},
		{timed(0), timed(9), "time: 0 ms → 9 ms"},
		{timed(9), planOf("", "", access("Index Scan", "")),
			"not compared, as only one plan records it: time, grant, DOP"},
		{compiled("1"), compiled("2"), "compiled for @p: ..." + tail + "1 → ..." + tail + "2"},
	} {
		got := ""
		for _, change := range Compare(mustParse(t, c.first), mustParse(t, c.second)) {
			got += strings.Join(change.Differences, "; ")
		}
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
