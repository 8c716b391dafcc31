package mssql

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/pool"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

const restoreLockTimeout = "SET LOCK_TIMEOUT -1;"

// Read runs built-in statements.
func (p *Pool) Read(ctx context.Context, database, sql string, params map[string]any) (tables result.Tables, answered string, err error) {
	// A parameter makes the driver use sp_executesql, where a SET ends with the call.
	args := []driver.NamedValue{{Name: "scoped", Value: true}}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		args = append(args, driver.NamedValue{Name: name, Value: params[name]})
	}
	// Waiting behind a schema change would add one more session to its queue. The setting is put
	// back for engines that do not scope it.
	sql = "SET LOCK_TIMEOUT 5000;\n" + sql + "\n" + restoreLockTimeout
	usage := pool.Usage{Database: database, Timeout: p.Entry().RequestTimeout}
	err = p.use(ctx, usage, nothing, func(ctx context.Context, s *session) (err error) {
		answered = s.database
		tables, err = s.fetch(ctx, sql, args...)
		if engine.IsRaised(err) { // it may have stopped before that
			_, _ = s.fetch(ctx, restoreLockTimeout)
		}
		return err
	})
	return tables, answered, err
}
