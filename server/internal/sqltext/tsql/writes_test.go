package tsql

import (
	"fmt"
	"strings"
	"testing"
)

func parsed(t *testing.T, sql string) *Script {
	t.Helper()
	script, err := Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return script
}

func TestModifications(t *testing.T) {
	for sql, want := range map[string]string{
		"SET NOCOUNT ON DELETE FROM s.t SELECT 1 WHERE 1 = 1":                                  "DELETE s.t",
		"DELETE TOP (5) PERCENT t WHERE a = 1 UPDATE u SET a = 1, u.b += (SELECT 1)":           "DELETE t where; UPDATE u [a b]",
		"UPDATE x SET a = CASE WHEN 1 = 1 THEN 1 END FROM u JOIN s.t AS x ON x.b = 1":          "UPDATE s.t [a]",
		"DELETE x FROM #t x; DELETE x FROM @t AS x; INSERT #t SELECT 1; DELETE @t":             "",
		"WITH c (a) AS (SELECT a FROM s.t WHERE a = 1) DELETE c; DELETE c":                     "DELETE s.t where; DELETE c",
		"DELETE d FROM (SELECT a FROM t) AS d":                                                 "DELETE ",
		"USE d\nGO\nINSERT INTO t VALUES (1) DELETE e.s.t":                                     "INSERT d..t; DELETE e.s.t",
		"MERGE t USING u ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = 1;":                         "MERGE t [a]",
		"ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u ON DELETE NO ACTION ON UPDATE CASCADE": "",
		"GRANT INSERT, DELETE ON t TO u REVOKE DELETE FROM u UPDATE STATISTICS t":              "",
		"CREATE OR ALTER PROC p AS DELETE t":                                                   "",
	} {
		var got []string
		for _, m := range parsed(t, sql).Modifications() {
			text := m.Verb + " " + strings.Join(m.Target, ".")
			if m.Columns != nil {
				text += fmt.Sprint(" ", m.Columns)
			}
			if m.Filtered {
				text += " where"
			}
			got = append(got, text)
		}
		if text := strings.Join(got, "; "); text != want {
			t.Errorf("%s\n got %s", sql, text)
		}
	}
}

func TestIsOneDefinition(t *testing.T) {
	for sql, want := range map[string]bool{
		"CREATE TABLE t (a int);": true, "ALTER TABLE t DROP COLUMN a": true, "DROP TABLE IF EXISTS t": true,
		"CREATE PROC p AS DELETE t; DELETE u": true, "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u ON DELETE SET NULL": true,
		"DROP TABLE t, u": false, "CREATE TABLE t (a int) INSERT t VALUES (1)": false, "DROP TABLE t DROP TABLE u": false,
		"CREATE TABLE t (a int); SELECT 1 / 0": false, "ALTER INDEX ALL ON t REBUILD": false, "DELETE t": false,
	} {
		if got := parsed(t, sql).Batches[0].IsOneDefinition(); got != want {
			t.Errorf("%s: %v", sql, got)
		}
	}
}
