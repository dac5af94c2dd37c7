package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/running"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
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
	f, err := e.catalog.View().Fleet(ctx)
	if err != nil {
		return nil, err
	}
	a := &workList{fleet: f, named: sets.Keys{key: true}, request: func(k manifest.Key) Request {
		if k == key {
			return Request{Approval: approval}
		}
		return Request{}
	}}
	if i := f.Desired[key]; i != nil && i.Deleting != nil {
		a.remove = f.WithWaitingParents(ctx, []manifest.Key{key})
	} else {
		a.run = f.WithDependents([]manifest.Key{key})
	}
	return a, nil
}

// approval refuses an ID that was never offered, or was applied since it was.
func (e *Engine) approval(ctx context.Context, key manifest.Key, planID string, caller Caller) (*Approval, error) {
	i, _, l, err := e.db.ReadWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	if i.IsSuspended() {
		return nil, phrase.Refused("workspace %s is suspended", key.Name)
	}
	if l.Plan != nil && l.Plan.Open && l.Plan.ID == planID {
		rules, err := e.catalog.View().Rules(ctx, key.Namespace)
		if why := records.Barred(records.CallerIn(caller, key.Namespace), rules.SecondPerson && l.Last.Waiting(), l.Plan.Authors); why != "" {
			err = phrase.Refused("workspace %s: %s", key.Name, why)
		}
		return &Approval{PlanID: planID, Applies: l.Applies}, err
	}
	if l.Used[planID] > 0 {
		return nil, phrase.Refused("workspace %s: plan %s was applied already, and an approval is used once%s", key.Name, planID, l.Offer())
	}
	kept, err := running.KeptFingerprint(ctx, e.db.Store, key, planID)
	if err != nil {
		return nil, err
	}
	if kept == nil {
		return nil, phrase.NotFound("workspace %s has no plan %q%s", key.Name, planID, l.Offer())
	}
	return &Approval{PlanID: planID, Applies: kept.Applies}, nil
}

// Reject turns down the plan that waits, which is not offered again until an input changes
// or someone asks for a refresh. Rejecting a destroy also calls off the deletion.
func (e *Engine) Reject(ctx context.Context, key manifest.Key, planID string, caller Caller) error {
	return e.runner.Reject(ctx, key, planID, caller)
}
