package timespan

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 5, 2, 12, 0, 0, 0, time.UTC)
	for given, want := range map[[2]string]string{
		{"", ""}:                         "2026-05-01T12:00:00Z to 2026-05-02T12:00:00Z",
		{"1.5d", "90m"}:                  "2026-05-01T00:00:00Z to 2026-05-02T10:30:00Z",
		{"2026-05-01 22:00+02:00", ""}:   "2026-05-01T20:00:00Z to 2026-05-02T12:00:00Z",
		{"", "2026-04-02"}:               "2026-04-01T00:00:00Z to 2026-04-02T00:00:00Z",
		{"1h", "2h"}:                     "",
		{"yesterday", ""}:                "",
		{"NaNd", ""}:                     "",
		{"99999999999999999999999d", ""}: "",
	} {
		if got, err := Parse(given[0], given[1], now); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: %v, %v", given, got, err)
		}
	}
}
