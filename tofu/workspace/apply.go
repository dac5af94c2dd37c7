package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// ApplyOptions are the options of [Engine.Apply] and [Engine.Plan].
type ApplyOptions struct {
	Caller `json:"-"`
	// Refresh plans the bundle's Workspaces even if no input changed.
	Refresh bool `json:"refresh,omitempty"`
	// Targets and Replace need exactly one Workspace, and Targets leaves its dependents alone.
	PlanOptions
	// NoDependents runs the bundle's own Workspaces alone.
	NoDependents bool `json:"noDependents,omitempty"`
	// Selector narrows the bundle to the Workspaces with those labels. The others are not stored.
	Selector manifest.Selector `json:"selector,omitzero"`
	// Approvals, if not nil, lets exactly those plans through. Any other plan with changes waits.
	Approvals map[manifest.Key]Approval `json:"-"`
}

// Apply stores a bundle, then reconciles its Workspaces and all that depend on its objects.
// If the bundle has faults, the error is [manifest.Errors], and nothing was stored or run.
// What became of each Workspace is in the report, not in the error.
func (e *Engine) Apply(ctx context.Context, b *Bundle, o ApplyOptions) (Report, error) {
	b, err := e.admit(ctx, b, o)
	if err != nil {
		return nil, err
	}
	if err := e.put(ctx, b, o.Name); err != nil {
		return nil, err
	}
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	chosen, request := f.choose(b, o)
	return f.reconcile(ctx, chosen, o.Caller, request), nil
}

// admit narrows a bundle as the options ask, and checks both.
func (e *Engine) admit(ctx context.Context, b *Bundle, o ApplyOptions) (*Bundle, error) {
	if len(b.Faults) > 0 {
		return nil, e.Check(ctx, b)
	}
	narrowed, set := *b, *b.Set
	narrowed.Set = &set
	set.Workspaces = slices.DeleteFunc(slices.Clone(set.Workspaces), func(ws *manifest.Workspace) bool {
		return !o.Selector.Matches(ws.Metadata.Labels)
	})
	switch n := len(set.Workspaces); {
	case n == 0 && len(b.Set.Workspaces) > 0:
		return nil, refused("the selector matches none of the %d workspaces", len(b.Set.Workspaces))
	case n != 1 && len(o.Targets)+len(o.Replace) > 0:
		return nil, refused("an address to target or replace belongs to one workspace, and %d are given; narrow them with a file or a selector", n)
	}
	return &narrowed, e.Check(ctx, &narrowed)
}

// choose returns the Workspaces that a bundle bears on, and what is asked of each.
func (f *fleet) choose(b *Bundle, o ApplyOptions) (keySet, func(manifest.Key) Request) {
	var keys []manifest.Key
	for _, ws := range b.Set.Workspaces {
		keys = append(keys, ws.Metadata.Key())
	}
	named := setOf(keys)
	chosen := named
	if !o.NoDependents && len(o.Targets) == 0 {
		given := map[Ref]bool{}
		for _, ref := range b.Refs() {
			given[ref] = true
		}
		for key, used := range f.uses {
			ruled := given[Ref{manifest.KindNamespace, manifest.Key{Name: key.Namespace}}]
			uses := ruled || slices.ContainsFunc(used, func(ref Ref) bool { return given[ref] })
			if uses && o.Selector.Matches(f.intents[key].Workspace.Metadata.Labels) {
				keys = append(keys, key)
			}
		}
		chosen = f.withDependents(keys)
	}
	return chosen, func(key manifest.Key) Request {
		req := Request{Caller: o.Caller}
		if named[key] {
			req.Asked, req.Replan, req.PlanOptions = true, o.Refresh, o.PlanOptions
		}
		if o.Approvals != nil {
			req.Approval = new(o.Approvals[key])
		}
		return req
	}
}

// Refresh makes the periodic run of some Workspaces now, each in its own refresh.mode.
// It goes on to the dependents of those whose mode is apply.
func (e *Engine) Refresh(ctx context.Context, keys []manifest.Key, caller Caller) (Report, error) {
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	var correcting []manifest.Key
	for _, key := range keys {
		if f.intents[key] == nil {
			return nil, e.missing(ctx, workspaceRef(key))
		}
		if f.intents[key].Workspace.Spec.Refresh.Mode == manifest.RefreshApply {
			correcting = append(correcting, key)
		}
	}
	named := setOf(keys)
	chosen := setOf(append(f.graph.Descendants(correcting...), keys...))
	return f.reconcile(ctx, chosen, caller, func(key manifest.Key) Request { return Request{Caller: caller, Refresh: named[key]} }), nil
}
