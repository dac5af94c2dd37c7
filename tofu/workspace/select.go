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
	b = orEmpty(b)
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
	keep := func(o manifest.Object) bool {
		ref, matches := RefOf(o), selector.Matches(manifest.HeaderOf(o).Metadata.Labels)
		if ref.Kind == manifest.KindWorkspace {
			return matches
		}
		return bySelected[ref] || matches && !byOthers[ref]
	}
	// An object that is kept for its own labels brings the Secrets that it names.
	for _, o := range filter(b.Set.Objects(), keep) {
		for _, named := range kindOf(o).references(o) {
			bySelected[named.Ref] = bySelected[named.Ref] || named.Kind == manifest.KindSecret
		}
	}

	narrowed := *b
	narrowed.Set = &manifest.Set{}
	narrowed.Set.Add(filter(b.Set.Objects(), keep)...)
	return &narrowed, nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
