package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/tdstest"
)

func TestAuditLog(t *testing.T) {
	var path string
	var atArrival atomic.Value
	server := tds(t, tdstest.Options{Handler: func(r *tdstest.Request) {
		if content, _ := os.ReadFile(path); strings.Contains(r.SQL, "LOGIN") {
			atArrival.Store(string(content))
		}
		r.Table([]tdstest.Column{tdstest.Col("c", "nvarchar(20)")}, []any{"row data"}, []any{"more"})
	}})
	h := newHome(t, entry("rw", server, object{"readOnly": false}), entry("ro", server, object{"readOnly": true}))
	path = filepath.Join(h.dir, "logs", "audit.jsonl")
	check(t, os.Mkdir(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, nil, 0o644))
	c := h.spawn("--audit-log", path).initialize(object{})
	c.ok(c.call("query", object{"connection": "ro", "S_Q_L": "SELECT c FROM t", "maxRows": 1}))
	c.fails(c.query("ro", "DELETE t"))
	c.ok(c.query("rw", "ALTER LOGIN a WITH PASSWORD = 'hunter2'"))
	contains(t, atArrival.Load().(string), `"outcome":"sending"`)
	content, _ := os.ReadFile(path)
	lacks(t, string(content), "hunter2", "row data")
	var got []string
	for line := range bytes.Lines(content) {
		var r struct {
			Caller, Tool, Connection, SQL, Verdict, Outcome string
			Rows                                            int
			Truncated                                       bool
		}
		check(t, json.Unmarshal(line, &r))
		got = append(got, fmt.Sprint(r))
	}
	equal(t, got, []string{"{(stdio) query ro SELECT c FROM t read ok 1 true}", "{(stdio) query ro DELETE t refused error 0 false}",
		"{(stdio) query rw ALTER LOGIN a WITH PASSWORD = *** write sending 0 false}", "{(stdio) query rw ALTER LOGIN a WITH PASSWORD = *** write ok 2 false}"})
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Error(info.Mode())
	}

	// Its folder becomes a file before the first line.
	c = h.spawn("--audit-log", path).initialize(object{})
	check(t, os.RemoveAll(filepath.Dir(path)))
	writeFile(t, filepath.Dir(path), nil)
	c.fails(c.query("rw", "DROP TABLE unrecorded"), "must be in the audit log first")
	lacks(t, fmt.Sprint(server.History()), "unrecorded")
}
