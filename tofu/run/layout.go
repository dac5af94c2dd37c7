package run

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// headroom lies between the top of a run's tree and the folders that have names, so that a
// module can write to ../build, or higher, as it could in a checkout.
const headroom = "_/_/_"

// maxNames bounds the folders that a source lends to the path.
const maxNames = 8

// layout is where a run puts a module's files. Its paths are slash paths from the run's directory.
type layout struct {
	tree   string // all that the module may write to
	part   string // the folder of the module's root that is copied, as a path from that root
	top    string // where it is copied to
	module string // the root module
	// cwd is the root module as OpenTofu is told it. It differs from module if formerTree is a link.
	cwd  string
	link string // the folder that formerTree then leads to
}

// layoutOf places a module below folders of the names that it has in a checkout, or with
// formerDir as [Spec.FormerDir] says.
func layoutOf(m *module.Module, formerDir string) layout {
	dir := path.Clean(m.Dir)
	l := layout{tree: treeDir, part: ".", top: path.Join(treeDir, headroom, namesAbove(m))}
	l.module = path.Join(l.top, dir)
	l.cwd = l.module
	if formerDir == "" {
		return l
	}
	formerDir = path.Clean(formerDir)
	formerRoot, found := cutDir(dir, formerDir)
	if !found { // the module has moved, and its path with it
		formerRoot, formerDir = ".", dir
	}
	cwd := path.Join(formerTree, formerDir)
	if holdsOnly(m.Root, formerRoot) {
		return layout{tree: formerTree, part: formerRoot, top: formerTree, module: cwd, cwd: cwd}
	}
	// The module now has files above its former root, where the run's own lie. OpenTofu takes
	// its absolute path from PWD, while ".." leads to the real parent.
	l.cwd, l.link = cwd, path.Join(l.top, formerRoot)
	return l
}

// inTree turns one of the layout's paths into a slash path from its tree.
func (l layout) inTree(name string) string {
	rel, _ := filepath.Rel(l.tree, name) // it lies below
	return filepath.ToSlash(rel)
}

// cutDir returns what comes before the last folders of a path, if they are those of suffix.
func cutDir(dir, suffix string) (before string, found bool) {
	switch suffix {
	case ".":
		return dir, true
	case dir:
		return ".", true
	}
	return strings.CutSuffix(dir, "/"+suffix)
}

// holdsOnly reports whether all the files below root lie in dir.
func holdsOnly(root, dir string) bool {
	for dir != "." {
		dir = path.Dir(dir)
		if entries, _ := os.ReadDir(filepath.Join(root, dir)); len(entries) != 1 {
			return false
		}
	}
	return true
}

// namesAbove returns the names of the module's root and its parents, as far as its source tells them.
func namesAbove(m *module.Module) string {
	source, dir := m.Pinned.Source, path.Clean(m.Dir)
	if source != "" && !module.IsLocal(source) {
		return packageName(source)
	}
	names := slices.DeleteFunc(strings.Split(path.Clean(strings.ReplaceAll(source, `\`, "/")), "/"), func(name string) bool { return !isFolderName(name) })
	names = names[max(0, len(names)-maxNames):]
	if above, found := cutDir(path.Join(names...), dir); found && above != "" {
		return above
	}
	if dir == "." {
		return unnamed
	}
	return "."
}

// unnamed stands for the name of a folder that nothing tells.
const unnamed = "module"

// packageName returns the name of the folder that cloning or unpacking a source would make.
func packageName(source string) string {
	address, _, _ := strings.Cut(source, "?")
	if _, rest, found := strings.Cut(address, "://"); found {
		address = strings.TrimLeft(rest, "/")
	}
	address, _, _ = strings.Cut(address, "//")
	address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/.git")
	name := address[strings.LastIndexAny(address, "/:")+1:]
	for _, suffix := range []string{".git", ".zip", ".tgz", ".gz", ".bz2", ".xz", ".tar"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if !isFolderName(name) {
		return unnamed
	}
	return name
}

func isFolderName(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil && name != "." && len(name) <= 255 && fs.ValidPath(name)
}

// layOut copies the module's files to their places.
func (r *Run) layOut() error {
	l, d := r.layout, r.dir
	if err := disk.CopyTree(d.path(l.top), filepath.Join(r.spec.Module.Root, l.part)); err != nil || l.link == "" {
		return err
	}
	if err := os.Symlink(d.path(l.link), d.path(formerTree)); err != nil {
		return fmt.Errorf("keep the module's former path: %w", err)
	}
	return nil
}

// Dir returns the root module's absolute path, as OpenTofu sees it.
func (r *Run) Dir() string { return r.moduleDir }

// Place returns the absolute path that all of the run's files lie below.
func (r *Run) Place() string { return r.dir.path(workDir) }

// MayUsePlace is false only if neither the module nor any child module names abspath or path.cwd.
func (r *Run) MayUsePlace() bool {
	config := r.survey()()
	return config.MayName("abspath") || config.MayName("cwd")
}
