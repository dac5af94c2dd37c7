package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// MaxRecord is the size of the largest lock file, or other record of an init.
const MaxRecord = 16 << 20

// OnlyFiles tells whether a tree holds nothing but directories and regular files.
func OnlyFiles(dir string) bool {
	return filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !d.Type().IsRegular() {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// ReadWithin returns a small file that no link puts outside dir, or nil if there is none.
func ReadWithin(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := ReadFile(root.OpenFile, name, MaxRecord)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// ReadFile neither waits for a pipe nor reads past a limit.
func ReadFile(open func(string, int, fs.FileMode) (*os.File, error), name string, limit int64) ([]byte, error) {
	f, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", name, limit>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// IsConfigFile reports whether OpenTofu would read a folder's entry as configuration.
func IsConfigFile(e os.DirEntry) bool {
	ext := filepath.Ext(strings.TrimSuffix(e.Name(), ".json"))
	return !e.IsDir() && !strings.HasPrefix(e.Name(), ".") && (ext == ".tf" || ext == ".tofu")
}
