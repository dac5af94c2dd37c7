package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Cancel stops the Workspace's run gracefully, on whichever machine it is, and returns once
// it has stopped. With no run in progress it is [ErrRefused].
func (e *Engine) Cancel(ctx context.Context, key manifest.Key, caller Caller) error {
	return e.CancelRun(ctx, key, "", caller)
}

// CancelRun is [Engine.Cancel] for the run with that ID and no other, or with none for whichever is in progress.
func (e *Engine) CancelRun(ctx context.Context, key manifest.Key, runID string, caller Caller) error {
	run, err := e.db.RunInProgress(ctx, key)
	if err != nil {
		return err
	}
	if run != nil && runID != "" && run.ID != runID {
		return phrase.Refused("workspace %s: run %.40s is not in progress; run %s of %s is, and was not cancelled", key.Name, runID, run.ID, run.By)
	}
	if run == nil {
		if _, err := e.Get(ctx, key); err != nil {
			return err
		}
		return phrase.Refused("workspace %s has no run in progress", key.Name)
	}
	err = e.db.Amend(ctx, key, caller.Name, func(i *records.Desired) { i.Cancel = &records.Cancellation{Run: run.ID, By: caller.Name} })
	e.db.Mention(ctx, key)
	for id := run.ID; err == nil && run != nil && run.ID == id; {
		if err = async.Pause(ctx); err == nil {
			run, err = e.db.RunInProgress(ctx, key)
		}
	}
	return err
}

// Unlock breaks the lock with that ID, and no other. A run that held it stops, and can no
// longer write. With no lock it is [ErrRefused], and with another a [*state.LockedError].
func (e *Engine) Unlock(ctx context.Context, key manifest.Key, lockID string, caller Caller) error {
	record, err := e.db.StateOf(ctx, key)
	switch {
	case err != nil:
		return err
	case record == nil || record.Lock == nil:
		return phrase.Refused("workspace %s is not locked", key.Name)
	case record.Lock.ID != lockID:
		return &model.Error{Kind: &state.LockedError{Key: records.StateRecord(key), Holder: *record.Lock},
			Message: fmt.Sprintf("workspace %s: its lock is %q, held by %q, not %q", key.Name, record.Lock.ID, record.Lock.Who, lockID)}
	}
	if err := e.db.Foretell(ctx, key, Transition{Type: LockBreaking, By: caller.Name, Message: "lock " + lockID}); err != nil {
		return err
	}
	defer e.db.Touch(ctx, key)
	if err = e.db.Store.Break(ctx, records.StateRecord(key), lockID); errors.Is(err, state.ErrNotLocked) {
		return phrase.Refused("workspace %s is not locked", key.Name)
	} else if err == nil {
		e.db.Logger.Info("a lock was broken", "workspace", key, "lock", lockID, "by", caller.Name)
	}
	return err
}

// Suspend keeps any new run of the Workspace from starting, until [Engine.Resume].
// Storing its manifest again does not lift it.
func (e *Engine) Suspend(ctx context.Context, key manifest.Key, reason string, caller Caller) error {
	defer e.db.Touch(ctx, key)
	return e.db.Amend(ctx, key, caller.Name, func(i *records.Desired) {
		i.Suspended = &manifest.Decision{By: caller.Name, Time: e.db.Now(), Reason: reason}
	})
}

// Resume lifts [Engine.Suspend]. It leaves the manifest's own suspend alone.
func (e *Engine) Resume(ctx context.Context, key manifest.Key, caller Caller) error {
	defer e.db.Touch(ctx, key)
	return e.db.Amend(ctx, key, caller.Name, func(i *records.Desired) { i.Suspended = nil })
}
