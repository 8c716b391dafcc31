package catalog

import (
	"fmt"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/standard"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

func TestReferences(t *testing.T) {
	r := ReferencesIn(tsql.Dialect, `CREATE TRIGGER dbo.tr ON dbo.Orders AFTER INSERT, UPDATE AS
		WITH recent (id) AS (SELECT id FROM [sales].[Order Lines] l, dbo.Items WITH (NOLOCK) WHERE dbo.IsNew(l.id) = 1)
		UPDATE c SET n = 1, m = (SELECT x.value('.', 'int') FROM other..T) FROM dbo.Customers AS c JOIN recent ON 1 = 1 JOIN inserted i ON 1 = 1
		INSERT dbo.Log (a) SELECT a FROM dbo.Split(@s) JOIN #t ON 1 = 1
		DELETE FROM Old WHERE a IN (1, 2) -- FROM comment
		MERGE dbo.Totals t USING Staging s ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = 1;
		FETCH NEXT FROM cur INTO @a
		EXEC @r = dbo.Notify 'FROM text'`)
	want := "[Staging dbo.Items other..T sales.[Order Lines]] [Old dbo.Customers dbo.Log dbo.Totals] [dbo.IsNew dbo.Notify dbo.Split]"
	if got := fmt.Sprint(r.Reads, r.Writes, r.Calls); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReferencesOnPostgres(t *testing.T) {
	for source, want := range map[string]string{
		`CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $body$ BEGIN
			PERFORM E'it\'s FROM nothing', (ARRAY[']'])[1], $$ FROM text $$ FROM ONLY Public."Plan" JOIN Plan ON a::int > 1;
			INSERT INTO log VALUES (s.next(1)) ON CONFLICT (id) DO UPDATE SET n = 1;
		END $body$`: `[plan public."Plan"] [log] [s.next]`,
		"CREATE VIEW v AS SELECT 1 FROM ((a JOIN b ON (x = y)) JOIN (SELECT 1 FROM c) s ON true)": "[a b c] [] []",
		"CREATE TRIGGER t BEFORE INSERT OR UPDATE ON a FOR EACH ROW EXECUTE FUNCTION touch()":     "[] [] [touch]",
	} {
		r := ReferencesIn(standard.Postgres, source)
		if got := fmt.Sprint(r.Reads, r.Writes, r.Calls); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
