package estate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

const defaultsFile = "nigari.defaults.yaml"

// A tree is the files for a folder, by their slash paths in it.
type tree struct {
	dir   string
	files map[string]string
}

func (t tree) printer(file string) printer {
	return printer{filepath.Join(t.dir, filepath.FromSlash(path.Dir(file)))}
}

func (t tree) add(file string, document Map) {
	if t.files[file] != "" {
		t.files[file] += "---\n"
	}
	t.files[file] += t.printer(file).block(document, "")
}

// Files returns the manifests for the folder out, by their slash paths in it. It moves what
// Workspaces share out of their specs, so it can be called once. The namespace may be "".
func (e *Estate) Files(out, namespace string) map[string]string {
	t := tree{dir: out, files: map[string]string{}}
	object := func(kind, name string) Map {
		metadata := Map{"name": name}
		if namespace != "" {
			metadata["namespace"] = namespace
		}
		return Map{"apiVersion": manifest.APIVersion, "kind": kind, "metadata": metadata}
	}
	for _, w := range e.Workspaces {
		if module := w.Spec.In("module"); same(module["source"], EmptyModule{}) {
			module["source"] = Path(filepath.Join(out, "_empty"))
			t.files["_empty/main.tf"] = "# For the Workspaces that generate all of their files.\n"
		}
	}
	e.hoist(t, ".", e.Workspaces)
	e.shareVars(t)
	for _, w := range e.Workspaces {
		document := object(manifest.KindWorkspace, w.Name)
		document["spec"] = withoutEmpty(w.Spec)
		if len(w.Labels) > 0 {
			document.In("metadata")["labels"] = w.Labels
		}
		t.add(strings.ReplaceAll(e.place(w.Dir)+".yaml", defaultsFile, "nigari-defaults.yaml"), document)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Providers)) {
		document := object(manifest.KindProvider, name)
		document["spec"] = e.Providers[name]
		t.add("providers.yaml", document)
	}
	for _, name := range slices.Sorted(maps.Keys(e.RemoteStates)) {
		document := object(manifest.KindRemoteState, name)
		document["spec"] = Map{"url": e.RemoteStates[name]}
		t.add("remote-states.yaml", document)
	}
	if len(e.Secrets) > 0 {
		document := object(manifest.KindSecret, e.SecretName)
		document["apiVersion"] = manifest.SecretAPIVersion
		t.add("secrets.yaml", document)
		t.files["secrets.yaml"] += "from:\n"
	}
	for _, name := range slices.Sorted(maps.Keys(e.Secrets)) {
		line := fmt.Sprintf("  %s: {env: %[1]s}", scalar(name, true))
		if command := e.Secrets[name]; command != "" {
			line += " # " + strings.Join(strings.FieldsFunc(strings.ToValidUTF8(command, " "), unprintable), " ")
		}
		t.files["secrets.yaml"] += line + "\n"
	}
	return t.files
}

func withoutEmpty(spec Map) Map {
	maps.DeleteFunc(spec, func(_ string, v any) bool { return same(v, Map{}) })
	return spec
}

func lines(m Map) int { return strings.Count(printer{}.block(m, ""), "\n") }

// common returns the entries that all the maps have alike.
func common(all []Map) Map {
	shared := maps.Clone(all[0])
	maps.DeleteFunc(shared, func(key string, v any) bool {
		return slices.ContainsFunc(all, func(m Map) bool { _, has := m[key]; return !has || !same(m[key], v) })
	})
	return shared
}

// hoist moves what all the Workspaces below a folder have alike into its defaults file, if that
// is shorter. No Workspace has to override a default, so the rules of merging cannot surprise.
func (e *Estate) hoist(t tree, folder string, below []*Workspace) {
	if len(below) < 2 {
		return
	}
	parts := func(of func(Map) Map) (all []Map) {
		for _, w := range below {
			all = append(all, of(w.Spec))
		}
		return all
	}
	shared := common(parts(withoutEmpty))
	for _, own := range []string{"stateFrom", "varFiles", "module"} {
		delete(shared, own)
	}
	entryWise := []string{"vars", "expressions", "generate", "hooks", "tofu"}
	for _, field := range entryWise {
		shared[field] = common(parts(func(spec Map) Map { return spec.In(field) }))
	}
	size := 0
	for field, v := range withoutEmpty(shared) {
		if entries, ok := v.(Map); ok && slices.Contains(entryWise, field) {
			size += lines(entries)
		} else {
			size += lines(Map{field: v})
		}
	}
	const header = 4
	if size*(len(below)-1) >= header {
		t.add(path.Join(folder, defaultsFile), Map{"apiVersion": manifest.APIVersion, "kind": "Defaults", "spec": Map{"workspace": shared}})
		for _, w := range below {
			for field := range shared {
				if slices.Contains(entryWise, field) {
					remove(w.Spec.In(field), shared.In(field))
				} else {
					delete(w.Spec, field)
				}
			}
		}
	}
	folders := map[string][]*Workspace{}
	for _, w := range below {
		if next, _, deeper := strings.Cut(strings.TrimPrefix(e.place(w.Dir), folder+"/"), "/"); deeper {
			folders[next] = append(folders[next], w)
		}
	}
	for next, inside := range folders {
		e.hoist(t, path.Join(folder, next), inside)
	}
}

func remove(from, entries Map) {
	maps.DeleteFunc(from, func(key string, _ any) bool { _, has := entries[key]; return has })
}

// shareVars gives Workspaces in different folders one file for the variables that one file gave them.
func (e *Estate) shareVars(t tree) {
	users, given := map[string][]*Workspace{}, map[string][]Map{}
	for _, w := range e.Workspaces {
		byOrigin := Map{}
		for name, v := range w.Spec.In("vars") {
			if origin := w.Origins[name]; origin != "" && name != "kind" && name != "apiVersion" { // those would make it a manifest
				byOrigin.In(origin)[name] = v
			}
		}
		for origin := range byOrigin {
			users[origin], given[origin] = append(users[origin], w), append(given[origin], byOrigin.In(origin))
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(users)) {
		shared, count := common(given[origin]), len(users[origin])
		file := strings.TrimSuffix(e.place(origin), ".hcl") + ".vars.yaml"
		if lines(shared)*(count-1) <= count || t.files[file] != "" {
			continue
		}
		t.add(file, shared)
		for _, w := range users[origin] {
			remove(w.Spec.In("vars"), shared)
			w.Spec.Add("varFiles", Path(filepath.Join(t.dir, filepath.FromSlash(file))))
		}
	}
}

// Write writes files below a folder. If one of them exists, it writes none.
func Write(dir string, files map[string]string) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Lstat(file); err == nil {
			return fmt.Errorf("%s exists; choose another folder with --out", file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range names {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(files[name]), 0o666); err != nil {
			return err
		}
	}
	return nil
}
