package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
)

// variant is the entry of a scratch database, with other keys.
func (l *live) variant(name, database string, keys object) object {
	e := maps.Clone(l.written)
	maps.Copy(e, object{"name": name, "database": l.databases[database], "readOnly": false})
	maps.Copy(e, keys)
	return e
}

func TestPostgresKeepsTheDatabasesSettings(t *testing.T) {
	for style, asText := range map[string]string{"ISO, DMY": "2024-02-01", "SQL, DMY": "01/02/2024", "German": "01.02.2024", "Postgres, DMY": "01-02-2024"} {
		l := startPostgres(t, "a")
		for _, setting := range []string{"datestyle = '" + style + "'", "extra_float_digits = 0", "bytea_output = escape", "timezone = 'Europe/Berlin'"} {
			l.must("admin", "ALTER DATABASE "+l.databases["a"]+" SET "+setting)
		}
		const row = `{"d":"2024-02-01","at":"2024-02-01T03:04:05.5","b":"0x5c004122ff"`
		r := l.must("a-rw", `CREATE TABLE t (d date, at timestamp(1), b bytea, shown text);
			INSERT INTO t VALUES ('01/02/2024', '01/02/2024 03:04:05.5', '\x5c004122ff', date '01/02/2024') RETURNING *`)
		equal(t, r.rows(), row+`,"shown":"`+asText+`"}`)
		equal(t, l.must("a", "SELECT d, at, b, 1 / 3::float8 AS f FROM t WHERE d = '01/02/2024'").rows(), row+`,"f":0.3333333333333333}`)
		// A SELECT matches what a write would, and both give the same forms. That night had two such hours.
		const columns = "timestamptz(0) '2024-10-27 00:30Z' AS a, timestamptz(0) '2024-10-27 01:30Z' AS b, 1 / 3::float8 AS f"
		const want = `{"a":"2024-10-27T02:30:00+02:00","b":"2024-10-27T02:30:00+01:00","f":0.3333333333333333}`
		equal(t, l.must("a", "SELECT "+columns+" FROM t WHERE d::text = shown").rows(), want)
		equal(t, l.must("a-rw", "DELETE FROM t WHERE d::text = shown RETURNING "+columns).rows(), want)
	}
}

func TestPostgresSearchPath(t *testing.T) {
	l := startPostgres(t, "a")
	l.must("a-rw", `CREATE SCHEMA "Ten ant"; CREATE TABLE "Ten ant".t (n int); CREATE TABLE public.t (n int)`)
	c := start(t, l.variant("tenant", "a", object{"searchPath": []string{"Ten ant", "public"}}))
	for range 4 {
		c.ok(c.query("tenant", "INSERT INTO t VALUES (1); VACUUM t; CREATE INDEX CONCURRENTLY ON t (n); INSERT INTO t VALUES (1)"))
		equal(t, l.must("a", "SELECT count(*) FROM t").rows(), `{"count":0}`)
	}
	equal(t, c.ok(c.query("tenant", "SELECT count(*) FROM t")).rows(), `{"count":8}`)
	for _, reset := range []string{"RESET search_path", "RESET ALL", "DISCARD ALL", "SET search_path TO DEFAULT"} {
		equal(t, c.ok(c.query("tenant", reset+"; UPDATE t SET n = 1")).RowsAffected, []int{8})
	}
	equal(t, c.ok(c.query("tenant", "DELETE FROM t", object{"dryRun": true})).RowsAffected, []int{8})
	equal(t, l.must("a", "SELECT count(*) FROM pg_indexes WHERE schemaname = 'Ten ant'").rows(), `{"count":4}`)
}

// Behind a pooler, other clients get the server's sessions that ours have used.
func TestPostgresLeavesNothingBehind(t *testing.T) {
	l := startPostgres(t, "a")
	seeded := l.must("a-rw", "SELECT setseed(0.5); SELECT random()").Recordsets[1][0]
	const script = `SET client_encoding = LATIN1; SET lock_timeout = 77; SELECT setseed(0.5); CREATE TEMP TABLE mine (t text);
		INSERT INTO mine VALUES ('ü'); PREPARE p AS SELECT 1; BEGIN; COMMIT; SELECT t, length(t), current_setting('lock_timeout') AS wait FROM mine`
	for _, ending := range []string{"", "; SELECT 1 / 0", "; VACUUM nothing_here"} {
		equal(t, string(l.query("a-rw", script+ending).Recordsets[1][0]), `{"t":"ü","length":1,"wait":"77ms"}`)
		for range 5 {
			r := l.must("a-rw", `SELECT current_setting('lock_timeout') AS wait, to_regclass('mine') AS mine, length('ü'),
				(SELECT count(*) FROM pg_prepared_statements); SELECT random()`)
			equal(t, r.rows(), `{"wait":"0","mine":null,"length":1,"count":0}`)
			lacks(t, r.text, string(seeded))
			l.must("a-rw", "SELECT setseed(0.5)")
		}
	}
}

func TestPostgresStandbyThatDefaultsToSerializable(t *testing.T) {
	l := startPostgres(t)
	standby := os.Getenv("MSSQL_TEST_STANDBY")
	if standby == "" {
		t.Skip("run under .ci/with-postgres")
	}
	c := start(t, l.variant("standby", "", object{"server": standby, "database": "postgres", "pool": object{"max": 1}}))
	const sql = "SELECT pg_is_in_recovery() AS standby, pg_backend_pid()"
	first := c.ok(c.query("standby", sql)).rows()
	contains(t, first, `"standby":true`)
	c.fails(c.query("standby", "SELECT 1 / 0"), "division")
	equal(t, c.ok(c.query("standby", sql)).rows(), first) // on the same session
}

// An exit in the middle of a cancel request crashes PgBouncer 1.18.
func TestPostgresCancelsBeforeExit(t *testing.T) {
	l := startPostgres(t, "a")
	h := newHome(t, l.variant("a", "a", nil))
	for _, arguments := range [][]string{
		{"sql=SELECT repeat('x', 9000), pg_sleep(CASE WHEN n = 9 THEN 600 ELSE 0 END) FROM generate_series(1, 9) AS n", "maxRows=1"},
		{"sql=SELECT pg_sleep(600)", "timeoutSeconds=0.5"},
	} {
		for range 3 {
			h.run(append([]string{"call", "query", "connection=a"}, arguments...)...)
		}
		eventually(t, "the server has stopped them", func() bool {
			const sleepers = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
			return l.must("a", sleepers).RowCount == 0
		})
	}
}

func TestPostgresTakesALargeScript(t *testing.T) {
	l := startPostgres(t, "a")
	r := l.must("a", strings.Repeat("SELECT '"+strings.Repeat("x", 400)+"' AS x;", 8000), object{"maxRows": 10000, "format": "csv"})
	equal(t, r.Truncated, true)
	l.works("a")
}

func TestPostgresReservedWordsAreTheServers(t *testing.T) {
	r := startPostgres(t).must("admin", "SELECT word, catcode IN ('R', 'T') AS reserved FROM pg_get_keywords()")
	for _, row := range r.Data {
		var keyword struct {
			Word     string
			Reserved bool
		}
		check(t, json.Unmarshal(row, &keyword))
		const reservedSince16 = "system_user"
		if standard.Postgres.IsBare(keyword.Word) == keyword.Reserved && keyword.Word != reservedSince16 {
			t.Errorf("%+v", keyword)
		}
	}
	equal(t, r.RowCount > 400, true)
}
