// mcp-sqlserver is one MCP server for many SQL Servers.
//
// SQL Server's self-signed certificates may have a negative serial number, which Go would refuse
// even where the certificate is trusted.
//
//go:debug x509negativeserial=1
package main

import (
	"os"
	"runtime"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/cli"
)

// version is set when a release is built.
var version = "4.0.0-dev"

func main() {
	// The driver allocates for every value, and our live heap is tiny, so the collector would run
	// many times in one reply. These pages are never touched, and cost no memory, but it counts them.
	headroom := make([]byte, 3<<20)
	code := cli.Main(version)
	runtime.KeepAlive(headroom)
	os.Exit(code)
}
