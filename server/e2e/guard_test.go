package e2e

import (
	"fmt"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

func TestLiteralDynamicSQLIsARead(t *testing.T) {
	const traced = "exec sp_executesql N'SELECT a FROM t WHERE a = @p0',N'@p0 int',@p0=7"
	server := answering(t, map[string]func(*tdstest.Request){
		traced: func(r *tdstest.Request) { r.Table(cols(col("a", "int")), row(7)) },
	})
	c := start(t, entry("a", server))
	c.fails(c.query("a", "EXEC ('SELECT 1\nDEL' + 'ETE t')"), "read-only", "DELETE on line 2")
	lacks(t, c.fails(c.query("a", "EXEC sp_executesql @sql"), "one N'...' literal").text, "allowProcedures")
	remote := object{"connection": "a", "sql": "SELECT * FROM OPENQUERY(s, 'DELETE t')"}
	c.fails(c.call("get_execution_plan", remote), "not sent", "OPENQUERY on line 1")
	equal(t, server.History().Peak, 0)

	equal(t, c.ok(c.query("a", traced)).rows(), `{"a":7}`)
	equal(t, server.History().Statements[0].InTransaction, true)
}

func TestBackupHeadersAreReadOutsideATransaction(t *testing.T) {
	const restore = `RESTORE HEADERONLY FROM DISK = 'D:\a.bak'`
	server := answering(t, map[string]func(*tdstest.Request){
		restore: func(r *tdstest.Request) { r.Table(cols(col("Position", "int")), row(1)) },
	})
	c := start(t, entry("a", server))
	equal(t, c.ok(c.query("a", restore)).rows(), `{"Position":1}`)
	equal(t, server.History().Statements[0].InTransaction, false)
}

// The manual lists these as what the driver loses. If one comes out exact, drop its caveat.
func TestVariantCaveatsAreTrue(t *testing.T) {
	cases := []struct {
		sqlType string
		value   any
		want    string
	}{
		{"uniqueidentifier", "00112233-4455-6677-8899-aabbccddeeff", `"0x00112233445566778899aabbccddeeff"`},
		{"date", "2026-03-04", `"2026-03-04T00:00:00"`},
		{"datetime2(3)", "2026-03-04 05:06:07.5", `"2026-03-04T05:06:07.5"`},
		{"real", 0.1, `0.10000000149011612`},
		{"time(0)", "00:00:00", `"0001-01-01T00:00:00"`},
		{"datetime2(0)", "0001-01-01 05:06:07", `"05:06:07"`},
		{"varbinary(9)", []byte("1.5"), `1.5`},
	}
	c := start(t, entry("a", tds(t, tdstest.Options{Handler: func(r *tdstest.Request) {
		var i int
		_, _ = fmt.Sscanf(r.SQL, "SELECT %d AS v", &i)
		r.Table(cols(col("v", "sql_variant")), row(tdstest.Variant{Type: cases[i].sqlType, Value: cases[i].value}))
	}})))
	for i, each := range cases {
		equal(t, c.ok(c.query("a", fmt.Sprintf("SELECT %d AS v", i))).rows(), `{"v":`+each.want+`}`)
	}
}

func TestLiveDynamicSQL(t *testing.T) {
	l := startLive(t, "a")
	l.must("a-rw", "CREATE TABLE kept (n int); INSERT kept VALUES (1), (2)")
	for _, sql := range []string{
		"EXEC ('SELECT n FROM kept ' + 'WHERE n = 2')",
		"exec sp_executesql N'SELECT n FROM kept WHERE n = @p0',N'@p0 int',@p0=2",
		"sp_executesql N'EXEC (''SELECT MAX(n) AS n FROM kept'')'",
		"DECLARE @n int; EXEC sp_executesql N'SET @o = 2', N'@o int OUTPUT', @o = @n OUTPUT; SELECT @n AS n",
		"CREATE TABLE #t (n int); EXEC ('INSERT #t SELECT n FROM kept; DELETE #t WHERE n = 1'); SELECT n FROM #t",
	} {
		equal(t, l.must("a", sql).rows(), `{"n":2}`)
	}
	for _, sql := range []string{
		"EXEC ('DEL' + 'ETE kept')",
		"EXEC sp_executesql N'COMMIT; DELETE kept'",
		"EXEC sp_executesql N'SELECT 1', N'@a int) DELETE kept --'",
		"WITH c AS (SELECT n FROM kept) DELETE c",
	} {
		l.fails(l.query("a", sql), "read-only")
	}
	// Babelfish takes this target for the real table.
	l.must("a", "CREATE TABLE #t (n int); WITH kept AS (SELECT n FROM #t) DELETE kept")
	equal(t, l.must("a", "SELECT COUNT(*) AS n FROM kept").rows(), `{"n":2}`)
}
