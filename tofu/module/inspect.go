package module

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/modsource"
)

// Declarations are what a root module says about itself.
type Declarations struct {
	Variables map[string]Variable
	Outputs   map[string]Output
	// Backend is the root module's backend or cloud block, or nil.
	Backend *Backend
	// Providers are those that the root module and its local modules require or
	// imply: the root's first, each module's by name. The built-in one is left out.
	Providers []Requirement
	// ProviderConfigs are the root module's provider blocks.
	ProviderConfigs []ProviderConfig
	// RemoteModules are the sources that OpenTofu will download, sorted. One
	// that depends on a variable appears as it is written.
	RemoteModules []string
	// ExactModules are those of RemoteModules that every call asks a registry for at an exact version.
	ExactModules []string
	// Reads are sorted by their position, as text.
	Reads []Read
	// WorkspaceUse is a place, as "FILE:LINE" from the root module's directory, where it or a
	// local module uses terraform.workspace. It is empty if there is none.
	WorkspaceUse string
	// Malformed is the first syntax error in the root module, as "FILE:LINE: SUMMARY". The rest
	// is then what could be read.
	Malformed string
	// Unfollowed are sorted by their warnings.
	Unfollowed []Unfollowed
	// FolderUse is a place, like WorkspaceUse, that lists or packs the root module's own
	// directory, and so would find a JSON file that is put there.
	FolderUse string
}

// A Variable is a variable block.
type Variable struct {
	Required, Sensitive bool
	// Type is the constraint as it is written; empty if there is none.
	Type, Description string
}

// An Output is an output block.
type Output struct{ Sensitive bool }

// A Backend is a backend block, or a cloud block, whose Type is "cloud".
type Backend struct {
	Type string
	File string // the name within the root module's directory
	Line int
}

// A Requirement is one module's need for a provider.
type Requirement struct {
	Name        string // the local name
	Source      string // as it is written; "hashicorp/NAME" if it is not
	Constraints string // on the version, separated by commas
	Root        bool   // whether the root module is the one that needs it
}

// A ProviderConfig is a provider block.
type ProviderConfig struct{ Name, Alias string }

// Inspect reads the module in dir, a slash path from root, and the local
// modules below root that it calls. It chooses and merges files as OpenTofu
// does. A syntax error is no error here, since OpenTofu explains it better;
// see [Declarations.Malformed].
func Inspect(root, dir string) (Declarations, error) {
	root, err := filetree.Real(root)
	if err != nil {
		return Declarations{}, err
	}
	start, err := filepath.EvalSymlinks(filepath.Join(root, dir))
	if err != nil {
		return Declarations{}, err
	}
	if !filetree.Within(root, start) {
		return Declarations{}, fmt.Errorf("the directory %q lies outside the module's root", dir)
	}
	var d Declarations
	exact := map[string]bool{} // for each remote module
	required := map[Requirement]bool{}
	seen := map[string]bool{start: true}
	configs := map[string]*config{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		c, err := readConfig(queue[0])
		if err != nil {
			return Declarations{}, err
		}
		configs[queue[0]] = c
		isRoot := queue[0] == start
		if isRoot {
			d = Declarations{Variables: c.variables, Outputs: c.outputs, Backend: c.backend, Malformed: c.malformed}
			d.ProviderConfigs = slices.SortedFunc(maps.Keys(c.providers), func(a, b ProviderConfig) int {
				return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Alias, b.Alias))
			})
		}
		d.WorkspaceUse = cmp.Or(d.WorkspaceUse, c.workspaceUse(start, queue[0]))
		for _, r := range c.requirements() {
			r.Root = isRoot
			if !required[r] {
				required[r] = true
				d.Providers = append(d.Providers, r)
			}
		}
		calls := slices.Sorted(maps.Keys(c.calls))
		for i, source := range c.sources() {
			if !isRelative(source) {
				soFar, called := exact[source]
				exact[source] = (soFar || !called) && modsource.IsExact(c.versions[calls[i]])
				continue
			}
			next, err := filepath.EvalSymlinks(join(queue[0], source))
			if err == nil && !seen[next] && filetree.Within(root, next) && isDir(next) {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	d.RemoteModules = slices.Sorted(maps.Keys(exact))
	for _, source := range d.RemoteModules {
		if exact[source] {
			d.ExactModules = append(d.ExactModules, source)
		}
	}
	uses := tracePaths(start, configs, nil)
	d.Unfollowed, d.FolderUse = unfollowed(uses), listsOwnFolder(uses)
	d.Reads, err = traceReads(start, configs)
	return d, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
