// Package web holds the connections editor, so that the binary can open it.
package web

import _ "embed"

// Editor is the whole page.
//
//go:embed connections.html
var Editor string
