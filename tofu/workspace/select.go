package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Select returns the part of a bundle that an apply with that selector stores: the Workspaces
// with matching labels, the objects that those use, and the rules of their namespaces. Another
// object is part of it if its own labels match and no Workspace that is left out uses it.
func (e *Engine) Select(ctx context.Context, b *Bundle, selector manifest.Selector) (*Bundle, error) {
	b = b.orEmpty()
	if selector.Empty() {
		return b, nil
	}
	v, err := e.viewWith(ctx, b)
	if err != nil {
		return nil, err
	}
	uses, err := each(ctx, b.Set.Workspaces, func(ctx context.Context, ws *manifest.Workspace) ([]Ref, error) {
		if len(b.Set.RemoteStates) > 0 && selector.Matches(ws.Metadata.Labels) { // its module may name one
			if err := v.inferReads(ctx, ws); err != nil {
				return nil, err
			}
		}
		i, _ := v.desired(ctx, ws.Metadata.Key())
		used, err := v.uses(ctx, i)
		return append(used, namespaceRef(ws.Metadata.Namespace)), err
	})
	if err != nil {
		return nil, err
	}
	bySelected, byOthers := map[Ref]bool{}, map[Ref]bool{}
	for i, ws := range b.Set.Workspaces {
		users := byOthers
		if selector.Matches(ws.Metadata.Labels) {
			users = bySelected
		}
		for _, ref := range uses[i] {
			users[ref] = true
		}
	}
	keep := func(kind string, m manifest.Metadata) bool {
		ref := Ref{kind, m.Key()}
		return bySelected[ref] || selector.Matches(m.Labels) && !byOthers[ref]
	}

	narrowed, set := *b, *b.Set
	narrowed.Set = &set
	set.Workspaces = filter(set.Workspaces, func(o *manifest.Workspace) bool { return selector.Matches(o.Metadata.Labels) })
	set.Providers = filter(set.Providers, func(o *manifest.Provider) bool { return keep(manifest.KindProvider, o.Metadata) })
	for _, p := range set.Providers {
		for _, secret := range providerReferences(p) {
			bySelected[secret.Ref] = true
		}
	}
	set.Secrets = filter(set.Secrets, func(o *manifest.Secret) bool { return keep(manifest.KindSecret, o.Metadata) })
	set.RemoteStates = filter(set.RemoteStates, func(o *manifest.RemoteState) bool { return keep(manifest.KindRemoteState, o.Metadata) })
	set.Namespaces = filter(set.Namespaces, func(o *manifest.Namespace) bool { return keep(manifest.KindNamespace, o.Metadata) })
	return &narrowed, nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
