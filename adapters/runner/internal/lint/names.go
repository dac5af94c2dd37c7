package lint

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

// local is what a module on this machine declares.
type local struct {
	module.Declarations
	variables, outputs []string
	// required are the variables that have no default, and that its own files do not set.
	required []string
}

// local returns nil for a module that is not at hand.
func (l *linter) local(ws *manifest.Workspace) *local {
	if ws == nil || l.bundle.Snapshots[ws.Spec.Module.Digest] == nil {
		return nil
	}
	named := ws.Spec.Module
	m, seen := l.modules[named.Digest]
	if !seen {
		root, below, _ := strings.Cut(named.Source, "//")
		if !filepath.IsAbs(root) {
			root = filepath.Join(ws.Origin.Dir, root)
		}
		m = inspect(root, below)
		l.modules[named.Digest] = m
	}
	return m
}

func inspect(root, below string) *local {
	declared, err := module.Inspect(root, below)
	if err != nil {
		return nil
	}
	m := &local{Declarations: declared, variables: slices.Sorted(maps.Keys(declared.Variables)), outputs: slices.Sorted(maps.Keys(declared.Outputs))}
	own, err := OwnVariables(filepath.Join(root, below))
	for _, name := range m.variables {
		if _, set := own[name]; err == nil && !set && declared.Variables[name].Required {
			m.required = append(m.required, name)
		}
	}
	return m
}

// OwnVariables reads the files that OpenTofu loads unasked.
func OwnVariables(dir string) (map[string]manifest.Value, error) {
	var err error
	all := map[string]manifest.Value{}
	for _, name := range filetree.VariableFiles(dir) {
		data, unread := os.ReadFile(filepath.Join(dir, name))
		vars, unparsed := manifest.ParseVarFile(name, data)
		maps.Copy(all, vars)
		err = cmp.Or(err, unread, unparsed)
	}
	return all, err
}

func (l *linter) module(ws *manifest.Workspace) {
	m := l.local(ws)
	if m == nil {
		return
	}
	if m.Malformed != "" {
		l.faults = append(l.faults, ws.Errorf("spec.module.source", "its module does not parse: %s", m.Malformed))
		return
	}
	for _, warning := range m.PathWarnings(ws.Spec.Module.Include, manifest.Unwrapped(ws.Spec.KnownVars(l.bundle.Files[ws.Metadata.Key()].Vars))) {
		l.warnings = append(l.warnings, ws.Errorf("spec.module.source", "%s", warning))
	}
	if m.FolderUse != "" && (len(ws.Spec.Providers)+len(ws.Spec.Imports) > 0 || ws.Spec.Layout == manifest.LayoutLegacy) {
		l.warnings = append(l.warnings, ws.Errorf("spec.module.source", "%s takes in the module's own folder, where OpenTofu needs "+
			"files named zz_nigari* for providers, imports and the legacy layout; exclude those, or use a folder below it", m.FolderUse))
	}
	if b := m.Backend; b != nil && ws.Spec.StateFrom == "" && ws.Spec.Backend != manifest.BackendReplace {
		l.warnings = append(l.warnings, ws.Errorf("spec.module.source",
			"its module has its own %q backend, so it runs only once it has a state; adopt that with stateFrom, or set backend: replace", b.Type))
	} else if states := l.bundle.Files[ws.Metadata.Key()].LocalStates; len(states) > 0 {
		l.warnings = append(l.warnings, ws.Errorf("spec.module.source",
			"its module's folder has a state of its own, so it runs only once it has a state; adopt that with `stateFrom: %s`, or set backend: replace",
			strings.Join(states, "` or `stateFrom: ")))
	}
	if m.WorkspaceUse != "" && ws.Spec.StateFrom != "" {
		l.warnings = append(l.warnings, ws.Errorf("spec.stateFrom", `%s uses terraform.workspace, which is always "default" here; `+
			"if the state is of another workspace, give the module that name in a variable instead", m.WorkspaceUse))
	}
	if len(m.Reads) > 0 && slices.ContainsFunc(m.Providers, func(r module.Requirement) bool { return r.Source == "hashicorp/nigari" }) {
		l.faults = append(l.faults, ws.Errorf("spec.module.source", `its module reads nigari_outputs, and needs nigari = { source = "nigari-dev/nigari" } in required_providers`))
	}
	given := map[string]string{} // the field that sets each
	for name := range ws.Spec.Vars {
		given[name] = "spec.vars." + name
	}
	for i, from := range ws.Spec.VarsFrom {
		given[from.Name()] = varFrom(i)
	}
	for name := range ws.Spec.Expressions {
		given[name] = "spec.expressions." + name
	}
	used := expr.OtherUses(ws.Spec.Generate, ws.Spec.Expressions)
	for _, p := range ws.Spec.Providers {
		used = append(used, l.usedBy[manifest.Key{Namespace: ws.Metadata.Namespace, Name: p.Name}]...)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, declared := slices.BinarySearch(m.variables, name); !declared && !slices.Contains(used, name) {
			l.warnings = append(l.warnings, ws.Errorf(given[name], "the module declares no variable %q%s", name, nearest.Hint(name, m.variables)))
		}
	}
	for _, name := range m.required {
		if _, inFile := l.bundle.Files[ws.Metadata.Key()].Vars[name]; given[name] == "" && !inFile {
			l.faults = append(l.faults, ws.Errorf("spec.vars", "the module requires the variable %q; set it in vars, varFiles, varsFrom or expressions", name))
		}
	}
}

func (l *linter) outputs(ws *manifest.Workspace) {
	key := ws.Metadata.Key()
	reader := auth.Identity{Kind: auth.Workspace, Namespace: key.Namespace, Name: key.Name}
	for _, ref := range outputsRead(ws) {
		if ref.Output == "" {
			continue
		}
		producer := l.workspaces[ref.Key(key.Namespace)]
		if producer != nil && producer.Sharing().Decide(reader, ref.Output, false) == auth.NotShared {
			l.faults = append(l.faults, ws.Errorf(ref.field, "%s does not share the output %q with it; add it to outputs.readers there", ref.Name, ref.Output))
		} else if m := l.local(producer); m != nil && m.Malformed == "" && !ref.optional && len(producer.Spec.Generate) == 0 && !slices.Contains(m.outputs, ref.Output) {
			l.faults = append(l.faults, ws.Errorf(ref.field, "%s has no output %q%s", ref.Name, ref.Output, nearest.Hint(ref.Output, m.outputs)))
		}
	}
}
