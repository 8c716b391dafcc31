// Package demo makes a small fleet of SQLite databases in memory, for trying the product.
package demo

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine/sqlite"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/fleet"
)

//go:embed shop.sql
var shop string

const connections = `{"defaults": {"engine": "sqlite", "database": "Shop", "readOnly": true}, "connections": [
	{"name": "north-prod", "connectionGroup": "North Ltd", "description": "Demo on SQLite: the live shop",
		"notes": "Prices are in cents. RequestMetrics has response times, in UTC.", "pinnedTables": ["Orders", "Customers"]},
	{"name": "north-qa", "connectionGroup": "North Ltd", "description": "Demo on SQLite: the next release; changes last until exit", "readOnly": false},
	{"name": "south-prod", "connectionGroup": "South Inc", "description": "Demo on SQLite: the live shop"},
	{"name": "south-staging", "connectionGroup": "South Inc", "description": "Demo on SQLite: staging; changes last until exit", "readOnly": false}]}`

// copies differ in size, and some have drifted.
var copies = map[string]struct {
	orders, seed int
	drift        string
}{
	"north-prod": {3000, 11, ""},
	"north-qa": {200, 23, `ALTER TABLE Customers ADD LoyaltyTier TEXT; DROP INDEX IX_Orders_OrderedAt;
		CREATE TABLE Coupons (Code TEXT PRIMARY KEY, PercentOff INTEGER NOT NULL);
		CREATE VIEW OpenOrders AS SELECT * FROM Orders WHERE Status = 'open'`},
	"south-prod":    {1200, 37, "DROP INDEX IX_Orders_Customer"},
	"south-staging": {100, 41, "DROP INDEX IX_Orders_Customer"},
}

// Fleet creates the databases. The caller removes the export folder, if anything has made it.
func Fleet() (*config.File, error) {
	file, err := config.Parse(config.Location{Label: "the demo, on SQLite in memory; exports are deleted at exit"}, []byte(connections))
	if err != nil {
		return nil, err
	}
	file.Exports.Folder = filepath.Join(os.TempDir(), "mcp-sqlserver-demo-"+rand.Text())
	return file, cmp.Or(fleet.Each(file.Entries, len(file.Entries), func(e *config.Entry) error {
		e.File, e.InMemory = e.Name, true
		c := copies[e.Name]
		return sqlite.CreateInMemory(e.File, strings.NewReplacer("{orders}", fmt.Sprint(c.orders), "{seed}", fmt.Sprint(c.seed)).Replace(shop)+c.drift)
	})...)
}
