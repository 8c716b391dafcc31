package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
)

// measurements is a table with a row every 5 minutes of 1 May 2026, whose mean is 101.
type measurements struct {
	*live
	timestamp string
}

var firstOfMay = time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)

func quotedTime(at time.Time) string { return at.Format("'2006-01-02 15:04:05'") }

// fill makes the table anew, and then runs the changes.
func (m measurements) fill(write func(time.Time) string, changes ...string) {
	m.Helper()
	var rows []string
	for i := range 288 {
		rows = append(rows, fmt.Sprintf("(%s, %d)", write(firstOfMay.Add(time.Duration(i)*5*time.Minute)), 100+i%3))
	}
	m.must("a-rw", "DROP TABLE IF EXISTS m; CREATE TABLE m (taken "+m.timestamp+", ms float)")
	m.must("a-rw", "INSERT INTO m VALUES "+strings.Join(rows, ", ")+"; "+strings.Join(changes, "; "))
}

func (m measurements) ask(more object) reply {
	question := object{"connection": "a", "table": "m", "timeColumn": "taken", "valueColumn": "ms", "window": "12h"}
	maps.Copy(question, more)
	return m.call("analyze_metrics", question)
}

func (m measurements) shows(parts ...string) string {
	m.Helper()
	text := m.ok(m.ask(nil)).text
	contains(m, text, parts...)
	return text
}

const (
	wholeWindow = `"window":{"from":"2026-05-01T12:00:00","to":"2026-05-02T00:00:00","rows":144,"mean":101}`
	afternoon   = "taken >= '2026-05-01 13:00:00' AND taken < "
)

func TestMetricsOfSQLite(t *testing.T) {
	m := measurements{startSQLite(t, "a"), "datetime"}
	m.findWhatAMeanHides()

	east := time.FixedZone("", 2*3600)
	for _, write := range []func(time.Time) string{
		func(at time.Time) string { return fmt.Sprint(at.Unix()) },
		func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) },
		func(at time.Time) string { return at.In(east).Format("'2006-01-02T15:04:05-0700'") },
		func(at time.Time) string { // as text, the morning sorts last
			if at.Hour() < 15 {
				return at.Format("'2006-01-02T15:04:05'")
			}
			return quotedTime(at)
		},
	} {
		m.fill(write)
		lacks(t, m.shows(wholeWindow), "findings")
	}

	m.fill(quotedTime, "UPDATE m SET ms = '' WHERE "+afternoon+"'2026-05-01 15:00:00'",
		"INSERT INTO m VALUES ('01/05/2026', 1), ('', 1), ('2026-05-01 01:00:01', 9e999)")
	m.shows(`"rows":120,"rowsWithoutValue":24,"mean":101`, "not a usable number in 24 of 144 rows",
		`in 1 of 145 rows, such as \"Inf\"`, `not a time in 2 rows, such as \"01/05/2026\"`)
	m.must("a-rw", "UPDATE m SET taken = '1 May'")
	m.fails(m.ask(nil), "no time that can be read", "1 May")

	m.timestamp = "integer"
	m.fill(func(at time.Time) string { return fmt.Sprint(at.Unix()) })
	m.shows(wholeWindow)
}

func TestMetricsOfPostgres(t *testing.T) {
	m := measurements{startPostgres(t, "a"), "timestamp"}
	m.findWhatAMeanHides()

	m.fill(quotedTime, `INSERT INTO m VALUES ('2026-05-01 13:01', 'NaN'), ('2026-05-01 13:02', 'Infinity'),
		('2026-05-01 13:03', 1e308), ('2026-05-01 13:04', 1e308), ('2026-05-01 01:01', '-Infinity'),
		('infinity', 1), ('-infinity', 1)`)
	m.shows(`"rows":144,"rowsWithoutValue":4,"mean":101`, `in 4 of 148 rows, such as \"NaN\"`, "future in 1 rows")

	m.fill(quotedTime, "ALTER TABLE m ALTER taken TYPE timestamptz, ALTER ms TYPE money USING ms::numeric",
		"ALTER DATABASE "+m.databases["a"]+" SET timezone = 'Pacific/Auckland'")
	m.ok(m.call("reload_connections", nil))
	m.shows(wholeWindow)

	m.fill(quotedTime, "ALTER TABLE m ALTER taken TYPE date, ADD took interval")
	contains(t, m.ask(object{"until": "2026-05-01T06:00"}).text, `"rows":288`)
	contains(t, m.ask(object{"until": "2026-05-01T18:00"}).text, `"to":"2026-05-01T18:00:00","rows":0`)
	m.fails(m.ask(object{"valueColumn": "took"}), "must be a number")
}

func TestLiveMetricsOfSQLServer(t *testing.T) {
	l := startLive(t, "a")
	for _, timestamp := range []string{"datetime", "datetime2", "datetimeoffset"} {
		measurements{l, timestamp}.findWhatAMeanHides()
	}
}

func (m measurements) findWhatAMeanHides() {
	m.fill(quotedTime)
	lacks(m, m.shows(wholeWindow, "keeps to the baseline's usual", "newest row, 2026-05-01T23:55:00"), "findings")
	contains(m, m.ask(object{"until": "2026-05-02T04:00"}).text, "No rows for 4.08 h between 2026-05-01T23:55:00 and")
	contains(m, m.ask(object{"groupBy": "ms"}).text, "groups were not looked at")

	m.fill(quotedTime, "DELETE FROM m WHERE "+afternoon+"'2026-05-01 22:00:00'")
	m.shows(`"rule":"gap","severity":"warning"`, "9.08 h between 2026-05-01T12:55:00 and 2026-05-01T22:00:00",
		`"summary":"See the findings: gap. `)

	m.fill(quotedTime, "UPDATE m SET ms = NULL WHERE "+afternoon+"'2026-05-01 19:00:00'")
	text := m.shows(`"rule":"missing-values","severity":"warning"`, `["2026-05-01T13:00:00",0,null,null]`,
		"NULL in 72 of 144 rows, from 2026-05-01T13:00:00 to 2026-05-01T18:55:00")
	lacks(m, text, `"gap"`)

	m.fill(quotedTime, "DELETE FROM m WHERE ms > 100 AND "+afternoon+"'2026-05-01 19:00:00'")
	m.shows("1 rows in each 15 min from 2026-05-01T13:00:00 to 2026-05-01T19:00:00, against 3")

	m.fill(quotedTime, "INSERT INTO m VALUES ('9999-12-31', 1), ('2200-01-01', 1), ('1753-01-01', 1), (NULL, 1)")
	m.shows(wholeWindow, "in the future in 2 rows", "is NULL in 1 rows")
	m.must("a-rw", "DELETE FROM m WHERE ms > 1")
	m.shows(`"to":"1753-01-01T00:15:00","rows":1`, `"notRun":[{"checks":["gap","row-rate"]`)
	m.must("a-rw", "DELETE FROM m WHERE taken < '2000-01-01'")
	m.fails(m.ask(nil), "in the future; give until")
}
