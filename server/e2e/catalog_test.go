package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
)

// These cover what the live suite cannot arrange: missing permissions and sizes past the limits.

func startWithViews(t testing.TB, views tdstest.Views) (*client, *tdstest.Server) {
	server := tds(t, tdstest.Options{Handler: views.Answer})
	return start(t, entry("a", server)), server
}

// pages follows a reply's offsets to the end, and checks the size of each page.
func (c *client) pages(tool string, arguments object) (texts []string) {
	c.Helper()
	for {
		r := c.ok(c.call(tool, arguments))
		texts = append(texts, r.text)
		if r.wire > 40_000 {
			c.Errorf("a page of %d bytes", r.wire)
		}
		_, rest, more := strings.Cut(r.Note, "offset=")
		if !more {
			return texts
		}
		arguments["offset"] = strings.Fields(rest)[0]
	}
}

func TestSourceThatCannotBeRead(t *testing.T) {
	for want, source := range map[string]tdstest.Record{"WITH ENCRYPTION": {"encrypted": 1}, "GRANT VIEW DEFINITION TO [u]": {"encrypted": 0}} {
		views := tdstest.Shop()
		views[""] = []tdstest.Record{source}
		c, _ := startWithViews(t, views)
		c.fails(c.call("get_stored_procedure", object{"connection": "a", "name": "report"}), want)
	}
}

func TestHiddenExpressionsAreNotShownAsAbsent(t *testing.T) {
	views := tdstest.Shop()
	views.Add("columns", tdstest.Record{"id": 1, "column_id": 3, "name": "note", "type_name": "nvarchar", "max_length": 20, "default_object_id": 9})
	views.Add("indexes", tdstest.Record{"id": 1, "index_id": 2, "name": "ix", "type": "NONCLUSTERED", "unique": true, "has_filter": true})
	views.Add("partitions", tdstest.Record{"id": 1, "rows": 7})
	c, _ := startWithViews(t, views)
	table := object{"connection": "a", "table": "orders"}
	schema := c.ok(c.call("get_schema", table)).text
	contains(t, schema, `"rows":7`, `"type":"nvarchar(10)","nullable":false,"default":"(hidden: needs VIEW DEFINITION)"`)
	lacks(t, schema, "uniqueKeys")
	contains(t, c.call("get_indexes", table).text, `"filter":"(hidden`)
}

func TestNamesTravelAsParameters(t *testing.T) {
	c, server := startWithViews(t, tdstest.Shop())
	c.fails(c.call("get_indexes", object{"connection": "a", "table": "x'; DROP TABLE orders --"}), "was found")
	lacks(t, strings.Join(server.History().Requests, ""), "DROP")
}

func TestLargeCatalogRepliesArePaged(t *testing.T) {
	views := tdstest.Shop()
	source := strings.Repeat("SELECT 'é \"quoted\"';\r\n", 9000)
	views[""] = []tdstest.Record{{"definition": source}}
	for i := 10; i < 3010; i++ {
		views.Add("objects", tdstest.Record{"id": i, "schema": "dbo", "name": fmt.Sprint("table_", i), "type": "U"})
		views.Add("columns", tdstest.Record{"id": 1, "column_id": i, "name": fmt.Sprint("column_", i), "type_name": "int"})
	}
	c, _ := startWithViews(t, views)
	equal(t, strings.Count(strings.Join(c.pages("get_schema", object{"connection": "a"}), ""), `"table":`), 3001)
	equal(t, strings.Count(strings.Join(c.pages("get_schema", object{"connection": "a", "table": "orders"}), ""), `"type":`), 3002)
	joined := ""
	for _, text := range c.pages("get_stored_procedure", object{"connection": "a", "name": "report"}) {
		var page struct{ Definition string }
		check(t, json.Unmarshal([]byte(text), &page))
		joined += page.Definition
	}
	equal(t, joined, source)
}
