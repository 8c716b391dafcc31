package sqlite

import (
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestTimesAndNumbersAreJudgedOneByOne(t *testing.T) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := registerFunctions(conn); err != nil {
		t.Fatal(err)
	}
	expect := func(function, want string, values ...string) {
		for _, value := range values {
			statement, _, err := conn.Prepare("SELECT " + function + "(" + value + ") IS " + want)
			if err != nil {
				t.Fatal(err)
			}
			if !statement.Step() || !statement.ColumnBool(0) {
				t.Errorf("%s(%s) is not %s", function, value, want)
			}
			_ = statement.Close()
		}
	}
	expect("seconds_of", "unixepoch('2026-05-01 20:00:00')",
		"'2026-05-01 20:00'", "'2026-05-01T20:00:00.999Z'", "' 2026/05/01 20:00:00 UTC'", "'2026-05-01T22:00:00+0200'",
		"'2026-05-01 22:00:00+02'", "'2026-05-01 14:30 -05:30'", "'2026-05-01 22:00:00.5 +0200 CEST m=+1.5'",
		"1777665600", "1777665600.9", "'1777665600'", "1777665600999", "1777665600999999", "1777665600000000000",
		"julianday('2026-05-01 20:00:00')")
	expect("seconds_of", "unixepoch('2026-05-01')", "'2026-05-01'")
	expect("seconds_of", "unixepoch('9999-12-31 23:59:59')", "'9999-12-31 23:59:59'", "253402300799")
	expect("seconds_of", "NULL", "NULL", "''", "'now'", "'12:30'", "'01/02/2026'", "'2026-02-31'", "0", "20260501",
		"202605012200", "20260501220000",
		"'2026-05-01 08:00 PM'", "'2026-05-01 08:00 CEST'", "'2026-05-01 20'", "639132624000000000", "9e999", "x'00'")
	expect("number_of", "12.0", "12", "12.0", "'12'", "' 1.2e1 '")
	expect("number_of", "NULL", "NULL", "''", "'n/a'", "'12 ms'", "'1,2'", "'NaN'", "'Inf'",
		"'0x1p2'", "9e999", "x'31'")
}
