package tools

import (
	"sync"
	"time"
)

// meter reports progress, at most ten times a second, and always the end.
type meter struct {
	report func(done, total int64, unit string)
	total  int64
	unit   string

	mu   sync.Mutex
	done int64
	last time.Time
}

func (c *Call) meter(total int64, unit string) *meter {
	return &meter{report: c.Progress, total: total, unit: unit}
}

func (m *meter) add(n int64) {
	if m.report == nil || n <= 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += n
	if m.done == m.total || time.Since(m.last) > 100*time.Millisecond {
		m.last = time.Now()
		m.report(m.done, m.total, m.unit)
	}
}
