package tsql

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

func TestLex(t *testing.T) {
	for src, want := range map[string]string{
		"SELECT 1DELETE":        "SELECT|1|DELETE",
		"1e1DELETE 1.5e-3x .5.": "1e1|DELETE|1.5e-3|x|.5|.",
		"1.DROP":                "1.|DROP",
		"0x1F,0x":               "0x1F|,|0x",
		"0xDROP":                "?0xDROP",
		"1EXEC":                 "?1EXEC",
		"1e--1":                 "?1e-|-|1",
		"$--1\nx":               "?$|x",
		"$1DROP £2":             "$|1|DROP|£|2",
		"N'a''b'n'c'":           "N'a''b'|n'c'",
		`[a]]b]"c""d"`:          `[a]]b]|"c""d"`,
		"a--x\rb":               "a|b",
		"a--x\r\nb\n":           "a|b",
		"a--x\rb\nc":            "a|?--x|b|c",
		"a/*/*x*/y*/b":          "a|b",
		"a/*/b":                 "a|?/*/b",
		"a/*--*/b":              "a|b",
		"@a@b #t$1 @@x":         "@a@b|#t$1|@@x",
		"订单delete\u3000x":       "订单delete|x",
		"a\x01b\u00a0c":         "a|b|c",
		"DEL\u200bETE":          "DEL|?\u200b|ETE",
		"ınsert ＤＲＯＰ":           "?ınsert|?ＤＲＯＰ",
		"'a":                    "?'a",
	} {
		var got []string
		for _, token := range Lex(src) {
			text := src[token.Start:token.End]
			if token.Kind == sqltext.Unclear {
				text = "?" + text
			}
			got = append(got, text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", src, strings.Join(got, "|"), want)
		}
	}
}

func TestBatches(t *testing.T) {
	for src, want := range map[string][]string{
		"a\nGO\nb":                 {"a\n", "\nb"},
		"go\na\r\n  Go -- end\r\n": {"\na\r\n  "},
		"a\nGO\nGO\nb":             {"a\n", "\nb"},
		"'a\nGO\nb'":               {"'a\nGO\nb'"},
		"a /*\nGO\n*/ b":           {"a /*\nGO\n*/ b"},
		"SELECT a,\ngo FROM t":     {"SELECT a,\ngo FROM t"},
		"SELECT 1 go":              {"SELECT 1 go"},
		"\uFEFFa":                  {"a"},
	} {
		var got []string
		for _, batch := range mustParse(t, src).Batches {
			got = append(got, batch.SQL)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", src, diff)
		}
	}
	if line := mustParse(t, "a\n\nGO\nb").Batches[1].FirstLine; line != 3 {
		t.Errorf("the second batch starts on line %d", line)
	}
	for src, want := range map[string]string{
		"a\nGO 5": "repeat count", "-- nothing": "no statement", "a\n'\x00'": "line 2 holds a NUL",
		strings.Repeat(" ", sqltext.MaxScriptBytes+1): "limit is 4 MB",
	} {
		if _, err := Parse(src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", src, err, want)
		}
	}
}

func TestInTransaction(t *testing.T) {
	for src, want := range map[string]string{
		"SELECT 1":            "B;SELECT 1",
		"-- who\nsp_who2":     "B;-- who\nEXEC sp_who2",
		"THROW 50000, 'x', 1": "B;THROW 50000, 'x', 1",
		"USE master; RESTORE HEADERONLY FROM DISK = 'a'": "USE master; RESTORE HEADERONLY FROM DISK = 'a'",
		"RESTORE HEADERONLY FROM DISK = 'a' SELECT 1":    "B;RESTORE HEADERONLY FROM DISK = 'a' SELECT 1",
		"again: SELECT 1": "B;again: SELECT 1",
		"SET NOCOUNT ON; SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED SELECT 1": "SET NOCOUNT ON; SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; B; SELECT 1",
		"SET TRAN ISOLATION LEVEL SNAPSHOT;":                                        "SET TRAN ISOLATION LEVEL SNAPSHOT; B;;",
		"SELECT 1 SET TRANSACTION ISOLATION LEVEL SNAPSHOT":                         "B;SELECT 1 SET TRANSACTION ISOLATION LEVEL SNAPSHOT",
	} {
		if got := mustParse(t, src).Batches[0].InTransaction("B;"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParseName(t *testing.T) {
	for text, want := range map[string]sqltext.Name{
		"Orders": {Object: "Orders"}, "sales.Order Lines": {Schema: "sales", Object: "Order Lines"}, "User": {Object: "User"},
		` [a.b] . [c]]d] `: {Schema: "a.b", Object: "c]d"}, `db.."t"`: {Database: "db", Object: "t"}, "x'; DROP TABLE t--": {Object: "x'; DROP TABLE t--"},
	} {
		got, err := sqltext.ParseName(text)
		again, _ := sqltext.ParseName(Dialect.Format(got))
		if err != nil || got != want || again != want {
			t.Errorf("%q: got %v, %v, then %v", text, got, err, again)
		}
	}
	for _, text := range []string{"", "a.", "[a", "[a]b", "a.b.c.d"} {
		if got, err := sqltext.ParseName(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func mustParse(t testing.TB, src string) *Script {
	t.Helper()
	script, err := Parse(src)
	if err != nil {
		t.Fatalf("%q: %v", src, err)
	}
	return script
}
