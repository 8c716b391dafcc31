package deadlock

import (
	"fmt"
	"strings"
	"testing"
)

// graph has sessions 1 and 2, each holding one lock and wanting the other's. Session 2 runs sql, and
// wants the first. A lock is "kind index held wanted [requestType]".
func graph(t *testing.T, isolation, sql string, locks ...string) *Deadlock {
	t.Helper()
	xml := `<deadlock victim="2"><process-list>`
	for i, batch := range []string{"UPDATE T SET a = 1", sql} {
		xml += fmt.Sprintf(`<process id="%[1]d" spid="%[1]d" isolationlevel="%s (2)"><inputbuf>%s</inputbuf></process>`,
			i+1, isolation, batch)
	}
	xml += "</process-list><resource-list>"
	for i, lock := range locks {
		f := append(strings.Fields(lock), "wait")
		xml += fmt.Sprintf(`<%[1]s objectname="db.dbo.T" indexname=%q><owner-list><owner id="%d" mode=%q/></owner-list>`+
			`<waiter-list><waiter id="%d" mode=%q requestType=%q/></waiter-list></%[1]s>`,
			f[0], f[1], i+1, f[2], 2-i, f[3], f[4])
	}
	d, err := Parse(xml+"</resource-list></deadlock>", 100)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestWhoHeldAndWantedWhat(t *testing.T) {
	d := graph(t, "snapshot", "SELECT a -- or b\n  FROM T", "keylock i X S", "keylock j U X")
	p := d.Processes[1]
	got := fmt.Sprint(d.Victims, d.Cycles, p.Holds, p.Wants, "; ", p.Statement)
	want := "[2] [2 → 1 → 2] [U key lock on db.dbo.T (j)]S key lock on db.dbo.T (i), held by 1; " +
		"SELECT a -- or b\nFROM T"
	if got != want {
		t.Error(got)
	}
}

func TestRules(t *testing.T) {
	const committed, read, write = "read committed", "SELECT a FROM T", "DELETE T"
	const wantsToRead, wantsToWrite = "keylock i X S", "keylock i S X"
	reading := func(isolation, sql string) *Deadlock { return graph(t, isolation, sql, wantsToRead, wantsToWrite) }
	writing := func(locks ...string) *Deadlock { return graph(t, "snapshot", write, locks...) }
	cases := map[string][]*Deadlock{
		"": {
			reading("snapshot", read),
			writing("keylock i S X convert", "keylock i U S"), // only one of them converts
			writing(wantsToWrite, "objectlock i IX IS"),
		},
		"opposite-order": {writing("keylock i X X", "keylock i X U")},
		"reader-writer": {
			reading(committed, read),
			reading(committed, "SELECT 'HOLDLOCK', [UPDLOCK] FROM T WITH (ROWLOCK) -- REPEATABLEREAD"),
			reading(committed, "INSERT other SELECT a FROM dbo.[t]"),
			reading(committed, strings.Repeat(" a,", 100)+"EXEC p"),
		},
		"locking-read": {
			reading(committed, read+" WITH (repeatableread)"),
			reading(committed, read+" (HOLDLOCK)"),
			reading(committed, read+" WITH (ROWLOCK, SERIALIZABLE)"),
			reading(committed, read+strings.Repeat(", U", 100)+" WITH (READCOMMITTEDLOCK)"),
			graph(t, committed, read+" WITH (UPDLOCK)", "keylock i X U", wantsToWrite),
			reading("repeatable read", read),
			reading("serializable", read),
		},
		"foreign-key-check": {reading(committed, "INSERT child VALUES (1)"), reading("snapshot", "DELETE parent")},
		"two-indexes":       {writing(wantsToRead, "keylock j S X")},
		"lock-conversion":   {writing("keylock i S X convert", "keylock i S X convert")},
		"range-locks":       {writing(wantsToWrite, "keylock i RangeS-S RangeI-N")},
		"coarse-locks":      {writing(wantsToWrite, "objectlock i IX S")},
		"schema-lock":       {writing(wantsToWrite, "objectlock i Sch-S Sch-M")},
		"heap-scan":         {writing(wantsToWrite, "ridlock i X U")},
		"parallel-deadlock": {writing(wantsToWrite, "exchangeEvent i e e")},
	}
	if len(cases) != len(Rules)+1 {
		t.Error("a rule has no fixture")
	}
	for want, graphs := range cases {
		for i, d := range graphs {
			got := ""
			for _, f := range d.Findings {
				got += f.Rule
			}
			if got != want {
				t.Errorf("case %d: got %q, want %q", i, got, want)
			}
		}
	}
}

func TestRowVersionsAreNotPromisedForUnseenSQL(t *testing.T) {
	for sql, hedged := range map[string]bool{"SELECT a FROM T": false, "EXEC p": true, "UPDATE T SET parent = 1": true} {
		evidence := graph(t, "read committed", sql, "keylock i X S", "keylock i S X").Findings[0].Evidence
		if strings.Contains(evidence, "will not help") != hedged {
			t.Errorf("%s: %s", sql, evidence)
		}
	}
}

func TestValuesThatTheServerDoesNotEscape(t *testing.T) {
	d, err := Parse(`<deadlock><process-list><process id="1" spid="1" clientapp="R&D "x" &amp; co" hostname="h">`+
		"<executionStack><frame/></executionStack><inputbuf>a < 1 & b &gt; 2\x01</inputbuf></process>"+
		`</process-list><resource-list><keylock objectname="P&L" indexname="<Name of Missing Index, sysname,>">`+
		`<owner-list><owner id="1" mode="X" requestType="wait"/></owner-list>`+
		`<waiter-list><waiter id="1" mode="S"/></waiter-list></keylock></resource-list></deadlock>`, 100)
	if err != nil {
		t.Fatal(err)
	}
	p := d.Processes[0]
	got := fmt.Sprintf("%s|%s|%s|%v", p.Client, p.Statement, p.Wants, p.Holds)
	if got != `h, R&D "x" & co|a < 1 & b > 2|S key lock on P&L (<Name of Missing Index, sysname,>)|[]` {
		t.Error(got)
	}
}
