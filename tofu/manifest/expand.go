package manifest

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// workspace reads a Workspace whose spec is the defaults of its folder with some more laid over them.
// Its name gets their prefix. adjust, if set, may change it before that and before it is checked.
func (p *parser) workspace(origin Origin, document *yamlfile.Node, specs []*yamlfile.Node, adjust func(*Workspace, *checker)) {
	defaults, metadata := p.layer, document.Get("metadata")
	if !takesDefaults(document) {
		defaults = nil
	}
	if defaults != nil && !p.repeat(defaults.weight) {
		if p.repeated-defaults.weight <= maxRepeated {
			p.failf(origin.File, origin.Line, tooRepetitive)
		}
		return
	}
	labels, spec := defaults.laid(origin.Dir)
	if defaults != nil || adjust != nil {
		for _, over := range specs {
			spec = overlaySpec(spec, over)
		}
		document = document.With("spec", cmp.Or(specs[0], document).Line, spec)
	}
	if labels != nil {
		document = document.With("metadata", cmp.Or(metadata, document).Line, metadata.With("labels", labels.Line, overlay(labels, metadata.Get("labels"))))
	}
	if defaults != nil {
		origin.defaults = defaults.files
	}
	w := new(Workspace)
	p.read(origin, document, w, func(c *checker) {
		if adjust != nil {
			adjust(w, c)
		}
		if defaults != nil {
			p.applyPrefix(w)
		}
		if from := w.Spec.MovedFrom; from != nil {
			from.Name = strings.TrimPrefix(from.Name, "//")
		}
	})
}

func takesDefaults(document *yamlfile.Node) bool {
	return document.Get("metadata").Get("annotations").Get(defaultsAnnotation) == nil
}

func (p *parser) applyPrefix(w *Workspace) {
	if w.Metadata.Annotations == nil {
		w.Metadata.Annotations = map[string]string{}
	}
	w.Metadata.Annotations[defaultsAnnotation] = "none"
	_, prefix := p.layer.prefixer()
	if prefix == "" || w.Metadata.Name == "" {
		return
	}
	// Its own name, unprefixed, can only be what it was called before there was a prefix.
	if from := w.Spec.MovedFrom; from != nil && from.Name != w.Metadata.Name && !strings.HasPrefix(from.Name, "//") {
		from.Name = prefix + from.Name
	}
	w.Metadata.Name = prefix + w.Metadata.Name
	w.rename(p.prefixing(w.Metadata.Namespace))
}

// prefixing gives the prefix to each name that a Workspace of the same prefix and namespace is written with.
func (p *parser) prefixing(namespace string) renaming {
	owner, prefix := p.layer.prefixer()
	return func(name string) string {
		if prefix != "" && p.namesUnder(owner)[Key{Namespace: namespace, Name: name}] {
			return prefix + name
		}
		return name
	}
}

// prefixed returns the short names of the Workspaces that get a layer's prefix. It looks through the
// layer's whole folder, so that the answer does not depend on which files were asked for.
func (l *loader) prefixed(owner *layer) map[Key]bool {
	if owner.names != nil {
		return owner.names
	}
	owner.names = map[Key]bool{}
	var note func(n *yamlfile.Node)
	note = func(n *yamlfile.Node) {
		key := Key{cmp.Or(n.Get("metadata").Get("namespace").Scalar(), l.Namespace, DefaultNamespace), n.Get("metadata").Get("name").Scalar()}
		switch kind := n.Get("kind").Scalar(); {
		case !takesDefaults(n):
		case kind == KindWorkspace:
			owner.names[key] = true
		case kind == kindStack:
			for _, m := range membersOf(n) {
				owner.names[Key{key.Namespace, m.name}] = true
			}
		default:
			for _, item := range cmp.Or(n.Get("items"), n).Items {
				note(item)
			}
		}
	}
	scout := &loader{seen: map[string]bool{}, scouting: func(c candidate) {
		if prefixer, _ := l.layerOf(filepath.Dir(c.path)).prefixer(); prefixer == owner {
			documents, _ := yamlfile.Parse(c.path, c.data) // a fault counts only in a file that was asked for
			for _, document := range documents {
				note(document)
			}
		}
	}}
	scout.folder(owner.dir, true, false)
	return owner.names
}
