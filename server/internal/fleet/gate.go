package fleet

import (
	"errors"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
)

// Gate paces one fan-out. A source waits here, where its time limit has not started, and not in
// its pool.
type Gate struct {
	slots   chan struct{}
	servers sync.Map // of *serverGate
}

type serverGate struct {
	slots chan struct{}

	mu          sync.Mutex
	unreachable error
}

// NewGate takes how many bytes each source is sent. A driver copies them several times, so large
// SQL goes to fewer sources at once.
func NewGate(bytesEach int) *Gate {
	const bytesAtOnce, fewest = 8 << 20, 4
	atOnce := min(max(bytesAtOnce/max(bytesEach, 1), fewest), MaxParallel)
	return &Gate{slots: make(chan struct{}, atOnce)}
}

// Pass runs work when the entry's server has room. Once a server has proved unreachable, its other
// sources fail with the same error, and do not each wait for it.
func (g *Gate) Pass(entry *config.Entry, work func() error) error {
	fresh := &serverGate{slots: make(chan struct{}, max(entry.PoolSize, config.DefaultPoolSize))}
	stored, _ := g.servers.LoadOrStore(entry.ServerKey(), fresh)
	server := stored.(*serverGate)
	server.slots <- struct{}{}
	defer func() { <-server.slots }()
	g.slots <- struct{}{}
	defer func() { <-g.slots }()

	server.mu.Lock()
	known := server.unreachable
	server.mu.Unlock()
	if known != nil {
		return known
	}
	err := work()
	if failed, ok := errors.AsType[*engine.ConnectError](err); ok && failed.Kind == engine.Unreachable {
		server.mu.Lock()
		server.unreachable = failed
		server.mu.Unlock()
	}
	return err
}
