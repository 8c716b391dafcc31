package catalog

import (
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
)

func TestEveryDialectHasACatalog(t *testing.T) {
	var rows partRows
	parts, _ := rows.plan(^Parts(0))
	for _, dialect := range config.Dialects() {
		if flavors[dialect.Key] == nil {
			t.Errorf("%s has no flavor", dialect.Key)
		}
		for _, name := range append(parts, "objects", "databases") {
			if _, err := statements.ReadFile("sql/" + dialect.Key + "/" + name + ".sql"); err != nil {
				t.Error(err)
			}
		}
	}
}
