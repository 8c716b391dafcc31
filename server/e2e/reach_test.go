package e2e

import (
	"strings"
	"testing"
)

var otherEngines = map[string]func(*testing.T, ...string) *live{"sqlite": startSQLite, "postgres": startPostgres}

const family = `CREATE TABLE parent (id int PRIMARY KEY, name varchar(9));
	CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE toy (child int REFERENCES child (id) ON DELETE SET NULL);
	INSERT INTO parent (id) VALUES (1), (2), (3);
	INSERT INTO child VALUES (1, 1), (2, 1), (3, 1), (4, 2), (5, 3);
	INSERT INTO toy VALUES (1), (2)`

func TestReachOnOtherEngines(t *testing.T) {
	for name, begin := range otherEngines {
		t.Run(name, func(t *testing.T) {
			l := begin(t, "a")
			reaches := func(r reply) string { return strings.ReplaceAll(string(r.Reaches), "public.", "") }
			equal(t, reaches(l.must("a-rw", family)), "")
			for _, mode := range []object{{"dryRun": true}, {"expectRows": 1}} {
				r := l.must("a-rw", "DELETE FROM parent WHERE id = 1", mode)
				equal(t, reaches(r), `[{"table":"child","deleted":3},{"table":"toy","updated":2},{"table":"parent","deleted":1}]`)
				contains(t, r.Outcome, "6 rows in all")
			}
			equal(t, reaches(l.must("a-rw", "UPDATE parent SET name = 'x'")), "")

			undone := l.must("a-rw", "BEGIN; SAVEPOINT a; DELETE FROM parent; ROLLBACK TO a; COMMIT")
			equal(t, reaches(undone), "")
			contains(t, undone.Outcome, "Rolled back")

			// What a script rolls back, or fails at, is not counted.
			r := l.query("a-rw", `BEGIN; DELETE FROM parent; ROLLBACK;
				UPDATE parent SET id = 7 WHERE id = 2; INSERT INTO child VALUES (6, 3), (6, 3)`)
			equal(t, reaches(l.fails(r)), `[{"table":"child","updated":1},{"table":"parent","updated":1}]`)
		})
	}
}

func TestPostgresTriggersAreCounted(t *testing.T) {
	l := startPostgres(t, "a")
	l.must("a-rw", `CREATE TABLE t (id int, gone bool) PARTITION BY RANGE (id);
		CREATE TABLE t1 PARTITION OF t DEFAULT; CREATE TABLE log (id int);
		INSERT INTO t SELECT generate_series(1, 100);
		CREATE FUNCTION soft() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN UPDATE t SET gone = true WHERE id = old.id; RETURN NULL; END';
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN NULL; END';
		CREATE TRIGGER soft BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION soft();
		CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t1 INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()`)
	r := l.fails(l.query("a-rw", "DELETE FROM t", object{"expectRows": 0}), "changed 100 rows", "Rolled back")
	equal(t, string(r.Reaches), `[{"table":"public.t","updated":100}]`)
	equal(t, l.must("a", "SELECT count(gone) FROM t").rows(), `{"count":0}`)
	const deferred = `[{"table":"public.log","inserted":1},{"table":"public.t","inserted":1}]`
	equal(t, string(l.must("a-rw", "INSERT INTO t VALUES (0)", object{"dryRun": true}).Reaches), deferred)
	equal(t, string(l.must("a-rw", "INSERT INTO t VALUES (0)").Reaches), deferred)
	equal(t, string(l.must("a-rw", "BEGIN; INSERT INTO t VALUES (0); COMMIT").Reaches), deferred)
	contains(t, l.must("a-rw", strings.Repeat("INSERT INTO log VALUES (1);", 201)).text, "first 200 statements")
}

func TestPostgresTruncateIsNamed(t *testing.T) {
	l := startPostgres(t, "a")
	l.must("a-rw", family+`; CREATE FUNCTION empty() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN TRUNCATE toy; RETURN NULL; END';
		CREATE TRIGGER empty AFTER UPDATE ON parent EXECUTE FUNCTION empty()`)
	l.fails(l.query("a-rw", "UPDATE parent SET name = '' WHERE false", object{"expectRows": 0}), `"public.toy"`, "Rolled back")
	contains(t, string(l.must("a-rw", "SET client_min_messages = warning; TRUNCATE parent CASCADE").Reaches), `"public.child","how":"truncated`)
	equal(t, len(l.must("a-rw", "INSERT INTO parent VALUES (1)").Reaches), 0)
}

func TestSQLiteReplaceIsCounted(t *testing.T) {
	l := startSQLite(t, "a")
	l.must("a-rw", "CREATE TABLE t (id int, code text UNIQUE ON CONFLICT REPLACE); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	const collide = "UPDATE t SET code = 'a' WHERE id = 2"
	l.fails(l.query("a-rw", collide, object{"expectRows": 1}), "REPLACE deleted 1 rows", "Rolled back")
	equal(t, string(l.must("a-rw", collide).Reaches), `[{"table":"t","updated":1,"deleted":1}]`)
}

func TestLiveAWriteNamesWhatItReaches(t *testing.T) {
	l := startLive(t, "a")
	l.must("a-rw", family+`; CREATE TABLE gone (id int)
		GO
		CREATE TRIGGER keep ON child AFTER DELETE AS BEGIN SET NOCOUNT ON INSERT gone SELECT id FROM deleted END
		GO
		CREATE VIEW v AS SELECT id, name FROM parent`)
	dry := func(sql string) reply { return l.must("a-rw", sql, object{"dryRun": true}) }
	r := dry("DELETE p FROM dbo.parent AS p WHERE id = 1")
	equal(t, string(r.Reaches), `[{"table":"dbo.child","how":"ON DELETE CASCADE from dbo.parent"},`+
		`{"table":"dbo.toy","how":"ON DELETE SET NULL from dbo.child"},`+
		`{"table":"gone","how":"INSERT in trigger keep on dbo.child"}]`)
	contains(t, r.Outcome, "see reaches")
	contains(t, string(dry("UPDATE parent SET id = 9 WHERE id = 3").Reaches), "ON UPDATE CASCADE")
	r = dry("UPDATE parent SET name = 'x' WHERE id = 3")
	equal(t, len(r.Reaches)+len(r.Unseen), 0)
	contains(t, strings.Join(dry("DELETE v WHERE id = 3").Unseen, ""), "behind v")
	contains(t, strings.Join(l.must("a-rw", "EXEC ('DELETE parent WHERE id = 3')").Unseen, ""), "dynamic SQL")
}
