package savedxml

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/xmltree"
)

// Path undoes what copying does to a path: quotes, a file: URL, the escapes of a dragged file.
func Path(pasted string) string {
	// Windows' Properties dialog copies marks of direction, and PowerShell puts & before a dragged file.
	path := strings.Trim(pasted, " \t\r\n\u202A\u202C")
	path = strings.TrimPrefix(path, "& ")
	for _, quotes := range []struct{ open, close string }{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}} {
		inner, opened := strings.CutPrefix(path, quotes.open)
		inner, closed := strings.CutSuffix(inner, quotes.close)
		if opened && closed {
			path = inner
		}
	}
	if link, err := url.Parse(path); err == nil && link.Scheme == "file" && link.Path != "" {
		return pathOfLink(link)
	}
	if runtime.GOOS != "windows" {
		return strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")").Replace(path)
	}
	return path
}

func pathOfLink(link *url.URL) string {
	if link.Host != "" && link.Host != "localhost" {
		return "//" + link.Host + link.Path
	}
	if onDrive := link.Path[1:]; len(filepath.VolumeName(onDrive)) == len("C:") {
		return onDrive
	}
	return link.Path
}

// File reads a saved file.
func File(path string, longestText int) (*Document, error) {
	d, err := readFile(config.Absolute(path), longestText)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot explain %.300s: %w", path, err)
	}
	return d, nil
}

func readFile(path string, longestText int) (*Document, error) {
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
	return Read(f, longestText)
}

// Read is Text for a stream of bytes.
func Read(r io.Reader, longestText int) (*Document, error) {
	content, err := io.ReadAll(io.LimitReader(r, xmltree.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > xmltree.MaxBytes {
		return nil, xmltree.ErrTooLarge
	}
	content, err = config.DecodeText(content)
	if err != nil {
		return nil, err
	}
	return Text(string(content), longestText)
}
