package catalog

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Select returns the part of the view's bundle that an apply with that selector stores. inferReads
// gives a Workspace the parents that only its module names.
func (v *View) Select(ctx context.Context, selector manifest.Selector, inferReads func(context.Context, *manifest.Workspace) error) (*model.Bundle, error) {
	b := v.Bundle
	uses, err := async.Each(ctx, b.Set.Workspaces, func(ctx context.Context, ws *manifest.Workspace) ([]model.Ref, error) {
		if len(b.Set.RemoteStates) > 0 && selector.Matches(ws.Metadata.Labels) { // its module may name one
			if err := inferReads(ctx, ws); err != nil {
				return nil, err
			}
		}
		i, _ := v.Desired(ctx, ws.Metadata.Key())
		used, err := v.Uses(ctx, i)
		return append(used, records.NamespaceRef(ws.Metadata.Namespace)), err
	})
	if err != nil {
		return nil, err
	}
	bySelected, byOthers := map[model.Ref]bool{}, map[model.Ref]bool{}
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
		ref, matches := model.RefOf(o), selector.Matches(manifest.HeaderOf(o).Metadata.Labels)
		if ref.Kind == manifest.KindWorkspace {
			return matches
		}
		return bySelected[ref] || matches && !byOthers[ref]
	}
	// An object that is kept for its own labels brings the Secrets that it names.
	for _, o := range sets.Filter(b.Set.Objects(), keep) {
		for _, named := range kindOf(o).references(o) {
			bySelected[named.Ref] = bySelected[named.Ref] || named.Kind == manifest.KindSecret
		}
	}

	narrowed := *b
	narrowed.Set = &manifest.Set{}
	narrowed.Set.Add(sets.Filter(b.Set.Objects(), keep)...)
	return &narrowed, nil
}
