package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Load reads and checks the manifests in files and folders, as one set. The path
// "-" is [Options.Stdin]. A file is read once, however many paths lead to it, and
// finding no manifest at all is an error. The results are as for [Parse].
//
// In a folder, at any depth, Load reads the .yaml, .yml and .json files that have
// apiVersion or kind at their top level, whether or not they parse. It skips hidden
// entries, and the files that Workspaces and Secrets name as their input.
//
// Each Workspace takes the [Defaults] of its file's folder and of those above it, up to the one with .git.
//
// In and below a folder that holds a module's .tf or .tofu files, other tools'
// objects are at home too. There it reads only files that have one of this package's
// own kinds, and files of Secrets that lie beside those or in the folder that was named.
func Load(paths []string, o Options) (*Set, error) {
	l := loader{parser: parser{Options: o}, seen: map[string]bool{}, layers: map[string]*layer{}, workingDir: fileOrigin("").Dir}
	l.namesUnder = l.prefixed
	for _, path := range paths {
		l.path(path)
	}
	l.reportStrays()
	if len(l.errs) == 0 && len(l.set.Objects()) == 0 {
		l.failf("", 0, "%s", strings.TrimSuffix("found no manifest in "+strings.Join(paths, ", "), " in "))
	}
	return l.finish()
}

type loader struct {
	parser
	seen   map[string]bool // files and folders, by their real path
	strays []stray
	// layers holds each folder's defaults. Their files are named from workingDir.
	layers     map[string]*layer
	workingDir string
	// scouting, if set, is given each file of a folder, which is then not read.
	scouting func(candidate)
}

func (l *loader) path(path string) {
	if path == "-" {
		l.stdin()
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.unreadable(path, err)
	case info.IsDir():
		l.folder(path, true, false)
	case filepath.Base(path) == defaultsFile: // as from -f *.yaml
		l.layerOf(fileOrigin(path).Dir)
	case l.first(realPath(path)):
		data, err := readFile(path, MaxSize+1)
		if err != nil {
			l.unreadable(path, err)
			return
		}
		origin := fileOrigin(path)
		if info.Mode().IsRegular() {
			l.layer = l.layerOf(origin.Dir)
		} else { // a pipe, whose folder means nothing
			origin.Dir, l.layer = l.workingDir, nil
		}
		documents, faults := yamlfile.Parse(path, data)
		l.file(origin, documents, faults)
	}
}

func (l *loader) stdin() {
	const name = "<stdin>"
	if l.Stdin == nil {
		l.failf(name, 0, "there is no standard input to read")
		return
	}
	if !l.first("-") {
		return
	}
	data, err := yamlfile.Read(l.Stdin)
	if err != nil {
		l.unreadable(name, err)
		return
	}
	documents, faults := yamlfile.Parse(name, data)
	l.layer = nil
	l.file(fileOrigin(name), documents, faults)
}

// first reports whether a real path is met for the first time.
func (l *loader) first(path string) bool {
	seen := l.seen[path]
	l.seen[path] = true
	return !seen
}

func (l *loader) unreadable(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.failf(path, 0, "%v", err)
}

// realPath returns path as absolute and free of links, as far as that can be had.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

func readFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}
