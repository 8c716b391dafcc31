package fleet

import (
	"reflect"
	"slices"
	"testing"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
)

func TestEachDialectIsWholeAndHasADriver(t *testing.T) {
	for _, dialect := range config.Dialects() {
		if !slices.ContainsFunc(drivers, func(driver engine.Driver) bool { return driver.Dialect == dialect }) {
			t.Errorf("%s has no driver", dialect.Key)
		}
		value := reflect.ValueOf(*dialect)
		for _, field := range reflect.VisibleFields(value.Type()) {
			if value.FieldByIndex(field.Index).IsZero() {
				t.Errorf("%s lacks %s", dialect.Key, field.Name)
			}
		}
	}
}
