package sqlserver

import (
	"fmt"
	"os"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/livetest"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

// pastTheGuard runs SQL as if the guard had mistaken it for a read.
func pastTheGuard(t *testing.T, pool *Pool, database, sql string) *engine.Report {
	t.Helper()
	script, err := tsql.Parse(sql)
	report := new(engine.Report)
	if err == nil {
		err = pool.read(t.Context(), engine.Request{Database: database}, script, tsql.Verdict{}, new(result.Tables), report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func onePool(entry config.Entry) *Pool {
	entry.PoolSize = 1 // so that each call waits for the clean-up of the one before
	return newPool(&entry)
}

func TestAWritePastTheGuardIsRolledBack(t *testing.T) {
	server, err := tdstest.Start(tdstest.Options{Handler: func(r *tdstest.Request) { r.Affected(1) }})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	file, err := config.Parse(config.Location{}, fmt.Appendf(nil, `{"connections":[{"name":"a","server":%q,"user":"u","trustServerCertificate":true}]}`, server.HostPort()))
	if err != nil {
		t.Fatal(err)
	}
	pool := onePool(*file.Entries[0])
	pastTheGuard(t, pool, "", "DELETE a\nGO\nDELETE b")
	if _, _, err := engine.ReadOne(t.Context(), pool, "", engine.BuiltIn{SQL: pingSQL}); err != nil {
		t.Fatal(err)
	}
	seen := server.History()
	if len(seen.Statements) != 2 || !seen.Statements[0].InTransaction || !seen.Statements[1].InTransaction || seen.Commits+seen.InTransaction != 0 {
		t.Errorf("%+v", seen)
	}
}

func TestLiveAWritePastTheGuardIsRolledBack(t *testing.T) {
	entry, _ := livetest.Entry(t)
	entry.Mode = config.Writable
	pool, admin := onePool(entry), onePool(entry)
	run := func(pool *Pool, database, sql string) result.Tables {
		tables, err := livetest.Query(t.Context(), pool, engine.Request{SQL: sql, Database: database})
		if err != nil {
			t.Fatal(err)
		}
		return tables
	}
	database := fmt.Sprint("mcp_test_guard_", os.Getpid())
	run(admin, "", "CREATE DATABASE "+database)
	defer livetest.Retry(t, func() error {
		_, err := livetest.Query(t.Context(), admin, engine.Request{SQL: "DROP DATABASE " + database})
		return err
	})
	defer pool.Retire()
	run(pool, database, "CREATE TABLE t (a int); INSERT t VALUES (1), (2)")
	if counts := pastTheGuard(t, pool, database, "DELETE t\nGO\nDROP TABLE t").Log.Counts.Kept(); counts[0] != 2 {
		t.Errorf("the delete did not run: %v", counts)
	}
	if rows := run(pool, database, "SELECT a FROM t")[0].Rows; len(rows) != 2 {
		t.Errorf("%d rows are left", len(rows))
	}
}
