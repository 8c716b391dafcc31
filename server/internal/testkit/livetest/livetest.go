// Package livetest finds the real server and the real files that some tests run on.
package livetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tailscale/hujson"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

// Entry returns the entry that MSSQL_TEST_CONNECTION names, loaded and as written, or skips the test.
// Its login must be able to create databases.
func Entry(t testing.TB) (entry config.Entry, written map[string]any) {
	t.Helper()
	name := os.Getenv("MSSQL_TEST_CONNECTION")
	if name == "" {
		t.Skip("set MSSQL_TEST_CONNECTION to run the live suite")
	}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	location, err := config.Locate("")
	check(err)
	content, err := location.Read()
	check(err)
	file, err := config.Parse(location, content)
	check(err)
	content, err = config.DecodeText(content)
	check(err)
	content, err = hujson.Standardize(append(content, '\n'))
	check(err)
	var raw struct {
		Defaults    map[string]any
		Connections []map[string]any
	}
	check(json.Unmarshal(content, &raw))
	for _, own := range raw.Connections {
		if own["name"] == name {
			written = map[string]any{}
			for _, layer := range []map[string]any{raw.Defaults, own} {
				for key, value := range layer {
					written[strings.ToLower(key)] = value
				}
			}
		}
	}
	for _, e := range file.Entries {
		if e.Name == name {
			unlocked, err := e.Unlock()
			check(err)
			return *unlocked, written
		}
	}
	t.Fatalf("%s has no usable entry %q", location, name)
	return entry, nil
}

// Retry repeats a step that fails until the server has noticed that a session is gone, as
// DROP DATABASE does.
func Retry(t testing.TB, step func() error) {
	t.Helper()
	err := step()
	for try := 0; err != nil && try < 50; try++ {
		time.Sleep(100 * time.Millisecond)
		err = step()
	}
	if err != nil {
		t.Error(err)
	}
}

// DataPath is the path of a public file from a real server, or skips the test.
func DataPath(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("MSSQL_TEST_DATA")
	if dir == "" {
		t.Skip("set MSSQL_TEST_DATA to the folder of real plans, deadlocks and system views")
	}
	return filepath.Join(dir, name)
}
