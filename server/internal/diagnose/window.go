package diagnose

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Window is a span of time.
type Window struct{ Since, Until time.Time }

// Length is how long it lasts.
func (w Window) Length() time.Duration { return w.Until.Sub(w.Since) }

func (w Window) String() string { return utc(w.Since) + " to " + utc(w.Until) }

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// ParseWindow reads two moments, each a time or a span before now.
func ParseWindow(since, until string, now time.Time) (w Window, err error) {
	w.Until = now
	if until != "" {
		if w.Until, err = parseMoment("until", until, now); err != nil {
			return w, err
		}
	}
	if since == "" {
		w.Since = w.Until.Add(-24 * time.Hour)
	} else if w.Since, err = parseMoment("since", since, now); err == nil && w.Length() <= 0 {
		err = fmt.Errorf("since (%s) must be before until (%s)", utc(w.Since), utc(w.Until))
	}
	return w, err
}

func parseMoment(name, text string, now time.Time) (time.Time, error) {
	if span, err := parseSpan(name, text); err == nil {
		return now.Add(-span), nil
	}
	if t, ok := parseTime(text); ok {
		return t, nil
	}
	return now, fmt.Errorf("%s must be a span such as 90m, 12h or 7d, or a time such as 2026-05-01T22:00Z", name)
}

// parseTime takes a time without a zone as UTC.
func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(strings.TrimSpace(text), " ", "T", 1)); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

func parseSpan(name, text string) (time.Duration, error) {
	const longest = 10 * 366 * 24 * time.Hour
	text = strings.TrimSpace(text)
	span, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var n float64
		n, err = strconv.ParseFloat(count, 64)
		span = time.Duration(min(n, 1e4) * float64(24*time.Hour))
	}
	if err != nil || span < time.Second || span > longest {
		return 0, fmt.Errorf("%s must be a span from a second to ten years, such as 90m, 12h or 7d", name)
	}
	return span, nil
}
