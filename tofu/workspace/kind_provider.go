package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// providerKind stores a Provider with its editors, who are authors of the plans that it changes.
type providerKind struct {
	plain[manifest.Provider, *manifest.Provider]
}

func (providerKind) stored(ctx context.Context, v *view, ref Ref) (any, error) {
	return v.provider(ctx, ref.Key)
}

func (providerKind) shown(ctx context.Context, v *view, ref Ref, selector manifest.Selector) (manifest.Object, error) {
	p, err := v.provider(ctx, ref.Key)
	if p == nil {
		return nil, err
	}
	return ifMatches(p.Provider, selector), nil
}

func (providerKind) references(o manifest.Object) []reference {
	return providerReferences(o.(*manifest.Provider))
}

func (providerKind) overlay(_ context.Context, v *view, o manifest.Object) error {
	overlay(v, RefOf(o), &storedProvider{Provider: o.(*manifest.Provider)})
	return nil
}

func (providerKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	p := o.(*manifest.Provider)
	rules, err := c.view.rules(ctx, p.Metadata.Namespace)
	if helper := p.Spec.Credentials.Helper; err == nil && helper != "" && !c.view.allows(rules.Allow.Helpers, helper) {
		c.fault(p, "spec.credentials.helper", "its namespace does not allow the helper %s; an admin can add it to allow.helpers", helper)
	}
	return err
}

func (providerKind) put(ctx context.Context, w *writer, o manifest.Object) error {
	p, ref := o.(*manifest.Provider), RefOf(o)
	return replace(ctx, w, ref, func(old *storedProvider) (*storedProvider, error) {
		if old == nil {
			former, err := w.formerEdits(ctx, ref)
			return &storedProvider{p, former.with(w.caller, w.now())}, err
		}
		next := &storedProvider{p, old.Edits}
		if !sameJSON(old.Provider.Spec, p.Spec) {
			next.Edits = old.Edits.with(w.caller, w.now())
		}
		return next, nil
	})
}
