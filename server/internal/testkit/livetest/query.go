package livetest

import (
	"context"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Query runs a test's own SQL, through the guard and the write mode, and keeps all of its rows.
func Query(ctx context.Context, pool engine.Pool, request engine.Request) (result.Tables, error) {
	prepared, err := pool.Prepare(request)
	if err != nil {
		return nil, err
	}
	var tables result.Tables
	_, err = prepared.Run(ctx, &tables)
	return tables, err
}
