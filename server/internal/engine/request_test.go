package engine

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

func TestAGroupsSQLIsParsedOnce(t *testing.T) {
	var parsed atomic.Int32
	var sources sync.WaitGroup
	shared := new(Parses)
	for range 60 {
		sources.Go(func() {
			request := &Request{SQL: "SELECT 1", Parses: shared}
			length, _ := ParseOnce(request, new(config.Entry), func(sql string) (int, error) {
				parsed.Add(1)
				return len(sql), nil
			})
			if length != len(request.SQL) {
				t.Errorf("got %d", length)
			}
		})
	}
	sources.Wait()
	if parsed.Load() != 1 {
		t.Errorf("parsed %d times", parsed.Load())
	}
}
