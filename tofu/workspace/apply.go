package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// admit narrows a bundle as the options ask, checks it, and returns a view of the store as
// it would be with it.
func (e *Engine) admit(ctx context.Context, b *Bundle, o ApplyOptions) (*catalog.View, error) {
	b = catalog.OrEmpty(b)
	if len(b.Faults) > 0 {
		return nil, e.Check(ctx, b)
	}
	if slices.Contains(b.Set.Objects(), nil) {
		return nil, catalog.ErrNilObject
	}
	narrowed, err := e.Select(ctx, b, o.Selector)
	if err != nil {
		return nil, err
	}
	set := narrowed.Set
	switch n := len(set.Workspaces); {
	case o.Prune && (o.Selector.Empty() || len(b.Set.Workspaces) == 0):
		return nil, phrase.Refused("pruning needs a selector, and files that hold a Workspace, so that a slip cannot delete everything")
	case n == 0 && len(b.Set.Workspaces) > 0 && !o.Prune:
		return nil, phrase.Refused("the selector matches none of the %d workspaces", len(b.Set.Workspaces))
	case n != 1 && len(o.Targets)+len(o.Replace) > 0:
		return nil, phrase.Refused("an address to target or replace belongs to one workspace, and %d are given; narrow them with a file or a selector", n)
	}
	v, err := e.catalog.Check(ctx, narrowed)
	if err != nil {
		return nil, err
	}
	return v, async.All(ctx, set.Workspaces, e.machine.Assessor(v, deciding.Live).InferReads)
}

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
	b = catalog.OrEmpty(b)
	v, err := e.admit(ctx, b, o)
	if err != nil {
		return nil, err
	}
	changes, err := v.Changes(ctx)
	if err != nil {
		return nil, err
	}
	var keys []manifest.Key
	for _, ws := range v.Bundle.Set.Workspaces {
		key := ws.Metadata.Key()
		keys = append(keys, key)
		if i, _ := v.Desired(ctx, key); !reviewed {
			i.Terms = nil
		}
	}
	// Only dependents and leftovers call for reading every Workspace.
	var f *catalog.Fleet
	if o.NoDependents && o.Selector.Empty() && b.Source == "" && !reviewed && !changes.Updates {
		f, err = v.GraphOf(ctx, keys)
	} else {
		f, err = v.Fleet(ctx)
	}
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, named: sets.KeysOf(keys), run: sets.KeysOf(keys), reviewed: reviewed, alters: changes.Altered}
	a.remarks.Guards = changes.Guards
	if o.Authors == nil {
		if a.remarks.Undone, err = v.Undone(ctx, changes.Altered); err != nil {
			return nil, err
		}
	}
	users := f.UsersOf(changes.Altered, manifest.Selector{})
	if !o.NoDependents && len(o.Targets) == 0 {
		a.run = f.WithDependents(slices.Concat(keys, users, f.UsersOf(changes.Given, o.Selector)))
	}
	if reviewed {
		// It also replaces the terms of earlier reviews.
		bound := sets.Filter(a.run.Sorted(), func(key manifest.Key) bool { return f.Desired[key].Terms != nil })
		a.setsOff = f.SetOffBy(changes.Altered, slices.Concat(users, bound))
	}
	a.expects, err = f.Expectations(ctx, keys, changes.Given)
	if err != nil {
		return nil, err
	}
	a.request = func(key manifest.Key) Request {
		req := Request{Asked: a.named[key] || a.remove[key]}
		if o.Approvals != nil {
			req.Approval = new(o.Approvals[key])
		}
		if a.named[key] {
			req.Replan, req.PlanOptions = o.Replan, o.PlanOptions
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
	a.remove = sets.Keys{}
	deleteIt := phrase.WithHint(nil, manifest.HintDelete, "")
	for _, key := range f.Leftovers(b, o.Selector) {
		why := f.Desired[key].DeletionRefusal()
		switch {
		case !o.Prune:
			a.notes = append(a.notes, Result{Key: key, Outcome: Unchanged, Reason: manifest.ReasonLeftover,
				Warnings: []string{"it is no longer in the files; delete it, or prune with a selector"}, Details: deleteIt})
		case why != "":
			a.notes = append(a.notes, Result{Key: key, Outcome: Failed, Reason: manifest.ReasonDeletionRefused, Message: "it is not pruned: " + why})
		case o.PruneOnly != nil && !slices.Contains(o.PruneOnly, key):
			a.notes = append(a.notes, Result{Key: key, Outcome: Waiting, Reason: manifest.ReasonLeftover,
				Message: "it is no longer in the files, and is not pruned, since that was not reviewed", Details: deleteIt})
		default:
			a.remove[key] = true
		}
		if o.Prune {
			delete(a.run, key)
		}
	}
	a.notes = slices.DeleteFunc(a.notes, func(note Result) bool { return a.run[note.Key] })
}

// Refresh makes the periodic run of some Workspaces now, each in its own refresh.mode.
// It goes on to the dependents of those whose mode is apply.
func (e *Engine) Refresh(ctx context.Context, keys []manifest.Key, caller Caller) (Report, error) {
	return e.Do(ctx, Work{Refresh: keys}, caller)
}

func (e *Engine) refreshList(ctx context.Context, w Work) (*workList, error) {
	keys := w.Refresh
	f, err := e.catalog.View().Fleet(ctx)
	if err != nil {
		return nil, err
	}
	var correcting []manifest.Key
	for _, key := range keys {
		if f.Desired[key] == nil {
			return nil, e.db.Missing(ctx, records.WorkspaceRef(key))
		}
		if f.Desired[key].Workspace.Spec.Refresh.Mode == manifest.RefreshApply && !w.NoDependents {
			correcting = append(correcting, key)
		}
	}
	named := sets.KeysOf(keys)
	return &workList{
		fleet: f, named: named, run: sets.KeysOf(append(f.Graph.Descendants(correcting...), keys...)),
		request: func(key manifest.Key) Request { return Request{Refresh: named[key], Full: w.Full} },
	}, nil
}

// tellOfLeftOut says what a server will run that the apply leaves out: the dependents of its
// Workspaces, the rest of a targeted one, and the users of the other objects that it changes.
func (a *workList) tellOfLeftOut(users []manifest.Key, o ApplyOptions) {
	then := "apply what passes the gate"
	if a.reviewed {
		then = "any change will wait for approval"
	}
	leftOut := func(key manifest.Key) bool { return !a.run[key] && !a.remove[key] && catalog.Reaches(o.Caller, key) }
	a.remarks.Afterwards = map[string]string{}
	for key := range a.named {
		what := namesOrCount(key.Namespace, sets.Filter(a.fleet.Graph.Children(key), leftOut))
		switch {
		case len(o.Targets) > 0 && what != "":
			what = "the rest of it, and then its dependents (" + what + ")"
		case len(o.Targets) > 0:
			what = "the rest of it"
		case what != "":
			what = "the dependents that are left out (" + what + "), if its outputs change"
		default:
			continue
		}
		a.remarks.Afterwards[key.String()] = fmt.Sprintf("afterwards, a server on this store will plan %s, and %s", what, then)
	}
	names := map[string][]string{}
	for _, key := range sets.KeysOf(sets.Filter(users, leftOut)).Sorted() {
		names[key.Namespace] = append(names[key.Namespace], key.Name)
	}
	a.remarks.LeftOut = map[string]string{}
	for namespace, names := range names {
		a.remarks.LeftOut[namespace] = fmt.Sprintf("afterwards, a server on this store will plan those that are left out, "+
			"and for which a changed object makes a difference (%s), and %s", phrase.ListOf(names), then)
	}
}

// namesOrCount lists the Workspaces of one namespace, and only counts those of other tenants.
func namesOrCount(namespace string, keys []manifest.Key) string {
	var names []string
	for _, key := range sets.KeysOf(keys).Sorted() {
		if key.Namespace == namespace {
			names = append(names, key.Name)
		}
	}
	if others := len(keys) - len(names); others > 0 {
		names = append(names, fmt.Sprintf("%d of other namespaces", others))
	}
	if len(names) == 0 {
		return ""
	}
	return phrase.ListOf(names)
}
