package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// assessDeletion decides about a Workspace that is marked for deletion.
func (v *view) assessDeletion(ctx context.Context, a *assessment, place position) error {
	if len(a.request.Targets)+len(a.request.Replace) > 0 {
		return refused("workspace %s is being deleted, which takes no address to target or replace", a.key.Name)
	}
	if why := a.desired.deletionRefusal(); why != "" {
		return blockerf(manifest.ReasonDeletionRefused, "%s", why)
	}
	if err := v.childrenGone(ctx, a.key, place.fleet); err != nil {
		return err
	}
	if policyOf(a.spec) == manifest.DeletionOrphan || stateVersion(a.record) == 0 {
		// A refresh only looks.
		if a.request.Refresh {
			return &blocker{Reason: manifest.ReasonPending, Message: "it is to be deleted; `" + command("delete", a.key) + "` goes on with that", Waits: true}
		}
		a.trigger = "deletion"
		return nil
	}

	if err := v.destroyInputs(ctx, a); err != nil {
		return err
	}
	a.digests.Spec, a.digests.State = a.desired.digest(), stateVersion(a.record)
	a.step = a.next()
	if a.trigger == "" {
		return nil
	}
	if !a.unchanged() {
		a.trigger = "deletion"
	}
	return v.fetch(ctx, a, a.inputs.Module)
}

// destroyInputs takes the module and variables of the last apply, whose sources may be
// gone, and credentials as they are now, since the old ones may have expired.
func (v *view) destroyInputs(ctx context.Context, a *assessment) error {
	last, err := decodePart[inputs](ctx, a.record, partAttempt)
	if err != nil {
		return err
	}
	r := v.resolver(a.key)
	r.anyOutputs = true
	r.inputs.edits[ownEdits] = a.desired.Edits
	if last == nil { // the state was pushed, and never run
		a.inputs = &r.inputs
		if err := r.resolve(ctx, a.spec); err != nil {
			return err
		}
		if err := v.fetch(ctx, a, a.spec.Module); err != nil {
			return err
		}
		_, err := r.resolveWith(ctx, a.desired, a.pin)
		a.restoreSpellings()
		a.digests, a.inputs.imports = r.digests(), nil
		return err
	}

	last.edits = r.inputs.edits
	r.inputs = *last
	r.inputs.Providers = slices.Clone(last.Providers)
	for i, old := range last.Providers {
		fresh, err := r.provider(ctx, old.Name)
		if _, gone := asBlocker(err); err != nil && !gone {
			return err
		} else if !gone && fresh.Source == old.Source {
			fresh.Version, fresh.Alias = old.Version, old.Alias
			r.inputs.Providers[i] = fresh
		}
	}
	if err := r.pullSecret(ctx, a.spec.Module.PullSecretRef); err != nil {
		if _, gone := asBlocker(err); !gone {
			return err
		}
	}
	a.inputs, a.digests = &r.inputs, r.digests()
	return nil
}

// calledOff ends a destroy whose manifest was stored again while it planned or asked.
func (r *run) calledOff(ctx context.Context) (bool, error) {
	if r.desired.Deleting == nil {
		return false, nil
	}
	i, err := load[desired](ctx, r.view.store, workspaceRef(r.key))
	if err != nil || i != nil && i.digest() == r.desired.digest() {
		return false, err
	}
	r.ledger.Plan.Open, r.entry.Approval = false, nil
	r.conclude(Interrupted, manifest.ReasonInterrupted, "its manifest was applied again meanwhile, so nothing was destroyed")
	return true, nil
}

// orphaned is the result of a deletion that destroys nothing.
func (h *heldLock) orphaned() Result {
	result := Result{Key: h.key, Outcome: Deleted, Message: "it had no state", Warnings: h.warnings}
	if version := stateVersion(h.lock.Record()); version != 0 {
		result.Message = fmt.Sprintf("its resources are left as they are; to manage them again, run `%s` and apply its manifest",
			command("state restore", h.key, strconv.FormatInt(version, 10)))
	}
	if uncertainty := h.ledger.uncertainty(); uncertainty != "" {
		result.Warnings = append(result.Warnings, uncertainty)
	}
	return result
}

// finishDeletion ends a Workspace whose resources are destroyed, or are to be left.
func (h *heldLock) finishDeletion(a *assessment, result Result) (Result, error) {
	ctx, cancel := h.writing()
	defer cancel()
	if err := h.keepAuthors(ctx, a.desired); err != nil {
		return result, err
	}
	defer h.finishCleanups(ctx)
	return result, h.remove(a.desired, func(i *desired) bool { return i.Deleting != nil }, func(ctx context.Context) error {
		if s := a.request.service; s != nil {
			return s.finish(ctx, result)
		}
		return nil
	})
}

// remove deletes the Workspace's record, whose history stays. Its manifest goes last, so that
// a deletion that is cut short is taken up again, and only if it is still meant to. Its
// requests go with it, so each gets its result first.
func (h *heldLock) remove(old *desired, meant func(*desired) bool, finish func(context.Context) error) error {
	ctx, cancel := h.writing()
	defer cancel()
	// The record's transitions would go with it, so they are published first. The ledger is not
	// saved with them: after a crash here, it must still show the deletion as unfinished.
	if len(h.happened) > 0 {
		if err := h.commitParts(h.lock.Write, state.Change{Parts: map[string][]byte{}}); err != nil {
			return err
		}
	}
	if err := h.publishFrom(ctx, h.lock.Record()); err != nil {
		return err
	}
	if err := h.lock.Write(ctx, state.Change{Delete: true, Author: h.by, Run: h.id}); err != nil {
		return err
	}
	gone := false
	err := update(ctx, h.Engine, workspaceRef(h.key), h.by, func(i *desired) (*desired, error) {
		gone = i == nil || meant(i)
		if !gone {
			return i, nil
		}
		return nil, errors.Join(finish(ctx), h.endRequests(ctx, i))
	})
	if err != nil || !gone {
		return err
	}
	return update(ctx, h.Engine, secretRef(outputsSecret(old.Workspace)), h.by, func(s *storedSecret) (*storedSecret, error) {
		if s != nil && s.Owner == h.key.Name {
			return nil, nil
		}
		return s, nil
	})
}

// endRequests gives a result to the other operations' requests, which go with the manifest.
func (h *heldLock) endRequests(ctx context.Context, i *desired) error {
	if i == nil {
		return nil
	}
	return all(ctx, i.Requests, func(ctx context.Context, q queued) error {
		if q.Operation == h.id {
			return nil
		}
		s := &service{Engine: h.Engine, key: h.key, queued: q}
		return s.finish(ctx, Result{Key: h.key, Outcome: Deleted, Message: "it was deleted or renamed meanwhile"})
	})
}
