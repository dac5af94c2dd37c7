package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// The limits of a file system that is loaded.
const (
	maxTreeBytes   = 512 << 20
	maxTreeEntries = 100_000
)

// LoadFS is [Load] for slash paths in a file system, which the manifests cannot leave: a module, a
// file or a link that lies outside it is a fault, and so is a Secret's from.env. Objects that name
// no namespace get the one given, or "default". The bundle holds its snapshots in memory.
func LoadFS(fsys fs.FS, namespace string, paths ...string) *workspace.Bundle {
	return withCopy(fsys, func(root string) (*manifest.Set, error) {
		var onDisk []string
		for _, name := range paths {
			if !fs.ValidPath(name) {
				return nil, fmt.Errorf("%q is not a path in the file system", name)
			}
			onDisk = append(onDisk, filepath.Join(root, name))
		}
		return manifest.Load(onDisk, manifest.Options{Namespace: namespace})
	})
}

// BundleFS is [LoadFS] for Workspaces that were built in Go. Their paths, such as a module's
// source "./postgres", start at the top of the file system. It does not change its arguments.
func BundleFS(fsys fs.FS, workspaces ...*manifest.Workspace) *workspace.Bundle {
	return withCopy(fsys, func(root string) (*manifest.Set, error) {
		set := &manifest.Set{}
		for _, given := range workspaces {
			ws := *given
			ws.APIVersion, ws.Kind, ws.Origin.Dir = manifest.APIVersion, manifest.KindWorkspace, root
			set.Workspaces = append(set.Workspaces, &ws)
		}
		return set, nil
	})
}

// withCopy makes a bundle from a copy on disk, so that a module is packed by the same code, and
// to the same digest, as from a folder.
func withCopy(fsys fs.FS, read func(root string) (*manifest.Set, error)) *workspace.Bundle {
	temporary, err := os.MkdirTemp("", "nigari-fs")
	if err == nil {
		defer os.RemoveAll(temporary)
		temporary, err = filepath.EvalSymlinks(temporary)
	}
	root := filepath.Join(temporary, "module") // a module at the top sees this as its folder's name
	if err == nil {
		err = copyTree(fsys, root)
	}
	if err != nil {
		return bundle(nil, fmt.Errorf("reading the file system: %w", err), reach{})
	}
	set, err := read(root)
	b := bundle(set, err, reach{root: root})
	holdSnapshots(b)
	forgetCopy(b, root)
	return b
}

func copyTree(fsys fs.FS, dir string) error {
	// The folder .git marks the top of a repository, beyond which a module's paths are not followed.
	if err := os.MkdirAll(filepath.Join(dir, ".git"), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var links []string
	entries, room := 0, int64(maxTreeBytes)
	err = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case err != nil:
			return err
		case entries > maxTreeEntries:
			return fmt.Errorf("it has more than %d files and folders", maxTreeEntries)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			return root.MkdirAll(name, 0o755)
		case entry.Type() == fs.ModeSymlink:
			links = append(links, name)
			target, err := fs.ReadLink(fsys, name)
			if err != nil {
				return err
			}
			return root.Symlink(target, name)
		case !entry.Type().IsRegular():
			return nil
		}
		size, err := copyFile(fsys, name, root, room)
		room -= size
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range links {
		if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the link %s leads outside it, or in a circle", name)
		}
	}
	return nil
}

func copyFile(fsys fs.FS, name string, root *os.Root, room int64) (size int64, err error) {
	from, err := fsys.Open(name)
	if err != nil {
		return 0, err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return 0, err
	}
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode().Perm()&0o111)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(to, io.LimitReader(from, room+1))
	if size > room {
		err = fmt.Errorf("it holds more than %d MiB", maxTreeBytes>>20)
	}
	return size, errors.Join(err, to.Close())
}

// holdSnapshots reads each snapshot now, since the copy is about to go.
func holdSnapshots(b *workspace.Bundle) {
	for digest, open := range b.Snapshots {
		var data strings.Builder
		r, err := open()
		if err == nil {
			_, err = io.Copy(&data, r)
			r.Close()
		}
		b.Snapshots[digest] = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(data.String())), err }
	}
}

// forgetCopy has origins and faults name files as the file system does.
func forgetCopy(b *workspace.Bundle, root string) {
	relative := strings.NewReplacer(root+string(filepath.Separator), "", root, ".", filepath.Dir(root), "..").Replace
	for _, o := range b.Set.Objects() {
		origin := manifest.HeaderOf(o).Origin
		origin.File, origin.Dir = filepath.ToSlash(relative(origin.File)), ""
	}
	for _, fault := range b.Faults {
		fault.File, fault.Message = filepath.ToSlash(relative(fault.File)), relative(fault.Message)
	}
}
