package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// habit says what is hard to read about a node, or "". No linter that we run has these rules.
func habit(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		return hiddenEffect(node.Init)
	case *ast.SwitchStmt:
		return hiddenEffect(node.Init)
	case *ast.AssignStmt:
		if node.Tok == token.ASSIGN && len(node.Rhs) > 1 && !isSwap(node) {
			return "several assignments on one line; give each its own"
		}
	case *ast.MapType:
		if types.ExprString(node.Key) == "bool" {
			return "a map by bool; write an if"
		}
	}
	return ""
}

// hiddenEffect lets a condition declare what it tests, and nothing else.
func hiddenEffect(init ast.Stmt) string {
	if assignment, ok := init.(*ast.AssignStmt); init == nil || ok && assignment.Tok == token.DEFINE {
		return ""
	}
	return "an effect inside a condition; put it on the line before"
}

func isSwap(a *ast.AssignStmt) bool {
	same := func(x, y ast.Expr) bool { return types.ExprString(x) == types.ExprString(y) }
	return len(a.Rhs) == 2 && same(a.Lhs[0], a.Rhs[1]) && same(a.Lhs[1], a.Rhs[0])
}

func habitsIn(t *testing.T, path string, source any) (found []string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, 0)
	check(t, err)
	for node := range ast.Preorder(file) {
		if text := habit(node); text != "" {
			found = append(found, positions.Position(node.Pos()).String()+": "+text)
		}
	}
	return found
}

func TestOneEffectToALine(t *testing.T) {
	check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			for _, problem := range habitsIn(t, path, nil) {
				t.Error(problem)
			}
		}
		return err
	}))
}

func TestTheStyleCheckCanFail(t *testing.T) {
	const source = `package p; func f() { if a = 1; b {}; switch g(); {}; a, b = 1, 2; _ = map[bool]int{}; a, b = b, a; if c := 1; c > 0 {} }`
	equal(t, len(habitsIn(t, "sample.go", source)), 4)
}
