package postgres

import (
	"database/sql/driver"
	"strings"
	"time"
	_ "time/tzdata" // Windows has none
)

// timeReader reads times in whichever DateStyle the database has. Setting another would also change
// what a cast to text gives, and so what a WHERE matches and a trigger stores.
type timeReader struct {
	// date and timestamp are the layouts of a style other than ISO, or "".
	date, timestamp string
	zone            *time.Location // nil if we do not know it
}

var isoLayouts = map[uint32][]string{
	date:        {time.DateOnly},
	clock:       {time.TimeOnly},
	timestamp:   {time.DateTime},
	timestampTZ: {time.DateTime + "-07", time.DateTime + "-07:00"},
}

func newTimeReader(dateStyle, timeZone string) (r timeReader) {
	const clock = " 15:04:05.999999"
	style, order, _ := strings.Cut(dateStyle, ", ")
	switch {
	case style == "German":
		r = timeReader{date: "02.01.2006", timestamp: "02.01.2006" + clock}
	case style == "SQL" && order == "DMY":
		r = timeReader{date: "02/01/2006", timestamp: "02/01/2006" + clock}
	case style == "SQL":
		r = timeReader{date: "01/02/2006", timestamp: "01/02/2006" + clock}
	case style == "Postgres" && order == "DMY":
		r = timeReader{date: "02-01-2006", timestamp: "Mon 02 Jan" + clock + " 2006"}
	case style == "Postgres":
		r = timeReader{date: "01-02-2006", timestamp: "Mon Jan 02" + clock + " 2006"}
	default:
		return r
	}
	r.zone, _ = time.LoadLocation(timeZone)
	return r
}

// read leaves as text what has no form of ours, such as infinity or a year BC.
func (r timeReader) read(kind uint32, text string) driver.Value {
	for _, layout := range isoLayouts[kind] {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	if kind == timestampTZ {
		return r.readWithZone(text)
	}
	for _, layout := range []string{r.date, r.timestamp} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	return text
}

// readWithZone has only an abbreviation to go by, such as CEST, so it needs the session's zone.
func (r timeReader) readWithZone(text string) driver.Value {
	if r.zone == nil {
		return text
	}
	layout := r.timestamp + " MST"
	t, err := time.ParseInLocation(layout, text, r.zone)
	// For an abbreviation that the zone lacks, Go makes up an offset.
	if err != nil || t.In(r.zone).Format(layout) != text {
		return text
	}
	return t
}
