package running

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Reject carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) Reject(ctx context.Context, key manifest.Key, planID string, caller model.Caller) error {
	i, _, _, err := rn.DB.ReadWorkspace(ctx, key)
	if err != nil {
		return err
	}
	return rn.holding(ctx, key, caller, "reject", func(h *heldLock) error {
		l, now := h.ledger, rn.DB.Now()
		if l.Plan == nil || !l.Plan.Open || l.Plan.ID != planID {
			return phrase.Refused("workspace %s: plan %q does not wait%s", key.Name, planID, l.Offer())
		}
		message := fmt.Sprintf("%s rejected plan %s; change an input, or refresh it to be offered that again", caller.Name, planID)
		deletes := i.Deleting != nil && l.Last.Inputs.Spec == i.Digest()
		if deletes {
			message = fmt.Sprintf("%s rejected plan %s, which calls off the deletion", caller.Name, planID)
		}
		l.Plan.Open, l.Rejected = false, l.Plan.Hash
		l.LastApply = &manifest.ApplyStatus{Time: now, Result: manifest.ApplyRejected}
		if !l.Last.Settled() {
			l.Last = &records.Verdict{Inputs: l.Last.Inputs, Reason: manifest.ReasonRejected, Message: message}
			l.Held = &records.Verdict{Inputs: l.Last.Inputs, Reason: manifest.ReasonRejected}
			l.Backoff = records.Backoff{}
		}
		if deletes {
			if err := rn.DB.Amend(ctx, key, caller.Name, (*records.Desired).CallOffDeletion); err != nil {
				return err
			}
			rn.Catalog.FinishCleanups(ctx)
		}
		entry := model.Run{ID: h.id, Trigger: "rejection", By: caller.Name, Start: now, End: now, Outcome: model.Waiting, Reason: manifest.ReasonRejected, Message: message, Plan: &l.Plan.PlanStatus}
		if err := rn.DB.PutRun(ctx, key, entry, true); err != nil {
			return err
		}
		h.announce(model.Transition{Type: model.PlanRejected, Plan: &h.ledger.Plan.PlanStatus})
		return h.release(state.Change{})
	})
}

// PushState carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool, caller model.Caller) error {
	if len(doc) == 0 {
		return phrase.Refused("workspace %s: the state to push is empty", key.Name)
	}
	return rn.holding(ctx, key, caller, "state push", func(h *heldLock) error {
		h.edited(ctx, caller)
		h.announce(model.Transition{Type: model.StateReplaced})
		return h.release(state.Change{State: doc, Force: force})
	})
}

// RestoreState carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) RestoreState(ctx context.Context, key manifest.Key, version int64, caller model.Caller) error {
	return rn.holding(ctx, key, caller, "state restore", func(h *heldLock) error {
		h.edited(ctx, caller)
		if err := rn.DB.Foretell(ctx, key, model.Transition{Type: model.StateRestoring, By: caller.Name, Message: fmt.Sprint("version ", version)}); err != nil {
			return err
		}
		deleted := h.lock.Record().Version == 0
		if err := h.lock.Restore(ctx, version, caller.Name); err != nil || !deleted {
			return NoVersion(key, version, err)
		}
		h.ledger.Layout = &records.Layout{Restored: true}
		return h.release(state.Change{})
	})
}

// NoVersion words an error from reading one version of a state. It returns nil for nil.
func NoVersion(key manifest.Key, version int64, err error) error {
	if errors.Is(err, state.ErrNotFound) {
		return phrase.NotFoundIn(key, manifest.HintListStates, "workspace %s has no state version %d", key.Name, version)
	}
	if err != nil {
		return fmt.Errorf("workspace %s: %w", key.Name, err)
	}
	return nil
}
