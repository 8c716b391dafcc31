package sqlserver

import (
	"strings"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
)

func TestLiveProbesFailAlone(t *testing.T) {
	s := newStandIns(t, []string{"configurations"})
	cases := []struct{ name, sql, why string }{
		{"first", "SELECT N'it''s' AS name;", ""},
		{"no view", "SELECT n.name FROM dbo.nothing AS n;", "nothing"},
		{"after no view", "SELECT @text AS name;", ""},
		{"fails after a result", "SELECT N'half' AS name; SELECT 1 / (LEN(@text) - 4) AS name;", "error 8134"},
		{"after the failure", "SELECT @text AS name;", ""},
		{"casts a variant", "SELECT TOP (1) @text AS name FROM sys.configurations AS c WHERE CAST(c.value_in_use AS bigint) >= 0;", ""},
		{"after the variant", "SELECT @text AS name;", ""},
		{"slow", "WHILE 1 = 1 SET @text = @text;", "no complete answer"},
		{"last", "SELECT @text AS name;", ""},
	}
	rows := make([]Principal, len(cases))
	var batch probes
	for i, c := range cases {
		into := func(*Facts) []any { return []any{&rows[i]} }
		batch = append(batch, &aProbe{Name: c.name, SQL: c.sql, Params: map[string]any{"text": "it's"}, Into: into})
	}
	reader := s.reader()
	reader.Timeout = 3 * time.Second
	f := new(Facts)
	probe.Gather(t.Context(), reader, f, batch...)
	for i, c := range cases {
		why := batch[i].Missing(f)
		if !strings.Contains(why, c.why) || rows[i].Name != pick(c.why == "", "it's", "") {
			t.Errorf("%s: %q, %q", c.name, rows[i].Name, why)
		}
	}
}
