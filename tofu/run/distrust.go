package run

// A run can put anything in its directory, and its supervisor has rights that it
// lacks. No process of an isolated run outlives its command, so what these checks
// find between two commands holds until the next.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxRecord is the size of the largest lock file, or other record of an init.
const maxRecord = 16 << 20

// checkModuleDir comes before anything is written to the module's directory.
func (r *Run) checkModuleDir() error {
	if resolved, err := filepath.EvalSymlinks(r.moduleDir); err != nil || !within(r.dir.path(r.layout.tree), resolved) {
		return fmt.Errorf("the module has no directory %s", r.spec.Module.Dir)
	}
	return nil
}

// checkDataDir refuses a link wherever init makes a directory.
func (r *Run) checkDataDir() error {
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	for _, pattern := range []string{dataDir, modulesDir, providersLinks, providersLinks + "/*", providersLinks + "/*/*", providersLinks + "/*/*/*", providersLinks + "/*/*/*/*"} {
		names := []string{pattern}
		if filepath.Base(pattern) == "*" {
			names, _ = fs.Glob(os.DirFS(r.moduleDir), pattern) // the pattern is valid
		}
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(r.moduleDir, name)); err == nil && !info.IsDir() {
				return fmt.Errorf("init left %s, which is not a directory", name)
			}
		}
	}
	return nil
}

// onlyFiles tells whether a tree holds nothing but directories and regular files.
func onlyFiles(dir string) bool {
	return filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !d.Type().IsRegular() {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// readWithin returns a small file that no link puts outside dir, or nil if there is none.
func readWithin(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := readFile(root.OpenFile, name, maxRecord)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// readFile neither waits for a pipe nor reads past a limit.
func readFile(open func(string, int, fs.FileMode) (*os.File, error), name string, limit int64) ([]byte, error) {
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
