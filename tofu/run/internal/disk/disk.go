package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// HashOf returns a name for a list of strings, bytes, numbers and lists of strings.
func HashOf(parts ...any) string {
	h := sha256.New()
	fmt.Fprintf(h, "%#v", parts)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// CopyTree makes a writable copy of a tree, with its run bits and links. Its modes do not
// depend on the umask, since an archive that a module makes of its files records them.
func CopyTree(to, from string) error { return replicate(to, from, copyFile) }

// ShareTree is copyTree for files that never change, which it links where it can.
func ShareTree(to, from string) error {
	return replicate(to, from, func(to, from string) error {
		if os.Link(from, to) == nil {
			return nil
		}
		return copyFile(to, from)
	})
}

func replicate(to, from string, file func(to, from string) error) error {
	return filepath.WalkDir(from+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		rel, err := filepath.Rel(from, path)
		if err != nil {
			return err
		}
		target := filepath.Join(to, rel)
		switch {
		case d.IsDir():
			return makeDir(target)
		case d.Type() == fs.ModeSymlink:
			link, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case d.Type().IsRegular():
			return file(target, path)
		}
		return fmt.Errorf("%s is not a file, a directory or a link", path)
	})
}

// makeDir leaves a directory that exists as it is.
func makeDir(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

func copyFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(mode), out.Close())
}

// RemoveTree is [os.RemoveAll] that copes with directories made read-only.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if root, err := os.OpenRoot(filepath.Dir(dir)); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), filepath.Base(dir), func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				_ = root.Chmod(path, 0o700) // RemoveAll reports what this could not mend
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}

// RemoveFile succeeds if there is no such file.
func RemoveFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ReadIfExists returns nil for a file that is not there.
func ReadIfExists(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Exists reports whether anything has that path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// IsRegular reports whether path is a plain file.
func IsRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// WriteFile writes a private file, never through a link that a module put there.
func WriteFile(path string, data []byte) error {
	if err := RemoveFile(path); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// ReplaceFile writes a private file atomically and durably.
func ReplaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
		return err
	}
	return Flush(filepath.Dir(path))
}

// Flush makes files and directories durable. Windows cannot do so by name.
func Flush(paths ...string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Within reports whether path lies in dir, once dir's links are resolved.
func Within(dir, path string) bool {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Link makes a symbolic link, and the folders above it.
func Link(target, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.Symlink(target, name)
}
