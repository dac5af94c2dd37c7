package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// ApplyOptions are the options of [Engine.Apply] and [Engine.Plan].
type ApplyOptions struct {
	Caller `json:"-"`
	// Replan plans the bundle's Workspaces even if no input changed.
	Replan bool `json:"refresh,omitempty"`
	// Targets and Replace need exactly one Workspace, and Targets leaves its dependents alone.
	PlanOptions
	// NoDependents runs the bundle's own Workspaces alone. A scheduler then runs the others.
	NoDependents bool `json:"noDependents,omitempty"`
	// Selector narrows the bundle, as [Engine.Select] does. The rest is not stored.
	Selector manifest.Selector `json:"selector,omitzero"`
	// Prune deletes the stored Workspaces, of the bundle's namespaces, that match the Selector
	// and are not in the bundle. It does so last, and only if nothing else failed.
	Prune bool `json:"prune,omitempty"`
	// PruneOnly, if not nil, keeps Prune to the Workspaces that a person has seen listed.
	PruneOnly []manifest.Key `json:"pruneOnly,omitzero"`
	// Approvals, if not nil, lets exactly those plans through. Any other plan with changes waits.
	// That is stored with the manifests, and binds whoever runs them or what they set off.
	Approvals map[manifest.Key]Approval `json:"-"`
}

// Apply stores a bundle, then reconciles its Workspaces and all that depend on its objects.
// If the bundle has faults, the error is [manifest.Errors], and nothing was stored or run.
// What became of each Workspace is in the report, not in the error.
func (e *Engine) Apply(ctx context.Context, b *Bundle, o ApplyOptions) (Report, error) {
	return e.Do(ctx, Work{Apply: &ApplyWork{b, o}}, o.Caller)
}

func (e *Engine) applyList(ctx context.Context, b *Bundle, o ApplyOptions, reviewed bool) (*workList, error) {
	b = orEmpty(b)
	v, err := e.admit(ctx, b, o)
	if err != nil {
		return nil, err
	}
	changes, err := v.changes(ctx)
	if err != nil {
		return nil, err
	}
	var keys []manifest.Key
	for _, ws := range v.bundle.Set.Workspaces {
		key := ws.Metadata.Key()
		keys = append(keys, key)
		if i, _ := v.desired(ctx, key); !reviewed {
			i.Terms = nil
		}
	}
	// Only dependents and leftovers call for reading every Workspace.
	var f *fleet
	if o.NoDependents && o.Selector.Empty() && b.Source == "" && !reviewed && !changes.updates {
		f, err = v.graphOf(ctx, keys)
	} else {
		f, err = v.fleet(ctx)
	}
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, named: setOf(keys), run: setOf(keys), reviewed: reviewed, alters: changes.altered}
	a.remarks.Guards = changes.guards
	users := f.usersOf(changes.altered, manifest.Selector{})
	if !o.NoDependents && len(o.Targets) == 0 {
		a.run = f.withDependents(slices.Concat(keys, users, f.usersOf(changes.given, o.Selector)))
	}
	if reviewed {
		// It also replaces the terms of earlier reviews.
		bound := filter(a.run.sorted(), func(key manifest.Key) bool { return f.desired[key].Terms != nil })
		a.setsOff = f.setOffBy(changes.altered, slices.Concat(users, bound))
	}
	expects, err := f.expectations(ctx, keys, changes.given)
	if err != nil {
		return nil, err
	}
	a.request = func(key manifest.Key) Request {
		req := Request{Asked: a.named[key] || a.remove[key]}
		if o.Approvals != nil {
			req.Approval = new(o.Approvals[key])
		}
		if a.named[key] {
			req.Replan, req.PlanOptions, req.expects = o.Replan, o.PlanOptions, expects[key]
		}
		return req
	}
	a.addLeftovers(b, o)
	a.tellOfLeftOut(users, o)
	return a, nil
}

// addLeftovers has the stored Workspaces that the files no longer hold pruned, or else noted.
func (a *workList) addLeftovers(b *Bundle, o ApplyOptions) {
	f := a.fleet
	a.remove = keySet{}
	for _, key := range f.leftovers(b, o.Selector) {
		why := f.desired[key].deletionRefusal()
		switch {
		case !o.Prune:
			a.notes = append(a.notes, Result{Key: key, Outcome: Unchanged, Reason: manifest.ReasonLeftover,
				Warnings: []string{"it is no longer in the files; `" + command("delete", key) + "`, or --prune with a selector, deletes it"}})
		case why != "":
			a.notes = append(a.notes, Result{Key: key, Outcome: Failed, Reason: manifest.ReasonDeletionRefused, Message: "it is not pruned: " + why})
		case o.PruneOnly != nil && !slices.Contains(o.PruneOnly, key):
			a.notes = append(a.notes, Result{Key: key, Outcome: Waiting, Reason: manifest.ReasonLeftover,
				Message: "it is no longer in the files, and is not pruned, since that was not reviewed; `" + command("delete", key) + "` deletes it"})
		default:
			a.remove[key] = true
		}
		if o.Prune {
			delete(a.run, key)
		}
	}
	a.notes = slices.DeleteFunc(a.notes, func(note Result) bool { return a.run[note.Key] })
}

// usersOf returns the Workspaces with matching labels that read, or are ruled by, any of the
// objects that are no Workspaces.
func (f *fleet) usersOf(objects map[Ref]bool, selector manifest.Selector) []manifest.Key {
	var keys []manifest.Key
	for key, used := range f.uses {
		ruled := objects[namespaceRef(key.Namespace)]
		uses := ruled || slices.ContainsFunc(used, func(ref Ref) bool { return objects[ref] && ref.Kind != manifest.KindWorkspace })
		if uses && selector.Matches(f.desired[key].Workspace.Metadata.Labels) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Refresh makes the periodic run of some Workspaces now, each in its own refresh.mode.
// It goes on to the dependents of those whose mode is apply.
func (e *Engine) Refresh(ctx context.Context, keys []manifest.Key, caller Caller) (Report, error) {
	return e.Do(ctx, Work{Refresh: keys}, caller)
}

func (e *Engine) refreshList(ctx context.Context, keys []manifest.Key, noDependents bool) (*workList, error) {
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	var correcting []manifest.Key
	for _, key := range keys {
		if f.desired[key] == nil {
			return nil, e.missing(ctx, workspaceRef(key))
		}
		if f.desired[key].Workspace.Spec.Refresh.Mode == manifest.RefreshApply && !noDependents {
			correcting = append(correcting, key)
		}
	}
	named := setOf(keys)
	return &workList{
		fleet: f, named: named, run: setOf(append(f.graph.Descendants(correcting...), keys...)),
		request: func(key manifest.Key) Request { return Request{Refresh: named[key]} },
	}, nil
}
