package workspace

import (
	"context"
	"errors"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Deletions returns what [Engine.Delete] would delete, in that order, or its refusal.
func (e *Engine) Deletions(ctx context.Context, refs []Ref) ([]Deletion, error) {
	a, err := e.deleteList(ctx, refs)
	if err != nil {
		return nil, err
	}
	return a.deletions(ctx), nil
}

func (a *workList) deletions(ctx context.Context) []Deletion {
	var deletions []Deletion
	order, _ := a.fleet.Teardown(ctx, a.remove).Order()
	for _, key := range order {
		if i := a.fleet.Desired[key]; a.remove[key] {
			deletions = append(deletions, Deletion{Ref: records.WorkspaceRef(key), Policy: records.PolicyOf(i.Workspace.Spec), Resumed: !a.named[key] && i.Deleting != nil})
		}
	}
	for _, o := range a.objects {
		deletions = append(deletions, Deletion{Ref: o.Ref})
	}
	return deletions
}

func (e *Engine) deleteList(ctx context.Context, refs []Ref) (*workList, error) {
	f, err := e.catalog.View().Fleet(ctx)
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, request: func(manifest.Key) Request { return Request{Asked: true} }}
	var keys []manifest.Key
	var refusals []error
	for _, ref := range refs {
		switch i := f.Desired[ref.Key]; {
		case ref.Kind != manifest.KindWorkspace:
			version, err := f.Deletable(ctx, ref, refs)
			refusals = append(refusals, err)
			if version != "" {
				a.objects = append(a.objects, records.ObjectVersion{Ref: ref, Version: version})
			}
		case i == nil:
			a.notes = append(a.notes, Result{Key: ref.Key, Outcome: Unchanged, Message: "it does not exist"})
		case i.DeletionRefusal() != "":
			refusals = append(refusals, phrase.Refused("%s: %s", ref, i.DeletionRefusal()))
		default:
			keys = append(keys, ref.Key)
		}
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	if len(keys)+len(a.objects) == 0 && len(refs) > 0 {
		return nil, e.db.Missing(ctx, refs[0])
	}
	a.named, a.remove = sets.KeysOf(keys), f.WithWaitingParents(ctx, keys)
	return a, nil
}

// Delete deletes Workspaces by their deletionPolicy, children first. One that cannot go yet
// stays marked for deletion, until it is reconciled again or its manifest is stored again.
// Objects of other kinds go once all the Workspaces have, however much later, since a destroy
// may need them. To store one of those again keeps it.
// If any object is refused, nothing is done.
func (e *Engine) Delete(ctx context.Context, refs []Ref, caller Caller) (Report, error) {
	return e.Do(ctx, Work{Delete: refs}, caller)
}

// cleanUpAfter deletes a work list's objects, now or once its Workspaces have gone. Each of those
// must be marked for deletion, or have its request.
func (e *Engine) cleanUpAfter(ctx context.Context, a *workList) error {
	if len(a.objects) == 0 {
		return nil
	}
	c := catalog.Cleanup{ID: a.review.ID, By: a.review.Caller.Name, Time: e.db.Now(), Objects: a.objects}
	if len(a.remove) == 0 {
		return e.catalog.DeleteObjects(ctx, c.Objects, c.By)
	}
	// Parents go last, so to look at them first mostly ends the search at once.
	order, _ := a.fleet.Teardown(ctx, a.remove).Order()
	slices.Reverse(order)
	c.After = slices.DeleteFunc(order, func(key manifest.Key) bool { return !a.remove[key] })
	return e.catalog.EditCleanups(ctx, c.By, func(cs []catalog.Cleanup) []catalog.Cleanup { return append(cs, c) })
}
