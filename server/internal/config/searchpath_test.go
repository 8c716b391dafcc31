package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSearchPath(t *testing.T) {
	t.Setenv("TEST_SCHEMAS", "a, b")
	for written, want := range map[string][]string{
		`["Sales", "a,b", "x\"y"]`:   {"Sales", "a,b", `x"y`},
		`"Sales"`:                    {"sales"},
		`"\"$user\", public"`:        {"$user", "public"},
		`" \"A, \"\"b\"\"\" ,ÉTAT "`: {`A, "b"`, "État"},
		`"${env:TEST_SCHEMAS}"`:      {"a", "b"},
		`""`:                         nil,
		`null`:                       nil,
	} {
		file := parse(t, `{"defaults": {"searchPath": `+written+`}, "connections": [
			{"name": "pg", "engine": "postgres", "server": "h", "user": "u"}, {"name": "other", "server": "h"}]}`)
		if len(file.Entries) != 2 || file.Warnings != nil {
			t.Fatalf("%s: %v %v", written, file.Disabled, file.Warnings)
		}
		if got := file.Entries[0].SearchPath; !slices.Equal(got, want) || file.Entries[1].SearchPath != nil {
			t.Errorf("%s gives %q, want %q and only on PostgreSQL", written, got, want)
		}
	}
}

func TestAMistypedEngineIsNotBlamedOnTheSearchPath(t *testing.T) {
	file := parse(t, `{"connections": [{"name": "pg", "engine": "postgres.", "server": "h", "searchPath": "a"}]}`)
	if len(file.Disabled) != 1 || file.Warnings != nil {
		t.Errorf("%v %v", file.Disabled, file.Warnings)
	}
}

func TestBadSearchPathDisablesTheEntry(t *testing.T) {
	mistakes := []string{`"a,,b"`, `"a,"`, `"a b"`, `"\"a"`, `"'a'"`, `[""]`, `["a\u0000"]`, `[1]`, `true`}
	for _, written := range mistakes {
		file := parse(t, `{"connections": [
			{"name": "pg", "engine": "postgres", "server": "h", "user": "u", "searchPath": `+written+`}]}`)
		if !strings.Contains(fmt.Sprint(file.Disabled), `"searchPath"`) {
			t.Errorf("%s: %v", written, file.Disabled)
		}
	}
}
