package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func generatedSchema(tables int) string {
	var sql strings.Builder
	for i := range tables {
		fmt.Fprintf(&sql, "CREATE TABLE t%d (id int NOT NULL, parent int, name varchar(50) NOT NULL DEFAULT 'x', amount decimal(9,2), PRIMARY KEY (id),\n"+
			"CONSTRAINT fk%[1]d FOREIGN KEY (parent) REFERENCES t%d (id), CONSTRAINT ck%[1]d CHECK (amount > 0)); CREATE INDEX ix ON t%[1]d (name);\nGO\n", i, i/2)
	}
	return sql.String()
}

// planted has the statement for each side, and the kind of difference that it makes.
var planted = [][3]string{
	{"CREATE TABLE only_here (E_Mail varchar(9))", "", "table"},
	{"", "ALTER TABLE t10 ADD extra int", "column"},
	{"CREATE TABLE a1 (c varchar(9))", "CREATE TABLE a1 (c varchar(10))", "type"},
	{"CREATE TABLE a2 (c int NULL)", "CREATE TABLE a2 (c int NOT NULL)", "nullability"},
	{"CREATE TABLE a3 (c int DEFAULT 1)", "CREATE TABLE a3 (c int DEFAULT 2)", "default"},
	{"CREATE TABLE a4 (c int IDENTITY(1,1))", "CREATE TABLE a4 (c int IDENTITY(1,5))", "identity"},
	{"CREATE TABLE a5 (c int, d AS c + 1)", "CREATE TABLE a5 (c int, d AS c + 2)", "computed"},
	{"CREATE TABLE a6 (c varchar(9))", "CREATE TABLE a6 (c varchar(9) COLLATE Latin1_General_CS_AS)", "collation"},
	{"CREATE TABLE a7 (c int NOT NULL, d int NOT NULL, PRIMARY KEY (c, d))", "CREATE TABLE a7 (c int NOT NULL, d int NOT NULL, PRIMARY KEY (d, c))", "primary key"},
	{"CREATE TABLE a8 (c int NOT NULL UNIQUE)", "CREATE TABLE a8 (c int NOT NULL)", "unique key"},
	{"", "ALTER TABLE t20 DROP CONSTRAINT fk20", "foreign key"},
	{"", "ALTER TABLE t30 DROP CONSTRAINT ck30; ALTER TABLE t30 ADD CONSTRAINT ck30 CHECK (amount > 5)", "check"},
	{"CREATE INDEX more ON t40 (amount)", "CREATE INDEX more ON t40 (amount DESC) INCLUDE (name)", "index"},
	{"CREATE TRIGGER tr ON t50 AFTER INSERT AS SELECT 1", "", "trigger"},
	{"CREATE VIEW v AS SELECT id FROM t1", "CREATE VIEW v AS SELECT id FROM t2", "view"},
	{"CREATE PROCEDURE p AS\nSELECT 1\nUPDATE t1 SET name = 'a'", "CREATE PROCEDURE p AS\nSELECT 1\nUPDATE t1 SET name = 'b'", "procedure"},
	{"", "CREATE FUNCTION f () RETURNS int AS BEGIN RETURN 1 END", "function"},
	{"CREATE PROCEDURE same AS\nSELECT 1\n", "CREATE PROCEDURE same AS \r\nSELECT 1\r\n", ""},
}

func TestLiveCompareAndSearch(t *testing.T) {
	l := startLive(t, "prod", "qa")
	var want []string
	for side, name := range []string{"prod-rw", "qa-rw"} {
		l.must(name, generatedSchema(300))
		for _, p := range planted {
			if p[side] != "" {
				l.must(name, p[side])
			}
			if side == 0 && p[2] != "" {
				want = append(want, p[2])
			}
		}
	}
	r := l.ok(l.call("compare_schemas", object{"source": "prod", "target": "qa"}))
	var comparison struct {
		Differences []struct{ Kind string }
	}
	check(t, json.Unmarshal([]byte(r.text), &comparison))
	var got []string
	for _, d := range comparison.Differences {
		got = append(got, d.Kind)
	}
	equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	contains(t, r.text, `-UPDATE t1 SET name = 'a'\n+UPDATE t1 SET name = 'b'`)
	found := l.ok(l.call("search_schema", object{"connection": "prod", "text": "email"}))
	common := l.ok(l.call("search_schema", object{"connection": "prod", "text": "amount"}))
	contains(t, strings.ToLower(found.text), "only_here.e_mail")
	t.Logf("comparison %d bytes; searches %d and %d bytes", r.wire, found.wire, common.wire)
	if r.wire > 8000 || max(found.wire, common.wire) > 3000 {
		t.Fail()
	}
	l.says("compare_schemas", object{"source": "prod", "target": "qa", "table": "a1"}, `{"counts":{"type":1}`)
	l.says("get_relationships", object{"connection": "prod", "table": "t1"}, "dbo.t1 (parent) → dbo.t0 (id)", "dbo.t3 (parent) →", "procedure dbo.p: writes", "view dbo.v: reads")
	l.says("get_relationships", object{"connection": "prod", "table": "t50"}, "trigger dbo.tr: fires on it")
}

func TestLiveJoinPathGroupAndExport(t *testing.T) {
	l := startLive(t, "a", "b")
	l.must("a-rw", `CREATE TABLE [Order] (x int NOT NULL, y int NOT NULL, PRIMARY KEY (x, y)); CREATE TABLE Item (id int PRIMARY KEY);
		CREATE TABLE [Order Lines] (ox int, oy int, item int REFERENCES Item (id), FOREIGN KEY (ox, oy) REFERENCES [Order] (x, y));
		INSERT [Order] VALUES (1, 2), (1, 3), (2, 1); INSERT Item VALUES (7); INSERT [Order Lines] VALUES (1, 2, 7)`)
	var path struct{ From string }
	check(t, json.Unmarshal([]byte(l.ok(l.call("get_relationships", object{"connection": "a", "table": "Order", "to": "Item"})).text), &path))
	equal(t, l.must("a", "SELECT t1.y, t3.id "+path.From).rows(), `{"y":2,"id":7}`)

	g, _ := l.group(object{"group": "scratch", "sql": "SELECT id FROM Item"})
	equal(t, fmt.Sprintf("%s %s", g.Failures[0].Connection, g.Results[0].Data), `b [{"id":7}]`)
	g, _ = l.group(object{"group": "admin", "databases": l.databases["a"][:len(l.databases["a"])-1] + "?", "sql": "SELECT DB_NAME() AS d"})
	equal(t, string(g.Results[0].Data[0]), `{"d":"`+l.databases["a"]+`"}`)
	l.says("export_query", object{"connection": "a", "sql": "SELECT * FROM [Order]"}, `"rows":3`)
}

func TestLiveIdentityInsertEndsWithItsCall(t *testing.T) {
	l := startLive(t, "a")
	l.must("a-rw", "CREATE TABLE one (id int IDENTITY); CREATE TABLE two (id int IDENTITY)")
	l.must("a-rw", "SET IDENTITY_INSERT one ON; INSERT one (id) VALUES (5)")
	l.must("a-rw", "SET IDENTITY_INSERT two ON; INSERT two (id) VALUES (5)")
}
