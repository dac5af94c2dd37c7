package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Cancel stops the Workspace's run gracefully, on whichever machine it is, and returns once
// it has stopped. With no run in progress it is [ErrRefused].
func (e *Engine) Cancel(ctx context.Context, key manifest.Key, caller Caller) error {
	run, err := e.running(ctx, key)
	if err != nil {
		return err
	}
	if run == nil {
		if _, err := e.Get(ctx, key); err != nil {
			return err
		}
		return refused("workspace %s has no run in progress", key.Name)
	}
	err = e.amend(ctx, key, caller.Name, func(i *desired) { i.Cancel = &cancellation{Run: run.ID, By: caller.Name} })
	for id := run.ID; err == nil && run != nil && run.ID == id; {
		if err = pause(ctx); err == nil {
			run, err = e.running(ctx, key)
		}
	}
	return err
}

// Unlock breaks the lock with that ID, and no other. A run that held it stops, and can no
// longer write. With no lock it is [ErrRefused], and with another a [*state.LockedError].
func (e *Engine) Unlock(ctx context.Context, key manifest.Key, lockID string, caller Caller) error {
	record, err := e.stateOf(ctx, key)
	switch {
	case err != nil:
		return err
	case record == nil || record.Lock == nil:
		return refused("workspace %s is not locked", key.Name)
	case record.Lock.ID != lockID:
		return &failure{&state.LockedError{Key: stateRecord(key), Holder: *record.Lock},
			fmt.Sprintf("workspace %s: its lock is %q, held by %q, not %q", key.Name, record.Lock.ID, record.Lock.Who, lockID)}
	}
	defer e.Touch(ctx, key)
	if err = e.store.Break(ctx, stateRecord(key), lockID); errors.Is(err, state.ErrNotLocked) {
		return refused("workspace %s is not locked", key.Name)
	} else if err == nil {
		e.options.Logger.Info("a lock was broken", "workspace", key, "lock", lockID, "by", caller.Name)
	}
	return err
}

// Suspend keeps any new run of the Workspace from starting, until [Engine.Resume].
// Storing its manifest again does not lift it.
func (e *Engine) Suspend(ctx context.Context, key manifest.Key, reason string, caller Caller) error {
	defer e.Touch(ctx, key)
	return e.amend(ctx, key, caller.Name, func(i *desired) {
		i.Suspended = &manifest.Decision{By: caller.Name, Time: e.now(), Reason: reason}
	})
}

// Resume lifts [Engine.Suspend]. It leaves the manifest's own suspend alone.
func (e *Engine) Resume(ctx context.Context, key manifest.Key, caller Caller) error {
	defer e.Touch(ctx, key)
	return e.amend(ctx, key, caller.Name, func(i *desired) { i.Suspended = nil })
}
