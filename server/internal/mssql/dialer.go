package mssql

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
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
	socket  net.Conn
	stage   stage
	aborted bool
}

// HostName makes the driver leave name resolution to us; its own ignores the context.
func (d *dialer) HostName() string { return d.entry.Address.Host }

func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	direct := net.Dialer{KeepAlive: 30 * time.Second}
	if local := d.entry.LocalAddress; local != "" {
		direct.LocalAddr = &net.TCPAddr{IP: net.ParseIP(local)}
	}
	dial := direct.DialContext
	if d.entry.MultiSubnetFailover {
		dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			return dialAll(ctx, &direct, network, address)
		}
	}
	socket, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.socket, d.stage = socket, loggingIn; d.aborted {
		_ = socket.Close()
	}
	return socket, nil
}

// dialAll tries every address of a listener at once, since only the primary's subnet answers.
func dialAll(ctx context.Context, direct *net.Dialer, network, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	ips, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(ips))
	for _, ip := range ips {
		go func() {
			socket, err := direct.DialContext(ctx, network, net.JoinHostPort(ip, port))
			if err == nil {
				select {
				case won <- socket:
					return
				case <-ctx.Done():
					err = ctx.Err()
					_ = socket.Close()
				}
			}
			failed <- err
		}()
	}
	for range ips {
		select {
		case socket := <-won:
			return socket, nil
		case err = <-failed:
		}
	}
	return nil, err
}

func (d *dialer) current() net.Conn {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.socket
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
	if d.aborted = true; d.socket != nil {
		_ = d.socket.Close()
	}
}
