package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// glimpse is how much of a file past [MaxSize] is read to tell a manifest from data.
const glimpse = 256 << 10

// likeness is how much a file looks like a manifest, before it is parsed.
type likeness int

const (
	unrelated    likeness = iota
	likeAnObject          // has apiVersion or kind
	likeASecret           // which could as well be meant for Kubernetes
	likeOurs
)

type candidate struct {
	path     string
	data     []byte
	likeness likeness
}

// stray is a file that was found in a folder and is not plainly ours. Its
// faults count unless an object turns out to name it as an input.
type stray struct {
	path string
	errs Errors
}

// folder reads a folder's own files, then its subfolders, each by name.
func (l *loader) folder(dir string, named, inModule bool) {
	if !l.first(realPath(dir)) && !named {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !inModule {
		l.unreadable(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	inModule = inModule || slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && hasSuffix(e.Name(), ".tf", ".tofu", ".tf.json", ".tofu.json")
	})

	var candidates []candidate
	var folders []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir(), entry.Type() == fs.ModeSymlink && !inModule && isFolder(path):
			folders = append(folders, path)
		case entry.Name() == defaultsFile:
		case hasSuffix(path, ".yaml", ".yml", ".json") && !hasSuffix(path, ".tf.json", ".tofu.json", ".tfvars.json"):
			c, err := examine(path)
			if err != nil && !inModule {
				l.unreadable(path, err)
			}
			if c.likeness != unrelated {
				candidates = append(candidates, c)
			}
		}
	}

	least := likeOurs
	if !inModule {
		least = likeAnObject
	} else if named || slices.ContainsFunc(candidates, func(c candidate) bool { return c.likeness == likeOurs }) {
		least = likeASecret
	}
	for _, c := range candidates {
		if c.likeness >= least && l.scouting != nil {
			l.scouting(c)
		} else if c.likeness >= least {
			l.candidate(c)
		}
	}
	for _, folder := range folders {
		l.folder(folder, false, inModule)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func hasSuffix(name string, suffixes ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func examine(path string) (candidate, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return candidate{}, err
	}
	if info.Size() > MaxSize {
		if start, err := readFile(path, glimpse); err != nil || likenessOf(start) == unrelated {
			return candidate{}, err
		}
	}
	data, err := readFile(path, MaxSize+1)
	return candidate{path, data, likenessOf(data)}, err
}

func likenessOf(data []byte) likeness {
	outline, best := yamlfile.NewOutline(data), unrelated
	// Wherever our apiVersion stands, it may be in a manifest too broken to outline.
	if outline.Contains(APIVersion) || outline.Contains(aliasAPIVersion) {
		return likeOurs
	}
	for apiVersion := range outline.Values("apiVersion") {
		best = likeAnObject
		if strings.Contains(apiVersion, "nigari") {
			return likeOurs
		}
	}
	for kind := range outline.Values("kind") {
		switch kind {
		case KindWorkspace, KindRemoteState:
			return likeOurs
		case KindSecret:
			best = likeASecret
		}
		best = max(best, likeAnObject)
	}
	return best
}

func (l *loader) candidate(c candidate) {
	resolved := realPath(c.path)
	if l.seen[resolved] {
		return
	}
	documents, faults := yamlfile.Parse(c.path, c.data)
	if len(faults) == 0 && !slices.ContainsFunc(documents, hasObject) {
		return
	}
	l.seen[resolved] = true
	origin := fileOrigin(c.path)
	l.layer = l.layerOf(origin.Dir)
	before := len(l.errs)
	l.file(origin, documents, faults)
	if c.likeness == likeAnObject && len(l.errs) > before {
		l.strays = append(l.strays, stray{resolved, slices.Clone(l.errs[before:])})
		l.errs = l.errs[:before]
	}
}

func hasObject(n *yamlfile.Node) bool {
	return n.Get("apiVersion") != nil || n.Get("kind") != nil || slices.ContainsFunc(n.Items, hasObject)
}

func (l *loader) reportStrays() {
	if len(l.strays) == 0 {
		return
	}
	inputs := map[string]bool{}
	add := func(o Origin, path string) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(o.Dir, path)
		}
		inputs[realPath(path)] = true
	}
	for _, w := range l.set.Workspaces {
		for _, path := range w.Spec.VarFiles {
			add(w.Origin, path)
		}
	}
	for _, s := range l.set.Secrets {
		for _, source := range s.From {
			add(s.Origin, source.File)
		}
	}
	for _, s := range l.strays {
		if !inputs[s.path] {
			l.errs = append(l.errs, s.errs...)
		}
	}
}
