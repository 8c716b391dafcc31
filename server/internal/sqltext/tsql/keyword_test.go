package tsql

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestIsKnowsAnyWord(t *testing.T) {
	script := mustParse(t, "SET context_info banana [banana] 'banana' ban\u212Ao")
	for i, want := range []bool{false, true, true, false, false, false} {
		if got := script.Batches[0].Is(i, "CONTEXT_INFO", "BANANA", "BANKO"); got != want {
			t.Errorf("token %d: got %t", i, got)
		}
	}
	if !script.Mentions("BANANA") {
		t.Error("Mentions misses a word that is no keyword")
	}
}

// Token.Keyword is "" for a word outside the table, so a case or comparison that names one would
// never match. Is takes any word, but a keyword only in upper case.
func TestSourceComparesOnlyWordsThatCanMatch(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	upperWord := regexp.MustCompile(`^[A-Z][A-Z_]*[A-Z]$`)
	positions, compared := token.NewFileSet(), 0
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			for _, word := range comparedWords(node) {
				compared++
				if upperWord.MatchString(word) && lookupKeyword(word) == 0 {
					t.Errorf("%s: %s is not in the keyword table", positions.Position(node.Pos()), word)
				}
			}
			for _, word := range wordsGivenToIs(node) {
				if word != strings.ToUpper(word) {
					t.Errorf("%s: %s is not in upper case", positions.Position(node.Pos()), word)
				}
			}
		}
	}
	if compared < 50 {
		t.Errorf("found only %d comparisons", compared)
	}
}

func comparedWords(node ast.Node) []string {
	switch node := node.(type) {
	case *ast.CaseClause:
		return stringsAmong(node.List...)
	case *ast.BinaryExpr:
		return stringsAmong(node.X, node.Y)
	}
	return nil
}

func wordsGivenToIs(node ast.Node) []string {
	if call, ok := node.(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Is" {
			return stringsAmong(call.Args...)
		}
	}
	return nil
}

func stringsAmong(expressions ...ast.Expr) (found []string) {
	for _, expression := range expressions {
		if literal, ok := expression.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			found = append(found, strings.Trim(literal.Value, `"`))
		}
	}
	return found
}
