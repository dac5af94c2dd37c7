package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Shared is a producer's outputs as one reader may see them.
type Shared struct {
	// Workspace is "NAMESPACE//NAME".
	Workspace string      `json:"workspace"`
	Serial    uint64      `json:"serial"`
	Lineage   string      `json:"lineage"`
	Outputs   outputs.Set `json:"outputs"`
	// Withheld names the sensitive outputs that the reader does not get.
	Withheld []string `json:"withheld"`
}

// SharedOutputs returns what a Workspace or a RemoteState shares with a reader. One that
// shares nothing with it is [ErrNotFound], in the same words as one that does not exist,
// unless the reader is of the same namespace: then it is [ErrNotShared].
func (e *Engine) SharedOutputs(ctx context.Context, key manifest.Key, who auth.Identity) (*Shared, error) {
	// Those who ask at once share one read, which begins after each has asked.
	p, err := e.producers.Do(ctx, readerOf{who, key}, 0, func() (*producer, error) { return e.view().producerFor(ctx, who, key) })
	switch {
	case err != nil:
		return nil, err
	case p == nil:
		return nil, notFound("%s does not exist, or does not list this reader in its outputs.readers", key)
	case !p.sharing.Admits(who):
		return nil, &failure{ErrNotShared, fmt.Sprintf("%s does not list this reader in its outputs.readers", key)}
	case p.published == nil:
		return nil, unpublished(key)
	}
	shared := &Shared{Workspace: key.String(), Serial: p.published.Serial, Lineage: p.published.Lineage}
	shared.Outputs, shared.Withheld = share(p.sharing, who, p.published.Outputs)
	return shared, nil
}

type readerOf struct {
	who auth.Identity
	key manifest.Key
}

func unpublished(key manifest.Key) error {
	return &failure{errors.Join(ErrNotFound, ErrUnpublished),
		fmt.Sprintf("workspace %s has published no outputs: none of its runs has succeeded yet", key.Name)}
}

func share(sharing auth.Sharing, who auth.Identity, all outputs.Set) (shared outputs.Set, withheld []string) {
	shared, withheld = outputs.Set{}, []string{}
	for _, name := range all.Names() {
		switch sharing.Decide(who, name, all[name].Sensitive) {
		case auth.Shared:
			shared[name] = all[name]
		case auth.Withheld:
			withheld = append(withheld, name)
		}
	}
	return shared, withheld
}

// readsOf returns the producers that a module's nigari_outputs blocks name, and a warning
// for each block whose producer cannot be told before the run.
func readsOf(i *desired, reads []Read) (keys []manifest.Key, warnings []string) {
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
	slices.SortFunc(keys, compareKeys)
	return slices.Compact(keys), warnings
}

func literal(v cty.Value) string {
	if v == cty.NilVal || v.IsNull() || v.Type() != cty.String && v.Type() != cty.Number {
		return ""
	}
	return outputs.Output{Value: v}.Raw()
}

// inferReads gives an admitted Workspace the parents that its module names, so that its
// first run is already in order. A module that cannot be fetched is the run's to report.
func (v *view) inferReads(ctx context.Context, ws *manifest.Workspace) error {
	key := ws.Metadata.Key()
	next, _ := v.desired(ctx, key)
	if stored, err := v.stored.desired(ctx, key); err != nil || stored != nil && stored.Spec == next.Spec {
		return err
	}
	r := v.resolver(key)
	if r.pullSecret(ctx, ws.Spec.Module.PullSecretRef) == nil {
		if module, err := v.module(ctx, &assessment{key: key, inputs: &r.inputs}, ws.Spec.Module); err == nil {
			next.Reads, _ = readsOf(next, module.Reads)
		}
	}
	return nil
}

// read makes all that a producer shares an input, since the module may use any of it.
func (r *resolver) read(ctx context.Context, key manifest.Key) error {
	p, err := r.producer(ctx, key)
	if err != nil {
		return err
	}
	var published outputs.Set
	if p.published != nil {
		published = p.published.Outputs
	}
	// The provider reads what is published, which a parent's plan does not change.
	if expected, exact := r.view.expected(key, p, ""); !exact || !sameJSON(expected, published) {
		r.inputs.provisional = true
		if published == nil {
			s := blockerf(manifest.ReasonDependencyNotReady, "it cannot be planned until %s has published its outputs", nameFrom(r.key.Namespace, key))
			s.Waits = true
			return s
		}
	}
	shared, _ := share(p.sharing, identity(r.key), published)
	r.inputs.reads[key.String()] = cty.ObjectVal(valuesOf(shared))
	for _, name := range shared.Names() {
		r.consume(key, name, shared[name])
	}
	return nil
}

func (r *resolver) consume(key manifest.Key, name string, out outputs.Output) {
	if out.Sensitive {
		r.inputs.Secrets = append(r.inputs.Secrets, mask.Texts(out.Value)...)
	}
	r.outputs.text(key.String(), name)
	r.outputs.flag(out.Sensitive)
	r.outputs.value(out.Value)
}
