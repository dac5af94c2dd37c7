package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// providerKind stores a Provider with its editors, who are authors of the plans that it changes.
type providerKind struct {
	plain[manifest.Provider, *manifest.Provider]
}

func (providerKind) stored(ctx context.Context, v *View, ref model.Ref) (any, error) {
	return v.Provider(ctx, ref.Key)
}

func (providerKind) shown(ctx context.Context, v *View, ref model.Ref, selector manifest.Selector) (manifest.Object, error) {
	p, err := v.Provider(ctx, ref.Key)
	if p == nil {
		return nil, err
	}
	return ifMatches(p.Provider, selector), nil
}

func (providerKind) references(o manifest.Object) []reference {
	return providerReferences(o.(*manifest.Provider))
}

func (providerKind) overlay(_ context.Context, v *View, o manifest.Object) error {
	p := o.(*manifest.Provider)
	overlay(v, model.RefOf(o), &records.Provider{Provider: p, Places: records.PlacesOf(p, p.Spec.Expressions)})
	return nil
}

func (providerKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	p := o.(*manifest.Provider)
	if i := p.Spec.Identity; i != nil && i.Vault != nil {
		if err := c.url(ctx, p, p.Metadata.Namespace, "spec.identity.vault.address", strings.TrimSuffix(i.Vault.Address, "/")); err != nil {
			return err
		}
	}
	rules, err := c.view.Rules(ctx, p.Metadata.Namespace)
	if helper := p.Spec.Credentials.Helper; err == nil && helper != "" && !c.view.Catalog.Allows(rules.Allow.Helpers, helper) {
		c.fault(p, "spec.credentials.helper", "its namespace does not allow the helper %s; an admin can add it to allow.helpers", helper)
	}
	return err
}

func (providerKind) put(ctx context.Context, w *Writer, o manifest.Object) error {
	p, ref := o.(*manifest.Provider), model.RefOf(o)
	return replace(ctx, w, ref, func(old *records.Provider) (*records.Provider, error) {
		if old == nil {
			former, err := w.View.DB.FormerEdits(ctx, ref)
			return &records.Provider{Provider: p, Places: records.PlacesOf(p, p.Spec.Expressions), Edits: former.With(w.Caller, w.View.DB.Now())}, err
		}
		next := &records.Provider{Provider: p, Places: records.PlacesOf(p, p.Spec.Expressions), Edits: old.Edits}
		if !digest.SameJSON(old.Provider.Spec, p.Spec) {
			next.Edits = old.Edits.With(w.Caller, w.View.DB.Now())
		}
		return next, nil
	})
}

func providerReferences(p *manifest.Provider) []reference {
	refs := expressionReferences(p.Metadata.Key(), p.Spec.Expressions)
	for i, from := range p.Spec.ConfigFrom {
		if from.SecretRef != nil {
			refs = append(refs, toSecret(p.Metadata.Key(), fmt.Sprintf("spec.configFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	for i, from := range p.Spec.EnvFrom {
		if from.SecretRef != nil {
			refs = append(refs, toSecret(p.Metadata.Key(), fmt.Sprintf("spec.envFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	return refs
}
