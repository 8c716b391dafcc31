package tsql

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"
)

// FuzzGuard asks an independent parser about everything that the guard passes.
func FuzzGuard(f *testing.F) {
	cases := guardCases(f)
	for _, sql := range slices.Concat(cases.Allow, cases.Refuse) {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		script, err := Parse(sql)
		if err != nil || len(sql) > 2000 {
			return
		}
		_ = CheckPlanOnly(script) // these must only not panic
		if CheckReversible(script) == nil {
			_, _ = SingleModification(script)
		}
		if Guard(script, nil).Refusal != nil {
			return
		}
		for _, batch := range script.Batches {
			if !passes(batch.InTransaction("PRINT 1; ")) {
				t.Fatalf("%q does not pass as it is sent", sql)
			}
			if write := findWrite(batch.InTransaction("")); write != "" {
				t.Fatalf("the guard passed %q, in which teesql finds %s", sql, write)
			}
		}
	})
}

// secondOpinion is nil where teesql fails, panics or loops.
func secondOpinion(sql string) *ast.Script {
	parsed := make(chan *ast.Script, 1)
	go func() {
		defer close(parsed)
		defer func() { _ = recover() }()
		if script, err := parser.Parse(context.Background(), strings.NewReader(sql)); err == nil {
			parsed <- script
		}
	}()
	select {
	case script := <-parsed:
		return script
	case <-time.After(time.Second):
		return nil
	}
}

var readingStatements = strings.Fields(`Select DeclareVariable DeclareTableVariable DeclareCursor SetVariable PredicateSet
SetStatistics SetTransactionIsolationLevel SetCommand SetRowCount SetTextSize SetOffsets SetErrorLevel SetIdentityInsert
If While BeginEndBlock BeginEndAtomicBlock TryCatch Break Continue Return GoTo Label Print RaiseError RaiseErrorLegacy Throw WaitFor Use LineNo
OpenCursor FetchCursor CloseCursor DeallocateCursor CloseSymmetricKey CloseMasterKey ReadText Dbcc Execute`)

// tableStatements are fine on a temporary table.
var tableStatements = strings.Fields(`Insert Update Delete Merge CreateTable DropTable TruncateTable CreateIndex
CreateColumnStoreIndex DropIndex CreateStatistics UpdateStatistics AlterTableAddTableElement AlterTableAlterColumn AlterTableDropTableElement`)

var execKeyword = regexp.MustCompile(`^(?i)EXEC(UTE)?[^\pL\pN\pM_@#$]`)

func findWrite(sql string) (write string) {
	// teesql reads any stray word as a procedure call, where a server would see a syntax error.
	saysExec := func(node reflect.Value) bool {
		rest := utf16.Decode(utf16.Encode([]rune(sql))[node.FieldByName("StartOffset").Int():])
		return execKeyword.MatchString(string(rest))
	}
	invalid, tempsSeen := false, 0
	walk(reflect.ValueOf(secondOpinion(sql)), func(node reflect.Value) {
		if id, ok := node.Interface().(ast.Identifier); ok && strings.HasPrefix(id.Value, "#") {
			tempsSeen++
		}
		kind, isStatement := strings.CutSuffix(node.Type().Name(), "Statement")
		switch {
		case isStatement && !slices.Contains(readingStatements, kind) && !slices.Contains(tableStatements, kind):
			write = kind
		case kind == "NextValueForExpression", kind == "ExecutableStringList", strings.HasPrefix(kind, "OpenQuery"), strings.HasPrefix(kind, "OpenRowset"):
			write = kind
		case kind == "ExecuteSpecification" && !saysExec(node):
			invalid = true
		case kind == "ExecuteSpecification":
			node = reflect.Indirect(node.FieldByName("ExecutableEntity").Elem())
			if !node.IsValid() {
				return
			}
			if name := strings.ToLower(objectIn(node.FieldByName("ProcedureReference"))); name != "" && !slices.Contains(HarmlessProcedures, name) && OneArgumentProcedures[name] == "" {
				write = "a call of " + name
			}
		}
		for _, field := range []string{"Target", "Into", "IntoTable", "OnName", "TableName"} {
			if name := objectIn(node.FieldByName(field)); name != "" && !strings.HasPrefix(name, "#") && lookupKeyword(name) == 0 && !aliasesTemp(node, name) {
				write = "a write to " + name
			}
		}
	})
	if skippedInput := tempsSeen < strings.Count(sql, "#"); invalid || skippedInput {
		return ""
	}
	return write
}

func objectIn(v reflect.Value) (name string) {
	walk(v, func(node reflect.Value) {
		if object, ok := node.Interface().(ast.SchemaObjectName); ok && object.BaseIdentifier != nil && name == "" {
			name = object.BaseIdentifier.Value
		}
	})
	return name
}

func aliasesTemp(statement reflect.Value, name string) (found bool) {
	walk(statement.FieldByName("FromClause"), func(node reflect.Value) {
		if from, ok := node.Interface().(ast.FromClause); ok && len(from.TableReferences) == 0 {
			found = true // teesql gave up on a syntax error
		}
		if alias := node.FieldByName("Alias"); alias.IsValid() && !alias.IsNil() && alias.Interface().(*ast.Identifier).Value == name {
			table := objectIn(node)
			found = found || table == "" || strings.HasPrefix(table, "#")
		}
	})
	return found
}

func walk(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		visit(v)
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				walk(v.Field(i), visit)
			}
		}
	}
}

// The second opinion must be able to object, or the fuzzer proves nothing.
func TestSecondOpinionFindsWrites(t *testing.T) {
	for _, sql := range []string{"DELETE t", "IF 1 = 1 UPDATE t SET a = 1", "SELECT 1 a INTO t", "EXEC p", "EXEC ('x')", "KILL 5", "SELECT NEXT VALUE FOR s"} {
		if findWrite(sql) == "" {
			t.Errorf("found no write in %q", sql)
		}
	}
}
