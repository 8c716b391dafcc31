package tools

import (
	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// This file has every limit on the size of a reply. Handlers know none.

const defaultPageBytes = 40_000

func (c *Call) sizes() result.Sizes {
	sizes := result.Sizes{Page: c.PageBytes, Bulk: config.DefaultMaxReplyBytes}
	if c.only != nil {
		sizes.Bulk = c.only.pool.Entry().MaxReplyBytes
	}
	return sizes
}

// newRows returns a buffer that takes no more rows than the reply could hold.
func (c *Call) newRows(maxRows int, csv bool) *result.Rows {
	return result.NewRows(result.Limits{Rows: maxRows, Bytes: c.sizes().Bulk}, csv)
}

// newSourceRows is newRows for one source of many. Any may turn out to be the only large one, so
// each keeps all that memory allows.
func (t *target) newSourceRows(maxRows, sources int) *result.Rows {
	const memory = 32 << 20
	bytes := min(t.sizes().Bulk, t.pool.Entry().MaxReplyBytes, memory/sources)
	return result.NewRows(result.Limits{Rows: maxRows, Bytes: bytes}, false)
}

// sourceMessages cuts one source's messages at once, so that a fan-out need not hold every whole log.
func (c *Call) sourceMessages(log *result.Log, sources int) []any {
	const mostBytes = 4000
	return log.Lines(min(mostBytes, c.sizes().Bulk/8/sources))
}
