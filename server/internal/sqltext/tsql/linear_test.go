package tsql

import (
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// largestScripts are of the most bytes allowed, in the shapes that would make a careless guard quadratic.
func largestScripts() map[string]string {
	const room = sqltext.MaxScriptBytes - 100
	scripts := map[string]string{
		"nested":   nest("SELECT "+strings.Repeat("(1,", room/3), deepestEmbedding),
		"declared": "EXEC sp_executesql N'SELECT 1', N'" + strings.Repeat("@a int,", room/7) + "@b int'",
	}
	for name, unit := range map[string]string{
		"ordinary":  "SELECT o.id, 'text' AS note FROM dbo.Orders o WHERE o.total > 10.5; -- why\n",
		"dense":     "(1,",
		"aliases":   "UPDATE t SET a = 1 FROM #t t ",
		"hints":     "WITH (",
		"lists":     "log, ",
		"batches":   "PRINT 1\nGO\n",
		"temps":     "INSERT #t SELECT 1 [#a] ",
		"dynamic":   "EXEC ('PRINT 1')\n",
		"arguments": "sp_executesql 'PRINT 1', '', sp_executesql @a,\n",
		"described": "dm_exec_describe_first_result_set('', '',\n",
		"openTable": "WITH c AS (SELECT ",
		"deletes":   "WITH c AS (SELECT a FROM #t) DELETE c ",
		"restores":  "RESTORE HEADERONLY FROM DISK = 'a'\n",
	} {
		scripts[name] = "SELECT " + strings.Repeat(unit, room/len(unit))
	}
	return scripts
}

// A quadratic check would take hours over these, and so meet the test binary's time limit.
func TestLargestScriptsAreJudged(t *testing.T) {
	for name, sql := range largestScripts() {
		script := mustParse(t, sql)
		if refusal := Guard(script, nil).Refusal; refusal != nil {
			t.Errorf("%s: %v", name, refusal)
		}
		if refusal := CheckPlanOnly(script); refusal != nil {
			t.Errorf("%s, to be planned: %v", name, refusal)
		}
	}
}

func BenchmarkGuard4MB(b *testing.B) {
	for name, sql := range largestScripts() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !passes(sql) {
					b.Fatal("refused")
				}
			}
		})
	}
}
