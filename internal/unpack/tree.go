// Package unpack writes archives that nobody vouches for into a directory.
//
// Nothing is written outside the directory, no link leads out of it, and size,
// count and depth are bounded. Of a file's metadata only the run bit is kept:
// modes are 0644 and 0755, whatever the umask.
// After an error the directory holds part of the archive, and the caller removes it.
package unpack

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// ErrUnsafe is wrapped by the refusal of a path or link that leaves the tree, and of a special file.
var ErrUnsafe = errors.New("unsafe archive")

const maxLinkBytes = 4096

// A Tree is a directory being filled from one or more archives.
type Tree struct {
	// Strip is a directory that every name starts with, and that is taken off.
	Strip string
	// Skip, if set, tells by its clean name whether to leave an entry out.
	Skip func(name string) bool

	root   *os.Root
	budget Budget
	dirs   map[string]bool
	sizes  map[string]int64
	links  []link
	buffer []byte
}

type link struct{ name, target string }

// Into calls fill to put entries into dir, which must exist and be empty.
func Into(dir string, limits Limits, fill func(*Tree) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := &Tree{
		root:   root,
		budget: Budget{Limits: limits},
		dirs:   map[string]bool{".": true},
		sizes:  map[string]int64{},
		buffer: make([]byte, 128<<10),
	}
	if err := fill(t); err != nil {
		return err
	}
	// Links come last, so that nothing is written through one.
	for _, l := range t.links {
		if err := root.Symlink(filepath.FromSlash(l.target), l.name); err != nil {
			return conflict(l.name, err)
		}
	}
	return nil
}

// Dir makes a directory.
func (t *Tree) Dir(name string) error {
	name, err := t.admit(name, 0)
	if err != nil || name == "" {
		return err
	}
	return t.makeDir(name)
}

// makeDir makes a directory and its parents.
func (t *Tree) makeDir(name string) error {
	if t.dirs[name] {
		return nil
	}
	if err := t.makeDir(path.Dir(name)); err != nil {
		return err
	}
	t.dirs[name] = true
	// It may exist in another letter case, which MkdirAll accepts.
	if err := t.root.MkdirAll(name, 0o755); err != nil {
		return conflict(name, err)
	}
	return t.root.Chmod(name, 0o755)
}

// File writes a file of size bytes from r. It reads r to its end, so that r can verify itself.
func (t *Tree) File(name string, size int64, executable bool, r io.Reader) error {
	name, err := t.admit(name, size)
	if err != nil {
		return err
	}
	if name == "" {
		_, err := io.Copy(io.Discard, io.LimitReader(r, size+1))
		return err
	}
	mode := fs.FileMode(0o644)
	if executable {
		mode = 0o755
	}
	f, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return conflict(name, err)
	}
	// The wrapper hides ReadFrom, which would allocate a buffer for each file.
	n, err := io.CopyBuffer(struct{ io.Writer }{f}, io.LimitReader(r, size+1), t.buffer)
	if err = errors.Join(err, f.Chmod(mode), f.Close()); err != nil {
		return fmt.Errorf("unpacking %.200q: %w", name, err)
	}
	if n != size {
		return fmt.Errorf("unpacking %.200q: it is not the %d bytes that it claims to be", name, size)
	}
	t.sizes[name] = size
	return nil
}

// Link makes a symbolic link, whose target must be inside the tree.
func (t *Tree) Link(name, target string) error {
	name, err := t.admit(name, 0)
	if err != nil || name == "" {
		return err
	}
	if !LinkStaysInside(name, target) {
		return fmt.Errorf("%w: the link %.200q leads outside, to %.200q", ErrUnsafe, name, target)
	}
	// A clean target climbs only at its start, through real directories. So a
	// chain of links that each stay inside cannot get out either.
	t.links = append(t.links, link{name, path.Clean(target)})
	return nil
}

// LinkStaysInside reports whether [Tree.Link] accepts target for a link at the clean path name.
func LinkStaysInside(name, target string) bool {
	return target != "" && len(target) <= maxLinkBytes && !path.IsAbs(target) &&
		!strings.ContainsAny(target, "\\\x00") && filepath.VolumeName(target) == "" &&
		filepath.IsLocal(path.Join(path.Dir(name), target))
}

// admit checks and counts an entry, makes its parents, and returns its clean
// name, which is empty if the entry is skipped.
func (t *Tree) admit(name string, size int64) (string, error) {
	name, err := t.clean(name)
	if err != nil {
		return "", err
	}
	if err := t.budget.Spend(name, size); err != nil {
		return "", err
	}
	if t.Skip != nil && t.Skip(name) {
		return "", nil
	}
	parent := path.Dir(name)
	for dir := parent; !t.dirs[dir]; dir = path.Dir(dir) {
		if err := t.budget.Spend(dir, 0); err != nil {
			return "", err
		}
	}
	return name, t.makeDir(parent)
}

func (t *Tree) clean(name string) (string, error) {
	slashed := filepath.ToSlash(name)
	if strip := path.Clean(t.Strip); strip != "." {
		rest, ok := strings.CutPrefix(path.Clean(slashed)+"/", strip+"/")
		if !ok {
			return "", fmt.Errorf("%w: the path %.200q lies outside %.200q", ErrUnsafe, name, strip)
		}
		slashed = "./" + rest
	}
	hasDrive := len(slashed) > 2 && slashed[1:3] == ":/"
	if hasDrive || strings.Contains("/"+slashed+"/", "/../") || !filepath.IsLocal(slashed) {
		return "", fmt.Errorf("%w: the path %.200q leads outside", ErrUnsafe, name)
	}
	return path.Clean(slashed), nil
}

func conflict(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: it holds %.200q twice", ErrUnsafe, name)
	}
	return err
}

func special(name string) error {
	return fmt.Errorf("%w: %.200q is a device, a pipe or another special file", ErrUnsafe, name)
}
