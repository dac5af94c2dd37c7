package deciding

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// resolver fills in the references of one Workspace. Its errors are blockers, or the store's.
type resolver struct {
	assessor *Assessor
	view     *catalog.View
	db       *records.DB
	key      manifest.Key
	desired  *records.Desired
	// anyOutputs takes what parents have published, even if they are not Ready.
	anyOutputs bool

	inputs    records.Inputs
	producers map[manifest.Key]*catalog.Producer
	// secrets and outputs digest each value that was read.
	secrets, outputs digest.Digester
	// computed holds the results of the expressions that read neither.
	computed []cty.Value
}

func (v *Assessor) resolver(a *Assessment) *resolver {
	return &resolver{
		assessor: v, view: v.View, db: v.db, key: a.Key, desired: a.Desired, inputs: records.Inputs{Edits: map[string]records.Edits{}},
		producers: map[manifest.Key]*catalog.Producer{}, secrets: digest.New(), outputs: digest.New(),
	}
}

func (r *resolver) resolve(ctx context.Context) error {
	in, spec := &r.inputs, r.desired.Workspace.Spec
	in.TofuVersion, in.Parallelism, in.Generate, in.Hooks = spec.Tofu.Version, spec.Tofu.Parallelism, spec.Generate, spec.Hooks
	if err := r.awaitTwins(ctx, spec.After); err != nil {
		return err
	}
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
	computed, err := r.evaluateAll(ctx, "", spec.Expressions, r.desired.Places)
	if err != nil {
		return err
	}
	maps.Copy(in.Vars, computed)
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
		in.Imports = append(in.Imports, driver.Import{To: imp.To, ID: imp.ID})
	}
	return r.pullSecret(ctx, spec.Module.PullSecretRef)
}

// awaitTwins returns a blocker while one that exists is not Ready. They are no parents, since nothing rests on them.
func (r *resolver) awaitTwins(ctx context.Context, twins []manifest.LocalRef) error {
	for _, twin := range twins {
		key := records.Sibling(r.key, twin.Name)
		if i, err := r.view.Desired(ctx, key); err != nil {
			return err
		} else if i == nil || i.Deleting != nil {
			continue
		}
		p, err := r.view.ProducerFor(ctx, catalog.Identity(r.key), key)
		if err != nil {
			return err
		} else if p.NotReady != nil && !r.anyOutputs && r.assessor.mode == Live {
			return p.NotReady
		}
		r.inputs.Twins = append(r.inputs.Twins, key)
	}
	return nil
}

// resolveWith adds the inputs that only the module can tell, and returns a digest of what
// the Workspace's files give it. Keys that it does not declare count for nothing.
func (r *resolver) resolveWith(ctx context.Context, i *records.Desired, module *records.Pin) (string, error) {
	in, files := &r.inputs, digest.New()
	for _, result := range r.computed {
		files.Value(result)
	}
	for _, name := range slices.Concat(module.Variables, expr.OtherUses(in.Generate)) {
		if _, given := in.Vars[name]; !given && i.Files.Vars[name].Value != cty.NilVal {
			in.Vars[name] = outputs.Output{Value: i.Files.Vars[name].Value}
			files.Text(name)
			files.Value(in.Vars[name].Value)
			if typed, ok := i.Files.Spellings[name]; ok {
				files.Value(typed.Value)
			}
		}
	}
	in.Module, in.LockFile = module.Pinned, i.Files.LockFile
	files.Text(string(in.LockFile))
	reads, _ := ReadsOf(i, module.Reads)
	in.Reads = map[string]cty.Value{}
	for _, key := range reads {
		if err := r.read(ctx, key); err != nil {
			return "", err
		}
	}
	return files.Keyed(r.db.Store), nil
}

func (r *resolver) variable(ctx context.Context, from manifest.VarFrom) error {
	var value outputs.Output
	var err error
	if ref := from.WorkspaceOutputRef; ref != nil {
		value, err = r.output(ctx, ref.Key(r.key.Namespace), ref.Output)
	} else {
		value, err = r.secret(ctx, *from.SecretRef)
	}
	if s, ok := records.AsBlocker(err); ok && from.Default != nil && r.assessor.mode == DryRun &&
		(s.Reason == manifest.ReasonDependencyNotReady || s.Reason == manifest.ReasonOutputNotFound) {
		value, err = outputs.Output{Value: from.Default.Value}, nil
		r.inputs.Placeholders = append(r.inputs.Placeholders, from.Name())
		r.inputs.Provisional = true
	}
	r.inputs.Vars[from.Name()] = value
	return err
}

// producer returns a parent that is Ready. It is read once, so all its outputs are of one run.
func (r *resolver) producer(ctx context.Context, key manifest.Key) (*catalog.Producer, error) {
	if p := r.producers[key]; p != nil {
		return p, nil
	}
	p, err := r.view.ProducerFor(ctx, catalog.Identity(r.key), key)
	fault, remote := errors.AsType[*model.RemoteStateError](err)
	switch {
	case remote && key.Namespace != r.key.Namespace: // the cause may name its owner's bucket
		return nil, records.Blockerf(manifest.ReasonRemoteStateUnavailable, "remotestate %s: %s", key, fault.Code)
	case remote:
		return nil, records.Blockerf(manifest.ReasonRemoteStateUnavailable, "%v", err)
	case err != nil:
		return nil, err
	case p == nil && key.Namespace != r.key.Namespace:
		return nil, records.Blockerf(manifest.ReasonOutputsNotShared,
			"%s does not exist, or does not list %s in its outputs.readers", key, r.key)
	case p == nil:
		return nil, records.Blockerf(manifest.ReasonDependencyNotReady, "%s does not exist", key.Name)
	case p.NotReady != nil && !r.anyOutputs && r.assessor.mode == Live:
		return nil, p.NotReady
	}
	r.producers[key] = p
	r.inputs.Parents = append(r.inputs.Parents, key)
	return p, nil
}

// output is the one route to another's output, and so the one place that asks who may read it.
func (r *resolver) output(ctx context.Context, key manifest.Key, name string) (outputs.Output, error) {
	p, err := r.producer(ctx, key)
	if err != nil {
		return outputs.Output{}, err
	}
	parent, who := phrase.NameFrom(r.key.Namespace, key), catalog.Identity(r.key)
	if p.Sharing.Decide(who, name, false) == auth.NotShared {
		return outputs.Output{}, records.Blockerf(manifest.ReasonOutputsNotShared,
			"%s does not share the output %q with %s; its owner can add it to outputs.readers", parent, name, r.key)
	}
	about := phrase.Facts("output", name)
	about.Related = []manifest.Key{key}
	set, exact := r.assessor.expected(key, p, name)
	r.inputs.Provisional = r.inputs.Provisional || !exact
	out, ok := set[name]
	if placeholder, given := r.placeholders(key)[name]; !ok && given {
		out, ok = outputs.Output{Value: placeholder.Value}, true
		r.notePlaceholder(key, name)
	}
	switch {
	case !ok && !exact:
		s := records.Blockerf(manifest.ReasonDependencyNotReady,
			"it cannot be planned until %s has published %q; an entry in placeholders would stand in for it", parent, name).With(about)
		s.Waits = true
		return out, s
	case !ok:
		names := slices.DeleteFunc(set.Names(), func(n string) bool { return p.Sharing.Decide(who, n, false) == auth.NotShared })
		return out, records.Blockerf(manifest.ReasonOutputNotFound, "%s has no output %q; it has %s", parent, name, phrase.ListOf(names)).With(about)
	case p.Sharing.Decide(who, name, out.Sensitive) != auth.Shared:
		return outputs.Output{}, records.Blockerf(manifest.ReasonOutputsNotShared,
			"%s withholds the sensitive output %q from %s; its owner can set outputs.sensitive to share", parent, name, r.key).With(about)
	}
	r.consume(key, name, out)
	return out, nil
}

// digests returns those of the values that were read.
func (r *resolver) digests() records.Digests {
	providers := digest.New()
	for _, p := range r.inputs.Providers {
		providers.Text(p.Identity)
	}
	store := r.db.Store
	return records.Digests{Secrets: r.secrets.Keyed(store), Outputs: r.outputs.Keyed(store), Providers: providers.Keyed(store)}
}

// ValuesOf returns the values of some outputs, without their sensitivity.
func ValuesOf(set outputs.Set) map[string]cty.Value {
	values := make(map[string]cty.Value, len(set))
	for name, o := range set {
		values[name] = o.Value
	}
	return values
}
