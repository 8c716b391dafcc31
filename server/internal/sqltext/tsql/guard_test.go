package tsql

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

func guardCases(t testing.TB) (cases struct{ Allow, Refuse []string }) {
	t.Helper()
	content, err := os.ReadFile("testdata/guard.json")
	if err == nil {
		err = json.Unmarshal(content, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func passes(sql string) bool {
	script, err := Parse(sql)
	return err == nil && Guard(script, nil).Refusal == nil
}

func TestGuard(t *testing.T) {
	cases := guardCases(t)
	for _, sql := range cases.Allow {
		if refusal := Guard(mustParse(t, sql), nil).Refusal; refusal != nil {
			t.Errorf("refused %q: %v", sql, refusal)
		}
	}
	for _, sql := range cases.Refuse {
		if passes(sql) {
			t.Errorf("passed %q", sql)
		}
	}
}

func TestRefusalNamesWordAndLine(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 1\nGO\n\nSELECT 2delete t": "DELETE on line 4 may write",
		"\ndbo.Purge":                      "dbo.Purge on line 2 would run as a procedure",
		"SELECT 1, 'hunter2":               "The quote on line 1 starts a string that never ends",
	} {
		if got := Guard(mustParse(t, sql), nil).Refusal; got == nil || !strings.HasPrefix(got.Error(), want) {
			t.Errorf("%q: got %v, want %q", sql, got, want)
		}
	}
}

func TestListedProcedures(t *testing.T) {
	listed := []sqltext.Name{{Object: "sp_WhoIsActive"}, {Database: "dba", Schema: "rpt", Object: "Sizes"}}
	for sql, want := range map[string]bool{
		"sp_whoisactive @get_plans = 1": true, "EXEC master.dbo.sp_WhoIsActive": true, "EXEC [dba].[rpt].[Sizes]": true,
		"EXEC evil.sp_WhoIsActive": false, "EXEC other..sp_WhoIsActive": false, "EXEC rpt.Sizes": false,
		"EXEC srv.dba.rpt.Sizes": false, "EXEC sp_WhoIsActive DELETE t": false,
	} {
		if v := Guard(mustParse(t, sql), listed); (v.Refusal == nil) != want || want && !v.CallsListed {
			t.Errorf("%q: %+v", sql, v)
		}
	}
}

func TestLeavesState(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT * FROM t": false, "DECLARE @a int; SET @a = 1": false, "SELECT 1 OPTION (USE HINT('x'))": false,
		"USE d": true, "SET ROWCOUNT 1": true, "SELECT 1 a INTO #t": true, "CREATE TABLE #t (a int)": true, "sp_who": true,
		"DECLARE c CURSOR FOR SELECT 1": true, "SELECT RAND(1)": true, "SET CONTEXT_INFO 0x1": true,
	} {
		if got := Guard(mustParse(t, sql), nil).LeavesState; got != want {
			t.Errorf("%q: got %t", sql, got)
		}
	}
}

func TestLingers(t *testing.T) {
	for sql, want := range map[string]bool{
		"EXEC ('SET CONTEXT' + '_INFO 0x1')":                true,
		"SET CONTEXT_INFO 0x1":                              true,
		"DELETE t\nGO\nset context_info @c":                 true,
		"SET IDENTITY_INSERT t ON":                          true,
		"EXEC sys.[sp_set_session_context] 'tenant', 1":     true,
		"EXEC ('SET CONTEXT_INFO 0x1')":                     true,
		"SET @sql = N'set identity_insert t on' EXEC(@sql)": true,
		"SELECT CONTEXT_INFO(), s.context_info FROM s":      false,
		"SELECT SESSION_CONTEXT(N'tenant') -- CONTEXT_INFO": false,
	} {
		if got := Guard(mustParse(t, sql), nil).Lingers; got != want {
			t.Errorf("%q: got %t", sql, got)
		}
	}
}

// respell changes the case of words, and the space and comments between tokens.
func respell(random *rand.Rand, sql string) string {
	gaps := []string{" ", "\t", "\n", "\r\n", "  \n ", "/**/", "/* ' [ /* GO */ -- */", " -- ' /* \n", "\v", "\u00a0"}
	var out strings.Builder
	tokens := Lex(sql)
	for i, token := range tokens {
		text := sql[token.Start:token.End]
		if token.Kind == sqltext.Unclear { // what follows it is not known to be tokens
			return out.String() + sql[token.Start:]
		}
		if token.Kind == sqltext.Word {
			text = strings.Map(func(r rune) rune {
				if r < 128 && isLetter(byte(r)) && random.IntN(2) == 0 {
					return r ^ 0x20
				}
				return r
			}, text)
		}
		out.WriteString(text)
		switch next := min(i+1, len(tokens)-1); {
		case spelling(token.Keyword) == "GO" || spelling(tokens[next].Keyword) == "GO":
			out.WriteString("\n")
		case token.Kind == sqltext.Symbol && strings.Contains("$\\£-/*", text):
			out.WriteString("\n")
		default:
			for range 1 + random.IntN(2) {
				out.WriteString(gaps[random.IntN(len(gaps))])
			}
		}
	}
	return out.String()
}

func TestSpellingNeverTurnsARefusalIntoAPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sql := range guardCases(t).Refuse {
		for range 100 {
			if changed := respell(random, sql); passes(changed) {
				t.Fatalf("%q passes as %q", sql, changed)
			}
		}
	}
}

func TestNoReadHidesAWriteAfterIt(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	writes := []string{"DELETE FROM t", "UPDATE t SET a = 1", "INSERT t VALUES (1)", "DROP TABLE t", "EXEC dbo.Purge", "SELECT 1 a INTO t", "COMMIT"}
	for _, read := range guardCases(t).Allow {
		for _, write := range writes {
			for _, gap := range []string{"\n", ";", "\nGO\n", "/**/"} {
				for _, sql := range []string{read + gap + write, write + gap + read} {
					if passes(sql) || passes(respell(random, sql)) {
						t.Fatalf("%q passes", sql)
					}
				}
			}
		}
	}
}

func TestTrialChecks(t *testing.T) {
	for sql, want := range map[string]string{
		"UPDATE t SET a = 1; ALTER TABLE t ADD b int": "", "DELETE t\nGO": "",
		"DELETE t\nGO\nDELETE u": "GO", "DELETE t; COMMIT": "COMMIT", "EXEC p": "EXEC", "dbo.p": "dbo", "BEGIN TRAN DELETE t": "BEGIN",
		"INSERT t VALUES (NEXT VALUE FOR s)": "NEXT", "ALTER DATABASE d SET OFFLINE": "ALTER", "KILL 5": "KILL",
		"BEGIN TRY DELETE t END TRY BEGIN CATCH DELETE u END CATCH": "TRY", "ALTER INDEX i ON t REORGANIZE": "REORGANIZE",
		"DELETE OPENQUERY(s, 'x')": "OPENQUERY", "DELETE t SET NOEXEC ON": "NOEXEC",
	} {
		expectRefusal(t, sql, CheckReversible(mustParse(t, sql)), want)
	}
	for sql, want := range map[string]string{
		"DELETE t WHERE a IN (SELECT 1);": "", "INSERT t (a) SELECT 1 UNION ALL SELECT 2": "",
		"UPDATE t SET a = CASE WHEN b = 1 THEN 2 ELSE 3 END": "", ";WITH c (a) AS (SELECT a FROM t), d AS (SELECT 1 x) DELETE c": "",
		"INSERT t SELECT a FROM u ORDER BY a OFFSET 1 ROWS FETCH NEXT 5 ROWS ONLY":                             "",
		"MERGE t USING s ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = 1 WHEN NOT MATCHED THEN INSERT VALUES (1);": "",
		"DELETE t DELETE u": "DELETE", "DELETE t SELECT 1": "SELECT", "INSERT t VALUES (1) SELECT 1": "SELECT",
		"UPDATE t SET a = 1 SET @a = 1": "SET", "DELETE t; (SELECT 1)": "(", "DELETE t PRINT 1": "PRINT", "DROP TABLE t": "DROP",
		"DELETE t WHERE a = b FETCH c": "FETCH", "DELETE t WHERE a = b FETCH NEXT FROM c INTO @a": "FETCH",
	} {
		_, refusal := SingleModification(mustParse(t, sql))
		expectRefusal(t, sql, refusal, want)
	}
	for sql, want := range map[string]string{
		"DELETE t\nGO\nEXEC p": "", "SET NOCOUNT ON SELECT a, xml FROM t FOR XML AUTO": "",
		"SET SHOWPLAN_XML OFF\nGO\nDELETE t": "SHOWPLAN_XML", "set/**/showplan_xml\noff": "SHOWPLAN_XML", "SET [SHOWPLAN_XML] OFF": "[SHOWPLAN_XML]",
		"SET NOCOUNT, SHOWPLAN_XML OFF": "SHOWPLAN_XML", "SET STATISTICS IO, XML ON": "XML", "SELECT 'x": "The quote",
	} {
		expectRefusal(t, sql, CheckPlanOnly(mustParse(t, sql)), want)
	}
}

func expectRefusal(t *testing.T, sql string, got *sqltext.Refusal, word string) {
	t.Helper()
	if (got == nil) != (word == "") || got != nil && got.Word != word {
		t.Errorf("%q: got %v, want a refusal of %q", sql, got, word)
	}
}
