package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Each case names the key that an error or a warning must be about.
func TestEntries(t *testing.T) {
	t.Setenv("TEST_PORT", "1500")
	var cases []struct {
		Entry                json.RawMessage
		Mode, Warning, Error string
	}
	content, err := os.ReadFile("testdata/entries.json")
	if err == nil {
		err = json.Unmarshal(content, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		file := parse(t, `{"connections":[`+string(c.Entry)+`,{"name":"good","server":"h"}]}`)
		disabled, warnings := fmt.Sprint(file.Disabled), fmt.Sprint(file.Warnings)
		first := file.Entries[0]
		switch {
		case file.Entries[len(file.Entries)-1].Name != "good":
			t.Errorf("%s disabled its neighbour", c.Entry)
		case (c.Error == "") != (file.Disabled == nil) || !strings.Contains(disabled, c.Error):
			t.Errorf("%s: disabled: %s", c.Entry, disabled)
		case c.Error == "" && ((c.Warning == "") != (file.Warnings == nil) || !strings.Contains(warnings, c.Warning)):
			t.Errorf("%s: warnings: %s", c.Entry, warnings)
		case c.Mode != "" && string(first.Mode) != c.Mode:
			t.Errorf("%s: mode %s", c.Entry, first.Mode)
		case strings.Contains(disabled+warnings+first.Description+first.Server+first.Database, "hunter2"):
			t.Errorf("%s leaks: %s %s", c.Entry, disabled, warnings)
		}
	}
}

func TestRepeatedNameKeepsTheFirst(t *testing.T) {
	file := parse(t, `{"connections":[{"name":"a","server":"one"},{"name":"a","server":"two"},7]}`)
	if len(file.Entries) != 1 || file.Entries[0].Server != "one" || len(file.Disabled) != 2 {
		t.Errorf("%+v", file)
	}
}
