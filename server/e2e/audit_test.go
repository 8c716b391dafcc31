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
	"syscall"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/testkit/tdstest"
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

	if runtime.GOOS == "windows" { // which lets nobody remove an open file
		return
	}
	// Its folder becomes a file before the first line.
	c = h.spawn("--audit-log", path).initialize(object{})
	check(t, os.RemoveAll(filepath.Dir(path)))
	writeFile(t, filepath.Dir(path), nil)
	c.fails(c.query("rw", "DROP TABLE unrecorded"), "must be in the audit log first")
	equal(t, server.History().Count("LOGIN"), 1)
	equal(t, server.History().Count("unrecorded"), 0)
}

// auditLines gives these keys of each line, with - for one that it lacks.
func auditLines(t *testing.T, path string, keys ...string) (lines []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(content) {
		var record object
		check(t, json.Unmarshal(line, &record))
		var values []string
		for _, key := range keys {
			if value, present := record[key]; present {
				values = append(values, fmt.Sprint(value))
			} else {
				values = append(values, "-")
			}
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return lines
}

func TestTheAuditLogTellsTheFatesOfWritesApart(t *testing.T) {
	h := newHome(t, entry("a", writingServer(t), writable))
	path := filepath.Join(h.dir, "audit.jsonl")
	c := h.spawn("--audit-log", path).initialize(object{})
	c.works("a")
	c.query("a", "DELETE three")
	c.query("a", "DELETE three", object{"dryRun": true})
	c.query("a", "DELETE three", object{"expectRows": 1})
	c.query("a", "DELETE three; DELETE bad")
	c.query("a", "DELETE three; DELETE cut")
	equal(t, auditLines(t, path, "outcome", "dryRun", "fate", "rowsAffected"), []string{
		"ok - - -",
		"sending - - -", "ok - applied 3",
		"sending true - -", "ok true dry-run 3",
		"sending - - -", "error - rolled-back 3",
		"sending - - -", "error - partial 3",
		"sending - - -", "unknown - unknown 3",
	})
}

func TestTheAuditLogOutlivesItsFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets nobody move an open file")
	}
	server := writingServer(t)
	h := newHome(t, entry("a", server, writable))
	path := writeFile(t, filepath.Join(h.dir, "logs", "audit.jsonl"), nil)
	c := h.spawn("--audit-log", path).initialize(object{})
	c.works("a")
	for _, disturb := range []func() error{
		func() error { return os.Rename(path, path+".1") },
		func() error { return os.Remove(path) },
		func() error { return os.Truncate(path, 0) },
		func() error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		check(t, disturb())
		c.ok(c.query("a", "DELETE three"))
		equal(t, auditLines(t, path, "outcome"), []string{"sending", "ok"})
	}

	check(t, os.Rename(writeFile(t, path+".new", []byte("notes")), path))
	c.fails(c.query("a", "DELETE three"), "must be in the audit log first")
	content, _ := os.ReadFile(path)
	equal(t, string(content), "notes")
	equal(t, server.History().Count("DELETE"), 4)
}

func TestAFullDiskTearsNoLine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs ulimit")
	}
	server := writingServer(t)
	h := newHome(t, entry("a", server, writable))
	h.program = writeFile(t, filepath.Join(h.dir, "limited"), []byte("#!/bin/sh\nulimit -f 8\nexec \"$SERVER\" \"$@\"\n"))
	check(t, os.Chmod(h.program, 0o700))
	h.env = append(h.env, "SERVER="+binary)
	path := filepath.Join(h.dir, "audit.jsonl")
	c := h.spawn("--audit-log", path).initialize(object{})
	c.fails(c.query("a", "DELETE three -- "+strings.Repeat("long ", 4000)), "must be in the audit log first")
	c.ok(c.query("a", "DELETE three"))
	equal(t, auditLines(t, path, "sql", "outcome"), []string{"DELETE three sending", "DELETE three ok"})
}

func TestTheAuditLogLeavesOtherFilesAlone(t *testing.T) {
	h := newHome(t, entry("a", tds(t, tdstest.Options{})))
	h.expect(1, args("--audit-log", h.file, "call", "list_connections"), "names the connections file")
	h.expect(1, args("--audit-log", "connections.json", "call", "list_connections"), "names the connections file")
	for _, content := range []string{"{\n}", "SQLite format 3\x00", `{"time":"2026-01-01T00:00:00Z","level":"INFO"}`} {
		path := writeFile(t, filepath.Join(h.dir, "other"), []byte(content))
		check(t, os.Chmod(path, 0o644))
		before, err := os.Stat(path)
		check(t, err)
		h.expect(1, args("--audit-log", path, "call", "list_connections"), "other than an audit log")
		after, err := os.Stat(path)
		check(t, err)
		equal(t, fmt.Sprint(after.Size(), after.Mode()), fmt.Sprint(before.Size(), before.Mode()))
	}
}

func TestResourcesDownloadsAndBadTokensAreRecorded(t *testing.T) {
	h := teamHome(t, entry("a", sampleServer(t)))
	path := filepath.Join(h.dir, "audit.jsonl")
	admin := h.serveHTTP("--audit-log", path).as(adminToken)
	admin.rpc("resources/read", object{"uri": "sqlfleet://connections/a"})
	admin.rpc("resources/read", object{"uri": "sqlfleet://connections/b/tables/orders"})
	for _, argument := range []string{"connection", "table"} { // only the second dials
		admin.rpc("completion/complete", object{
			"ref":      object{"type": "ref/resource", "uri": "x"},
			"argument": object{"name": argument, "value": ""},
			"context":  object{"arguments": object{"connection": "a"}},
		})
	}
	link := admin.export()
	admin.do("GET", link, nil)
	stranger := &visitor{client: admin.client, base: admin.base, token: "hunter2-0123456789abcdef"}
	stranger.do("GET", link, nil)
	equal(t, auditLines(t, path, "caller", "tool", "connection", "name", "outcome", "from"), []string{
		"admin (resource) a - ok -",
		"admin (resource) b orders error -",
		"admin (completion) a - ok -",
		"admin export_query a - ok -",
		"admin (download) - " + strings.TrimPrefix(link, "/exports/") + " ok -",
		"(unknown) (bad token) - - error [127.0.0.1]",
	})
	if runtime.GOOS != "windows" && !t.Failed() { // what is only counted so far is written at exit
		stranger.do("GET", link, nil)
		check(t, admin.cmd.Process.Signal(syscall.SIGTERM))
		admin.awaitExit()
		equal(t, auditLines(t, path, "count")[5:], []string{"1", "1"})
	}
	content, _ := os.ReadFile(path)
	lacks(t, string(content), "hunter2", adminToken)
}
