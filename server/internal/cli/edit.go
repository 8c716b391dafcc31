package cli

import (
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/browser"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/htmlpage"
	"github.com/sqlfleet/mcp-sqlserver/web"
)

type editCommand struct{}

func (editCommand) Run(a *app) error {
	file, err := a.fileToEdit()
	if err != nil {
		return err
	}
	program, _ := os.Executable()
	if os.Getenv(config.PackageVariable) != "" {
		program = "" // npm's cache is no place to point an agent at
	}
	editor := web.Editor
	for name, value := range map[string]string{"file": file, "program": program} {
		tag := `<meta name="` + name + `" content="`
		editor = strings.Replace(editor, tag, tag+html.EscapeString(value), 1)
	}
	// Always the same place, so that the browser remembers the last file.
	path := filepath.Join(config.UserDir(), "connections.html")
	if err := os.MkdirAll(config.UserDir(), 0o700); err != nil {
		return err
	}
	if err := htmlpage.Save(path, []byte(editor)); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "In the editor, open: %s\n", file)
	if browser.OpenFile(path) != nil {
		fmt.Fprintf(a.stdout, "No browser started. The editor is: %s\n", path)
	}
	return nil
}

// fileToEdit makes a missing file, so that it is private from the start.
func (a *app) fileToEdit() (string, error) {
	source, err := config.Locate(a.Connections)
	if err == nil && source.Path == "" {
		return "", fmt.Errorf("the connections come from %s, not from a file; name one with -c", source)
	} else if err == nil {
		return source.Path, nil
	}
	path, _ := config.ExplicitPath(a.Connections)
	if path == "" {
		path = config.UserPath()
	}
	if err := config.WriteStarter(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return path, nil
}
