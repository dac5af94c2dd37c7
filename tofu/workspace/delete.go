package workspace

import (
	"context"
	"errors"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Deletion is one thing that [Engine.Delete] would do.
type Deletion struct {
	Ref
	// Policy is set for a Workspace.
	Policy manifest.DeletionPolicy `json:"policy,omitempty"`
	// Resumed marks a Workspace whose deletion was asked for earlier, and waits for these.
	Resumed bool `json:"resumed,omitempty"`
}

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
	order, _ := a.fleet.teardown(ctx, a.remove).Order()
	for _, key := range order {
		if i := a.fleet.desired[key]; a.remove[key] {
			deletions = append(deletions, Deletion{workspaceRef(key), policyOf(i.Workspace.Spec), !a.named[key] && i.Deleting != nil})
		}
	}
	for _, o := range a.objects {
		deletions = append(deletions, Deletion{Ref: o.Ref})
	}
	return deletions
}

func (e *Engine) deleteList(ctx context.Context, refs []Ref) (*workList, error) {
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, request: func(manifest.Key) Request { return Request{Asked: true} }}
	var keys []manifest.Key
	var refusals []error
	for _, ref := range refs {
		switch i := f.desired[ref.Key]; {
		case ref.Kind != manifest.KindWorkspace:
			version, err := f.deletable(ctx, ref, refs)
			refusals = append(refusals, err)
			if version != "" {
				a.objects = append(a.objects, object{ref, version})
			}
		case i == nil:
			a.notes = append(a.notes, Result{Key: ref.Key, Outcome: Unchanged, Message: "it does not exist"})
		case i.deletionRefusal() != "":
			refusals = append(refusals, refused("%s: %s", ref, i.deletionRefusal()))
		default:
			keys = append(keys, ref.Key)
		}
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	if len(keys)+len(a.objects) == 0 && len(refs) > 0 {
		return nil, e.missing(ctx, refs[0])
	}
	a.named, a.remove = setOf(keys), f.withWaitingParents(ctx, keys)
	return a, nil
}

func policyOf(spec manifest.WorkspaceSpec) manifest.DeletionPolicy {
	if spec.DeletionPolicy == manifest.DeletionDestroy {
		return manifest.DeletionDestroy
	}
	return manifest.DeletionOrphan
}

func (i *desired) deletionRefusal() string {
	switch spec := i.Workspace.Spec; {
	case spec.DeletionProtection:
		return "deletionProtection is set; apply the manifest without it first"
	case policyOf(spec) == manifest.DeletionDestroy && len(spec.Imports) > 0 && !spec.DestroyImported:
		return "it would destroy resources that it imported; set destroyImported, remove the imports, or use deletionPolicy: Orphan"
	case i.suspended():
		return "it is suspended"
	case i.MovingFrom != "" || i.MovingTo != "":
		return "it is being renamed; apply the new manifest first"
	}
	return ""
}

// deletable returns the version of an object other than a Workspace, if it exists and may
// go with the others.
func (f *fleet) deletable(ctx context.Context, ref Ref, others []Ref) (string, error) {
	k, err := kindNamed(ref.Kind)
	if err == nil {
		err = k.refuseDeletion(ctx, f, ref, others)
	}
	if err != nil {
		return "", err
	}
	return f.view.version(ctx, ref)
}

// Delete deletes Workspaces by their deletionPolicy, children first. One that cannot go yet
// stays marked for deletion, until it is reconciled again or its manifest is stored again.
// Objects of other kinds go once all the Workspaces have, however much later, since a destroy
// may need them. To store one of those again keeps it.
// If any object is refused, nothing is done.
func (e *Engine) Delete(ctx context.Context, refs []Ref, caller Caller) (Report, error) {
	return e.Do(ctx, Work{Delete: refs}, caller)
}

// markDeleting asks for a deletion, on the terms of a review if that has any. A deletion that was
// asked for earlier, and is not named now, keeps the terms that it has.
func (e *Engine) markDeleting(ctx context.Context, key manifest.Key, r *review, named bool) error {
	return e.amend(ctx, key, r.caller.Name, func(i *desired) {
		if i.Deleting == nil {
			i.ManifestTerms = i.Terms
		}
		if r.termsFor(key) == nil && (named || i.Deleting == nil) {
			i.Terms = nil
		}
		r.stamp(i)
		if i.Deleting == nil {
			i.Deleting, i.Edits = &manifest.Decision{By: r.caller.Name, Time: e.now()}, i.Edits.with(r.caller, e.now())
		}
	})
}
