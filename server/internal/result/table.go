package result

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Table is a result set held whole, for the product's own statements.
type Table struct {
	Columns []Column
	Rows    [][]driver.Value
}

// Tables is a Sink that keeps everything.
type Tables []Table

// Begin starts a table.
func (t *Tables) Begin(columns []Column) bool {
	*t = append(*t, Table{Columns: columns})
	return true
}

// Row adds to the last table.
func (t *Tables) Row(values []driver.Value) bool {
	last := &(*t)[len(*t)-1]
	last.Rows = append(last.Rows, slices.Clone(values))
	return true
}

// Scan fills one slice of structs from each table, in order. A field takes the column of its
// name, ignoring case and underscores; NULL leaves it zero.
func (t Tables) Scan(targets ...any) error {
	if len(t) != len(targets) {
		return fmt.Errorf("the server sent %d result sets where %d were expected", len(t), len(targets))
	}
	for i, target := range targets {
		if err := t[i].scan(reflect.ValueOf(target).Elem()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) scan(list reflect.Value) error {
	fields := make([][]int, len(t.Columns))
	for i, column := range t.Columns {
		want := strings.ReplaceAll(column.Name, "_", "")
		field, ok := list.Type().Elem().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, want) })
		if !ok {
			return fmt.Errorf("the server sent an unexpected column %q", column.Name)
		}
		fields[i] = field.Index
	}
	list.Set(reflect.MakeSlice(list.Type(), len(t.Rows), len(t.Rows)))
	for r, row := range t.Rows {
		item := list.Index(r)
		for i, value := range row {
			if value != nil && !assign(item.FieldByIndex(fields[i]), value) {
				return fmt.Errorf("the server sent column %q as %T", t.Columns[i].Name, value)
			}
		}
	}
	return nil
}

func assign(field reflect.Value, value driver.Value) bool {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch v := value.(type) {
	case string:
		if field.Kind() == reflect.String {
			field.SetString(v)
			return true
		}
	case bool:
		if field.Kind() == reflect.Bool {
			field.SetBool(v)
			return true
		}
	case int64:
		if field.CanInt() {
			field.SetInt(v)
			return true
		}
		return assignNumber(field, float64(v))
	case float64:
		return assignNumber(field, v)
	case Digits:
		return assign(field, []byte(v))
	case []byte: // binary, or the digits of a decimal
		if field.Kind() == reflect.String {
			field.SetString(fmt.Sprintf("%X", v))
			return true
		}
		n, err := strconv.ParseFloat(string(v), 64)
		return err == nil && assignNumber(field, n)
	case time.Time:
		if field.Type() == reflect.TypeFor[time.Time]() {
			field.Set(reflect.ValueOf(v))
			return true
		}
	}
	return false
}

func assignNumber(field reflect.Value, n float64) bool {
	switch {
	case field.CanFloat():
		field.SetFloat(n)
	case field.CanInt():
		field.SetInt(int64(n))
	case field.Kind() == reflect.Bool:
		field.SetBool(n != 0)
	default:
		return false
	}
	return true
}
