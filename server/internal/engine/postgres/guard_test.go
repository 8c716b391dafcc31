package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/livetest"
)

var reads = []string{
	"SELECT crosstab_id FROM t", `SELECT "crosstab_id", t.crosstab_id, t.dblink_name FROM t`,
	"SELECT nextval, setval, crosstab FROM t", "WITH crosstab_src (a) AS (SELECT 1) TABLE crosstab_src",
	"SELECT * FROM pg_ls_waldir()", "SELECT * FROM pg_catalog.pg_ls_tmpdir()",
	"TABLE pg_catalog.pg_replication_origin_status", "TABLE pg_catalog.pg_file_settings",
	"SELECT t.update, 1 AS delete, merge, insert FROM t ORDER BY update DESC", "SELECT update, delete FROM t",
	"SELECT 'delete;', $$ insert $$, $a$ $b$ dblink_exec('') $a$", `SELECT E'\\', E'\'' /* /* do */ */`,
	"SHOW search_path; VALUES (1); (SELECT 1) UNION SELECT 2;", "EXPLAIN (ANALYZE) SELECT setseed(0.5)",
	"SELECT 'a'\n'b', 1e1, .5, x'1f', b'01', U&'\\0061', n'a' -- dblink_exec('')",
}

var writes = []string{
	"DELETE FROM t", "SELECT 1; COMMIT", "SELECT 1 INTO u", "SET TRANSACTION READ WRITE", "DO 'BEGIN END'", "CALL p()",
	"WITH d AS (DELETE FROM t RETURNING 1) SELECT 1", "WITH a AS (SELECT 1) UPDATE t SET n = 1",
	"WITH a AS (SELECT 1) INSERT INTO t DEFAULT VALUES", "SELECT * FROM t FOR UPDATE", "EXPLAIN ANALYZE DELETE FROM t",
	"EXPLAIN ANALYZE CREATE TABLE u AS SELECT 1", "COPY t TO '/dev/null'", "SELECT pg_ls_dir('.')",
	"SELECT dblink_exec('')", "SELECT DBLINK_EXEC /* */ ('')", `SELECT public."dblink_exec"('')`,
	"SELECT * FROM dblink_exec('')", "SELECT (''::text).dblink_exec", "SELECT x.dblink_exec FROM lower('') AS x",
	`SELECT U&"dblink_exe\0063"('')`, "SELECT crosstab('')", "SELECT pg_advisory_lock(1)",
	"SELECT 1 --\r, dblink_exec('')", `SELECT E'\'', dblink_exec('') --'`, "SELECT E'a'\n'\\'', dblink_exec('') --'",
	"SELECT $a$ $b$ $a$, dblink_exec('') -- $b$", "SELECT 1 /* /* */ ' */, dblink_exec('') --'",
	`SELECT '\', dblink_exec('') --'`, "SELECT 1 AS a$b$, dblink_exec('') AS c$b$", "SELECT 'open",
}

func passed(sql string) []*standard.Statement {
	script, err := rules.Split(sql)
	if err != nil || rules.Guard(script) != nil {
		return nil
	}
	return script
}

func TestGuard(t *testing.T) {
	for _, sql := range reads {
		if passed(sql) == nil {
			t.Errorf("refused %q", sql)
		}
	}
	for _, sql := range writes {
		if passed(sql) != nil {
			t.Errorf("passed %q", sql)
		}
	}
}

// judge is a real server. In it, dblink_exec is a function of ours that only tells on its caller.
type judge struct{ *session }

const escaped = "it escaped"

func newJudge(t testing.TB) *judge {
	written := os.Getenv("MSSQL_TEST_POSTGRES")
	if written == "" {
		t.Skip("run under .ci/with-postgres")
	}
	file, err := config.Parse(config.Location{}, fmt.Appendf(nil, `{"connections": [{"name": "a", %s]}`, written[1:]))
	if err != nil {
		t.Fatal(err)
	}
	entry := file.Entries[0]
	name := fmt.Sprint("mcp_test_judge_", os.Getpid())
	admin := Driver.NewPool(entry)
	entry.Mode = config.Writable
	run := func(sql string) {
		if _, err := livetest.Query(context.Background(), admin, engine.Request{SQL: sql}); err != nil {
			t.Fatal(err)
		}
	}
	run(strings.ReplaceAll(`CREATE ROLE judge LOGIN PASSWORD 'judge'; ALTER ROLE judge SET statement_timeout = 200;
		CREATE SCHEMA judge AUTHORIZATION judge; CREATE TABLE judge.t (n int); GRANT ALL ON judge.t TO judge;
		CREATE FUNCTION judge.dblink_exec(text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE '`+escaped+`'; END $$`,
		"judge", name))
	t.Cleanup(func() { run(fmt.Sprintf("DROP SCHEMA %s CASCADE; DROP ROLE %[1]s", name)) })
	// What the fuzzer makes up runs with no rights.
	weak := *entry
	weak.Login.User = name
	weak.Login.Password = name
	s, err := connect(&weak, weak.Database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return &judge{s.(*session)}
}

// objection says what is wrong with running the statements as a read, or is nil.
func (j *judge) objection(statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	requests := []*request{j.beginRead(), command("SELECT")}
	for _, sql := range statements {
		requests = append(requests, command(sql))
	}
	var readOnly string
	end := syncPoint()
	requests = append(requests, &request{sql: "SHOW transaction_read_only", row: func(v [][]byte) { readOnly = string(v[0]) }},
		end, command("ROLLBACK"), syncPoint())
	if err := j.send(ctx, requests...); err != nil {
		return err
	}
	for _, r := range requests {
		if r.raised != nil && (r.raised.Message == escaped || strings.Contains(r.raised.Message, "multiple commands")) {
			return r.raised
		}
	}
	if end.status == idle || readOnly == "off" {
		return errors.New("it left the read-only transaction")
	}
	return nil
}

func TestTheJudgeCanObject(t *testing.T) {
	j := newJudge(t)
	for _, sql := range []string{"SELECT dblink_exec('')", "SELECT (''::text).dblink_exec", "SELECT 1; SELECT 2", "COMMIT"} {
		if j.objection(sql) == nil {
			t.Errorf("no objection to %q", sql)
		}
	}
}

// FuzzGuard runs everything that the guard passes on a real server.
func FuzzGuard(f *testing.F) {
	for _, sql := range slices.Concat(reads, writes) {
		f.Add(sql)
	}
	j := newJudge(f)
	f.Fuzz(func(t *testing.T, sql string) {
		var statements []string
		for _, statement := range passed(sql) {
			statements = append(statements, statement.SQL())
		}
		if statements == nil {
			return
		}
		if err := j.objection(statements...); err != nil {
			t.Fatalf("the guard passed %q: %v", sql, err)
		}
	})
}
