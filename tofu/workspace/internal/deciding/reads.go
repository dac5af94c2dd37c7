package deciding

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// ReadsOf returns the producers that a module's nigari_outputs blocks name, and a warning
// for each block whose producer cannot be told before the run.
func ReadsOf(i *records.Desired, reads []driver.Read) (keys []manifest.Key, warnings []string) {
	ws := i.Workspace
	for _, read := range reads {
		name := read.Workspace
		if read.Variable != "" {
			value, set := ws.Spec.Vars[read.Variable]
			if !set {
				value, set = i.Files.Vars[read.Variable]
			}
			if slices.ContainsFunc(ws.Spec.VarsFrom, func(from manifest.VarFrom) bool { return from.Name() == read.Variable }) {
				name = ""
			} else if set {
				name = literal(value.Value)
			}
		}
		ref := manifest.WorkspaceRef{Name: name}
		if namespace, name, ok := strings.Cut(name, "//"); ok {
			ref = manifest.WorkspaceRef{Namespace: namespace, Name: name}
		}
		if key := ref.Key(ws.Metadata.Namespace); key.Valid() {
			keys = append(keys, key)
		} else {
			warnings = append(warnings, read.Position+": the workspace that nigari_outputs reads is not a literal name, so it is not known "+
				"before the run; list it in dependsOn to have it run first")
		}
	}
	slices.SortFunc(keys, sets.CompareKeys)
	return slices.Compact(keys), warnings
}

func literal(v cty.Value) string {
	if v == cty.NilVal || v.IsNull() || v.Type() != cty.String && v.Type() != cty.Number {
		return ""
	}
	return outputs.Output{Value: v}.Raw()
}

// read makes all that a producer shares an input, since the module may use any of it.
func (r *resolver) read(ctx context.Context, key manifest.Key) error {
	p, err := r.producer(ctx, key)
	if err != nil {
		return err
	}
	var published outputs.Set
	if p.Published != nil {
		published = p.Published.Outputs
	}
	// The provider reads what is published, which a parent's plan does not change.
	if expected, exact := r.assessor.expected(key, p, ""); !exact || !digest.SameJSON(expected, published) {
		r.inputs.Provisional = true
		if published == nil {
			s := records.Blockerf(manifest.ReasonDependencyNotReady, "it cannot be planned until %s has published its outputs", phrase.NameFrom(r.key.Namespace, key))
			s.Waits = true
			return s
		}
	}
	shared, _ := catalog.Share(p.Sharing, catalog.Identity(r.key), published)
	r.inputs.Reads[key.String()] = cty.ObjectVal(ValuesOf(shared))
	for _, name := range shared.Names() {
		r.consume(key, name, shared[name])
	}
	return nil
}

func (r *resolver) consume(key manifest.Key, name string, out outputs.Output) {
	if out.Sensitive {
		r.inputs.Secrets = append(r.inputs.Secrets, mask.Texts(out.Value)...)
	}
	r.outputs.Text(key.String(), name)
	r.outputs.Flag(out.Sensitive)
	r.outputs.Value(out.Value)
}
