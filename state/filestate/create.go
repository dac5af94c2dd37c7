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
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	tempDir = ".tmp"
	tempAge = time.Hour // untouched for this long, a temporary file is a crashed writer's
)

// Create implements [state.Backend]. Now and then it also removes the temporary
// files of writers that crashed.
func (b *Backend) Create(ctx context.Context, name string, content io.Reader) error {
	path, err := b.path(ctx, name)
	if err != nil {
		return err
	}
	if _, err = os.Lstat(path); err == nil {
		err = fs.ErrExist
	} else {
		err = b.create(path, content)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Whoever made the name, the caller may build on it, so it must last.
	if err := syncDir(filepath.Dir(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil {
		return state.ErrExists
	}
	return nil
}

func (b *Backend) create(path string, content io.Reader) error {
	dir := filepath.Join(b.root, tempDir)
	temp, err := os.CreateTemp(dir, "")
	if errors.Is(err, fs.ErrNotExist) {
		if err = b.makeDir(dir); err == nil {
			temp, err = os.CreateTemp(dir, "")
		}
	}
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	b.seen.Store(true)
	b.sweep(dir)
	if _, err = io.Copy(temp, content); err == nil {
		err = temp.Sync()
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken. A Delete may remove the directory at any time.
	err = os.Link(temp.Name(), path)
	for attempt := 0; errors.Is(err, fs.ErrNotExist) && attempt < 100; attempt++ {
		if err = b.makeDir(filepath.Dir(path)); err == nil {
			err = os.Link(temp.Name(), path)
		}
	}
	if _, link := errors.AsType[*os.LinkError](err); link && (errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission)) {
		return fmt.Errorf("%w (a store needs a writable file system with hard links)", err)
	}
	return err
}

// makeDir makes dir and its parents, durably, but never again a root that has vanished.
func (b *Backend) makeDir(dir string) error {
	if dir == b.root {
		if err := b.checkRoot(); err != nil {
			return err
		}
	}
	parent := filepath.Dir(dir)
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = b.makeDir(parent); err == nil {
			err = os.Mkdir(dir, 0o700)
		}
	}
	if err == nil && dir == b.root {
		// A store holds secrets and often lies in a repository.
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call; NTFS journals names
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// sweep cannot lose data: a writer whose temporary file is gone fails to link it.
func (b *Backend) sweep(dir string) {
	now, last := time.Now(), b.swept.Load()
	if now.Sub(time.Unix(last, 0)) < tempAge || !b.swept.CompareAndSwap(last, now.Unix()) {
		return
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && now.Sub(info.ModTime()) > tempAge {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
