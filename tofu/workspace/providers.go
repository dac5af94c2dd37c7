package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// providerInput is a Provider with its secrets filled in.
type providerInput struct {
	Name    string            `json:"name"`
	Source  string            `json:"source,omitempty"`
	Version string            `json:"version,omitempty"`
	Alias   string            `json:"alias,omitempty"`
	Config  outputs.Set       `json:"config"`
	Env     map[string]string `json:"env,omitempty"`
	Helper  string            `json:"helper,omitempty"`
	// Identity digests its configuration, with credentials by reference.
	Identity string `json:"identity"`
}

func (r *resolver) provider(ctx context.Context, name string) (providerInput, error) {
	stored, err := r.view.provider(ctx, sibling(r.key, name))
	if err != nil {
		return providerInput{}, err
	}
	if stored == nil {
		return providerInput{}, blockerf(manifest.ReasonInvalidInput, "provider %s does not exist", name)
	}
	spec := stored.Provider.Spec
	r.inputs.edits["provider "+name] = stored.Edits
	p := providerInput{Name: name, Helper: spec.Credentials.Helper, Source: spec.Source, Version: spec.Version, Alias: spec.Alias, Config: outputs.Set{}, Env: map[string]string{}}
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
		p.Env[from.Name] = value.Value.AsString()
		if strings.ContainsRune(p.Env[from.Name], 0) {
			return p, blockerf(manifest.ReasonInvalidInput, "provider %s: %s holds a NUL byte, which no environment can", name, from.Name)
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
				return blockerf(manifest.ReasonInvalidInput,
					"providers %s and %s give %s different values, and a run has one environment; use config or configFrom", other.Name, p.Name, name)
			}
			setBy[name] = p
		}
	}
	return nil
}
