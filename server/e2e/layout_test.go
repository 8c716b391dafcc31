package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers go from the top down. A package may import only those on later lines.
var layers = []string{
	"cli",
	"team",
	"serve",
	"audit",
	"tools",
	"diagnose demo",
	"fleet explain page",
	"catalog",
	"mssql postgres sqlite showplan deadlock review",
	"stepwise",
	"engine/pool engine/dial",
	"engine",
	"config xmltree",
	"dialect exports finding",
	"tsql result waits near lazy",
}

func TestImportsFlowOneWay(t *testing.T) {
	const internal = "github.com/sqlfleet/mcp-sqlserver/server/internal/"
	layerOf := func(pkg string) int {
		return slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), pkg) })
	}
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "..").Output()
	check(t, err)
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg, ours := strings.CutPrefix(paths[0], internal)
		if !ours {
			continue
		}
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in the binary, but in no layer", pkg)
		}
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, internal)
			if ours && layerOf(imported) <= layerOf(pkg) || strings.Contains(path, "go-mssqldb") && pkg != "mssql" {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}
