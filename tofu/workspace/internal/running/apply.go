package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// apply records that it begins, so that a crash cannot go unnoticed, and applies the plan. If it
// returns false, the run has ended.
func (r *run) apply(ctx context.Context) (succeeded bool, err error) {
	if err := cmp.Or(r.takeApplyCredentials(ctx), ctx.Err()); err != nil {
		r.fail(ctx, manifest.ReasonCredentialsUnavailable, err)
		return false, nil
	}
	if err := runHook(ctx, r.session, "beforeApply", r.Inputs.Hooks.BeforeApply); err != nil {
		r.fail(ctx, manifest.ReasonHookFailed, err)
		return false, nil
	}
	if off, err := r.calledOff(ctx); off || err != nil {
		return false, err
	}
	h, l := r.heldLock, r.Ledger
	r.entry.Plan = r.result.Plan
	if r.entry.Approval != nil {
		l.LastApproval = r.entry.Approval
	}
	l.Use(l.Plan.ID)
	l.HooksOwed = len(r.Inputs.Hooks.AfterApply) > 0
	l.Applying = &records.OpenApply{Run: r.entry, Inputs: r.Digests}
	l.Plan.Open, l.Held, l.Rejected, l.Uncertain = false, nil, "", nil
	if err := r.keepInputs(); err != nil {
		return false, err
	}
	h.announce(model.Transition{Type: model.ApplyStarted, RunID: h.id, Plan: r.result.Plan, Approval: r.entry.Approval})
	if err := h.save(state.Change{Parts: r.parts}); err != nil {
		return false, fmt.Errorf("recording the start of an apply, which did not take place: %w", err)
	}
	r.parts, r.applied = map[string][]byte{}, true

	if r.Desired.Deleting != nil {
		r.enter(model.PhaseDestroying)
	} else {
		r.enter(model.PhaseApplying)
	}
	r.heard.applying()
	applyErr := r.session.Apply(ctx)
	if err := r.closeApply(ctx); err != nil {
		return false, errors.Join(err, applyErr)
	}
	r.tellOfFiles()
	if applyErr != nil {
		r.fail(ctx, manifest.ReasonApplyFailed, applyErr)
		return false, nil
	}
	r.heard.noteIn(l)
	l.LastApply = &manifest.ApplyStatus{Time: h.db.Now(), Result: manifest.ApplySucceeded}
	return true, nil
}

func (r *run) takeApplyCredentials(ctx context.Context) error {
	credentials, err := r.credentials(ctx, r.heldLock.id, driver.ForApply)
	if err != nil || credentials == nil {
		return err
	}
	return cmp.Or(r.keepIdentity(ctx, r.session), r.session.SetCredentials(credentials))
}

// calledOff ends a destroy whose manifest was stored again while it planned or asked.
func (r *run) calledOff(ctx context.Context) (bool, error) {
	if r.Desired.Deleting == nil {
		return false, nil
	}
	i, err := r.db.LoadDesired(ctx, r.Key)
	if err != nil || i != nil && i.Digest() == r.Desired.Digest() {
		return false, err
	}
	r.Ledger.Plan.Open, r.entry.Approval = false, nil
	r.conclude(model.Interrupted, manifest.ReasonInterrupted, "its manifest was applied again meanwhile, so nothing was destroyed")
	return true, nil
}
