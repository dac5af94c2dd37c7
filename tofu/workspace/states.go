package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// The methods here need no manifest, so that a state can be adopted before the first apply,
// and restored after a deletion.

// PullState returns one version of a Workspace's state, or with version 0 the current one.
func (e *Engine) PullState(ctx context.Context, key manifest.Key, version int64) ([]byte, error) {
	if version != 0 {
		doc, err := e.store.ReadVersion(ctx, stateRecord(key), version)
		return doc, noVersion(key, version, err)
	}
	record, err := e.stateOf(ctx, key)
	if err != nil {
		return nil, err
	}
	if stateVersion(record) == 0 {
		return nil, e.noState(ctx, key)
	}
	return record.ReadState(ctx)
}

// PushState makes doc the Workspace's state, under its lock. Unless forced, it refuses
// another lineage and a lower serial. The Workspace is then due for a run.
func (e *Engine) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool, caller Caller) error {
	if len(doc) == 0 {
		return refused("workspace %s: the state to push is empty", key.Name)
	}
	return e.holding(ctx, key, caller, "state push", func(h *heldLock) error {
		h.edited(ctx, caller)
		h.announce(Transition{Type: StateReplaced})
		return h.release(state.Change{State: doc, Force: force})
	})
}

// StateHistory lists the versions of a Workspace's state, newest first.
func (e *Engine) StateHistory(ctx context.Context, key manifest.Key) ([]state.StateInfo, error) {
	history, err := e.store.History(ctx, stateRecord(key))
	if len(history) == 0 && (err == nil || errors.Is(err, state.ErrNotFound)) {
		return nil, e.noState(ctx, key)
	}
	return history, err
}

// RestoreState makes a copy of an old version the newest. No version is lost, and the
// Workspace is then due for a run.
func (e *Engine) RestoreState(ctx context.Context, key manifest.Key, version int64, caller Caller) error {
	if _, err := e.StateHistory(ctx, key); err != nil {
		return err
	}
	return e.holding(ctx, key, caller, "state restore", func(h *heldLock) error {
		h.edited(ctx, caller)
		deleted := h.lock.Record().Version == 0
		if err := h.lock.Restore(ctx, version, caller.Name); err != nil || !deleted {
			return noVersion(key, version, err)
		}
		h.ledger.Layout = &layout{Restored: true}
		return h.release(state.Change{})
	})
}

func (e *Engine) noState(ctx context.Context, key manifest.Key) error {
	if _, _, _, err := e.readWorkspace(ctx, key); err != nil {
		return err
	}
	return notFound("workspace %s has no state", key.Name)
}

func noVersion(key manifest.Key, version int64, err error) error {
	if errors.Is(err, state.ErrNotFound) {
		return notFound("workspace %s has no state version %d; `%s` lists them", key.Name, version, command("state history", key))
	}
	if err != nil {
		return fmt.Errorf("workspace %s: %w", key.Name, err)
	}
	return nil
}
