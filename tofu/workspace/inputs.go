package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/internal/nearest"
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
	// Secrets are the texts to mask.
	Secrets []string `json:"secrets,omitempty"`

	imports      []Import
	parents      []manifest.Key
	placeholders []string
	provisional  bool
}

// resolver fills in the references of one Workspace. Its errors are setbacks, or the store's.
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
	return &resolver{view: v, key: key, producers: map[manifest.Key]*producer{}, secrets: newDigester(), outputs: newDigester()}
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

func (r *resolver) variable(ctx context.Context, from manifest.VarFrom) error {
	var value outputs.Output
	var err error
	if ref := from.WorkspaceOutputRef; ref != nil {
		value, err = r.output(ctx, ref.Key(r.key.Namespace), ref.Output)
	} else {
		value, err = r.secret(ctx, *from.SecretRef)
	}
	if s, ok := asSetback(err); ok && from.Default != nil && r.view.forecasts != nil &&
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
	p, err := r.view.producerFor(ctx, r.key, key)
	switch {
	case err != nil:
		return nil, err
	case p == nil && key.Namespace != r.key.Namespace:
		return nil, setbackf(manifest.ReasonOutputsNotShared,
			"%s does not exist, or does not list %s in its outputs.readers", key, r.key)
	case p == nil:
		return nil, setbackf(manifest.ReasonDependencyNotReady, "%s does not exist", key.Name)
	case p.notReady != nil && !r.anyOutputs && r.view.forecasts == nil:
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
		return outputs.Output{}, setbackf(manifest.ReasonOutputsNotShared,
			"%s does not share the output %q with %s; its owner can add it to outputs.readers", parent, name, r.key)
	}
	set, exact := r.view.expected(key, p, name)
	r.inputs.provisional = r.inputs.provisional || !exact
	out, ok := set[name]
	switch {
	case !ok && !exact:
		s := setbackf(manifest.ReasonDependencyNotReady,
			"it cannot be planned until %s has published %q; a default in varsFrom would stand in for it", parent, name)
		s.Waits = true
		return out, s
	case !ok:
		names := slices.DeleteFunc(set.Names(), func(n string) bool { return p.sharing.Decide(who, n, false) == auth.NotShared })
		return out, setbackf(manifest.ReasonOutputNotFound, "%s has no output %q; it has %s", parent, name, listOf(names))
	case p.sharing.Decide(who, name, out.Sensitive) != auth.Shared:
		return outputs.Output{}, setbackf(manifest.ReasonOutputsNotShared,
			"%s withholds the sensitive output %q from %s; its owner can set outputs.sensitive to share", parent, name, r.key)
	}
	if out.Sensitive {
		r.inputs.Secrets = append(r.inputs.Secrets, mask.Texts(out.Value)...)
	}
	r.outputs.text(key.String(), name)
	r.outputs.flag(out.Sensitive)
	r.outputs.value(out.Value)
	return out, nil
}

// secret returns one key of a Secret or of an outputs secret, as a string.
func (r *resolver) secret(ctx context.Context, ref manifest.SecretKeyRef) (outputs.Output, error) {
	s, err := r.view.secret(ctx, sibling(r.key, ref.Name))
	switch {
	case err != nil:
		return outputs.Output{}, err
	case s == nil:
		return outputs.Output{}, setbackf(manifest.ReasonInvalidInput, "secret %s does not exist", ref.Name)
	case s.Owner != "":
		out, err := r.output(ctx, sibling(r.key, s.Owner), ref.Key)
		if err != nil {
			return out, err
		}
		return outputs.Output{Value: cty.StringVal(out.Raw()), Sensitive: out.Sensitive}, nil
	}
	data, ok := s.Secret.Data[ref.Key]
	if !ok {
		return outputs.Output{}, setbackf(manifest.ReasonInvalidInput, "%s", noSuchKey(ref.Name, ref.Key, s.Secret))
	}
	text := string(data)
	if !utf8.ValidString(text) {
		return outputs.Output{}, setbackf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not UTF-8 text, which is all that OpenTofu takes; store it in base64", ref.Key, ref.Name)
	}
	if cty.NormalizeString(text) != text {
		return outputs.Output{}, setbackf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not in Unicode form NFC, so OpenTofu would alter it; normalise it or store it in base64", ref.Key, ref.Name)
	}
	r.inputs.Secrets = append(r.inputs.Secrets, text)
	r.secrets.text(ref.Name, ref.Key, text)
	return outputs.Output{Value: cty.StringVal(text), Sensitive: true}, nil
}

func noSuchKey(name, key string, s *manifest.Secret) string {
	keys := slices.Sorted(maps.Keys(s.Data))
	return "secret " + name + " has no key \"" + key + "\"; it has " + listOf(keys) + nearest.Hint(key, keys)
}

func (r *resolver) pullSecret(ctx context.Context, ref *manifest.LocalRef) error {
	if ref == nil {
		return nil
	}
	s, err := r.view.secret(ctx, sibling(r.key, ref.Name))
	if err != nil {
		return err
	}
	if s == nil || s.Secret == nil {
		return setbackf(manifest.ReasonInvalidInput, "the pull secret %s does not exist, or is an outputs secret", ref.Name)
	}
	r.inputs.PullSecret = s.Secret.Data
	for _, key := range slices.Sorted(maps.Keys(s.Secret.Data)) {
		r.secrets.text(ref.Name, key, string(s.Secret.Data[key]))
	}
	return nil
}

// providerInput is a Provider with its secrets filled in.
type providerInput struct {
	Name    string            `json:"name"`
	Source  string            `json:"source,omitempty"`
	Version string            `json:"version,omitempty"`
	Alias   string            `json:"alias,omitempty"`
	Config  outputs.Set       `json:"config"`
	Env     map[string]string `json:"env,omitempty"`
	// Identity digests its configuration, with credentials by reference.
	Identity string `json:"identity"`
}

func (r *resolver) provider(ctx context.Context, name string) (providerInput, error) {
	stored, err := r.view.provider(ctx, sibling(r.key, name))
	if err != nil {
		return providerInput{}, err
	}
	if stored == nil {
		return providerInput{}, setbackf(manifest.ReasonInvalidInput, "provider %s does not exist", name)
	}
	spec := stored.Spec
	p := providerInput{Name: name, Source: spec.Source, Version: spec.Version, Alias: spec.Alias, Config: outputs.Set{}, Env: map[string]string{}}
	identity := newDigester()
	identity.json(spec)
	secret := func(ref *manifest.SecretKeyRef) (outputs.Output, error) {
		value, err := r.secret(ctx, *ref)
		if err == nil && !value.Sensitive {
			identity.value(value.Value)
		}
		return value, err
	}
	for attribute, value := range spec.Config {
		p.Config[attribute] = outputs.Output{Value: value.Value}
	}
	for _, from := range spec.ConfigFrom {
		if p.Config[from.Attribute], err = secret(from.SecretRef); err != nil {
			return p, err
		}
	}
	maps.Copy(p.Env, spec.Env)
	for _, from := range spec.EnvFrom {
		value, err := secret(from.SecretRef)
		if err != nil {
			return p, err
		}
		if p.Env[from.Name] = value.Value.AsString(); strings.ContainsRune(p.Env[from.Name], 0) {
			return p, setbackf(manifest.ReasonInvalidInput, "provider %s: %s holds a NUL byte, which no environment can", name, from.Name)
		}
	}
	p.Identity = identity.sum(r.view.store)
	return p, nil
}

// conflictingEnv refuses two values for one variable, since a run has one environment.
func conflictingEnv(providers []providerInput) error {
	setBy := map[string]providerInput{}
	for _, p := range providers {
		for _, name := range slices.Sorted(maps.Keys(p.Env)) {
			if other, ok := setBy[name]; ok && other.Env[name] != p.Env[name] {
				return setbackf(manifest.ReasonInvalidInput,
					"providers %s and %s give %s different values, and a run has one environment; use config or configFrom", other.Name, p.Name, name)
			}
			setBy[name] = p
		}
	}
	return nil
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
