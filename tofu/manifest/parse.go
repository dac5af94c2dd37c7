package manifest

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// aliasAPIVersion is read as [APIVersion].
const aliasAPIVersion = "tofu.stackngo.io/v1alpha1"

// MaxSize is the most bytes that one file may have.
const MaxSize = yamlfile.MaxSize

// Options adjust [Load] and [Parse].
type Options struct {
	// Namespace is that of the objects which name none. Empty means [DefaultNamespace].
	Namespace string
	// Stdin is what [Load] reads for the path "-".
	Stdin io.Reader
}

// Parse reads and checks the manifests in one file. The filename places faults
// and relative paths; if it ends in .json, data must be JSON.
//
// The error is [Errors]. The Set is never nil: beside an error it holds each
// object whose kind and name could be read, with the fields that could, so that
// the caller can add its own faults to the list. Do not act on such a Set.
func Parse(filename string, data []byte, o Options) (*Set, error) {
	p := parser{Options: o}
	documents, faults := yamlfile.Parse(filename, data)
	p.file(fileOrigin(filename), documents, faults)
	return p.finish()
}

func fileOrigin(filename string) Origin {
	// With no working directory, Dir stays empty, and no relative path can be read anyway.
	dir, _ := filepath.Abs(filepath.Dir(filename))
	return Origin{File: filename, Dir: dir}
}

// parser gathers the objects and faults of any number of files.
type parser struct {
	Options
	set  Set
	errs Errors
	// layer has the defaults of the file at hand, or is nil. namesUnder is set if it may not be.
	layer      *layer
	namesUnder func(*layer) map[Key]bool
	// repeated is the weight of what Stacks and defaults have repeated.
	repeated int
}

func (p *parser) finish() (*Set, error) {
	p.errs = append(p.errs, p.set.conflicts()...)
	p.errs.Sort()
	return &p.set, p.errs.Err()
}

func (p *parser) failf(file string, line int, format string, args ...any) {
	p.errs = append(p.errs, &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (p *parser) file(origin Origin, documents []*yamlfile.Node, faults []*yamlfile.Error) {
	limit := len(p.errs) + yamlfile.MaxErrors
	for _, fault := range faults {
		p.failf(origin.File, fault.Line, "%s", fault.Message)
	}
	for len(documents) > 0 && len(p.errs) < limit && p.repeated <= maxRepeated {
		p.document(origin, documents[0], limit)
		documents = documents[1:]
	}
	if len(p.errs) >= limit {
		p.errs = p.errs[:limit]
		p.failf(origin.File, 0, "stopped reading after %d faults", yamlfile.MaxErrors)
	}
}

func (p *parser) document(origin Origin, n *yamlfile.Node, limit int) {
	items := n.Items
	switch {
	case n.Kind == yamlfile.List:
	case n.Get("kind").Scalar() == "List":
		items = p.listItems(origin, n)
	default:
		p.object(origin, n, limit)
	}
	for _, item := range items {
		if len(p.errs) < limit {
			p.document(origin, item, limit)
		}
	}
}

func (p *parser) listItems(origin Origin, n *yamlfile.Node) []*yamlfile.Node {
	var list struct {
		Items []*yamlfile.Node `json:"items"`
	}
	_, faults := yamlfile.Decode(n, &list, yamlfile.Options{Ignore: []string{"apiVersion", "kind", "metadata"}})
	for _, fault := range faults {
		p.failf(origin.File, fault.Line, "list: %s", fault.Message)
	}
	return list.Items
}

func (p *parser) object(origin Origin, n *yamlfile.Node, limit int) {
	origin.Line = n.Line
	kind := n.Get("kind").Scalar()
	switch obj := New(kind).(type) {
	case *Workspace:
		p.workspace(origin, n, []*yamlfile.Node{n.Get("spec")}, nil)
	case *Provider:
		p.read(origin, n, obj, func(*checker) { obj.rename(p.prefixing(obj.Metadata.Namespace)) })
	case nil:
		if kind == kindStack {
			p.stack(origin, n, limit)
		} else {
			p.unknownKind(origin.File, n)
		}
	default:
		p.read(origin, n, obj, func(*checker) {})
	}
}

func (p *parser) unknownKind(file string, n *yamlfile.Node) {
	kinds := append(Kinds(), kindStack)
	hint := "; the kinds are " + strings.Join(kinds, ", ")
	switch kind := n.Get("kind"); {
	case n.Kind != yamlfile.Map:
		p.failf(file, n.Line, "a manifest must be a map with apiVersion and kind, not %s", n.Kind)
	case kind.Scalar() == kindDefaults:
		p.failf(file, kind.Line, "Defaults count only in a file named %s", defaultsFile)
	case kind.Scalar() != "":
		p.failf(file, kind.Line, "unknown kind %.80q%s", kind.Text, cmp.Or(nearest.Hint(kind.Text, kinds), hint))
	default:
		p.failf(file, n.Line, "kind is required%s", hint)
	}
}

// read decodes, adjusts and checks one object, and adds it to the set if it has a name.
func (p *parser) read(origin Origin, n *yamlfile.Node, obj Object, adjust func(*checker)) {
	h := obj.header()
	var faults []*yamlfile.Error
	if secret, ok := obj.(*Secret); ok {
		origin.lines, faults = secret.decode(n)
	} else {
		origin.lines, faults = yamlfile.Decode(n, obj, yamlfile.Options{Ignore: droppedFields()})
	}
	switch typed := obj.(type) {
	case *Workspace:
		typed.Spec.noteSpellings(n.Get("spec"))
	case *Provider:
		typed.Spec.keepLabels(n.Get("spec"))
	}
	*h.origin = origin
	if h.kind != KindNamespace {
		h.metadata.Namespace = cmp.Or(h.metadata.Namespace, p.Namespace, DefaultNamespace)
	}

	c := checker{header: h, document: n, unread: make(map[string]bool, len(faults))}
	for _, fault := range faults {
		err := h.errorf("", "%s", fault.Message)
		err.File, err.Line = origin.place(fault.Line)
		c.errs = append(c.errs, err)
		c.unread[fault.Path] = true
	}
	if *h.apiVersion == "" {
		c.failf("apiVersion", "apiVersion is required; write %q", h.wantAPIVersion())
	} else if *h.apiVersion == aliasAPIVersion && h.kind != KindSecret {
		*h.apiVersion = APIVersion
	}
	adjust(&c)
	c.object(obj)

	p.errs = append(p.errs, c.errs...)
	if h.metadata.Name != "" {
		p.set.Add(obj)
	}
}

// droppedFields lists what a server adds to an object, nigari's or Kubernetes'.
func droppedFields() []string {
	return []string{
		"status",
		"metadata.creationTimestamp",
		"metadata.deletionGracePeriodSeconds",
		"metadata.deletionTimestamp",
		"metadata.finalizers",
		"metadata.generateName",
		"metadata.managedFields",
		"metadata.ownerReferences",
		"metadata.resourceVersion",
		"metadata.selfLink",
		"metadata.uid",
	}
}

// YAML returns v's JSON form as a YAML document. [Parse] reads an object, or a
// slice of them, back as it was, less its status.
func YAML(v any) ([]byte, error) { return yamlfile.Encode(v) }
