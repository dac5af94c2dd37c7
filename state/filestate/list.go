package filestate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
)

// List implements [state.Backend]. It reads only the directories that can hold a match.
func (b *Backend) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	dir, _ := path.Split(prefix)
	if _, err := b.path(ctx, dir+"a"); err != nil {
		return nil, err
	}
	l := lister{root: b.root, prefix: prefix, after: after, limit: limit}
	if err := l.walk(ctx, dir); err != nil {
		return nil, err
	}
	if len(l.found) == 0 {
		return nil, b.checkRoot()
	}
	b.seen.Store(true)
	return l.found, nil
}

type lister struct {
	root, prefix, after string
	limit               int
	found               []state.Object
}

func (l *lister) walk(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	names, err := l.read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range names {
		if l.limit > 0 && len(l.found) == l.limit {
			break
		}
		if strings.HasSuffix(name, "/") {
			err = l.walk(ctx, name)
		} else {
			err = l.add(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read returns the names in dir that may match, in order. Those of directories end in a slash.
func (l *lister) read(dir string) ([]string, error) {
	f, err := os.Open(filepath.Join(l.root, dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	files, err := f.ReadDir(-1)
	names := make([]string, 0, len(files))
	for _, file := range files {
		name := dir + file.Name()
		if file.IsDir() {
			name += "/"
		}
		if name[0] != '.' && strings.HasPrefix(name, l.prefix) && (name > l.after || file.IsDir() && strings.HasPrefix(l.after, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

func (l *lister) add(name string) error {
	// A file that has just been deleted is listed all the same. To leave it out could
	// hide both a log's old entries and the new ones that replaced them.
	o := state.Object{Name: name, Time: time.Now()}
	if info, err := os.Stat(filepath.Join(l.root, name)); err == nil {
		o.Size, o.Time = info.Size(), info.ModTime()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l.found = append(l.found, o)
	return nil
}
