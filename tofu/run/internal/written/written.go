package written

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/keptfiles"
	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// maxWrittenPath is the longest path that is kept. No system call takes a longer one.
const maxWrittenPath = 4096

// Baseline is a run's tree before any kept file was put back. It is saved for recovery.
type Baseline struct {
	Tree string // as in layout
	// Module and Top are as in layout too, but from Tree, as the keys of Stamps are.
	Module, Top string
	Source      string // the folder that Top is a copy of
	Stem        string // the name that our files start with, once they are written
	Downloads   string // identifies the remote modules
	Stamps      map[string]Stamp
}

// Stamp changes when a file is written.
type Stamp struct {
	Mode       fs.FileMode
	Size, Time int64
}

func stampOf(info fs.FileInfo) Stamp {
	if info.IsDir() {
		return Stamp{Mode: fs.ModeDir}
	}
	return Stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
}

// Downloaded reports whether a path lies in a remote module, which also writes beside itself.
func (b *Baseline) Downloaded(name string) bool {
	return strings.HasPrefix(name, path.Join(b.Module, disk.ModulesDir)+"/")
}

// Ours reports whether a path is OpenTofu's own or the run's, and so never kept.
func (b *Baseline) Ours(name string) bool {
	name, inModule := strings.CutPrefix(name, strings.TrimPrefix(b.Module+"/", "./"))
	switch first, _, _ := strings.Cut(name, "/"); {
	case !inModule || name == disk.DataDir || name == disk.ModulesDir:
		return false
	case first == disk.DataDir:
		return name == disk.ModulesRecord || !strings.HasPrefix(name, disk.ModulesDir+"/")
	default:
		return first == lockfile.Name || first == disk.ErroredName || strings.HasPrefix(first, "terraform.tfstate") || b.Stem != "" && strings.HasPrefix(first, b.Stem)
	}
}

// Walk visits what lies in a folder of the tree, but for what is ours. A folder that cannot be
// read comes a second time, with no stamp.
func (b *Baseline) Walk(tree *os.Root, dir string, visit func(name string, s *Stamp)) {
	_ = fs.WalkDir(tree.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && entry != nil && !os.IsNotExist(err):
			visit(name, nil)
		case err != nil:
		case b.Ours(name) && entry.IsDir():
			return fs.SkipDir
		case !b.Ours(name):
			if info, err := entry.Info(); err == nil {
				visit(name, new(stampOf(info)))
			}
		}
		return nil //nolint:nilerr // visit has heard of it
	})
}

// Base identifies what the module itself has at a path. It is empty if that is nothing.
func (b *Baseline) Base(name string) string {
	s, had := b.Stamps[name]
	switch {
	case !had:
		return ""
	case s.Mode.IsDir():
		return "folder"
	case b.Downloaded(name):
		return b.Downloads
	}
	rel, _ := filepath.Rel(b.Top, name) // it lies below
	source := filepath.Join(b.Source, rel)
	if target, err := os.Readlink(source); err == nil {
		return "link:" + disk.HashOf(target)
	}
	f, err := os.Open(source)
	if err != nil {
		return "unknown"
	}
	defer f.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, f) // a wrong sum only lets the module's own file win
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// Written is an entry that differs from the baseline.
type Written struct {
	name string
	Stamp
	unreadable bool
}

// Changes lists them, each folder before what it holds. Sockets and pipes are none.
func (b *Baseline) Changes(tree *os.Root) []Written {
	var found []Written
	b.Walk(tree, ".", func(name string, s *Stamp) {
		old, had := b.Stamps[name]
		switch {
		case s == nil:
			found = append(found, Written{name: name, unreadable: true})
		case had && old == *s, name == path.Join(b.Module, disk.DataDir), name == path.Join(b.Module, disk.ModulesDir):
		case s.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			found = append(found, Written{name: name, Stamp: *s})
		}
	})
	return found
}

// Accept makes some changes part of the baseline, except those of the paths that are also among others.
func (b *Baseline) Accept(changes, except []Written) {
	excepted := map[string]bool{}
	for _, w := range except {
		excepted[w.name] = true
	}
	for _, w := range changes {
		if !excepted[w.name] && !w.unreadable {
			b.Stamps[w.name] = w.Stamp
		}
	}
}

// unit is what is kept whole or not at all: a new folder, or a file in one of the module's own.
// Half of a node_modules would do more harm than none.
type unit struct {
	entries []Written
	size    int64
}

// choose returns the entries that fit the limits, the smallest units first, and the names of
// what does not. A file that is too large by itself does not take its folder along.
func choose(found []Written) (kept []Written, left []string) {
	var units []*unit
	var last *unit
	for _, w := range found {
		if w.Size > keptfiles.MaxBytes {
			left = append(left, w.name)
			continue
		}
		if last == nil || !strings.HasPrefix(w.name, last.entries[0].name+"/") {
			last = new(unit)
			units = append(units, last)
		}
		last.entries, last.size = append(last.entries, w), last.size+w.Size
	}
	slices.SortStableFunc(units, func(a, b *unit) int {
		return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(len(a.entries), len(b.entries)))
	})
	room := int64(keptfiles.MaxBytes)
	for _, u := range units {
		if u.size > room || len(kept)+len(u.entries) > keptfiles.MaxEntries {
			left = append(left, u.entries[0].name)
			continue
		}
		kept, room = append(kept, u.entries...), room-u.size
	}
	slices.SortStableFunc(kept, func(a, b Written) int { return cmp.Compare(a.name, b.name) })
	return kept, left
}

// Archive reads the changes. OpenTofu may still run, so it follows no link out of the tree.
func (b *Baseline) Archive(tree *os.Root, found []Written) ([]byte, error) {
	var files, omitted []keptfiles.File
	relative := func(name string) string {
		rel, _ := filepath.Rel(b.Module, name) // both lie in the tree
		return filepath.ToSlash(rel)
	}
	omit := func(name, why string) {
		if rel := relative(name); len(omitted) < keptfiles.MaxOmitted && keptfiles.ValidPath(rel) && len(rel) <= maxWrittenPath {
			omitted = append(omitted, keptfiles.File{Path: rel, Omitted: why})
		}
	}
	kept, left := choose(found)
	for _, name := range left {
		omit(name, fmt.Sprintf("past the limit of %d MiB and %d files", keptfiles.MaxBytes>>20, keptfiles.MaxEntries))
	}
	for _, w := range kept {
		f := keptfiles.File{Path: relative(w.name), Mode: w.Mode, Base: b.Base(w.name)}
		var err error
		switch {
		case w.unreadable || !keptfiles.ValidPath(f.Path) || len(f.Path) > maxWrittenPath:
			err = fs.ErrInvalid
		case w.Mode.IsDir():
			var info fs.FileInfo
			if info, err = tree.Lstat(w.name); err == nil {
				f.Mode |= info.Mode().Perm()
			}
		case w.Mode.IsRegular():
			f.ModTime = time.Unix(0, w.Time)
			f.Content, err = disk.ReadFile(tree.OpenFile, w.name, w.Size)
		default:
			f.Link, err = tree.Readlink(w.name)
		}
		switch {
		case err != nil:
			omit(w.name, "it cannot be read")
		case w.Mode != b.Stamps[w.name].Mode || f.Base != fmt.Sprintf("sha256:%x", sha256.Sum256(f.Content)):
			files = append(files, f)
		}
	}
	return keptfiles.Encode(append(files, omitted...))
}
