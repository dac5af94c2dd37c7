package workspace

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// inputs are a Workspace's references with their values filled in. Those of the last
// apply are stored, since a destroy needs them after their sources are gone.
type inputs struct {
	Module     manifest.Module   `json:"module"` // pinned
	PullSecret map[string][]byte `json:"pullSecret,omitempty"`
	// Vars is a set of outputs for the sake of its exact JSON form.
	Vars        outputs.Set     `json:"vars"`
	Providers   []providerInput `json:"providers,omitempty"`
	TofuVersion string          `json:"tofuVersion,omitempty"`
	LockFile    []byte          `json:"lockFile,omitempty"`
	// Secrets are the texts to mask.
	Secrets []string `json:"secrets,omitempty"`
	// FormerSecrets are those of earlier applies that the state still held when this one began.
	FormerSecrets []string `json:"formerSecrets,omitempty"`

	edits        map[string]edits
	imports      []Import
	reads        map[string]cty.Value // what each producer that the module names shares with it
	parents      []manifest.Key
	placeholders []string
	provisional  bool
}

// resolver fills in the references of one Workspace. Its errors are blockers, or the store's.
type resolver struct {
	view *view
	key  manifest.Key
	// anyOutputs takes what parents have published, even if they are not Ready.
	anyOutputs bool

	inputs    inputs
	producers map[manifest.Key]*producer
	// secrets and outputs digest each value that was read.
	secrets, outputs digester
}

func (v *view) resolver(key manifest.Key) *resolver {
	return &resolver{
		view: v, key: key, inputs: inputs{edits: map[string]edits{}},
		producers: map[manifest.Key]*producer{}, secrets: newDigester(), outputs: newDigester(),
	}
}

func (r *resolver) resolve(ctx context.Context, spec manifest.WorkspaceSpec) error {
	in := &r.inputs
	in.TofuVersion = spec.Tofu.Version
	for _, parent := range spec.DependsOn {
		if _, err := r.producer(ctx, parent.Key(r.key.Namespace)); err != nil {
			return err
		}
	}
	in.Vars = outputs.Set{}
	for name, value := range spec.Vars {
		in.Vars[name] = outputs.Output{Value: value.Value}
	}
	for _, from := range spec.VarsFrom {
		if err := r.variable(ctx, from); err != nil {
			return err
		}
	}
	for _, ref := range spec.Providers {
		p, err := r.provider(ctx, ref.Name)
		if err != nil {
			return err
		}
		in.Providers = append(in.Providers, p)
	}
	if err := conflictingEnv(in.Providers); err != nil {
		return err
	}
	for _, imp := range spec.Imports {
		if imp.IDFrom != nil {
			id, err := r.secret(ctx, *imp.IDFrom.SecretRef)
			if err != nil {
				return err
			}
			imp.ID = id.Value.AsString()
		}
		in.imports = append(in.imports, Import{To: imp.To, ID: imp.ID})
	}
	return r.pullSecret(ctx, spec.Module.PullSecretRef)
}

// resolveWith adds the inputs that only the module can tell, and returns a digest of what
// the Workspace's files give it. Keys that it does not declare count for nothing.
func (r *resolver) resolveWith(ctx context.Context, i *desired, module *pin) (string, error) {
	in, files := &r.inputs, newDigester()
	for _, name := range module.Variables {
		if _, given := in.Vars[name]; !given && i.Files.Vars[name].Value != cty.NilVal {
			in.Vars[name] = outputs.Output{Value: i.Files.Vars[name].Value}
			files.text(name)
			files.value(in.Vars[name].Value)
			if typed, ok := i.Files.Spellings[name]; ok {
				files.value(typed.Value)
			}
		}
	}
	in.Module, in.LockFile = module.Pinned, i.Files.LockFile
	files.text(string(in.LockFile))
	reads, _ := readsOf(i, module.Reads)
	in.reads = map[string]cty.Value{}
	for _, key := range reads {
		if err := r.read(ctx, key); err != nil {
			return "", err
		}
	}
	return files.sum(r.view.store), nil
}

func (r *resolver) variable(ctx context.Context, from manifest.VarFrom) error {
	var value outputs.Output
	var err error
	if ref := from.WorkspaceOutputRef; ref != nil {
		value, err = r.output(ctx, ref.Key(r.key.Namespace), ref.Output)
	} else {
		value, err = r.secret(ctx, *from.SecretRef)
	}
	if s, ok := asBlocker(err); ok && from.Default != nil && r.view.mode == dryRun &&
		(s.Reason == manifest.ReasonDependencyNotReady || s.Reason == manifest.ReasonOutputNotFound) {
		value, err = outputs.Output{Value: from.Default.Value}, nil
		r.inputs.placeholders = append(r.inputs.placeholders, from.Name())
		r.inputs.provisional = true
	}
	r.inputs.Vars[from.Name()] = value
	return err
}

// producer returns a parent that is Ready. It is read once, so all its outputs are of one run.
func (r *resolver) producer(ctx context.Context, key manifest.Key) (*producer, error) {
	if p := r.producers[key]; p != nil {
		return p, nil
	}
	p, err := r.view.producerFor(ctx, identity(r.key), key)
	fault, remote := errors.AsType[*RemoteStateError](err)
	switch {
	case remote && key.Namespace != r.key.Namespace: // the cause may name its owner's bucket
		return nil, blockerf(manifest.ReasonRemoteStateUnavailable, "remotestate %s: %s", key, fault.Code)
	case remote:
		return nil, blockerf(manifest.ReasonRemoteStateUnavailable, "%v", err)
	case err != nil:
		return nil, err
	case p == nil && key.Namespace != r.key.Namespace:
		return nil, blockerf(manifest.ReasonOutputsNotShared,
			"%s does not exist, or does not list %s in its outputs.readers", key, r.key)
	case p == nil:
		return nil, blockerf(manifest.ReasonDependencyNotReady, "%s does not exist", key.Name)
	case p.notReady != nil && !r.anyOutputs && r.view.mode == live:
		return nil, p.notReady
	}
	r.producers[key] = p
	r.inputs.parents = append(r.inputs.parents, key)
	return p, nil
}

// output is the one route to another's output, and so the one place that asks who may read it.
func (r *resolver) output(ctx context.Context, key manifest.Key, name string) (outputs.Output, error) {
	p, err := r.producer(ctx, key)
	if err != nil {
		return outputs.Output{}, err
	}
	parent, who := nameFrom(r.key.Namespace, key), identity(r.key)
	if p.sharing.Decide(who, name, false) == auth.NotShared {
		return outputs.Output{}, blockerf(manifest.ReasonOutputsNotShared,
			"%s does not share the output %q with %s; its owner can add it to outputs.readers", parent, name, r.key)
	}
	set, exact := r.view.expected(key, p, name)
	r.inputs.provisional = r.inputs.provisional || !exact
	out, ok := set[name]
	switch {
	case !ok && !exact:
		s := blockerf(manifest.ReasonDependencyNotReady,
			"it cannot be planned until %s has published %q; a default in varsFrom would stand in for it", parent, name)
		s.Waits = true
		return out, s
	case !ok:
		names := slices.DeleteFunc(set.Names(), func(n string) bool { return p.sharing.Decide(who, n, false) == auth.NotShared })
		return out, blockerf(manifest.ReasonOutputNotFound, "%s has no output %q; it has %s", parent, name, listOf(names))
	case p.sharing.Decide(who, name, out.Sensitive) != auth.Shared:
		return outputs.Output{}, blockerf(manifest.ReasonOutputsNotShared,
			"%s withholds the sensitive output %q from %s; its owner can set outputs.sensitive to share", parent, name, r.key)
	}
	r.consume(key, name, out)
	return out, nil
}

// digests returns those of the values that were read.
func (r *resolver) digests() digests {
	providers := newDigester()
	for _, p := range r.inputs.Providers {
		providers.text(p.Identity)
	}
	store := r.view.store
	return digests{Secrets: r.secrets.sum(store), Outputs: r.outputs.sum(store), Providers: providers.sum(store)}
}

func valuesOf(set outputs.Set) map[string]cty.Value {
	values := make(map[string]cty.Value, len(set))
	for name, o := range set {
		values[name] = o.Value
	}
	return values
}
