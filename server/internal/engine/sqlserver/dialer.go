package sqlserver

import (
	"context"
	"net"
	"sync"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/dial"
)

// stage is how far a login got, for the advice when it fails.
type stage uint8

const (
	dialling stage = iota
	loggingIn
	gettingToken
)

// dialer opens the socket for one login, and keeps it so that we can close it under the driver.
type dialer struct {
	entry *config.Entry

	mu      sync.Mutex
	link    *dial.Link
	stage   stage
	aborted bool
}

// HostName makes the driver leave name resolution to us; its own ignores the context.
func (d *dialer) HostName() string { return d.entry.Address.Host }

func (d *dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	link, err := dial.Server(ctx, d.entry, address)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.link = link
	d.stage = loggingIn
	if d.aborted {
		_ = link.Close()
	}
	return link, nil
}

func (d *dialer) current() *dial.Link {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.link
}

func (d *dialer) setStage(s stage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stage = s
}

func (d *dialer) reached() stage {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stage
}

func (d *dialer) abort() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.aborted = true
	if d.link != nil {
		_ = d.link.Close()
	}
}
