// Package filestate keeps a store in a directory.
//
// Any number of processes on one machine may share it. A file is synced before it gets its
// name, and only its owner can read it. The file system must support hard links.
package filestate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/nigari-dev/nigari/state"
)

// A Backend is a directory, as a [state.Backend].
type Backend struct {
	root  string
	seen  atomic.Bool  // the root has existed, so its absence is a fault
	swept atomic.Int64 // when temporary files were last swept, in Unix seconds
}

// Open returns the backend for dir. It creates nothing until something is written.
func Open(dir string) (*Backend, error) {
	if dir == "" {
		return nil, errors.New("the store's directory has no name")
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &Backend{root: root}
	if err := b.checkRoot(); err != nil {
		return nil, err
	}
	return b, nil
}

// Dir returns the directory's absolute path.
func (b *Backend) Dir() string { return b.root }

// checkRoot tells a directory that is yet to be made from one that was moved or unmounted.
func (b *Backend) checkRoot() error {
	info, err := os.Stat(b.root)
	switch {
	case errors.Is(err, fs.ErrNotExist) && b.seen.Load():
		return fmt.Errorf("the store's directory %s is gone", b.root)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("the store %s is not a directory", b.root)
	}
	b.seen.Store(true)
	return nil
}

func (b *Backend) path(ctx context.Context, name string) (string, error) {
	local, err := filepath.Localize(name)
	// Windows drops a dot at the end of a directory's name.
	if err != nil || name[0] == '.' || runtime.GOOS == "windows" && strings.Contains(name, "./") {
		return "", fmt.Errorf("%w name %q: it cannot be a file in the store", state.ErrInvalid, name)
	}
	return filepath.Join(b.root, local), ctx.Err()
}

// Open implements [state.Backend].
func (b *Backend) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	path, err := b.path(ctx, name)
	if err != nil {
		return nil, state.Object{}, err
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = b.checkRoot(); err == nil {
			err = state.ErrNotFound
		}
	}
	if err != nil {
		return nil, state.Object{}, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, state.Object{}, err
	}
	return f, state.Object{Name: name, Size: info.Size(), Time: info.ModTime()}, nil
}

// Delete implements [state.Backend]. It also removes the directories that it leaves empty.
func (b *Backend) Delete(ctx context.Context, name string) error {
	path, err := b.path(ctx, name)
	if err != nil {
		return err
	}
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return b.checkRoot()
	} else if err != nil {
		return err
	}
	for dir := filepath.Dir(path); dir != b.root && removeEmptyDir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

// removeEmptyDir, unlike os.Remove, leaves a symbolic link to a directory alone.
func removeEmptyDir(dir string) error { return syscall.Rmdir(dir) }
