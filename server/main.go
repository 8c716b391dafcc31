// mcp-sqlserver is one MCP server for many SQL Servers.
//
// SQL Server's self-signed certificates may have a negative serial number, which Go would refuse
// even where the certificate is trusted.
//
//go:debug x509negativeserial=1
package main

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/cli"
)

// version is set when a release is built.
var version = "4.0.0-dev"

// The driver allocates for every value, and our live heap is tiny, so the collector would run many
// times in one reply. These pages are never touched, and cost no memory, but it counts them.
var headroom atomic.Pointer[[3 << 20]byte]

func main() {
	// At once, it would set off a collection in the middle of the start.
	time.AfterFunc(20*time.Millisecond, func() { headroom.Store(new([3 << 20]byte)) })
	os.Exit(cli.Main(version))
}
