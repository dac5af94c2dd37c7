package running

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/planid"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// wait ends a run whose plan waits for a person, and says why it does.
func (r *run) wait(ctx context.Context, p *proposal, review gate.Review, v gate.Verdict) (err error) {
	reason, why := manifest.ReasonPlanChangedSinceApproval, ""
	switch v.Cause {
	case gate.NeedsApproval:
		reason, why = manifest.ReasonAwaitingApproval, v.Required
	case gate.ReviewerBarred:
		reason, why = manifest.ReasonAwaitingApproval, v.Required+", and "+r.barred(p.terms)
	case gate.NotConfirmed:
		reason, why = manifest.ReasonAwaitingApproval, "it was not confirmed"
	case gate.NotApproved:
		why = "it is not among the approved plans"
	case gate.ApprovalSpent:
		why = "its approval was used already"
	case gate.MoreThanReviewed:
		why = fmt.Sprintf("the apply of plan %s did not finish, and this goes beyond what was reviewed, in %s", r.Ledger.Begun.Approval.Plan, phrase.ListOf(p.excess))
	case gate.AnotherPlan:
		why, err = r.mismatch(ctx, p, review)
	}
	unreviewed := v.Cause != gate.NeedsApproval && v.Cause != gate.ReviewerBarred
	switch {
	case review.Present && reason == manifest.ReasonPlanChangedSinceApproval:
		r.Ledger.Held = &records.Verdict{Inputs: r.Digests, Reason: reason}
	case !review.Present && unreviewed && p.terms != nil:
		why = fmt.Sprintf("%s still binds it, and %s", p.terms, why)
	}
	r.concludeWaiting(p, reason, r.session.Mask(why), unreviewed)
	return err
}

func (r *run) concludeUnanswered(p *proposal, required string) {
	why := cmp.Or(required, cmp.Or(r.Request.Name, "the caller")+" was asked to confirm it, and has not answered")
	r.concludeWaiting(p, manifest.ReasonAwaitingApproval, why, required == "")
}

func (r *run) concludeWaiting(p *proposal, reason manifest.Reason, why string, unreviewed bool) {
	l := r.Ledger
	r.conclude(model.Waiting, reason, fmt.Sprintf("%s waits: %s", p, why))
	l.Last.Unreviewed, l.Rejected, l.Authors, l.Backoff = unreviewed, "", r.Editors(), records.Backoff{}
}

// mismatch says how a plan differs from the approved one.
func (r *run) mismatch(ctx context.Context, p *proposal, review gate.Review) (string, error) {
	if review.Spent && !review.Present {
		return fmt.Sprintf("the approved plan %s was applied, and nobody has reviewed this one", review.PlanID), nil
	}
	approved, err := KeptFingerprint(ctx, r.db.Store, r.Key, review.PlanID)
	if err != nil {
		return "", err
	}
	why := fmt.Sprintf("it is not the approved plan %s, so nothing was applied; %s", review.PlanID, p.Fingerprint.DifferenceFrom(approved))
	other := approved
	if other == nil {
		other = r.planAgain(ctx)
	}
	if unstable := p.Unstable(r.db.Store, other, r.session.Mask); len(unstable) > 0 {
		why += fmt.Sprintf(". No input changed, and yet %s did. If that happens in every plan, none can be approved until the spec has the line `%s`",
			phrase.ListOf(unstable), planid.VolatileLine(r.Spec.Volatile, unstable))
	}
	return why, nil
}

// planAgain returns the fingerprint of a second plan, or nil. A plan that a dry run made is
// not on record, so only a second one can show which values never repeat.
func (r *run) planAgain(ctx context.Context) *planid.Fingerprint {
	// OpenTofu's own clock, plantimestamp(), counts seconds.
	select {
	case <-time.After(r.Ledger.Plan.Time.Truncate(time.Second).Add(time.Second).Sub(r.db.Now())):
	case <-ctx.Done():
	}
	fmt.Fprintln(r.log, "This is not the approved plan. Planning again, to see whether any value differs in every plan.")
	plan, err := r.session.Plan(ctx, r.cliOptions())
	if err != nil {
		return nil
	}
	second := r.propose(plan, r.session)
	second.NoteFacts(r.db.Store)
	return second.Fingerprint
}

// keep stores the fingerprint of a plan which somebody may approve.
func (r *run) keep(p *proposal) error {
	ctx, cancel := r.heldLock.writing()
	defer cancel()
	p.NoteFacts(r.db.Store)
	return r.db.PutJSON(ctx, records.Under("plans", r.Key, p.Fingerprint.ID()), p.Fingerprint)
}
