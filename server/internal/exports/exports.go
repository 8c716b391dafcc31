// Package exports makes files in the export folder: private, never overwriting, and visible only
// once they are complete.
package exports

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
)

// File is an export under way.
type File struct {
	*os.File
	path string
}

// Create starts a file whose name begins with the label. Discard must be deferred.
func Create(dir, label, extension string) (*File, error) {
	safe := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, label))
	name := fmt.Sprintf("%s-%s-%s.%s", strings.TrimLeft(string(safe[:min(len(safe), 40)]), "-"),
		time.Now().Format("20060102-150405"), strings.ToLower(rand.Text()[:12]), extension)
	err := os.MkdirAll(dir, 0o700)
	var f *os.File
	if err == nil {
		f, err = os.OpenFile(filepath.Join(dir, "."+name+".partial"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the export folder: %w", err)
	}
	return &File{f, filepath.Join(dir, name)}, nil
}

// Complete gives the file its name, which is random enough to be nobody else's.
func (f *File) Complete() (path string, _ error) {
	if err := f.Close(); err != nil {
		return "", err
	}
	return f.path, os.Rename(f.Name(), f.path)
}

// Discard removes the file, unless it is complete.
func (f *File) Discard() { _ = errors.Join(f.Close(), os.Remove(f.Name())) }

// Save writes a whole file.
func Save(dir, label, extension, content string) (path string, _ error) {
	f, err := Create(dir, label, extension)
	if err != nil {
		return "", err
	}
	defer f.Discard()
	if _, err := f.WriteString(content); err != nil {
		return "", err
	}
	return f.Complete()
}
