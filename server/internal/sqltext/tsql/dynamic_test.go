package tsql

import (
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// asDynamicSQL gives the ways to run the SQL from literals.
func asDynamicSQL(sql string) []string {
	runes := []rune(sql)
	half := len(runes) / 2
	return []string{
		"EXEC (" + Literal(string(runes[:half])) + " + " + Literal(string(runes[half:])) + ")",
		"EXEC sys.sp_executesql " + Literal(sql) + ", N'@p int', @p = 1",
	}
}

func TestDynamicSQLIsJudgedLikeItsText(t *testing.T) {
	cases := guardCases(t)
	for _, sql := range cases.Refuse {
		for _, dynamic := range asDynamicSQL(sql) {
			if passes(dynamic) {
				t.Errorf("passed %q", dynamic)
			}
		}
	}
	for _, sql := range cases.Allow {
		for _, dynamic := range asDynamicSQL(sql) {
			if !passes(dynamic) && len(mustParse(t, sql).Batches) == 1 {
				t.Errorf("refused %q", dynamic)
			}
		}
	}
}

func nest(sql string, depth int) string {
	for range depth {
		sql = "EXEC (" + Literal(sql) + ")"
	}
	return sql
}

func TestRefusalsOfDynamicSQL(t *testing.T) {
	long := Literal("SELECT 1" + strings.Repeat(" ", longestJoin))
	if !passes("EXEC ("+long+")") || !passes(nest("SELECT 1", deepestEmbedding)) {
		t.Error("refused SQL that is within the limits")
	}
	for _, c := range []struct{ sql, want string }{
		{"SELECT 1\nGO\nEXEC ('SELECT ''a'',\n''b'' '\n+ -- next\nN'\ndelete t')", "DELETE on line 7 may write"},
		{"\n" + nest("PRINT 'é'\n"+nest("SELECT ''''''\n\nDROP TABLE t", 1), 2), "DROP on line 5 may write"},
		{"EXEC sp_executesql\nN'EXEC dbo.Purge'", "dbo.Purge on line 2 would run as a procedure"},
		{"EXEC ('SELECT ''é''')", "The quote on line 1 starts text whose characters"},
		{"EXEC (" + long + " + 'x')", "The quote on line 1 starts joined text"},
		{nest("SELECT 1", deepestEmbedding+1), "EXEC on line 1 nests SQL in strings too deeply"},
		{"EXEC ('SELECT 1') AT srv", "AT on line 1 reaches outside"},
	} {
		got := Guard(mustParse(t, c.sql), nil).Refusal
		if got == nil || !strings.HasPrefix(got.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %q", c.sql, got, c.want)
		}
	}
}

func TestNoAdviceListsAProcedureThatRunsAnything(t *testing.T) {
	for _, c := range []struct{ sql, advice string }{
		{"EXEC sp_executesql @sql", "one N'...' literal"},
		{"EXEC other.sp_executesql @sql", "one N'...' literal"},
		{"EXEC sp_prepexec @h OUTPUT, NULL, N'SELECT 1'", "one N'...' literal"},
		{"EXEC sys.sp_sqlexec 'SELECT 1'", "one N'...' literal"},
		{"sp_MSforeachdb 'SELECT 1'", "query_group"},
		{"EXEC master..xp_cmdshell 'dir'", "cannot be checked"},
		{"EXEC sp_configure 'a', 1", "more than a name"},
		{"EXEC sp_help_job", "msdb.dbo.sp_help_job"},
	} {
		got := Guard(mustParse(t, c.sql), nil).Refusal
		if got == nil || strings.Contains(got.Reason, "allowProcedures") || !strings.Contains(got.Reason, c.advice) {
			t.Errorf("%q: got %v, want advice with %q", c.sql, got, c.advice)
		}
	}
}

func TestDynamicSQLSharesTheVerdict(t *testing.T) {
	got := Guard(mustParse(t, "USE a; EXEC ('USE b; EXEC Report')"), []sqltext.Name{{Object: "Report"}})
	if want := (Verdict{LeavesState: true, CallsListed: true, LastUse: "a"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
