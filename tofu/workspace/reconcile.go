package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Reconcile does what one Workspace needs, and returns when that is done. If another run
// holds its lock, it waits. When ctx ends, a run stops gracefully, with its state saved.
//
// With the zero Request it first serves what [Engine.Submit] queued. While such a request
// waits for its turn, it does nothing, and the outcome is [Queued].
//
// What went wrong with the Workspace is in the Result and in its status. The error is for
// a Workspace that does not exist ([ErrNotFound]), a store that fails, or a ctx that
// ended before a run began.
func (e *Engine) Reconcile(ctx context.Context, key manifest.Key, req Request) (Result, error) {
	v := e.view()
	place, err := v.position(ctx, key)
	if err != nil {
		return Result{}, err
	}
	if i, _ := v.desired(ctx, key); i != nil && len(i.Requests) > 0 && req.scheduled() {
		return v.serve(ctx, key, i, req.Caller, place)
	}
	req.yields = req.scheduled()
	return v.reconcile(ctx, key, req, place)
}

// reconcile does what a Workspace needs, and then lifts the terms that this has met.
func (v *view) reconcile(ctx context.Context, key manifest.Key, req Request, place position) (Result, error) {
	if req.review == nil {
		req.review = v.reviewOf(req, cmp.Or(req.runID(), newRunID(v.now())))
	}
	result, err := v.assessAndRun(ctx, key, req, place)
	if i, _ := v.desired(ctx, key); err == nil && (i != nil && i.Terms != nil || req.review.hasBound(key)) {
		v.liftTerms(ctx, key, req.runID())
	}
	return result, err
}

func (v *view) assessAndRun(ctx context.Context, key manifest.Key, req Request, place position) (Result, error) {
	record, l, err := v.readLedger(ctx, key)
	if err != nil {
		return Result{}, err
	}
	a, err := v.assess(ctx, key, record, l, req, place, nil)
	if err != nil {
		return Result{}, err
	}
	if req.service != nil && req.service.Withdrawn && l.Applying == nil {
		return withdrawn(key), v.noteIdle(ctx, a, a.withdraw)
	}
	if result, err := v.superseded(ctx, a); result != nil || err != nil {
		return *cmp.Or(result, &Result{}), err
	}
	mayRecover := l.Applying != nil || l.Uncertain != nil && req.Asked
	if a.trigger == "" && !mayRecover {
		return a.idle(), v.noteIdle(ctx, a, a.observe)
	}

	if a.reviewed && a.inStep() { // a command ended before it could lift them
		v.liftTerms(ctx, key, "")
	}
	ctx, end := v.startRunSpan(ctx, key, a.trigger)
	result, err := v.lockAndRun(ctx, a, place)
	end(result, err)
	return result, err
}

// lockAndRun makes the run that seemed due, if it still is once the lock is held.
func (v *view) lockAndRun(ctx context.Context, a *assessment, place position) (Result, error) {
	key, req := a.key, a.request
	free, err := v.takeSlot(ctx, a, place)
	if err != nil {
		return Result{}, err
	}
	defer free()
	h, err := v.take(ctx, key, req.Caller, runOperation+a.trigger, req.runID())
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		return v.lockedOut(ctx, a, locked.Holder)
	}
	if err != nil {
		return Result{}, err
	}
	defer h.close()

	if s := req.service; s != nil {
		if result, err := s.earlierRun(ctx); result != nil || err != nil {
			return *cmp.Or(result, &Result{}), err
		}
	}
	if from := a.desired.MovingFrom; from != "" && !a.desired.suspended() {
		if err := h.move(ctx, sibling(key, from), req.Caller); err != nil {
			return Result{}, fmt.Errorf("renaming %s: %w", from, err)
		}
	}

	// All that was read before the lock may be out of date, so read it again.
	fresh := v.view()
	if a, err = fresh.assess(ctx, key, h.lock.Record(), h.ledger, req, place, a); err != nil {
		return Result{}, err
	}
	if req.yields && len(a.desired.Requests) > 0 {
		return Result{Key: key, Outcome: Queued}, nil
	}
	if s := req.service; s != nil && (a.desired.request(s.Operation) == nil || a.desired.request(s.Operation).Withdrawn) {
		a.withdraw()
		return withdrawn(key), h.release(state.Change{})
	}
	if result, err := fresh.superseded(ctx, a); result != nil || err != nil {
		return *cmp.Or(result, &Result{}), err
	}
	a.observe()
	switch {
	case a.trigger == "":
		result := a.idle()
		result.Warnings = h.warnings
		return result, h.release(state.Change{})
	case a.desired.MovingFrom != "":
		return Result{}, refused("another rename of workspace %s began meanwhile", key.Name)
	case a.module == nil:
		return h.finishDeletion(a, h.orphaned())
	}
	if !a.reportOnly {
		if err := req.review.bindForRun(ctx, key); err != nil {
			return Result{}, err
		}
	}
	return newRun(fresh, h, a).perform(ctx)
}

// superseded returns the result of an apply that finds another's manifest in the place of one
// that it stored, or else nil. What now stands is for its own author to run.
func (v *view) superseded(ctx context.Context, a *assessment) (*Result, error) {
	for _, expected := range a.request.expects {
		version, err := v.revision(ctx, expected.Ref)
		if err != nil {
			return nil, err
		}
		if version != expected.Version {
			return &Result{Key: a.key, Outcome: Failed, Reason: manifest.ReasonSuperseded, Message: fmt.Sprintf(
				"%s replaced the manifest of %s before this apply came to run it, so this apply ran nothing here; "+
					"look at what is stored now before you apply again", v.lastEditor(ctx, expected.Ref), expected.Ref)}, nil
		}
	}
	return nil, nil
}

// revision identifies all of an object that bears on a run.
func (v *view) revision(ctx context.Context, ref Ref) (string, error) {
	if ref.Kind != manifest.KindWorkspace {
		return v.version(ctx, ref)
	}
	i, err := v.desired(ctx, ref.Key)
	if i == nil {
		return "", err
	}
	return i.digest(), nil
}

// withdraw keeps a scheduler from making the run that its submitter called off.
func (a *assessment) withdraw() {
	if a.trigger == "" || a.module == nil || a.unchanged() {
		return
	}
	a.observe()
	a.ledger.Last = &verdict{Inputs: a.digests, Reason: manifest.ReasonInterrupted, Message: withdrawn(a.key).Message}
	a.ledger.Module, a.ledger.backoff = a.pin, backoff{}
}

// observe notes in the ledger which manifest was assessed, and with what blocker.
func (a *assessment) observe() {
	l := a.ledger
	if a.desired.suspended() {
		if l.Spec == a.desired.digest() {
			l.Generation = a.desired.Workspace.Metadata.Generation
		}
		return
	}
	if s := a.blocker; s != nil && s.passing() {
		if l.Blocker != nil && l.Blocker.Reason == s.Reason && l.Spec == a.desired.digest() {
			s.backoff = l.Blocker.backoff
		}
		if a.request.Asked || !a.now.Before(s.RetryAt) {
			s.backoff = s.failed(a.now)
		} else {
			s.Message = l.Blocker.Message
		}
	}
	l.Generation, l.Spec, l.Blocker = a.desired.Workspace.Metadata.Generation, a.desired.digest(), a.blocker
}

// idle is the result when no run is due.
func (a *assessment) idle() Result {
	switch {
	case a.desired.suspended():
		r := Result{Key: a.key, Outcome: Suspended, Reason: manifest.ReasonSuspended, Message: "its manifest sets suspend"}
		if by := a.desired.Suspended; by != nil {
			r.Message = fmt.Sprintf("%s suspended it: %s", by.By, by.Reason)
		}
		return r
	case a.blocker != nil:
		return a.blocker.result(a.key)
	}
	return a.ledger.standing(a.key)
}

// noteIdle brings the status up to date without the lock. If another holds the lock or
// has written since, theirs is the newer knowledge.
func (e *Engine) noteIdle(ctx context.Context, a *assessment, edit func()) error {
	before, err := a.ledger.encode(a.now)
	if err != nil {
		return err
	}
	health := a.ledger.health(a.now)
	edit()
	after, err := a.ledger.encode(a.now)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	change := state.Change{Parts: map[string][]byte{partLedger: after}, Author: a.request.Name, IfVersion: new(versionOf(a.record))}
	err = e.commitWith(ctx, a.record, change, workspaceRef(a.key), healthTransitions(health, a.ledger.health(a.now)), func(change state.Change) error {
		_, err := e.store.Put(ctx, stateRecord(a.key), change)
		return err
	})
	if _, locked := errors.AsType[*state.LockedError](err); locked || errors.Is(err, state.ErrConflict) {
		return nil
	}
	e.Touch(ctx, a.key)
	return err
}

// lockedOut reports a third party's lock, which never expires by itself.
func (e *Engine) lockedOut(ctx context.Context, a *assessment, holder state.LockInfo) (Result, error) {
	result := Result{Key: a.key, Outcome: Waiting, Reason: manifest.ReasonStateLocked, Message: lockedMessage(a.key, holder)}
	if a.reportOnly {
		return result, nil
	}
	return result, e.amend(ctx, a.key, a.request.Name, func(i *desired) {
		if i.LockedOut == nil || i.LockedOut.Lock != holder.ID {
			i.LockedOut = &lockout{Lock: holder.ID, Time: e.now()}
		}
	})
}
