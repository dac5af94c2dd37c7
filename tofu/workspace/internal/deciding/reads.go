package deciding

import (
	"context"
	"slices"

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
	"github.com/nigari-dev/nigari/tofu/workspace/model"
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
			if ws.Spec.Expressions[read.Variable] != "" || slices.ContainsFunc(ws.Spec.VarsFrom, func(from manifest.VarFrom) bool { return from.Name() == read.Variable }) {
				name = ""
			} else if set {
				name = literal(value.Value)
			}
		}
		if key := manifest.ParseKey(name, ws.Metadata.Namespace); key.Valid() {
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
	shared, published, err := r.allOutputs(ctx, key)
	if err != nil {
		return err
	}
	if !published {
		if r.inputs.Foreseen == nil {
			r.inputs.Foreseen = map[manifest.Key]*model.Shared{}
		}
		r.inputs.Foreseen[key], r.inputs.Provisional = shared, true
	}
	r.inputs.Reads[key.String()] = cty.ObjectVal(ValuesOf(shared.Outputs))
	return nil
}

// allOutputs returns all that a producer shares, and whether that is what it has published. In a dry
// run it is what the producer's plan knows; for the rest what is published, or else a placeholder.
func (r *resolver) allOutputs(ctx context.Context, key manifest.Key) (_ *model.Shared, published bool, err error) {
	p, err := r.producer(ctx, key)
	if err != nil {
		return nil, false, err
	}
	all, exact := r.assessor.expectedAll(key, p)
	for name, placeholder := range r.placeholders(key) {
		if _, known := all[name]; !known {
			all[name], exact = outputs.Output{Value: placeholder.Value}, false
			r.notePlaceholder(key, name)
		}
	}
	if !exact && p.Published == nil && (len(all) == 0 || r.assessor.lacks(key, all) && len(r.placeholders(key)) == 0) {
		s := records.Blockerf(manifest.ReasonDependencyNotReady,
			"it cannot be planned until %s has published its outputs; entries in placeholders would stand in for them", phrase.NameFrom(r.key.Namespace, key))
		s.Waits = true
		return nil, false, s
	}
	r.inputs.Provisional = r.inputs.Provisional || !exact
	shared := &model.Shared{Workspace: key.String()}
	shared.Outputs, shared.Withheld = catalog.Share(p.Sharing, catalog.Identity(r.key), all)
	for _, name := range shared.Outputs.Names() {
		r.consume(key, name, shared.Outputs[name])
	}
	return shared, exact && (r.assessor.mode == Live || p.Published != nil && digest.SameJSON(all, p.Published.Outputs)), nil
}

// placeholders returns those for a producer, in a dry run alone.
func (r *resolver) placeholders(key manifest.Key) map[string]manifest.Value {
	for name, values := range r.desired.Workspace.Spec.Placeholders {
		if r.assessor.mode == DryRun && manifest.ParseKey(name, r.key.Namespace) == key {
			return values
		}
	}
	return nil
}

func (r *resolver) notePlaceholder(key manifest.Key, name string) {
	r.inputs.Provisional = true
	if name = phrase.NameFrom(r.key.Namespace, key) + "." + name; !slices.Contains(r.inputs.Placeholders, name) {
		r.inputs.Placeholders = append(r.inputs.Placeholders, name)
		slices.Sort(r.inputs.Placeholders)
	}
}

func (r *resolver) consume(key manifest.Key, name string, out outputs.Output) {
	if out.Sensitive {
		r.inputs.Secrets = append(r.inputs.Secrets, mask.Texts(out.Value)...)
	}
	r.outputs.Text(key.String(), name)
	r.outputs.Flag(out.Sensitive)
	r.outputs.Value(out.Value)
}
