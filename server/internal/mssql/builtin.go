package mssql

import (
	"context"
	"database/sql/driver"
	"maps"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Database runs the product's own statements in one database. A caller's text reaches them only
// as parameters.
type Database struct {
	pool *Pool
	// Name is the database asked for, and after a read the one that answered.
	Name  string
	asked string
}

// In returns a handle on a database; "" is the entry's own.
func (p *Pool) In(database string) *Database {
	return &Database{pool: p, Name: database, asked: database}
}

// Read runs a built-in statement that only reads.
func (d *Database) Read(ctx context.Context, sql string, params map[string]any) (tables result.Tables, err error) {
	// A parameter makes the driver use sp_executesql, where a SET ends with the call.
	args := []driver.NamedValue{{Name: "scoped", Value: true}}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		args = append(args, driver.NamedValue{Name: name, Value: params[name]})
	}
	// Waiting behind a schema change would add one more session to its queue. The setting is put
	// back for engines that do not scope it.
	sql = "SET LOCK_TIMEOUT 5000;\n" + sql + "\nSET LOCK_TIMEOUT -1;"
	use := usage{database: d.asked, timeout: d.pool.entry.RequestTimeout}
	err = d.pool.use(ctx, use, func(ctx context.Context, s *session) (_ bool, err error) {
		d.Name = s.database
		tables, err = s.fetch(ctx, sql, args...)
		return false, err
	})
	return tables, err
}

// Ping proves that the database can be reached.
func (d *Database) Ping(ctx context.Context) error {
	return d.pool.use(ctx, usage{database: d.asked, timeout: d.pool.entry.RequestTimeout}, func(ctx context.Context, s *session) (bool, error) {
		_, err := s.fetch(ctx, pingSQL)
		return false, err
	})
}
