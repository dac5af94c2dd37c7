package deciding

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

func (r *resolver) provider(ctx context.Context, name string) (records.ProviderInput, error) {
	stored, err := r.view.Provider(ctx, records.Sibling(r.key, name))
	if err != nil {
		return records.ProviderInput{}, err
	}
	if stored == nil {
		return records.ProviderInput{}, records.Blockerf(manifest.ReasonInvalidInput, "provider %s does not exist", name)
	}
	spec := stored.Provider.Spec
	r.inputs.Edits["provider "+name] = stored.Edits
	p := records.ProviderInput{Name: name, Helper: spec.Credentials.Helper, SignIn: spec.Identity, Source: spec.Source, Version: spec.Version, Alias: spec.Alias, Config: outputs.Set{}, Env: map[string]string{}}
	identity := digest.New()
	identity.JSON(spec)
	secret := func(ref *manifest.SecretKeyRef) (outputs.Output, error) {
		value, err := r.secret(ctx, *ref)
		if err == nil && !value.Sensitive {
			identity.Value(value.Value)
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
	computed, err := r.evaluateAll(ctx, "provider "+name+": ", spec.Expressions, stored.Places)
	if err != nil {
		return p, err
	}
	for _, path := range computed.Names() {
		attribute, rest, _ := strings.Cut(path, ".")
		old, result := p.Config[attribute], computed[path]
		p.Config[attribute] = outputs.Output{Value: withAttribute(old.Value, rest, result.Value), Sensitive: old.Sensitive || result.Sensitive}
		if !result.Sensitive {
			identity.Value(result.Value)
		}
	}
	r.inputs.Used = append(r.inputs.Used, expr.OtherUses(nil, spec.Expressions)...)
	maps.Copy(p.Env, spec.Env)
	for _, from := range spec.EnvFrom {
		value, err := secret(from.SecretRef)
		if err != nil {
			return p, err
		}
		p.Env[from.Name] = value.Value.AsString()
		if strings.ContainsRune(p.Env[from.Name], 0) {
			return p, records.Blockerf(manifest.ReasonInvalidInput, "provider %s: %s holds a NUL byte, which no environment can", name, from.Name)
		}
	}
	p.Identity = identity.Keyed(r.db.Store)
	return p, nil
}

// conflictingEnv refuses two values for one variable, since a run has one environment.
func conflictingEnv(providers []records.ProviderInput) error {
	setBy := map[string]records.ProviderInput{}
	for _, p := range providers {
		for _, name := range slices.Sorted(maps.Keys(p.Env)) {
			if other, ok := setBy[name]; ok && other.Env[name] != p.Env[name] {
				return records.Blockerf(manifest.ReasonInvalidInput,
					"providers %s and %s give %s different values, and a run has one environment; use config or configFrom", other.Name, p.Name, name)
			}
			setBy[name] = p
		}
	}
	return nil
}
