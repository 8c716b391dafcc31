package savedxml

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
)

// Both statements have everything that some layer of quoting treats specially.
const (
	sql     = `SELECT '', 'é\n', "a" FROM t WHERE b < 1 & 2 OR c LIKE '<deadlock><x/></deadlock></ShowPlanXML>'`
	written = `SELECT '', 'é\n', &quot;a&quot; FROM t WHERE b &lt; 1 &amp; 2 OR c LIKE ` +
		`'&lt;deadlock&gt;&lt;x/&gt;&lt;/deadlock&gt;&lt;/ShowPlanXML&gt;'`
	plan = `<ShowPlanXML xmlns="http://schemas.microsoft.com/sqlserver/2004/07/showplan">` + "\r\n" +
		`<BatchSequence><Batch><Statements><StmtSimple StatementText="` + written + `" Hash=""><QueryPlan>` +
		`<RelOp NodeId="0" PhysicalOp="Table Scan" EstimateRows="5"/></QueryPlan></StmtSimple>` +
		`</Statements></Batch></BatchSequence></ShowPlanXML>`
	graph = "<deadlock>\r\n\t" + `<victim-list><victimProcess id="p"/></victim-list><process-list>` +
		`<process id="p" spid="51" hostname=""><inputbuf>` + written + `</inputbuf></process></process-list></deadlock>`
)

func asJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func asPlainJSON(text string) string {
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(asJSON(text))
}

func asCSV(text string) string {
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll([][]string{{"id", "xml"}, {"1", text}})
	return out.String()
}

var asContent = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func around(before, after string) func(string) string {
	return func(text string) string { return before + text + after }
}

var inEvent = around(`<event name="xml_deadlock_report" timestamp="2026-05-01T11:00:00.123Z"><data><value>`,
	"</value></data></event>")

var ways = map[string][]func(string) string{
	"bare":                    {},
	"a declaration":           {around("\uFEFF\n<?xml version=\"1.0\" encoding=\"utf-16\"?>\n", "\n")},
	"a grid's header":         {around("query_plan\r\n", "\r\n")},
	"a grid's row":            {around("id\tdeadlock\tcpu\r\n7\t", "\t12\r\n")},
	"sqlcmd":                  {around("Changed to 'x'.\nxml\n------\n", "     \n\n(1 rows affected)\n")},
	"PowerShell's list":       {around("\nquery_plan : ", "\n\n")},
	"a Markdown fence":        {around("Why? The <deadlock> or <ShowPlanXML> is:\n```xml\n", "\n```\nIt's slow.")},
	"TextData":                {around("<TextData>", "</TextData>")},
	"a trace":                 {asContent, around(`<TraceData><Events><Event><Column name="TextData">`, "</Column>")},
	"a row":                   {around("<row><x>", "</x></row>")},
	"an attribute":            {html.EscapeString, around(`<row x="`, `"/>`)},
	"a list":                  {around("<deadlock-list>\n", "</deadlock-list>")},
	"CDATA":                   {around("<value><![CDATA[", "]]></value>")},
	"an event":                {inEvent},
	"an event, escaped":       {asContent, inEvent},
	"an event in CSV":         {inEvent, asCSV},
	"an event in JSON":        {inEvent, asJSON},
	"an event in HTML":        {inEvent, html.EscapeString, around("<td>", "</td>")},
	"a ring buffer":           {inEvent, around(`<RingBufferTarget><event timestamp="1999-01-01T00:00Z"/>`, "</Ring")},
	"escaped":                 {asContent},
	"escaped twice":           {asContent, asContent},
	"escaped, in CSV":         {asContent, asCSV},
	"escaped, in JSON":        {asContent, asJSON},
	"CSV":                     {asCSV},
	"in quotes":               {around(`"`, `"`)},
	"a JSON string":           {asPlainJSON},
	"JSON that escapes <":     {asJSON, around(`[{"plan":`, "}]")},
	"FOR JSON":                {asPlainJSON, strings.NewReplacer("/", `\/`).Replace},
	".NET's JSON":             {asJSON, strings.NewReplacer(`\"`, `\u0022`).Replace},
	"JSON inside JSON":        {asPlainJSON, asPlainJSON},
	"a T-SQL string":          {strings.NewReplacer("'", "''").Replace, around("DECLARE @x xml = N'", "';")},
	"a shell's single quotes": {around("'", "'")},
	"a web page":              {strings.NewReplacer(`" `, "\"\u00A0 \u00A0", "\t", "\u00A0").Replace},
	"a quoted mail":           {strings.NewReplacer("\n", "\n> ").Replace, around("> ", "")},
	"a namespace's prefix": {strings.NewReplacer("<Show", "<p1:Show", "</Show", "</p1:Show", "xmlns=", "xmlns:p1=").
		Replace},
	"rows of FOR XML": {func(text string) string {
		letters := []rune(strings.Repeat(" ", 4066-len([]rune(text))+5) + strings.ReplaceAll(text, "\r\n", "  "))
		return fmt.Sprintf("XML_F52E\r\n%s\r\n%s\r\n%s\r\n",
			string(letters[:2033]), string(letters[2033:4066]), string(letters[4066:]))
	}},
}

func handOver(text string, steps []func(string) string) string {
	for _, step := range steps {
		text = step(text)
	}
	return text
}

func TestEveryWayOfHandingOver(t *testing.T) {
	for name, steps := range ways {
		t.Run(name, func(t *testing.T) {
			d, err := Text(handOver(plan, steps), WholeText)
			if err != nil {
				t.Fatal(err)
			}
			if d.Plan.OperatorCount != 1 || d.Plan.Statements[0].Text != sql || d.Unread+len(d.Deadlocks) > 0 {
				t.Errorf("%+v %s", d, d.Plan.Statements[0].Text)
			}
			text := handOver(graph, steps)
			d, err = Text(text, WholeText)
			if err != nil {
				t.Fatal(err)
			}
			got := d.Deadlocks[0]
			if got.Processes[0].Statement != sql || got.Victims[0] != "51" || d.Unread+len(d.Deadlocks) != 1 {
				t.Errorf("%+v %+v", d, got.Processes[0])
			}
			if strings.Contains(text, "2026") != (got.Time == "2026-05-01T11:00:00.123Z") {
				t.Errorf("the time is %q", got.Time)
			}
		})
	}
}

func TestACutDocumentSaysSo(t *testing.T) {
	for name, steps := range ways {
		for _, whole := range []string{plan, graph} {
			for _, part := range []string{whole[:90], whole[:200], whole[:len(whole)-5], whole[20:]} {
				_, err := Text(handOver(part, steps), BriefText)
				if err == nil || !strings.Contains(err.Error(), "is cut") {
					t.Errorf("%s, %d bytes: %v", name, len(part), err)
				}
			}
		}
	}
}

func TestSeveralDocuments(t *testing.T) {
	spilling := strings.Replace(plan, `"5"/>`, `"5"><Warnings><SpillToTempDb/></Warnings></RelOp>`, 1)
	damaged := strings.Replace(graph, "</victim-list>", "</hunter2>", 1)
	parts := []string{plan, inEvent(graph), plan[:150], damaged, spilling, graph}
	d, err := Text(strings.Join(parts, "\n"), BriefText)
	if err != nil {
		t.Fatal(err)
	}
	digest := d.Plan.Digest(showplan.Brief)
	got := fmt.Sprintf("%d plans; %s; times %q %q", digest.PlanCount, digest.Findings[0].Where,
		d.Deadlocks[0].Time, d.Deadlocks[1].Time)
	if got != `2 plans; statement 2, #0 Table Scan; times "2026-05-01T11:00:00.123Z" ""` {
		t.Error(got)
	}
	unseen := d.Unseen()
	if len(unseen) != 2 || !strings.HasPrefix(unseen[0], "The plan at line 5 could not be read: the XML is cut") ||
		unseen[1] != "The deadlock graph at line 7 could not be read: the XML is not well formed at line 8." {
		t.Errorf("%q", unseen)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		" \r\n": "it is empty",
		"title\n" + strings.Replace(plan, "FROM", "\x1b", 1): "control character at line 3",
		strings.Replace(graph, "é", "\xe9", 1):               "not UTF-8 at line 2",
		strings.Join(strings.Split(graph, ""), "\x00"):       "UTF-16 with no byte order mark",
		`<RelOp NodeId="0"/>`:                                "only a part",
	} {
		if _, err := Text(text, BriefText); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	pieces := []string{
		"hunter2", "<hunter2>", "</hunter2>", ` hunter2="`, "&hunter2;", `\hunter2`, `"`, `""`, "=", ">", "\xff", "\n",
		"<deadlock", "</deadlock>", "<ShowPlanXML", "</ShowPlanXML>", "&lt;deadlock ", `\u003cShowPlanXML `,
		` hostname="`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text string
		for range random.IntN(10) {
			text += pieces[random.IntN(len(pieces))]
		}
		if _, err := Text(text, BriefText); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("%q: %v", text, err)
		}
	}
}

func TestPastedPaths(t *testing.T) {
	cases := map[string]string{
		`"C:\My Plans\a.sqlplan"`:   `C:\My Plans\a.sqlplan`,
		"\u202AC:\\a.sqlplan\r\n":   `C:\a.sqlplan`,
		`& 'C:\My Plans\a.sqlplan'`: `C:\My Plans\a.sqlplan`,
		"`a.xdl`":                   "a.xdl",
		"“a.xdl”":                   "a.xdl",
		"it's 100%.xdl":             "it's 100%.xdl",
		"file:///tmp/a%20b.xdl":     "/tmp/a b.xdl",
		"file://host/share/a.xdl":   "//host/share/a.xdl",
	}
	if runtime.GOOS == "windows" {
		cases["file:///C:/a.xdl"] = "C:/a.xdl"
	} else {
		cases[`/tmp/a\ \(1\).xdl `] = "/tmp/a (1).xdl"
	}
	for pasted, want := range cases {
		if got := Path(pasted); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
