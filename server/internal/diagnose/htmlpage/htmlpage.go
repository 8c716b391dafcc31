// Package htmlpage draws self-contained HTML pages, which have no script and load nothing, and saves pages.
package htmlpage

import (
	"embed"
	"html/template"
	"io"
)

//go:embed *.tmpl
var files embed.FS

func render(w io.Writer, name string, data any) error {
	t, err := template.ParseFS(files, "frame.tmpl", name)
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, name, data)
}
