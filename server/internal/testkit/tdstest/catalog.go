package tdstest

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Record is a row by column name. What it lacks is NULL.
type Record = map[string]any

// Views scripts the answers to the product's built-in statements. It maps the first system view
// that a statement reads to the rows of the statement's result; "" is a statement with no FROM.
// It joins and computes nothing, and filters only on the parameters first, last, name and schema.
type Views map[string][]Record

var (
	firstView  = regexp.MustCompile(`\b(?:sys|msdb\.dbo)\.(\w+)`)
	outputName = regexp.MustCompile(`(\w+)\]?\s*$`)
)

// Answer answers a built-in statement, with no rows if its view is not scripted.
func (v Views) Answer(r *Request) {
	if r.Params["scoped"] == nil {
		return
	}
	view := ""
	if found := firstView.FindStringSubmatch(r.SQL); found != nil {
		view = found[1]
	}
	names := selectList(r.SQL)
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Col(name, typeOf(v[view], name))
	}
	r.Columns(columns...)
	values := make([]any, len(names))
	for _, record := range v[view] {
		if matches(record, r.Params) {
			for i, name := range names {
				values[i] = record[name]
			}
			r.Row(values...)
		}
	}
	r.Done()
}

func matches(record Record, params map[string]any) bool {
	if first, ranged := params["first"].(int64); ranged && record["id"] != nil {
		id := int64(record["id"].(int))
		return first <= id && id <= params["last"].(int64)
	}
	if name, named := params["name"].(string); named {
		return strings.EqualFold(name, fmt.Sprint(record["name"])) && (params["schema"] == "" || params["schema"] == record["schema"])
	}
	return true
}

// selectList names the columns of a statement's outermost SELECT.
func selectList(sql string) (names []string) {
	start, depth, quoted := -1, 0, false
	for i := 0; i <= len(sql); i++ {
		rest := sql[i:]
		switch {
		case strings.HasPrefix(rest, "'"):
			quoted = !quoted
		case quoted:
		case strings.HasPrefix(rest, "("):
			depth++
		case strings.HasPrefix(rest, ")"):
			depth--
		case depth > 0:
		case start < 0 && strings.HasPrefix(rest, "SELECT"):
			start = i
		case start >= 0 && (rest == "" || rest[0] == ',' || strings.HasPrefix(rest, "FROM ")):
			if names = append(names, outputName.FindStringSubmatch(sql[start:i])[1]); rest == "" || rest[0] != ',' {
				return names
			}
			start = i
		}
	}
	return names
}

func typeOf(records []Record, column string) string {
	for _, record := range records {
		switch record[column].(type) {
		case int:
			return "bigint"
		case bool:
			return "bit"
		case float64:
			return "float"
		case string:
			// Names are sysname on a real server, which costs the driver far less than a max type.
			long := slices.ContainsFunc(records, func(r Record) bool { text, _ := r[column].(string); return len(text) > 128 })
			return map[bool]string{false: "nvarchar(128)", true: "nvarchar(max)"}[long]
		case nil:
		default:
			return "datetime2(3)"
		}
	}
	return "int"
}

// Add appends a row to a view.
func (v Views) Add(view string, record Record) { v[view] = append(v[view], record) }

// Shop is the catalog of the sample database: the table orders and the procedure report.
func Shop() Views {
	return Views{
		"objects": {{"id": 1, "schema": "dbo", "name": "orders", "type": "U"}, {"id": 2, "schema": "dbo", "name": "report", "type": "P"}},
		"columns": {
			{"id": 1, "column_id": 1, "name": "id", "type_name": "int"},
			{"id": 1, "column_id": 2, "name": "amount", "type_name": "decimal", "precision": 12, "scale": 2},
		},
		"indexes":       {{"id": 1, "index_id": 1, "name": "pk", "type": "CLUSTERED", "unique": true, "primary_key": true}},
		"index_columns": {{"id": 1, "index_id": 1, "column_id": 1, "key_ordinal": 1}},
		"":              {{"definition": "CREATE PROCEDURE report AS SELECT id FROM orders"}},
	}
}

// TrivialPlan is a plan with one statement and no operators.
func TrivialPlan(sql string) string {
	return `<ShowPlanXML xmlns="http://schemas.microsoft.com/sqlserver/2004/07/showplan"><BatchSequence><Batch><Statements><StmtSimple StatementText="` +
		html.EscapeString(strings.TrimSpace(sql)) + `"/></Statements></Batch></BatchSequence></ShowPlanXML>`
}

// Generate adds tables of 12 columns, each with a key, an index and a foreign key.
func (v Views) Generate(tables int) {
	if tables > 0 {
		v["dm_os_sys_info"] = []Record{{"cpus": 16, "memory_kb": 64 << 20, "uptime_days": 20.0}}
	}
	for id := 10; id < 10+tables; id++ {
		name := fmt.Sprint("table_", id)
		v.Add("objects", Record{"id": id, "schema": "dbo", "name": name, "type": "U"})
		for c := 1; c <= 12; c++ {
			v.Add("columns", Record{"id": id, "column_id": c, "name": fmt.Sprintf("column_%d_%d", id, c), "type_name": "nvarchar", "max_length": 100,
				"nullable": c > 1, "collation": "SQL_Latin1_General_CP1_CI_AS"})
		}
		for i := 1; i <= 2; i++ {
			v.Add("indexes", Record{"id": id, "index_id": i, "name": fmt.Sprint("ix_", id, "_", i), "type": []string{"", "CLUSTERED", "NONCLUSTERED"}[i], "unique": i == 1, "primary_key": i == 1,
				"space": "PRIMARY", "row_locks": true, "page_locks": true})
			v.Add("dm_db_partition_stats", Record{"id": id, "index_id": i, "size_kb": 8 * id, "rows": 100 * id})
			v.Add("dm_db_index_usage_stats", Record{"id": id, "index_id": i, "reads": 2 - i, "writes": 10 * id})
			v.Add("index_columns", Record{"id": id, "index_id": i, "column_id": i, "key_ordinal": 1})
		}
		v.Add("foreign_keys", Record{"id": id, "key_id": id, "name": "fk_" + name, "target_id": 1, "target_schema": "dbo", "target_name": "orders",
			"own_column": fmt.Sprintf("column_%d_3", id), "target_column": "id"})
	}
}

// Cached answers a repeated statement with the bytes of its first answer, so that a benchmark
// measures the client.
func Cached(handler func(*Request)) func(*Request) {
	var answers sync.Map
	return func(r *Request) {
		if r.Params["scoped"] == nil {
			return
		}
		key := fmt.Sprint(r.SQL, r.Params["first"], r.Params["name"])
		if tokens, found := answers.Load(key); found {
			r.Raw(tokens.([]byte))
			r.Done()
			return
		}
		r.Raw(nil)
		r.recorded = []byte{}
		handler(r)
		answers.Store(key, r.recorded)
		r.recorded = nil
	}
}

// Occupy adds n each of databases, blocked sessions, cached queries and deadlocks.
func (v Views) Occupy(n int) {
	v.Add("dm_xe_sessions", Record{"name": "event_file"})
	for i := 1; i <= n; i++ {
		statement := fmt.Sprintf("UPDATE table_%d SET a = 1", i%7)
		v.Add("databases", Record{"id": i, "database_id": i, "name": fmt.Sprint("db", i), "state": "ONLINE", "recovery": "FULL", "page_verify": "CHECKSUM"})
		v.Add("dm_exec_sessions", Record{"session": 50 + i, "blocked_by": 50 + i/4, "status": "suspended", "wait_ms": 100 * i, "statement": statement})
		v.Add("fn_xe_file_target_read_file", Record{"xml": `<event timestamp="2100-01-01T00:00:00Z"><deadlock><process-list><process id="p" spid="51"><inputbuf>` +
			statement + `</inputbuf></process></process-list></deadlock></event>`})
		if i <= 10 {
			v.Add("dm_exec_query_stats", Record{"executions": i, "cpu_ms": 100 * i, "statement": statement})
		}
	}
}
