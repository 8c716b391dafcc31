// Package htmlpage draws an execution plan or a review of servers as one HTML file, which has no script
// and loads nothing. It also saves the program's pages without overwriting any other file.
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
