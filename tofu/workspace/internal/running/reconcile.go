package running

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Reconcile does what a Workspace needs, and then lifts the terms that this has met.
func (rn *Runner) Reconcile(ctx context.Context, v *catalog.View, key manifest.Key, req deciding.Request, place deciding.Position) (model.Result, error) {
	if req.Review == nil {
		req.Review = catalog.ReviewOf(rn.DB, req.Request, cmp.Or(req.RunID(), records.NewRunID(rn.DB.Now())))
	}
	result, err := rn.assessAndRun(ctx, v, key, req, place)
	if i, _ := v.Desired(ctx, key); err == nil && (i != nil && i.Terms != nil || req.Review.HasBound(key)) {
		rn.liftTerms(ctx, key, req.RunID())
	}
	return result, err
}

func (rn *Runner) assessAndRun(ctx context.Context, v *catalog.View, key manifest.Key, req deciding.Request, place deciding.Position) (model.Result, error) {
	record, l, err := rn.DB.ReadLedger(ctx, key)
	if err != nil {
		return model.Result{}, err
	}
	assessor := rn.Machine.Assessor(v, deciding.Live)
	a, err := assessor.Assess(ctx, key, record, l, req, place, nil)
	if err != nil {
		return model.Result{}, err
	}
	if req.Queued != nil && req.Queued.Withdrawn && l.Applying == nil {
		return deciding.Withdrawn(key), rn.noteIdle(ctx, a, a.Withdraw)
	}
	if result, err := superseded(ctx, v, a); result != nil || err != nil {
		return *cmp.Or(result, &model.Result{}), err
	}
	mayRecover := l.Applying != nil || l.Uncertain != nil && req.Asked
	if a.Trigger == "" && !mayRecover {
		return a.Idle(), rn.noteIdle(ctx, a, a.Observe)
	}

	if a.Reviewed && a.InStep() { // a command ended before it could lift them
		rn.liftTerms(ctx, key, "")
	}
	ctx, end := rn.startRunSpan(ctx, key, a.Trigger)
	result, err := rn.runInSlot(ctx, assessor, a, place)
	end(result, err)
	return result, err
}

func (rn *Runner) runInSlot(ctx context.Context, v *deciding.Assessor, a *deciding.Assessment, place deciding.Position) (model.Result, error) {
	free, err := rn.Slots.Take(ctx, a, place)
	if err != nil {
		return model.Result{}, err
	}
	defer free()
	result, missed := rn.checkUnlocked(ctx, v, a)
	if result != nil {
		return *result, nil
	}
	return rn.lockAndRun(ctx, a, place, missed)
}

// lockAndRun makes the run that seemed due, if it still is once the lock is held. missed is why a
// replay did not do, if one was tried.
func (rn *Runner) lockAndRun(ctx context.Context, a *deciding.Assessment, place deciding.Position, missed error) (model.Result, error) {
	key, req, replayed := a.Key, a.Request, a.Digests
	h, err := rn.take(ctx, key, req.Caller, records.RunOperation+a.Trigger, req.RunID())
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		return rn.lockedOut(ctx, a, locked.Holder)
	}
	if err != nil {
		return model.Result{}, err
	}
	defer h.close()

	// Another try of a queued request may have made its run.
	if run, err := rn.DB.FinishedRun(ctx, key, req.RunID()); err != nil {
		return model.Result{}, err
	} else if run != nil {
		return model.Result{Key: key, Outcome: run.Outcome, Reason: run.Reason, Message: run.Message, RunID: run.ID, Plan: run.Plan}, nil
	}
	if from := a.Desired.MovingFrom; from != "" && !a.Desired.IsSuspended() {
		if err := rn.move(ctx, h, records.Sibling(key, from), req.Caller); err != nil {
			return model.Result{}, fmt.Errorf("renaming %s: %w", from, err)
		}
	}

	// All that was read before the lock may be out of date, so read it again.
	fresh := rn.freshAssessor()
	if a, err = fresh.Assess(ctx, key, h.lock.Record(), h.ledger, req, place, a); err != nil {
		return model.Result{}, err
	}
	if req.Yields && len(a.Desired.Requests) > 0 {
		return model.Result{Key: key, Outcome: model.Queued}, nil
	}
	if q := a.Desired.RequestOf(req.RunID()); req.Queued != nil && (q == nil || q.Withdrawn) {
		a.Withdraw()
		return deciding.Withdrawn(key), h.release(state.Change{})
	}
	if result, err := superseded(ctx, fresh.View, a); result != nil || err != nil {
		return *cmp.Or(result, &model.Result{}), err
	}
	a.Observe()
	switch {
	case a.Trigger == "":
		result := a.Idle()
		result.Warnings, result.Details = h.warnings, phrase.WithHints(result.Details, h.hints...)
		return result, h.release(state.Change{})
	case a.Desired.MovingFrom != "":
		return model.Result{}, phrase.Refused("another rename of workspace %s began meanwhile", key.Name)
	case a.Module == nil:
		return rn.finishDeletion(h, a, h.orphaned())
	}
	if !a.ReportOnly {
		if err := req.Review.BindForRun(ctx, key); err != nil {
			return model.Result{}, err
		}
	}
	r := rn.newRun(fresh, h, a)
	if a.Digests == replayed {
		r.missed = missed
	}
	return r.perform(ctx)
}

// superseded returns the result of an apply that finds another's manifest in the place of one
// that it stored, or else nil. What now stands is for its own author to run.
func superseded(ctx context.Context, v *catalog.View, a *deciding.Assessment) (*model.Result, error) {
	for _, expected := range a.Request.Expects {
		version, err := v.Revision(ctx, expected.Ref)
		if err != nil {
			return nil, err
		}
		if version != expected.Version {
			return &model.Result{Key: a.Key, Outcome: model.Failed, Reason: manifest.ReasonSuperseded, Message: fmt.Sprintf(
				"%s replaced the manifest of %s before this apply came to run it, so this apply ran nothing here; "+
					"look at what is stored now before you apply again", v.DB.LastEditor(ctx, expected.Ref), expected.Ref)}, nil
		}
	}
	return nil, nil
}

// noteIdle brings the status up to date without the lock. If another holds the lock or
// has written since, theirs is the newer knowledge.
func (rn *Runner) noteIdle(ctx context.Context, a *deciding.Assessment, edit func()) error {
	before, err := a.Ledger.Encode(a.Now)
	if err != nil {
		return err
	}
	health := a.Ledger.Health(a.Now)
	edit()
	after, err := a.Ledger.Encode(a.Now)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	change := state.Change{Parts: map[string][]byte{records.PartLedger: after}, Author: a.Request.Name, IfVersion: new(records.VersionOf(a.Record))}
	err = rn.DB.CommitWith(ctx, a.Record, change, records.WorkspaceRef(a.Key), records.HealthTransitions(health, a.Ledger.Health(a.Now)), func(change state.Change) error {
		_, err := rn.DB.Store.Put(ctx, records.StateRecord(a.Key), change)
		return err
	})
	if _, locked := errors.AsType[*state.LockedError](err); locked || errors.Is(err, state.ErrConflict) {
		return nil
	}
	rn.DB.Touch(ctx, a.Key)
	return err
}

// lockedOut reports a third party's lock, which never expires by itself.
func (rn *Runner) lockedOut(ctx context.Context, a *deciding.Assessment, holder state.LockInfo) (model.Result, error) {
	result := model.Result{Key: a.Key, Outcome: model.Waiting, Reason: manifest.ReasonStateLocked}
	result.Message, result.Details = phrase.Locked(holder)
	if a.ReportOnly {
		return result, nil
	}
	return result, rn.DB.Amend(ctx, a.Key, a.Request.Name, func(i *records.Desired) {
		if i.LockedOut == nil || i.LockedOut.Lock != holder.ID {
			i.LockedOut = &records.Lockout{Lock: holder.ID, Time: rn.DB.Now()}
		}
	})
}

// liftTerms removes a Workspace's terms if their change is applied. The request of the operation
// that is named, if any, has been served. Terms that stay only make a later plan wait.
func (rn *Runner) liftTerms(ctx context.Context, key manifest.Key, operation string) {
	requested := func(i *records.Desired) bool {
		return slices.ContainsFunc(i.Requests, func(q records.QueuedRequest) bool { return q.Operation != operation })
	}
	met, err := rn.freshAssessor().MetTerms(ctx, key)
	lifted := false
	if met != nil {
		err = records.Update(ctx, rn.DB, records.WorkspaceRef(key), met.By.Name, func(i *records.Desired) (*records.Desired, error) {
			lifted = i != nil && digest.SameJSON(i.Terms, met) && !requested(i)
			if lifted {
				i.Terms = nil
			}
			return i, nil
		})
	}
	if err != nil && ctx.Err() == nil {
		rn.DB.Logger.Warn("the terms of a finished review are not lifted", "workspace", key, "error", err)
	} else if lifted {
		rn.DB.Touch(ctx, key) // its children's may now go too
	}
}
