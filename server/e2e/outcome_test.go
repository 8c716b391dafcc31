package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

func TestHowFarAScriptGotOnOtherEngines(t *testing.T) {
	for name, begin := range otherEngines {
		t.Run(name, func(t *testing.T) {
			l := begin(t, "a")
			l.must("a-rw", "CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (0)")
			const bad = "INSERT INTO t VALUES (0)"
			const endless = "INSERT INTO t " + recursion + "SELECT count(*) FROM r"
			for _, each := range []struct{ sql, outcome, rows string }{
				{bad + "; INSERT INTO t VALUES (1)", "Not applied: no row or definition was changed.", `{"n":0}`},
				{"SELECT 1; " + bad, "Not applied:", `{"n":0}`},
				{"BEGIN; INSERT INTO t VALUES (1); " + bad + "; COMMIT", "Rolled back with its transaction", `{"n":0}`},
				{"INSERT INTO t VALUES (1);\nBEGIN; INSERT INTO t VALUES (2);\n" + bad + "; COMMIT",
					"Applied in part. The changes of statement 1 are not undone: do not send them again. " +
						"The transaction round statements 2 to 3 is rolled back, whatever rowsAffected says. " +
						"Nothing stays of statement 4 (line 3). No later one was sent.", `{"n":0} {"n":1}`},
			} {
				contains(t, l.fails(l.query("a-rw", each.sql)).Outcome, each.outcome)
				equal(t, l.must("a", "SELECT n FROM t ORDER BY n").rows(), each.rows)
				l.must("a-rw", "DELETE FROM t WHERE n > 0")
			}
			eventually(t, "the time to run out in the third statement", func() bool {
				script := "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); " + endless + "; DELETE FROM t"
				outcome := l.fails(l.query("a-rw", script, object{"timeoutSeconds": 0.5})).Outcome
				stayed := l.must("a-rw", "DELETE FROM t WHERE n > 0").RowsAffected[0]
				return strings.Contains(outcome, "statements 1 to 2 are not undone") && stayed == 2
			})
			contains(t, l.must("a-rw", "BEGIN; DELETE FROM t; ROLLBACK").Outcome, "Rolled back")
			r := l.must("a-rw", "BEGIN; INSERT INTO t VALUES (1), (2), (3) RETURNING n; COMMIT", object{"dryRun": true, "maxRows": 1})
			contains(t, r.Note, "3 rows in all")
			equal(t, l.must("a", "SELECT n FROM t").rows(), `{"n":0}`)
		})
	}
}

func TestABatchSaysHowFarItGot(t *testing.T) {
	c := start(t, entry("a", writingServer(t), writable))
	outcome := func(sql string, more ...object) string { return c.fails(c.query("a", sql, more...)).Outcome }
	contains(t, outcome("DELETE three\nGO\nDELETE three\nGO\nDELETE cut\nGO\nDELETE three"),
		"Unknown in part. The changes of batches 1 to 2 are not undone", "batch 3 (line 5)", "No later one was sent")
	contains(t, outcome("DELETE bad\nGO\nDELETE three"), "Not applied")
	contains(t, outcome("DELETE bad; DELETE bad"), "Not applied")
	contains(t, outcome("SET NOCOUNT ON; DELETE bad; DELETE bad"), "may be applied in part")
	contains(t, outcome("DELETE bad; DELETE three"), "may be applied in part")
	contains(t, outcome("DELETE three\nGO\nDELETE bad"), "Applied in part", "Nothing stays of batch 2")
	contains(t, outcome("BEGIN TRAN; DELETE three; DELETE bad"), "Rolled back: no row")
	contains(t, outcome("DELETE three; BEGIN TRAN; DELETE three"), "Anything committed before it stays")
	contains(t, outcome("DELETE cut", object{"dryRun": true}), "Rolled back")
	contains(t, c.query("a", "SELECT TOP 5000 * FROM orders; DELETE three").Note, "5000 rows in all")
}

func TestPostgresDryRunNamesWhatStays(t *testing.T) {
	l := startPostgres(t, "a")
	l.must("a-rw", `CREATE TABLE t (n int); CREATE SEQUENCE s; INSERT INTO t VALUES (1);
		CREATE FUNCTION sly() RETURNS bigint LANGUAGE sql AS $$ SELECT setval('s', 500) $$`)
	dry := object{"dryRun": true}
	l.fails(l.query("a-rw", "DELETE FROM t; ANALYZE t", dry), "not run", "ANALYZE")
	contains(t, l.must("a-rw", "UPDATE t SET n = sly()", dry).Outcome, "it used public.s (now at 500)")
	contains(t, l.query("a-rw", "UPDATE t SET n = sly() / 0", dry).Outcome, "sequence")
	lacks(t, l.must("a-rw", "UPDATE t SET n = 2; ALTER SEQUENCE s RESTART", dry).Outcome, "sequence")
	contains(t, l.must("a-rw", "BEGIN; UPDATE t SET n = sly(); ROLLBACK").Outcome, "sequence")
}

func TestPostgresCommitAndChainIsACommit(t *testing.T) {
	l := startPostgres(t, "a")
	r := l.fails(l.query("a-rw", "BEGIN; CREATE TABLE t (n int); COMMIT AND CHAIN; INSERT INTO t VALUES (1); SELECT 1 / 0"))
	contains(t, r.Outcome, "statements 1 to 3 are not undone", "round statement 4 is rolled back")
	equal(t, l.must("a", "SELECT count(*) FROM t").rows(), `{"count":0}`)
}

// question is what the person is shown for some SQL.
func (c *client) question(connection, sql string) string {
	_, pending := c.begin("tools/call", queryCall(connection, sql))
	asked := c.await(c.others)
	var params struct{ Message string }
	check(c, json.Unmarshal(asked.Params, &params))
	c.send(object{"id": asked.ID, "result": object{"action": "decline"}})
	c.await(pending)
	heading, _, _ := strings.Cut(params.Message, "SQL (")
	return heading
}

func TestAnApprovalSaysWhereAndHowWide(t *testing.T) {
	postgres := object{"name": "p", "engine": "postgres", "server": "127.0.0.1", "user": "u"}
	h := newHome(t, entry("a", tds(t, tdstest.Options{}), askFirst, object{"database": "t1"}), postgres)
	c := h.spawn().initialize(object{"elicitation": object{}})
	contains(t, c.question("a", "USE t2;\nDELETE x WHERE a = 1"), "Database: t2 (USE on line 1); it starts in t1\n")
	contains(t, c.question("a", "PRINT 1\nDROP TABLE [t\n3].dbo.x"), "Database: t<U+000A>3 (named on line 2)")
	contains(t, c.question("a", "EXEC ('USE t2; DELETE x')"), "any database")
	for _, connection := range []string{"a", "p"} {
		contains(t, c.question(connection, "UPDATE x SET a = (SELECT 1 WHERE b = 1);\nDELETE FROM y; SELECT 1 WHERE 1 = 1"),
			"The UPDATE on line 1 has no WHERE", "The DELETE on line 2 has no WHERE")
		lacks(t, c.question(connection, "UPDATE x SET a = 1 WHERE b = 1; GRANT UPDATE, DELETE ON x TO u"), "Warning")
	}
	contains(t, c.question("p", "WITH d AS (DELETE FROM x RETURNING 1) SELECT * FROM d WHERE true"), "has no WHERE")
}

func TestOnlyReadsYieldInADeadlock(t *testing.T) {
	server := writingServer(t)
	c := start(t, entry("a", server, writable, object{"pool": object{"max": 1}}))
	var priorities []string
	for _, sql := range []string{"SELECT TOP 1 * FROM orders", "DELETE three", "SELECT TOP 1 * FROM orders"} {
		c.ok(c.query("a", sql))
	}
	for _, statement := range server.History().Statements {
		priorities = append(priorities, statement.Settings["DEADLOCK_PRIORITY"])
	}
	equal(t, priorities, []string{"LOW", "NORMAL", "LOW"})
}

func TestContextInfoDoesNotReachTheNextCall(t *testing.T) {
	server := writingServer(t)
	c := start(t, entry("a", server, writable, object{"pool": object{"max": 1}}))
	for i, sql := range []string{"SET CONTEXT_INFO 0x01", "SET CONTEXT_INFO 0x01; DELETE three"} {
		c.ok(c.query("a", sql))
		c.works("a")
		equal(t, len(server.History().Logins), i+2)
	}
}
