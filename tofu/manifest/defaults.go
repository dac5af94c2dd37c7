package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Defaults is the content of a file named nigari.defaults.yaml. It is laid under every Workspace
// whose file is in that folder or below it, and is never stored.
type Defaults struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   Metadata     `json:"metadata,omitzero"`
	Spec       DefaultsSpec `json:"spec"`
}

// DefaultsSpec is what those Workspaces share. Maps merge, lists are replaced, and null removes.
type DefaultsSpec struct {
	// NamePrefix goes before their names, and before their references to one another.
	NamePrefix string `json:"namePrefix,omitempty"`
	// Labels go on each.
	Labels map[string]string `json:"labels,omitempty"`
	// Workspace is laid under the spec of each. Its paths start from this file's folder.
	Workspace WorkspaceSpec `json:"workspace,omitzero"`
}

const (
	kindDefaults = "Defaults"
	defaultsFile = "nigari.defaults.yaml"
	// A Workspace with this annotation takes no defaults. Each that has taken some gets it.
	defaultsAnnotation = "nigari.dev/defaults"
	maxDefaultsFiles   = 64
)

// layer is one file of defaults, on top of those of the folders above.
type layer struct {
	above *layer
	// files names this one last, and weight counts them all.
	files  []string
	weight int
	dir    string
	// spec has its lines counted as [Origin.place] reads them.
	spec *yamlfile.Node
	// names are those of the Workspaces that get its prefix, once they were needed.
	names map[Key]bool
}

// layerOf returns the defaults of a folder, or nil.
func (l *loader) layerOf(dir string) *layer {
	if found, known := l.layers[dir]; known {
		return found
	}
	var above *layer
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil && filepath.Dir(dir) != dir {
		above = l.layerOf(filepath.Dir(dir))
	}
	l.layers[dir] = cmp.Or(l.readLayer(dir, above), above)
	return l.layers[dir]
}

func (l *loader) readLayer(dir string, above *layer) *layer {
	file := filepath.Join(dir, defaultsFile)
	if relative, err := filepath.Rel(l.workingDir, file); err == nil && !strings.HasPrefix(filepath.ToSlash(relative), "../../../../") {
		file = relative
	}
	if _, err := os.Lstat(strings.TrimSuffix(file, "yaml") + "yml"); err == nil {
		l.failf(strings.TrimSuffix(file, "yaml")+"yml", 0, "it would be ignored; rename it to %s", defaultsFile)
	}
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	const shared = fs.ModeSticky | 0o002
	next := &layer{above: above, dir: dir, files: []string{file}}
	if above != nil {
		next.files, next.weight = append(slices.Clip(above.files), file), above.weight
	}
	var data []byte
	switch folder, _ := os.Stat(dir); {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a file")
	case folder != nil && folder.Mode()&shared == shared:
		err = errors.New("it is in a folder where any user could have put it; move it into the repository")
	case len(next.files) > maxDefaultsFiles:
		err = errors.New("too many folders above it have defaults")
	default:
		data, err = readFile(file, MaxSize+1)
	}
	if err != nil {
		l.unreadable(file, err)
		return nil
	}
	spec := l.defaults(file, data)
	if spec == nil {
		return nil
	}
	next.spec, next.weight = spec.Copy(len(next.files)*fileSpan, true), next.weight+spec.Weight()
	return next
}

// defaults returns the spec of a file of defaults, unless it is empty or has a fault.
func (p *parser) defaults(file string, data []byte) *yamlfile.Node {
	before := len(p.errs)
	documents, faults := yamlfile.Parse(file, data)
	for _, fault := range faults {
		p.failf(file, fault.Line, "%s", fault.Message)
	}
	if len(documents) == 0 {
		return nil
	}
	if last := documents[len(documents)-1]; len(documents) > 1 || last.Get("kind").Scalar() != kindDefaults {
		p.failf(file, last.Line, "this file must have one document, of the kind %s", kindDefaults)
		return nil
	}
	var d Defaults
	if p.decodeForm(file, "defaults", documents[0], &d, &d.APIVersion); len(p.errs) > before {
		return nil
	}
	return documents[0].Get("spec")
}

// decodeForm finds the faults of a Stack or of Defaults once, and not again in each of their Workspaces.
func (p *parser) decodeForm(file, what string, n *yamlfile.Node, form any, apiVersion *string) {
	_, faults := yamlfile.Decode(n.Copy(0, false), form, yamlfile.Options{Ignore: droppedFields()})
	for _, fault := range faults {
		p.failf(file, fault.Line, "%s: %s", what, fault.Message)
	}
	if *apiVersion != APIVersion && *apiVersion != aliasAPIVersion {
		p.failf(file, n.Line, "%s: apiVersion must be %q", what, APIVersion)
	}
}

// prefixer returns the nearest layer that says what the prefix is, and that.
func (d *layer) prefixer() (*layer, string) {
	for ; d != nil; d = d.above {
		if prefix := d.spec.Get("namePrefix"); prefix != nil {
			return d, prefix.Scalar()
		}
	}
	return nil, ""
}

// laid returns the labels and the spec of all the layers, with paths from the folder dir.
func (d *layer) laid(dir string) (labels, spec *yamlfile.Node) {
	if d == nil {
		return nil, nil
	}
	labels, spec = d.above.laid(dir)
	return overlay(labels, d.spec.Get("labels")), overlaySpec(spec, d.pathsFrom(dir))
}

func overlay(under, over *yamlfile.Node) *yamlfile.Node {
	if over != nil && over.Kind == yamlfile.Null { // as after "labels:" alone, which is no wish to remove them all
		return under
	}
	return yamlfile.Merge(under, over)
}

// overlaySpec also lets the upper spec win where the two give one variable in different ways. An
// expression that builds on the variable stays.
func overlaySpec(under, over *yamlfile.Node) *yamlfile.Node {
	drop := func(field, name string) {
		if lower := under.Get(field); lower.Get(name) != nil {
			under = under.With(field, lower.Line, lower.With(name, 0, nil))
		}
	}
	dropExpression := func(name string) {
		if lower := under.Get("expressions").Get(name); lower != nil && !slices.Contains(expr.OtherUses(nil, map[string]string{name: lower.Text}), name) {
			drop("expressions", name)
		}
	}
	for _, v := range over.Get("vars").Entries() {
		dropExpression(v.Name)
	}
	for _, from := range cmp.Or(over.Get("varsFrom"), &yamlfile.Node{}).Items {
		name := cmp.Or(from.Get("varName"), from.Get("workspaceOutputRef").Get("output"), from.Get("secretRef").Get("key")).Scalar()
		dropExpression(name)
		drop("vars", name)
	}
	return overlay(under, over)
}

// pathsFrom returns the layer's own spec of a Workspace as it would be written in the folder dir.
func (d *layer) pathsFrom(dir string) *yamlfile.Node {
	spec := d.spec.Get("workspace")
	up, err := filepath.Rel(dir, d.dir)
	if err != nil || up == "." {
		return spec
	}
	moved := func(n *yamlfile.Node) *yamlfile.Node {
		if n.Scalar() == "" || filepath.IsAbs(n.Text) || strings.Contains(n.Text, "://") {
			return n
		}
		top, below, wide := strings.Cut(n.Text, "//")
		if top = path.Join(filepath.ToSlash(up), top); wide {
			top += "//" + below
		}
		return text(n.Line, top)
	}
	for _, field := range []string{"lockFile", "stateFrom"} {
		if n := spec.Get(field); n != nil {
			spec = spec.With(field, n.Line, moved(n))
		}
	}
	if files := spec.Get("varFiles"); files != nil && files.Kind == yamlfile.List {
		list := &yamlfile.Node{Kind: yamlfile.List, Line: files.Line}
		for _, file := range files.Items {
			list.Items = append(list.Items, moved(file))
		}
		spec = spec.With("varFiles", files.Line, list)
	}
	module := spec.Get("module")
	if source := module.Get("source"); source.Scalar() != "" && modsource.IsFolder(d.dir, source.Text, module.Get("version") != nil) {
		spec = spec.With("module", module.Line, module.With("source", source.Line, moved(source)))
	}
	return spec
}
