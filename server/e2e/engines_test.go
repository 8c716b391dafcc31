package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// startPostgres gives the connections that startLive gives.
func startPostgres(t *testing.T, names ...string) *live {
	var written object
	if json.Unmarshal([]byte(os.Getenv("MSSQL_TEST_POSTGRES")), &written) != nil {
		t.Skip("run under .ci/with-postgres, or set MSSQL_TEST_POSTGRES to an entry")
	}
	return startScratch(t, written, " WITH (FORCE)", names...)
}

func startSQLite(t *testing.T, names ...string) *live {
	var entries []object
	for _, name := range names {
		e := object{"name": name, "engine": "sqlite", "database": writeFile(t, filepath.Join(t.TempDir(), "a b?#.db"), nil), "readOnly": true, "connectionGroup": "scratch"}
		writable := maps.Clone(e)
		maps.Copy(writable, object{"name": name + "-rw", "readOnly": false, "connectionGroup": ""})
		entries = append(entries, e, writable)
	}
	return &live{client: start(t, entries...)}
}

// spelling is the little that the suite has to write differently.
type spelling struct{ timestamp, endless, label string }

const recursion = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "

func TestConformanceOfSQLite(t *testing.T) {
	conform(t, startSQLite(t, "a", "b"), spelling{"datetime", recursion, "sqlite"})
}

func TestConformanceOfPostgres(t *testing.T) {
	conform(t, startPostgres(t, "a", "b"), spelling{"timestamp", recursion, "postgresql"})
}

func TestLiveConformanceOfSQLServer(t *testing.T) {
	conform(t, startLive(t, "a", "b"), spelling{timestamp: "datetime2"})
}

// conform runs the engine-neutral tools.
func conform(t *testing.T, l *live, s spelling) {
	for _, side := range []string{"a-rw", "b-rw"} {
		l.must(side, `CREATE TABLE parent (x int NOT NULL, y int NOT NULL, e_mail varchar(20) DEFAULT 'none', PRIMARY KEY (x, y));
			CREATE TABLE item (id int NOT NULL PRIMARY KEY, big bigint, CONSTRAINT positive CHECK (id > 0));
			CREATE TABLE "order lines" (px int, py int, item int, CONSTRAINT f1 FOREIGN KEY (item) REFERENCES item (id), CONSTRAINT f2 FOREIGN KEY (px, py) REFERENCES parent (x, y));
			CREATE TABLE m (taken `+s.timestamp+`, ms int, page varchar(9));
			CREATE INDEX one ON "order lines" (px, py); CREATE INDEX two ON "order lines" (px, py);
			INSERT INTO parent VALUES (1, 2, '=ü;--'), (1, 3, NULL); INSERT INTO item VALUES (7, 9007199254740993), (8, 1); INSERT INTO "order lines" VALUES (1, 2, 7)`)
		l.must(side, "CREATE VIEW v AS SELECT id FROM item")
	}
	a := func(more object) object { more["connection"] = "a"; return more }
	count := func(want int) {
		t.Helper()
		equal(t, l.must("a", "SELECT COUNT(*) AS n FROM item").rows(), fmt.Sprintf(`{"n":%d}`, want))
	}

	// Reads.
	equal(t, l.must("a", "SELECT big, e_mail, y AS big FROM item, parent WHERE id = 7 ORDER BY y").rows(),
		`{"big":"9007199254740993","e_mail":"=ü;--","big_2":2} {"big":"9007199254740993","e_mail":null,"big_2":3}`)
	contains(t, l.must("a", "SELECT id FROM item; SELECT x FROM parent", object{"maxRows": 3}).text, `{"truncated":true`, `"rowCount":3`, `"recordsets"`)
	lacks(t, l.must("a", "SELECT id FROM item", object{"maxRows": 2}).text, "truncated")
	contains(t, l.must("a", "SELECT id FROM item WHERE id < 0", object{"format": "csv"}).text, "\n\nid")
	l.fails(l.query("a", "SELECT 1;\nSELECT nope FROM item"), "nope")
	if s.label != "" {
		l.says("list_connections", nil, `"dialect":"`+s.label)
		l.says("get_execution_plan", a(object{"sql": "DELETE FROM item WHERE big = 1"}), `"dialect":"`+s.label, `"plan":["`, "scan")
		l.says("check_health", a(object{}), "for sql server only")
		contains(t, l.must("a", s.endless+"SELECT n FROM r").text, `"rowCount":1000`)
		l.fails(l.query("a", s.endless+"SELECT COUNT(*) FROM r", object{"timeoutSeconds": 0.2}), "cancelled")
		l.fails(l.call("get_execution_plan", a(object{"sql": "ANALYZE DELETE FROM item"})), "not sent")
	}

	// Writes.
	for _, write := range []string{"DELETE FROM item", "SELECT 1; DELETE FROM item", "SELECT 1; COMMIT; DROP TABLE m", "SELECT * INTO other FROM item"} {
		l.fails(l.query("a", write), "read-only")
	}
	contains(t, l.must("a-rw", "DELETE FROM item WHERE id = 8", object{"dryRun": true}).text, "Dry run", `"rowsAffected":[1]`)
	l.fails(l.query("a-rw", "DELETE FROM item WHERE id = 8", object{"expectRows": 2}), "affected 1 rows", "Rolled back")
	l.fails(l.query("a-rw", "DELETE FROM item WHERE id = 8; COMMIT", object{"dryRun": true}), "must be able to roll back")
	l.fails(l.query("a-rw", "BEGIN TRANSACTION; DELETE FROM item WHERE id = 8"), "left a transaction open")
	count(2)
	l.fails(l.query("a-rw", "INSERT INTO item VALUES (9, 1); INSERT INTO item VALUES (9, 1)"), `"rowsAffected":[1`, "are not undone")
	count(3)
	contains(t, l.must("a-rw", "DELETE FROM item WHERE id = 9", object{"expectRows": 1}).text, "Committed: 1 rows")
	count(2)

	// The catalog.
	l.says("get_schema", a(object{"table": "PARENT"}), `"name":"e_mail"`, "(20)", "none")
	l.says("get_schema", a(object{"table": "item"}), `"checks"`, "> 0")
	l.says("get_schema", a(object{"table": "itme"}), "did you mean")
	l.says("get_schema", a(object{}), "order lines")
	l.says("get_indexes", a(object{"table": "order lines"}), `"keys":["px","py"]`)
	l.says("get_stored_procedure", a(object{"name": "v"}), "from item")
	l.says("search_schema", a(object{"text": "email"}), "parent.e_mail")
	l.says("get_relationships", a(object{"table": "item"}), "(item) → ", "v: reads")
	var path struct{ From string }
	check(t, json.Unmarshal([]byte(l.ok(l.call("get_relationships", a(object{"table": "parent", "to": "item"}))).text), &path))
	equal(t, l.must("a", "SELECT t1.y, t3.id "+path.From).rows(), `{"y":2,"id":7}`)
	l.says("compare_schemas", object{"source": "a", "target": "b"}, `"differences":[]`)
	l.must("b-rw", "ALTER TABLE item ADD extra int; CREATE INDEX more ON m (ms DESC)")
	l.says("compare_schemas", object{"source": "a", "target": "b"}, `{"counts":{"column":1,"index":1}`, "(ms desc)")

	// The offered SQL and its undo both run.
	audit := func() (findings []struct{ Rule, SQL, Undo string }) {
		var reply struct{ Findings json.RawMessage }
		check(t, json.Unmarshal([]byte(l.ok(l.call("audit_indexes", a(object{}))).text), &reply))
		check(t, json.Unmarshal(reply.Findings, &findings))
		return findings
	}
	findings := audit()
	equal(t, len(findings), 2) // the twin, and the foreign key to item
	for _, f := range slices.DeleteFunc(findings, func(f struct{ Rule, SQL, Undo string }) bool { return l.emulated && f.Rule == "duplicate-index" }) {
		l.must("a-rw", f.SQL)
		equal(t, len(audit()), 1)
		l.must("a-rw", f.Undo)
		equal(t, len(audit()), 2)
	}

	// Groups, exports and metrics.
	g, _ := l.group(object{"group": "scratch", "sql": "SELECT extra FROM item"})
	equal(t, fmt.Sprint(g.Failures[0].Connection, len(g.Results[0].Data)), "a2")
	var exported struct{ Path string }
	check(t, json.Unmarshal([]byte(l.ok(l.call("export_query", a(object{"sql": "SELECT y, e_mail FROM parent ORDER BY y"}))).text), &exported))
	content, _ := os.ReadFile(exported.Path)
	equal(t, string(content), "\uFEFFy,e_mail\r\n2,\"'=ü;--\"\r\n3,\r\n")
	var rows []string
	for i := range 192 {
		at := time.Date(2026, 5, 1, 0, i/2*15, 0, 0, time.UTC).Format(time.DateTime)
		ms := 100
		if i >= 160 && i%2 == 1 {
			ms = 500
		}
		rows = append(rows, fmt.Sprintf("('%s', %d, 'p%d')", at, ms, i%2))
	}
	l.must("a-rw", "INSERT INTO m VALUES "+strings.Join(rows, ", "))
	l.says("analyze_metrics", a(object{"table": "m", "timeColumn": "taken", "valueColumn": "ms", "window": "12h", "groupBy": "page"}),
		"rose from 100 in the baseline to 300", `"changebegan":"2026-05-01t20:00:00"`, `"rows":96`, `\"p1\": 100% of the change`)
}

func TestPostgresValuesAndSessions(t *testing.T) {
	l := startPostgres(t, "a")
	equal(t, l.must("a", `SELECT 1.50::numeric(9,2) a, 12345678901234567890.12 b, 'NaN'::numeric c, 0.1::real d, 0.1::float8 e, '\x8f3a'::bytea f, ''::bytea g, true h,
		'2026-05-01 01:02:03.4'::timestamp(3) i, '2026-05-01 01:02:03+02'::timestamptz(0) j, 'infinity'::date k, '24:00'::time l, ARRAY[1,2] m, '' n, 1`).rows(),
		`{"a":1.50,"b":"12345678901234567890.12","c":"NaN","d":0.1,"e":0.1,"f":"0x8f3a","g":"0x","h":true,"i":"2026-05-01T01:02:03.400",`+
			`"j":"2026-04-30T23:02:03+00:00","k":"infinity","l":"24:00:00","m":"{1,2}","n":"","column_15":1}`)
	l.fails(l.query("a", "SELECT 'ü';\nSELECT 'üüüüüü',\nnope"), `"code":"42703","line":3`)
	contains(t, l.must("a-rw", `CREATE TEMP TABLE gone (n int); SET search_path = nowhere; DO $x$ BEGIN RAISE NOTICE 'a;b'; END $x$`).text, `"messages":["a;b"]`)
	l.fails(l.query("a-rw", "SELECT * FROM gone"), "does not exist")
	l.must("a-rw", `CREATE TABLE "Mixed" (n int, t text); CREATE TABLE mixed (other int); CREATE INDEX ON "Mixed" (lower(t)); CREATE INDEX ON "Mixed" (upper(t));
		CREATE FUNCTION sly() RETURNS void LANGUAGE sql BEGIN ATOMIC INSERT INTO "Mixed" VALUES (CASE WHEN true THEN 1 END); END;
		CREATE FUNCTION flip() RETURNS void LANGUAGE plpgsql AS 'BEGIN SET transaction_read_only = off; INSERT INTO mixed VALUES (1); END'`)
	l.says("get_schema", object{"connection": "a", "table": "Mixed"}, `public.\"mixed\"`, `"name":"t"`)
	l.says("audit_indexes", object{"connection": "a"}, `"findings":[]`)
	l.fails(l.query("a", "SELECT sly()"), "read-only transaction")
	l.fails(l.query("a", "SELECT flip()"), "must be set before any query")
	for _, escape := range []string{
		"COPY mixed TO '/dev/null'", "DO 'BEGIN END'", "SELECT dblink_exec('')", `SELECT pg_catalog."pg_terminate_backend"(0)`, "SELECT (0).PG_CANCEL_BACKEND",
		`SELECT U&"pg_terminate_b\0061ckend"(0)`, "SET TRANSACTION READ WRITE", "SELECT set_config('a.b', 'c', false)", "SELECT query_to_xml('', true, true, '')",
		"SELECT 1 --\r, lo_import('')", `SELECT E'\'', lo_import('') --'`, "SELECT E'a'\n'\\'', lo_import('') --'", "SELECT $a$ $b$ $a$, lo_import('') -- $b$", "SELECT 1 /* /* */ ' */, lo_import('') --'",
		"WITH d AS (DELETE FROM mixed RETURNING 1) SELECT 1", "EXPLAIN ANALYZE CREATE TABLE z AS SELECT 1",
	} {
		l.fails(l.query("a", escape), "not run: the connection is read-only")
	}
	l.must("a", `SHOW search_path; SELECT 'delete;', $$ insert $$ AS "update", E'\\' /* /* do */ */ FROM pg_replication_slots`)
	l.fails(l.query("a-rw", "COPY mixed FROM STDIN"), "not run")
}

func TestPostgresSurvivesAKilledBackend(t *testing.T) {
	l := startPostgres(t, "a")
	kill := func(where string) {
		eventually(t, "the backend", func() bool {
			return len(l.must("admin", "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '"+l.databases["a"]+"' AND "+where).Data) > 0
		})
	}
	for sql, says := range map[string]string{"SELECT pg_sleep(60)": "the server ended the connection", "DO 'BEGIN PERFORM pg_sleep(60); END'": "Unknown: it was sent once"} {
		_, answer := l.begin("tools/call", queryCall("a-rw", sql))
		kill("wait_event = 'PgSleep'")
		l.fails(replyOf(l.await(answer)), says)
		l.must("a-rw", "SELECT 1")
	}
	kill("state = 'idle'")
	l.must("a-rw", "CREATE TABLE t (n int)")

	l.fails(l.query("a", "SELECT pg_sleep(60)", object{"timeoutSeconds": 0.3}), "cancelled")
	eventually(t, "the server to stop it", func() bool {
		return len(l.must("admin", "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = '"+l.databases["a"]+"'").Data) == 0
	})
}

func TestPostgresLoginsAreVerified(t *testing.T) {
	l := startPostgres(t)
	with := func(name string, keys object) object {
		e := maps.Clone(l.written)
		maps.Copy(e, keys)
		e["name"] = name
		return e
	}
	h := newHome(t, with("unverified", object{"caFile": ""}), with("wrong", object{"password": "hunter22"}), with("none", object{"password": ""}))
	h.env = append(h.env, fmt.Sprint("PGPASSWORD=", l.written["password"]), "PGSSLMODE=disable")
	c := h.start()
	c.fails(c.query("unverified", "SELECT 1"), "caFile")
	lacks(t, c.fails(c.query("wrong", "SELECT 1"), "authentication failed").text, "hunter22")
	c.fails(c.query("none", "SELECT 1"), "cannot connect")
}

func TestSQLiteReachesNoOtherFile(t *testing.T) {
	l := startSQLite(t, "a")
	other := filepath.Join(t.TempDir(), "other.db")
	l.must("a-rw", "CREATE TABLE t (n); CREATE TRIGGER tr AFTER INSERT ON t BEGIN SELECT CASE WHEN 1 THEN 2 END; SELECT 1; END; INSERT INTO t VALUES (x'01'), (0.1), ('2026-05-01'); VACUUM")
	equal(t, l.must("a", "SELECT n FROM [t]; ").rows(), `{"n":"0x01"} {"n":0.1} {"n":"2026-05-01"}`)
	for _, connection := range []string{"a", "a-rw"} {
		for _, sql := range []string{"VACUUM INTO '%s'", "VACUUM INTO '%s' || ''", "ATTACH '%s' AS o", "ATTACH '' || '%s' AS o"} {
			l.fails(l.query(connection, fmt.Sprintf(sql, other)))
		}
	}
	l.fails(l.query("a", "PRAGMA user_version = 3"), "read-only")
	l.must("a", "PRAGMA table_info(t)")
	if _, err := os.Stat(other); err == nil {
		t.Error("another file was made")
	}
	c := start(t, object{"name": "gone", "engine": "sqlite", "database": other, "readOnly": false}, object{"name": "text", "engine": "sqlite", "database": writeFile(t, other+".txt", []byte("no database at all"))})
	c.fails(c.query("gone", "CREATE TABLE t (n)"), "there is no file")
	c.fails(c.query("text", "SELECT 1"), "not a database")
}

func TestDemo(t *testing.T) {
	h := newHome(t, object{"name": "mine", "server": "127.0.0.1"})
	temp := t.TempDir()
	h.env = append(h.env, "TMPDIR="+temp)
	l := &live{client: h.spawn("--demo").initialize(object{})}
	lacks(t, l.call("list_connections", nil).text, "mine")
	l.says("query", object{"connection": "north-prod", "sql": "SELECT * FROM Orders"}, `"truncated":true`, `"dialect":"sqlite"`)
	l.says("query", object{"connection": "north-prod", "sql": "DELETE FROM Orders"}, "read-only")
	l.must("north-qa", "DELETE FROM Orders")
	l.ok(l.call("reload_connections", nil))
	equal(t, l.must("north-qa", "SELECT count(*) AS n FROM OrderLines").rows(), `{"n":0}`)
	l.says("compare_schemas", object{"source": "north-prod", "target": "north-qa"}, `{"counts":{"column":1,"index":1,"table":1,"view":1}`)
	l.says("audit_indexes", object{"connection": "north-prod"}, `"duplicate-index":1`)
	l.says("analyze_metrics", object{"connection": "north-prod", "table": "RequestMetrics", "timeColumn": "MeasuredAt", "valueColumn": "ResponseMs", "window": "12h", "groupBy": "Endpoint"},
		`"groups":["\"/checkout\": `, "changeended")
	l.says("export_query", object{"connection": "north-prod", "sql": "SELECT * FROM Orders"}, `"rows":3000`)
	check(t, l.in.Close())
	l.awaitExit()
	left, _ := os.ReadDir(temp)
	equal(t, len(left), 0)
}

func TestWritesOnOtherEnginesAreCountedTruly(t *testing.T) {
	for name, begin := range otherEngines {
		t.Run(name, func(t *testing.T) {
			l := begin(t, "a")
			l.must("a-rw", "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p (id) DEFERRABLE INITIALLY DEFERRED); INSERT INTO p VALUES (1), (2), (3)")
			l.fails(l.query("a-rw", "INSERT INTO c VALUES (9)", object{"dryRun": true}), "could not be committed", "Rolled back")
			const childFirst = "INSERT INTO c VALUES (9); INSERT INTO p VALUES (9)"
			l.fails(l.query("a-rw", childFirst, object{"dryRun": true}), "statement 1 of 2 failed")
			l.must("a-rw", "BEGIN; "+childFirst+"; COMMIT", object{"dryRun": true})
			l.must("a", "EXPLAIN DELETE FROM p")
			l.fails(l.query("a-rw", "UPDATE p SET id = $1"))
			if name == "postgres" {
				contains(t, l.must("a-rw", "WITH d AS (DELETE FROM p RETURNING 1) SELECT count(*) FROM d").text, `"rowsAffected":[]`)
				l.must("a-rw", "CREATE FUNCTION f(int) RETURNS int RETURN 1; CREATE FUNCTION f(text) RETURNS int RETURN 2")
				l.says("get_stored_procedure", object{"connection": "a", "name": "f"}, "overloaded", "f(text)")
				return
			}
			l.fails(l.query("a-rw", "UPDATE c SET p = @p"), "write the value")
			l.fails(l.query("a-rw", "INSERT OR FAIL INTO p VALUES (4), (1)"), `"rowsAffected":[1]`)
			l.fails(l.query("a-rw", "INSERT INTO p VALUES (5), (1)"), `"rowsAffected":[]`)
			l.fails(l.query("a-rw", "INSERT OR REPLACE INTO p VALUES (1)", object{"expectRows": 1}), "not counted")
			l.must("a-rw", "CREATE VIEW v AS SELECT id FROM p; CREATE TRIGGER t INSTEAD OF DELETE ON v BEGIN DELETE FROM p WHERE id = old.id; END; CREATE VIEW broken AS SELECT * FROM c; DROP TABLE c")
			l.fails(l.query("a-rw", "DELETE FROM v", object{"expectRows": 0}), "affected 4 rows")
			l.says("get_schema", object{"connection": "a"}, `"table":"broken"`, `"columns":[{"name":"id","type":"int"`)
			l.ok(l.call("audit_indexes", object{"connection": "a"}))
		})
	}
}
