// Package filetree lists the files on disk that belong to a module.
//
// It leaves out tools' directories, states, special files, dangling links and
// what .terraformignore files list.
package filetree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/unpack"
)

const maxLinkHops = 40

// A File is a regular file, a link or an empty directory.
type File struct {
	Name       string // the slash path from the top
	Path       string // on disk
	Size       int64
	Executable bool
	Link       string // a link's relative target; empty for a file
	Dir        bool
}

// CopyTo writes the file's content, and fails if it no longer has its listed size.
func (f File) CopyTo(w io.Writer) error {
	r, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer r.Close()
	n, err := io.Copy(w, io.LimitReader(r, f.Size))
	if err != nil {
		return err
	}
	if more, _ := r.Read(make([]byte, 1)); n != f.Size || more > 0 {
		return fmt.Errorf("%s changed while it was read; try again", f.Path)
	}
	return nil
}

// OutsideError says that a [List] needs a path that is not below its top.
type OutsideError struct {
	Path string
	Peak string // what the top must hold
}

func (e *OutsideError) Error() string { return e.Path + " lies outside the module's root" }

// A List collects files below one directory.
type List struct {
	// Top is an absolute path with no links in it.
	Top string
	// Exclude holds the files and directories to leave out, with no links in their paths.
	Exclude []string
	// States holds the state files to take after all.
	States []string
	// Flatten replaces every link by what it leads to. Otherwise that happens
	// only to absolute links; a relative one is kept, and its target is added.
	Flatten bool
	// KeepIgnored takes what .terraformignore files list, too.
	KeepIgnored bool
	// EmptyDirs lists the directories in which nothing else was collected.
	EmptyDirs bool
	Budget    unpack.Budget

	files map[string]File
	added map[string]bool
	dirs  map[string]bool // those to list if they stay empty
}

// Files returns what was collected, by name.
func (l *List) Files() []File {
	files := slices.AppendSeq(l.emptyDirs(), maps.Values(l.files))
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

func (l *List) emptyDirs() []File {
	if !l.EmptyDirs {
		return nil
	}
	filled := map[string]bool{l.Top: true}
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(l.files)), maps.Keys(l.dirs)) {
		for dir := filepath.Dir(path); !filled[dir]; dir = filepath.Dir(dir) {
			filled[dir] = true
		}
	}
	var empty []File
	for dir := range l.dirs {
		if !filled[dir] {
			empty = append(empty, File{Name: l.name(dir), Path: dir, Dir: true})
		}
	}
	return empty
}

// Has reports whether the file at path was collected.
func (l *List) Has(path string) bool {
	_, ok := l.files[path]
	return ok
}

// Added reports whether [List.Add] was given the path.
func (l *List) Added(path string) bool { return l.added[path] }

// Add collects a file or a directory, even if a .terraformignore above lists
// it, and the links on the way to it. It returns where those links lead, or ""
// if nothing is there. A path or a link that leaves Top gives an [*OutsideError].
func (l *List) Add(path string) (string, error) {
	if l.files == nil {
		l.files, l.added, l.dirs = map[string]File{}, map[string]bool{}, map[string]bool{}
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrPermission) {
		return "", err
	} else if err != nil || l.excluded(path) {
		return "", nil //nolint:nilerr // Missing, below a file, or a loop of links: nothing is there.
	}
	for range maxLinkHops {
		next, inForce, err := l.approach(path)
		if err != nil {
			return "", err
		}
		if next != path {
			path = next
			continue
		}
		if l.excluded(path) {
			return "", nil
		}
		if l.added[path] {
			return path, nil
		}
		l.added[path] = true
		return path, l.visit(path, inForce, nil)
	}
	return "", fmt.Errorf("%s: too many links", path)
}

// Reach returns an [*OutsideError] if the relative path from dir names
// something, and climbs above Top on its way there, even if it comes back.
func (l *List) Reach(dir, relative string) error {
	peak := dir
	for segment := range strings.SplitSeq(filepath.Clean(relative), string(filepath.Separator)) {
		if segment == ".." {
			peak = filepath.Dir(peak)
		}
	}
	path := filepath.Join(dir, relative)
	if _, err := os.Stat(path); err == nil && !Within(l.Top, peak) {
		return &OutsideError{Path: path, Peak: peak}
	}
	return nil
}

// approach walks from Top to path, gathering rules. At the first link that is
// kept, it stops and returns the path with that link resolved.
func (l *List) approach(path string) (string, rules, error) {
	var inForce rules
	if !Within(l.Top, path) {
		return "", inForce, &OutsideError{Path: path, Peak: path}
	}
	for at := l.Top; at != path; {
		var err error
		if inForce, err = l.enter(inForce, at); err != nil {
			return "", inForce, err
		}
		name, rest, _ := strings.Cut(strings.TrimPrefix(path, withSeparator(at)), string(filepath.Separator))
		at = filepath.Join(at, name)
		if target, ok := l.keptLink(at); ok {
			err := cmp.Or(l.Reach(filepath.Dir(at), target), l.put(File{Path: at, Link: filepath.ToSlash(target)}))
			return filepath.Join(filepath.Dir(at), target, rest), inForce, err
		}
	}
	return path, inForce, nil
}

func (l *List) enter(inForce rules, dir string) (rules, error) {
	if l.KeepIgnored {
		return inForce, nil
	}
	return inForce.enter(dir)
}

func (l *List) keptLink(path string) (target string, ok bool) {
	target, err := os.Readlink(path)
	return filepath.Clean(target), err == nil && !l.Flatten && !filepath.IsAbs(target)
}

// visit collects path, which is not a kept link. above holds the directories being visited.
func (l *List) visit(path string, inForce rules, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return l.put(File{Path: path, Size: info.Size(), Executable: info.Mode()&0o100 != 0})
	}
	if !info.IsDir() {
		return nil
	}
	if slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
		return fmt.Errorf("the link %s leads to a directory that holds it; list it in %s", path, ignoreFile)
	}
	if path != l.Top {
		if err := l.Budget.Spend(l.name(path), 0); err != nil {
			return err
		}
	}
	if inForce, err = l.enter(inForce, path); err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	// A directory that was made to hold the store must not change the module by appearing.
	holdsExcluded := slices.ContainsFunc(l.Exclude, func(excluded string) bool { return Within(path, excluded) })
	if !holdsExcluded && !inForce.ignored() {
		l.dirs[path] = true
	}
	for _, entry := range entries {
		if err := l.visitEntry(filepath.Join(path, entry.Name()), entry, inForce, append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

func (l *List) visitEntry(path string, entry fs.DirEntry, inForce rules, above []fs.FileInfo) error {
	isDir, isLink := entry.IsDir(), entry.Type()&fs.ModeSymlink != 0
	if isLink {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || l.excluded(target) {
			return nil //nolint:nilerr // A dangling link, such as an editor's lock, is left out.
		}
		info, err := os.Stat(target)
		if err != nil {
			return err
		}
		isDir = info.IsDir()
	}
	inForce = inForce.match(path, isDir)
	if l.excluded(path) || l.added[path] || inForce.ignored() && (!isDir || isLink || !inForce.mayReturn()) {
		return nil
	}
	if isLink {
		if _, kept := l.keptLink(path); kept {
			_, err := l.Add(path)
			return err
		}
	}
	return l.visit(path, inForce, above)
}

func (l *List) excluded(path string) bool {
	return neverTaken(filepath.Base(path)) && !slices.Contains(l.States, path) || slices.Contains(l.Exclude, path)
}

func (l *List) put(f File) error {
	if l.Has(f.Path) {
		return nil
	}
	f.Name = l.name(f.Path)
	l.files[f.Path] = f
	return l.Budget.Spend(f.Name, f.Size)
}

func (l *List) name(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, withSeparator(l.Top)))
}

// Within reports whether the clean path is dir or lies below it.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, withSeparator(dir))
}

// Real returns the absolute form of path with no links in it.
func Real(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// RealAll returns the [Real] form of those paths that exist.
func RealAll(paths []string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := Real(path); err == nil && path != "" {
			found = append(found, resolved)
		}
	}
	return found
}

// IsConfig reports whether OpenTofu reads a file of this name as configuration.
func IsConfig(name string) bool {
	stem := strings.TrimSuffix(name, ".json")
	return !strings.HasPrefix(name, ".") && (strings.HasSuffix(stem, ".tf") || strings.HasSuffix(stem, ".tofu"))
}

func withSeparator(dir string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
}
