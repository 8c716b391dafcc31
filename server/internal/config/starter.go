package config

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
)

//go:embed starter.jsonc
var starter []byte

// WriteStarter creates a commented, private file. If the file exists, it fails with fs.ErrExist.
func WriteStarter(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(starter)
	return errors.Join(err, f.Close())
}
