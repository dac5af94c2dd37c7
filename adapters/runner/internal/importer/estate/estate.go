// Package estate holds what an importer found, and lays it out as a tree of manifests.
package estate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// An Estate is a set of root modules, with what they need.
type Estate struct {
	// Dir is the absolute path of the folder that was read.
	Dir        string
	Workspaces []*Workspace
	// Providers holds specs, and RemoteStates URLs, by name.
	Providers    map[string]Map
	RemoteStates map[string]string
	// Secrets are the environment variables that the Secret called SecretName reads. Each has
	// the shell command that gives its value, unless the estate read that very variable.
	Secrets    map[string]string
	SecretName string
	Notes      []Note

	names map[string]string // by folder
	taken map[string]bool
	noted map[string]int // indexes of Notes
}

// New returns an empty Estate.
func New(dir string) *Estate {
	return &Estate{
		Dir: dir, Providers: map[string]Map{}, RemoteStates: map[string]string{}, Secrets: map[string]string{},
		SecretName: "imported", names: map[string]string{}, taken: map[string]bool{}, noted: map[string]int{},
	}
}

// A Map is a part of a manifest. It holds strings, bools, nil, Numbers, Paths, []any and Maps.
type Map map[string]any

// A Number is one in decimal digits.
type Number string

// A Path is an absolute one, which a manifest spells from its own folder.
type Path string

// EmptyModule is the source of a Workspace that generates all of its files.
type EmptyModule struct{}

// In returns the Map under a key, which it adds if there is none.
func (m Map) In(key string) Map {
	if _, ok := m[key].(Map); !ok {
		m[key] = Map{}
	}
	return m[key].(Map)
}

// Add appends an item to the list under a key, unless it is there.
func (m Map) Add(key string, item any) {
	items, _ := m[key].([]any)
	if !slices.ContainsFunc(items, func(other any) bool { return same(item, other) }) {
		m[key] = append(items, item)
	}
}

// A Workspace is one to write.
type Workspace struct {
	Name string
	// Dir is the folder that it comes from, which gives its place in the tree.
	Dir          string
	Labels, Spec Map
	// Origins names, for variables that Workspaces may share, the file that set them.
	Origins map[string]string
}

// Add adds the Workspace of a folder.
func (e *Estate) Add(dir string) *Workspace {
	w := &Workspace{Name: e.Name(dir), Dir: dir, Labels: Map{}, Spec: Map{}, Origins: map[string]string{}}
	e.Workspaces = append(e.Workspaces, w)
	return w
}

// place returns a path from e.Dir, without the parts that -f would skip or that lead out.
func (e *Estate) place(file string) string {
	var parts []string
	for part := range strings.SplitSeq(Relative(e.Dir, file), "/") {
		if trimmed := strings.TrimLeft(part, "."); trimmed != "" && part != ".terragrunt-stack" {
			parts = append(parts, trimmed)
		}
	}
	return cmp.Or(path.Join(parts...), strings.Trim(filepath.Base(file), `./\`), "main")
}

var notInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// Name returns the name of a folder's Workspace or RemoteState: dev/vpc gives dev-vpc.
func (e *Estate) Name(dir string) string {
	if e.names[dir] == "" {
		name := cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(e.place(dir)), "-"), "-_"), "main")
		if len(name) > 110 || e.taken[name] {
			name = name[:min(len(name), 110)] + "-" + Digest(Relative(e.Dir, dir))
		}
		e.names[dir], e.taken[name] = name, true
	}
	return e.names[dir]
}

// Digest returns a few characters that tell one text from another.
func Digest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }

// Provider returns the name of the Provider with that spec, which it adds under the first free name.
func (e *Estate) Provider(spec Map, names ...string) string {
	for name, other := range e.Providers {
		if same(spec, other) {
			return name
		}
	}
	for i := 0; ; i++ {
		name := names[min(i, len(names)-1)]
		name = cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(name[:min(len(name), 120)]), "-"), "-_"), "provider")
		if i >= len(names) {
			name += fmt.Sprint("-", i-len(names)+2)
		}
		if e.Providers[name] == nil {
			e.Providers[name] = spec
			return name
		}
	}
}

// Relative spells a path from a folder, with slashes.
func Relative(folder, path string) string {
	relative, err := filepath.Rel(folder, path)
	if err != nil { // it is on another drive
		relative = path
	}
	return filepath.ToSlash(relative)
}

// A Note tells a person about a setting that did not come over just as it was.
type Note struct {
	File string
	Line int
	Text string
	// Lost is set if the manifests lack something until a person acts.
	Lost bool
	// Workspaces are those that it bears on.
	Workspaces []string
}

// Note adds one, or adds the Workspace to the same one. The Workspace may be "".
func (e *Estate) Note(workspace string, at hcl.Range, lost bool, text string) {
	key := fmt.Sprint(at.Filename, at.Start.Line, lost, text)
	if _, ok := e.noted[key]; !ok {
		e.noted[key] = len(e.Notes)
		e.Notes = append(e.Notes, Note{File: at.Filename, Line: max(at.Start.Line, 1), Text: text, Lost: lost})
	}
	if note := &e.Notes[e.noted[key]]; workspace != "" && !slices.Contains(note.Workspaces, workspace) {
		note.Workspaces = append(note.Workspaces, workspace)
	}
}

// Incomplete returns the names of the Workspaces that lost something.
func (e *Estate) Incomplete() (names []string) {
	for _, note := range e.Notes {
		if note.Lost {
			names = append(names, note.Workspaces...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
