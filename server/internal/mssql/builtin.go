package mssql

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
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
	use := usage{database: database, timeout: p.entry.RequestTimeout}
	err = p.use(ctx, use, func(ctx context.Context, s *session) (_ bool, err error) {
		answered = s.database
		tables, err = s.fetch(ctx, sql, args...)
		if _, raised := errors.AsType[*engine.ServerErrors](err); raised { // it may have stopped before that
			_, _ = s.fetch(ctx, restoreLockTimeout)
		}
		return false, err
	})
	return tables, answered, err
}
