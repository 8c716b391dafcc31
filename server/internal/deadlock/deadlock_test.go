package deadlock

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// graph has sessions 1 and 2, each holding one lock and wanting the other's.
// A lock is "kind index held wanted [requestType]".
func graph(t *testing.T, isolation string, locks ...string) *Deadlock {
	xml := `<deadlock victim="2"><process-list>`
	for i := 1; i <= 2; i++ {
		xml += fmt.Sprintf(`<process id="%[1]d" spid="%[1]d" isolationlevel="%s (2)"><inputbuf>batch %[1]d</inputbuf></process>`, i, isolation)
	}
	xml += "</process-list><resource-list>"
	for i, lock := range locks {
		f := append(strings.Fields(lock), "wait")
		xml += fmt.Sprintf(`<%[1]s objectname="T" indexname=%q><owner-list><owner id="%d" mode=%q/></owner-list>`+
			`<waiter-list><waiter id="%d" mode=%q requestType=%q/></waiter-list></%[1]s>`, f[0], f[1], i+1, f[2], 2-i, f[3], f[4])
	}
	tree, err := xmltree.Parse(xml+"</resource-list></deadlock>", Roots...)
	if err != nil {
		t.Fatal(err)
	}
	deadlocks, _ := FromTree(tree, 100)
	return deadlocks[0]
}

func TestWhoHeldAndWantedWhat(t *testing.T) {
	d := graph(t, "snapshot", "keylock i X S", "keylock j U X")
	p := d.Processes[1]
	if got := fmt.Sprint(d.Victims, d.Cycles, p.Holds, p.Wants, "; ", p.Statement); got != "[2] [2 → 1 → 2] [U key lock on T (j)]S key lock on T (i), held by 1; batch 2" {
		t.Error(got)
	}
}

func TestRules(t *testing.T) {
	const neutral = "keylock i X S"
	cases := map[string]*Deadlock{
		"":                  graph(t, "repeatable read", neutral, neutral),
		"opposite-order":    graph(t, "snapshot", "keylock i X X", "keylock i X U"),
		"reader-writer":     graph(t, "read committed", neutral, neutral),
		"two-indexes":       graph(t, "snapshot", neutral, "keylock j S X"),
		"lock-conversion":   graph(t, "snapshot", "keylock i S X convert", "keylock i S X convert"),
		"range-locks":       graph(t, "serializable", neutral, "keylock i RangeS-S RangeI-N"),
		"coarse-locks":      graph(t, "snapshot", neutral, "objectlock i IX S"),
		"heap-scan":         graph(t, "snapshot", neutral, "ridlock i X U"),
		"parallel-deadlock": graph(t, "snapshot", neutral, "exchangeEvent i e e"),
	}
	if len(cases) != len(Rules)+1 {
		t.Error("a rule has no fixture")
	}
	for want, d := range cases {
		got := ""
		for _, f := range d.Findings {
			got += f.Rule
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
