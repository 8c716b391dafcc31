package tsql

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sqlc-dev/teesql/ast"
	"github.com/sqlc-dev/teesql/parser"
)

// secondOpinion is nil where teesql fails or panics.
func secondOpinion(sql string) *ast.Script {
	defer func() { _ = recover() }()
	script, err := parser.Parse(context.Background(), strings.NewReader(sql))
	if err != nil {
		return nil
	}
	return script
}

var readingStatements = strings.Fields(`Select DeclareVariable DeclareTableVariable DeclareCursor SetVariable
PredicateSet SetStatistics SetTransactionIsolationLevel SetCommand SetRowCount SetTextSize SetOffsets SetErrorLevel
SetIdentityInsert If While BeginEndBlock BeginEndAtomicBlock TryCatch Break Continue Return GoTo Label Print
RaiseError RaiseErrorLegacy Throw WaitFor Use LineNo OpenCursor FetchCursor CloseCursor DeallocateCursor
CloseSymmetricKey CloseMasterKey ReadText Dbcc Execute`)

// tableStatements are fine on a temporary table.
var tableStatements = strings.Fields(`Insert Update Delete Merge CreateTable DropTable TruncateTable CreateIndex
CreateColumnStoreIndex DropIndex CreateStatistics UpdateStatistics AlterTableAddTableElement AlterTableAlterColumn
AlterTableDropTableElement`)

var reportingProcedures = slices.Concat(HarmlessProcedures, PathProcedures, RegistryProcedures, describingProcedures,
	DatabaseProcedures["msdb"], DatabaseProcedures["rdsadmin"],
	[]string{"sp_configure", "sp_spaceused", "xp_servicecontrol"})

var execKeyword = regexp.MustCompile(`^(?i)EXEC(UTE)?[^\pL\pN\pM_@#$]`)

// findWrite names something in the SQL that teesql takes for more than a read.
func findWrite(sql string) (write string) {
	// teesql reads any stray word as a procedure call, where a server would see a syntax error.
	saysExec := func(node reflect.Value) bool {
		rest := utf16.Decode(utf16.Encode([]rune(sql))[node.FieldByName("StartOffset").Int():])
		return execKeyword.MatchString(string(rest))
	}
	invalid := false
	hashesAt := map[int]int{} // by offset, since the tree holds some names twice
	var statement reflect.Value
	walk(reflect.ValueOf(secondOpinion(sql)), func(node reflect.Value) {
		if strings.HasSuffix(node.Type().Name(), "Statement") {
			statement = node
		}
		switch found := node.Interface().(type) {
		case ast.Identifier:
			hashesAt[found.StartOffset] = strings.Count(found.Value, "#")
		case ast.StringLiteral:
			hashesAt[found.StartOffset] = strings.Count(found.Value, "#")
		case ast.ExecuteSpecification:
			invalid = invalid || !saysExec(node)
			write = cmp.Or(write, writeInCall(found))
		default:
			write = cmp.Or(write, writeOfKind(node), writeToTable(statement, node))
		}
	})
	skippedHashes := strings.Count(sql, "#")
	for _, count := range hashesAt {
		skippedHashes -= count
	}
	if invalid || skippedHashes > 0 {
		return ""
	}
	return write
}

func writeOfKind(node reflect.Value) string {
	kind, isStatement := strings.CutSuffix(node.Type().Name(), "Statement")
	if restore, ok := node.Interface().(ast.RestoreStatement); ok {
		isStatement = !slices.Contains([]string{"HeaderOnly", "FileListOnly", "LabelOnly"}, restore.Kind)
	}
	isUnknown := isStatement && !slices.Contains(readingStatements, kind) && !slices.Contains(tableStatements, kind)
	isRemote := strings.HasPrefix(kind, "OpenQuery") || strings.HasPrefix(kind, "OpenRowset")
	if isUnknown || isRemote || kind == "NextValueForExpression" {
		return kind
	}
	return ""
}

func writeToTable(statement, node reflect.Value) string {
	for _, field := range []string{"Target", "Into", "IntoTable", "OnName", "TableName"} {
		name := objectIn(node.FieldByName(field))
		if name == "" || strings.HasPrefix(name, "#") || lookupKeyword(name) != 0 || aliasesTemp(node, name) {
			continue
		}
		from := node.FieldByName("FromClause")
		if field != "Target" || !from.IsValid() || !from.IsNil() || !selectsFromTemp(commonTablesOf(statement), name) {
			return "a write to " + name
		}
	}
	return ""
}

func commonTablesOf(statement reflect.Value) (tables []ast.CommonTableExpression) {
	walk(statement.FieldByName("WithCtesAndXmlNamespaces"), func(node reflect.Value) {
		if table, ok := node.Interface().(ast.CommonTableExpression); ok && table.ExpressionName != nil {
			tables = append(tables, table)
		}
	})
	return tables
}

// selectsFromTemp reports whether the name is a common table expression over temporary tables alone.
func selectsFromTemp(tables []ast.CommonTableExpression, name string) bool {
	for i, table := range slices.Backward(tables) {
		query, isSelect := table.QueryExpression.(*ast.QuerySpecification)
		switch {
		case table.ExpressionName.Value != name:
			continue
		case table.QueryExpression == nil, isSelect && query.FromClause == nil:
			return true // teesql gave up on a syntax error
		case !isSelect:
			return false
		}
		onlyTemps := true
		walk(reflect.ValueOf(query.FromClause), func(node reflect.Value) {
			if _, ok := node.Interface().(ast.NamedTableReference); ok {
				source := objectIn(node)
				onlyTemps = onlyTemps && (strings.HasPrefix(source, "#") || selectsFromTemp(tables[:i], source))
			}
		})
		return onlyTemps
	}
	return false
}

func writeInCall(call ast.ExecuteSpecification) string {
	if call.LinkedServer != nil || call.ExecuteContext != nil {
		return "a call on another server or as another user"
	}
	switch entity := call.ExecutableEntity.(type) {
	case *ast.ExecutableStringList:
		return writeInText("", entity.Strings...)
	case *ast.ExecutableProcedureReference:
		name := strings.ToLower(objectIn(reflect.ValueOf(entity.ProcedureReference)))
		if name == "sp_executesql" && len(entity.Parameters) > 0 {
			return writeInExecuteSQL(entity.Parameters)
		}
		if name != "" && !slices.Contains(reportingProcedures, name) {
			return "a call of " + name
		}
	}
	return ""
}

func writeInExecuteSQL(arguments []*ast.ExecuteParameter) string {
	write := writeInText("", arguments[0].ParameterValue)
	if len(arguments) > 1 {
		if list, ok := arguments[1].ParameterValue.(*ast.StringLiteral); ok {
			// DECLARE stands in for the parentheses that the server puts round the list.
			declaration := "DECLARE " + strings.NewReplacer("(", " ", ")", " ").Replace(list.Value) + " "
			write = cmp.Or(write, writeInText(declaration, arguments[0].ParameterValue))
		}
	}
	return write
}

func writeInText(before string, parts ...ast.ScalarExpression) string {
	text, isLiteral := joinLiterals(parts...)
	if !isLiteral {
		return "SQL that is not literal"
	}
	return findWrite(before + text)
}

func joinLiterals(parts ...ast.ScalarExpression) (text string, isLiteral bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *ast.StringLiteral:
			text += part.Value
		case *ast.BinaryExpression:
			joined, isLiteral := joinLiterals(part.FirstExpression, part.SecondExpression)
			if !isLiteral || part.BinaryExpressionType != "Add" {
				return "", false
			}
			text += joined
		default:
			return "", false
		}
	}
	return text, true
}

// objectIn names the first object in v. A bare @name is a variable, whatever teesql makes of it.
func objectIn(v reflect.Value) (name string) {
	walk(v, func(node reflect.Value) {
		object, ok := node.Interface().(ast.SchemaObjectName)
		if !ok || object.BaseIdentifier == nil || name != "" {
			return
		}
		if base := object.BaseIdentifier; base.QuoteType != "NotQuoted" || !strings.HasPrefix(base.Value, "@") {
			name = base.Value
		}
	})
	return name
}

func aliasesTemp(statement reflect.Value, name string) (found bool) {
	walk(statement.FieldByName("FromClause"), func(node reflect.Value) {
		if from, ok := node.Interface().(ast.FromClause); ok && len(from.TableReferences) == 0 {
			found = true // teesql gave up on a syntax error
		}
		alias := node.FieldByName("Alias")
		if alias.IsValid() && !alias.IsNil() && alias.Interface().(*ast.Identifier).Value == name {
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
	for _, sql := range []string{
		"DELETE t", "IF 1 = 1 UPDATE t SET a = 1", "SELECT 1 a INTO t", "EXEC p", "KILL 5", "SELECT NEXT VALUE FOR s",
		"EXEC (@x)", "EXEC ('DEL' + 'ETE t')", "EXEC ('SELECT 1') AT s", "EXEC ('INSERT #t SELECT 1 DELETE t')",
		"EXEC sp_executesql N'EXEC (''DELETE t'')'", "EXEC sp_executesql N'SELECT 1', N'@a int) DELETE t --'",
		"WITH c AS (SELECT * FROM t) DELETE c", "WITH c AS (SELECT * FROM #t) DELETE c FROM t c",
		"WITH c AS (SELECT * FROM #t JOIN t ON 1 = 1) DELETE c", "RESTORE DATABASE d FROM DISK = 'a'",
		"SELECT 1 a INTO [@t]", "SELECT a INTO #a FROM #b JOIN #c ON 1 = 1 UPDATE t SET a = 1 FROM #a x",
	} {
		if findWrite(sql) == "" {
			t.Errorf("found no write in %q", sql)
		}
	}
}
