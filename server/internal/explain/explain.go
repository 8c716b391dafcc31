// Package explain opens a saved plan or deadlock graph, whichever it is.
package explain

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/xmltree"
)

// Document is a plan or some deadlocks.
type Document struct {
	Plan      *showplan.Plan
	Deadlocks []*deadlock.Deadlock
}

// Options say how much to keep of a deadlock's statements.
const (
	BriefText = 400
	WholeText = xmltree.MaxBytes
)

// Text reads XML. Its error quotes nothing from it.
func Text(xml string, longestText int) (*Document, error) {
	tree, err := xmltree.Parse(xml, slices.Concat(deadlock.Roots, []string{showplan.Root})...)
	if err != nil {
		return nil, err
	}
	d := new(Document)
	// An extended event may carry a plan.
	if tree.Child(showplan.Root) != nil || tree.First("deadlock") == nil && tree.First(showplan.Root) != nil {
		d.Plan, err = showplan.FromTree(tree)
	} else {
		d.Deadlocks, err = deadlock.FromTree(tree, longestText)
	}
	return d, err
}

// File reads a saved file.
func File(path string, longestText int) (*Document, error) {
	content, err := read(config.Absolute(path))
	var d *Document
	if err == nil {
		d, err = Text(string(content), longestText)
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot explain %.300s: %w", path, err)
	}
	return d, nil
}

func read(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe or a device could wait for ever
		return nil, errors.New("it is not a plain file")
	case info.Size() > xmltree.MaxBytes:
		return nil, xmltree.ErrTooLarge
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, xmltree.MaxBytes))
	if err != nil {
		return nil, err
	}
	return config.DecodeText(content)
}

// Against says what changed from this plan to another.
func (d *Document) Against(other *Document) ([]showplan.Change, error) {
	if d.Plan == nil || other.Plan == nil {
		return nil, errors.New("only two plans can be compared, not deadlock graphs")
	}
	return showplan.Compare(d.Plan, other.Plan), nil
}
