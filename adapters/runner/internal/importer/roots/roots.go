// Package roots reads a folder of plain root modules.
package roots

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/filetree"
)

// A folder is a module's.
type folder struct {
	dir string
	// body has the blocks of all its files.
	body  *hclsyntax.Body
	scope *partial.Scope
	// unread are the files that did not parse, and required the variables that nothing sets.
	unread   []hcl.Range
	required []*hclsyntax.Block
}

// Import reads the root modules below a folder: those that have a backend, a state or a provider
// block, and that no other calls. The result has no Workspace if there is none.
func Import(dir string) (*estate.Estate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	folders, err := find(dir)
	if err != nil {
		return nil, err
	}
	e := estate.New(dir)
	workspaces := map[*folder]*estate.Workspace{}
	owners := map[string]string{} // by state
	for _, f := range folders {
		backend := estate.BackendIn(f.body, f.scope.Eval)
		others, _ := filepath.Glob(filepath.Join(f.dir, "terraform.tfstate.d", "*"))
		first := hcl.Range{Filename: estate.ModuleFiles(f.dir)[0]}
		if backend == nil && len(others)+len(f.unread) == 0 && !estate.IsFile(filepath.Join(f.dir, "terraform.tfstate")) &&
			len(estate.Blocks(f.body, "provider")) == 0 {
			e.Note("", first, false, "it has no backend, state or provider block, so it is taken for a library; if it is a root module, run `nigari init` on it")
			continue
		}
		if backend == nil {
			backend = &estate.Backend{Type: "local", At: first}
		}
		w := e.Add(f.dir)
		workspaces[f] = w
		w.Spec.In("module")["source"] = estate.Path(f.dir)
		e.Adopt(w, *backend, f.dir)
		if state, err := backend.State(f.dir); err == nil {
			owners[identity(state)] = w.Name
		}
		if len(others) > 0 {
			e.Note(w.Name, first, true, "the states in terraform.tfstate.d are left out; write a Workspace for each")
		}
		for _, at := range f.unread {
			e.Note(w.Name, at, true, "this file cannot be read as HCL; check stateFrom and dependsOn against it")
		}
		for _, b := range f.required {
			e.Note(w.Name, b.DefRange(), true, fmt.Sprintf("nothing in the folder sets the variable %q; add it to vars or varFiles", b.Labels[0]))
		}
	}
	for _, f := range folders {
		if w := workspaces[f]; w != nil {
			f.order(e, w, owners)
		}
	}
	return e, nil
}

// find returns the modules that no other calls.
func find(dir string) ([]*folder, error) {
	var folders []*folder
	called := map[string]bool{}
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch path = filepath.Clean(path); {
		case err != nil || !entry.IsDir():
			return err
		case path != dir && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case len(estate.ModuleFiles(path)) > 0:
			f := read(path)
			folders = append(folders, f)
			for _, b := range estate.Blocks(f.body, "module") {
				if source, _ := partial.String(f.value(b, "source")); strings.HasPrefix(source, ".") {
					called[filepath.Join(path, source)] = true
				}
			}
		}
		return nil
	})
	return slices.DeleteFunc(folders, func(f *folder) bool { return called[f.dir] }), err
}

func read(dir string) *folder {
	locals, variables := partial.Fields{}, partial.Fields{}
	here := cty.StringVal(".")
	f := &folder{dir: dir, body: &hclsyntax.Body{}, scope: &partial.Scope{Budget: &partial.Budget{}, Names: map[string]cty.Value{
		"local": locals.Value(), "var": variables.Value(), "path": cty.ObjectVal(map[string]cty.Value{"module": here, "root": here}),
	}}}
	parse := func(file string) *hclsyntax.Body {
		data, err := estate.ReadFile(file)
		body, problem := estate.Parse(file, data)
		if err != nil || problem != nil {
			f.unread = append(f.unread, hcl.Range{Filename: file})
			return &hclsyntax.Body{}
		}
		return body
	}
	for _, file := range estate.ModuleFiles(dir) {
		f.body.Blocks = append(f.body.Blocks, parse(file).Blocks...)
	}
	for _, b := range estate.Blocks(f.body, "locals") {
		maps.Copy(locals, f.scope.Lazily(b.Body.Attributes))
	}
	for _, name := range filetree.VariableFiles(dir) {
		data, _ := estate.ReadFile(filepath.Join(dir, name)) // parse reports that
		if decoded := partial.Apply(hcl.Range{}, "jsondecode", cty.StringVal(string(data))); partial.IsObject(decoded) {
			for name, v := range partial.Attributes(decoded) {
				variables[name] = func() cty.Value { return v }
			}
		} else {
			maps.Copy(variables, f.scope.Lazily(parse(filepath.Join(dir, name)).Attributes))
		}
	}
	for _, b := range estate.Blocks(f.body, "variable") {
		switch fallback := f.scope.Lazily(b.Body.Attributes)["default"]; {
		case len(b.Labels) != 1 || variables[b.Labels[0]] != nil:
		case fallback == nil:
			f.required = append(f.required, b)
		default:
			variables[b.Labels[0]] = fallback
		}
	}
	return f
}

func (f *folder) value(b *hclsyntax.Block, name string) cty.Value {
	if attribute := b.Body.Attributes[name]; attribute != nil {
		return f.scope.Eval(attribute.Expr)
	}
	return cty.NilVal
}

// identity is the same for two spellings of one state's place.
func identity(state any) string {
	place, _, _ := strings.Cut(fmt.Sprint(state), "?")
	return place
}

// order makes w wait for the modules whose states it reads.
func (f *folder) order(e *estate.Estate, w *estate.Workspace, owners map[string]string) {
	for _, b := range estate.Blocks(f.body, "data") {
		if len(b.Labels) != 2 || b.Labels[0] != "terraform_remote_state" {
			continue
		}
		kind, _ := partial.String(f.value(b, "backend"))
		state, err := estate.Backend{Type: kind, Config: partial.Attributes(f.value(b, "config"))}.State(f.dir)
		if err != nil {
			e.Note(w.Name, b.DefRange(), true, err.Error()+"; add the Workspace that owns it to dependsOn")
			continue
		}
		if file, local := state.(estate.Path); local && estate.IsFile(string(file)) {
			w.Spec.In("module").Add("include", estate.Relative(f.dir, string(file)))
		}
		if owner := owners[identity(state)]; owner != "" && owner != w.Name {
			w.Spec.Add("dependsOn", estate.Map{"name": owner})
			e.Note(w.Name, b.DefRange(), false, "this reads the old state of "+owner+", which will no longer change; before its outputs do, "+
				"point it at that Workspace's outputs.exportTo, or use nigari_outputs")
		}
	}
}
