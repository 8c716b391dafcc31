package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the folders of server/internal, from the top down. A package may import only those of
// its own folder, and those on later lines.
var layers = []string{
	"cli",
	"serve",
	"tools demo",
	"audit fleet diagnose",
	"catalog",
	"engine",
	"config exports result",
	"sqltext",
	"support",
}

// onlyImporters keeps what is particular to one engine in its own place.
var onlyImporters = map[string]string{
	"github.com/microsoft/go-mssqldb": "engine/sqlserver",
	"github.com/jackc/pgx":            "engine/postgres",
	"github.com/ncruces/go-sqlite3":   "engine/sqlite",
}

const internal = "github.com/sqlfleet/mcp-sqlserver/server/internal/"

func folderOf(pkg string) string {
	folder, _, _ := strings.Cut(pkg, "/")
	return folder
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), folderOf(pkg)) })
}

func mayImport(pkg, path string) bool {
	for prefix, importers := range onlyImporters {
		if strings.HasPrefix(path, prefix) && !slices.Contains(strings.Fields(importers), pkg) {
			return false
		}
	}
	imported, ours := strings.CutPrefix(path, internal)
	return !ours || folderOf(imported) == folderOf(pkg) || layerOf(imported) > layerOf(pkg)
}

func TestImportsFlowOneWay(t *testing.T) {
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
			if !mayImport(pkg, path) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}
