package workspace

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Approve plans again, applies the new plan only if it is the one with that ID, and then
// reconciles the Workspace's dependents. The first result is the Workspace's own; its
// reason is PlanChangedSinceApproval if the plans differ.
func (e *Engine) Approve(ctx context.Context, key manifest.Key, planID string, caller Caller) (Report, error) {
	return e.Do(ctx, Work{Approve: &ApproveWork{key, planID}}, caller)
}

func (e *Engine) approveList(ctx context.Context, key manifest.Key, planID string, caller Caller) (*workList, error) {
	approval, err := e.approval(ctx, key, planID, caller)
	if err != nil {
		return nil, err
	}
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, named: keySet{key: true}, request: func(k manifest.Key) Request {
		if k == key {
			return Request{Approval: approval}
		}
		return Request{}
	}}
	if i := f.desired[key]; i != nil && i.Deleting != nil {
		a.remove = f.withWaitingParents(ctx, []manifest.Key{key})
	} else {
		a.run = f.withDependents([]manifest.Key{key})
	}
	return a, nil
}

// approval refuses an ID that was never offered, or was applied since it was.
func (e *Engine) approval(ctx context.Context, key manifest.Key, planID string, caller Caller) (*Approval, error) {
	i, _, l, err := e.readWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	if i.suspended() {
		return nil, refused("workspace %s is suspended", key.Name)
	}
	if l.Plan != nil && l.Plan.Open && l.Plan.ID == planID {
		rules, err := e.view().rules(ctx, key.Namespace)
		if why := barred(caller, rules.SecondPerson && l.Last.waiting(), l.Plan.Authors); why != "" {
			err = refused("workspace %s: %s", key.Name, why)
		}
		return &Approval{PlanID: planID, Applies: l.Applies}, err
	}
	if l.Used[planID] > 0 {
		return nil, refused("workspace %s: plan %s was applied already, and an approval is used once%s", key.Name, planID, l.offer())
	}
	kept, err := e.keptFingerprint(ctx, key, planID)
	if err != nil {
		return nil, err
	}
	if kept == nil {
		return nil, notFound("workspace %s has no plan %q%s", key.Name, planID, l.offer())
	}
	return &Approval{PlanID: planID, Applies: kept.Applies}, nil
}

// offer ends a message with the plan that can be decided on.
func (l *ledger) offer() string {
	if l.Plan == nil || !l.Plan.Open {
		return "; no plan waits"
	}
	return "; the plan that waits is " + l.Plan.ID
}

// Reject turns down the plan that waits, which is not offered again until an input changes
// or someone asks for a refresh. Rejecting a destroy also calls off the deletion.
func (e *Engine) Reject(ctx context.Context, key manifest.Key, planID string, caller Caller) error {
	i, _, _, err := e.readWorkspace(ctx, key)
	if err != nil {
		return err
	}
	return e.holding(ctx, key, caller, "reject", func(h *heldLock) error {
		l, now := h.ledger, e.now()
		if l.Plan == nil || !l.Plan.Open || l.Plan.ID != planID {
			return refused("workspace %s: plan %q does not wait%s", key.Name, planID, l.offer())
		}
		message := fmt.Sprintf("%s rejected plan %s; change an input, or run `%s` to be offered it again", caller.Name, planID, command("refresh", key))
		l.Plan.Open, l.Rejected = false, l.Plan.Hash
		l.LastApply = &manifest.ApplyStatus{Time: now, Result: manifest.ApplyRejected}
		if !l.Last.settled() {
			l.Last = &verdict{Inputs: l.Last.Inputs, Reason: manifest.ReasonRejected, Message: message}
			l.Held = &verdict{Inputs: l.Last.Inputs, Reason: manifest.ReasonRejected}
			l.backoff = backoff{}
		}
		if i.Deleting != nil && l.Last.Inputs.Spec == i.digest() {
			if err := e.amend(ctx, key, caller.Name, (*desired).callOffDeletion); err != nil {
				return err
			}
			e.finishCleanups(ctx)
		}
		entry := Run{ID: h.id, Trigger: "rejection", By: caller.Name, Start: now, End: now, Outcome: Waiting, Reason: manifest.ReasonRejected, Message: message, Plan: &l.Plan.PlanStatus}
		if err := e.putRun(ctx, key, entry, true); err != nil {
			return err
		}
		h.announce(Transition{Type: PlanRejected, Plan: &h.ledger.Plan.PlanStatus})
		return h.release(state.Change{})
	})
}
