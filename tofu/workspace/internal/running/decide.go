package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/planid"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// decide gives a plan with changes its ID, and puts it to the gate. If it returns false, the run has ended.
func (r *run) decide(ctx context.Context, plan *cli.Plan) (allowed bool, err error) {
	p := r.propose(plan, r.session)
	p.diff = string(r.parts[records.PartDiff])
	r.Ledger.Plan.ID, r.Ledger.Plan.Hash = p.Fingerprint.ID(), p.Fingerprint.Hash
	fmt.Fprintf(r.log, "\n%s\n", p.diff)
	if allowed, err := r.passGate(ctx, p); allowed || err != nil {
		return err == nil, err
	}
	r.result.Diff, r.result.Marks, r.result.Changes = p.diff, diffmarks.Of(p.diff), r.changes
	return false, r.keep(p)
}

// proposal is a plan with changes on its way through the gate.
type proposal struct {
	planid.Candidate
	// plan is as OpenTofu made it.
	plan *cli.Plan
	diff string

	// terms bind it, if they are set.
	terms *records.Terms
	// excess names its changes that go beyond a reviewed plan whose apply failed.
	excess []string
}

// String names the plan in a message.
func (p *proposal) String() string {
	return fmt.Sprintf("plan %s (%s)", p.Fingerprint.ID(), p.plan.Summary())
}

// passGate finds out what [gate.Decide] wants to know, and acts on its verdict. It reports
// whether the plan may be applied. If not, it has ended the run.
func (r *run) passGate(ctx context.Context, p *proposal) (bool, error) {
	c, err := r.gateCase(ctx, p)
	if err != nil {
		return false, err
	}
	if c.Plan.Drift {
		r.Ledger.Drift = fmt.Sprintf("plan %s would correct it (%s)", c.Plan.ID, p.plan.Summary())
	}
	var denial error
	for {
		switch verdict := gate.Decide(c); verdict.Action {
		case gate.CheckPolicy:
			denial = r.judge(ctx, p.plan)
			c.Policy = judgement(denial == nil)
		case gate.Ask:
			yes, err := r.ask(ctx, p, verdict.Required)
			if err != nil {
				return false, err
			}
			if !yes && ctx.Err() != nil {
				r.concludeUnanswered(p, verdict.Required)
				r.report(model.Interrupted, manifest.ReasonInterrupted, "stopped at the question; "+r.result.Message)
				return false, nil //nolint:nilerr // the run's result has it
			}
			c.Review.Answer = judgement(yes)
		case gate.Deny:
			r.Ledger.Plan.Open = false
			r.deny(ctx, denial)
			return false, nil
		case gate.Apply, gate.ApplyApproved, gate.ApplyRest:
			return true, r.consent(p, verdict.Action)
		case gate.Wait:
			return false, r.wait(ctx, p, c.Review, verdict)
		default:
			r.leaveUnapplied(p, verdict.Action)
			return false, nil
		}
	}
}

func judgement(yes bool) gate.Judgement {
	if yes {
		return gate.Yes
	}
	return gate.No
}

// gateCase gathers what the gate decides from, and gives the proposal its terms.
func (r *run) gateCase(ctx context.Context, p *proposal) (gate.Case, error) {
	c := gate.Case{
		Plan: gate.Plan{
			ID: p.Fingerprint.ID(), Destructive: p.plan.Destructive(),
			Drift: r.InStep() && !deciding.AnyOption(r.PlanOptions()), Rejected: r.StaysRejected(p.Fingerprint.Hash),
		},
		Rules: r.GateRules(), ReportOnly: r.ReportOnly,
	}
	if review := r.Request.Review; !r.ReportOnly && (!review.Confirmed || c.Rules.Required(c.Plan.Destructive) != "") {
		p.terms = review.ConsentFor(r.Key)
	}
	present := p.terms != nil
	if !present {
		// An input that the run read may be newer than its manifest, and come with terms.
		latest, err := r.db.LoadDesired(ctx, r.Key)
		if err != nil {
			return c, err
		}
		p.terms = cmp.Or(cmp.Or(latest, r.Desired).Terms, r.Desired.Terms)
	}
	if p.terms == nil {
		if r.ReportOnly && r.Declined() {
			c.Review.By = gate.ByAnswer
		}
		return c, nil
	}

	c.Review = gate.Review{By: gate.ByAnswer, Present: present, Barred: r.barred(p.terms) != ""}
	if approval := p.terms.Approval; approval != nil {
		c.Review.By, c.Review.PlanID, c.Review.Spent = gate.ByPlan, approval.PlanID, r.Ledger.Spent(*approval)
	}
	begun := r.Ledger.Begun
	if begun == nil || begun.Terms != p.terms.ID && (!c.Review.Spent || begun.Approval.Plan != c.Review.PlanID) {
		return c, nil
	}
	reviewed, err := records.DecodePart[planid.Fingerprint](ctx, r.Record, records.PartReviewed)
	if err != nil {
		return c, err
	}
	p.excess = p.Beyond(r.db.Store, cmp.Or(reviewed, &planid.Fingerprint{}))
	c.Review.Retry = gate.Finishes
	if len(p.excess) > 0 {
		c.Review.Retry = gate.Exceeds
	}
	return c, nil
}

// barred says why the reviewer cannot approve the run's plan, if they cannot.
func (r *run) barred(t *records.Terms) string {
	return records.Barred(t.Reviewer(), r.Rules.SecondPerson, r.Ledger.Plan.Authors)
}

// ask puts the plan to the caller. It first stores the plan as one that waits, which is what
// remains if the caller is killed at the question.
func (r *run) ask(ctx context.Context, p *proposal, required string) (yes bool, err error) {
	ledger, result := *r.Ledger, r.result
	r.concludeUnanswered(p, required)
	err = errors.Join(r.keep(p), r.heldLock.save(state.Change{Parts: r.parts}))
	*r.Ledger, r.result = ledger, result
	if err != nil {
		return false, err
	}

	r.deadline.pause()
	defer r.deadline.resume()
	review := r.Ledger.Review(r.Desired, p.diff, &r.changes)
	review.Required = required
	yes, failure := r.Request.Confirm(ctx, review)
	return yes && failure == nil, nil
}

// consent records on whose authority the plan is applied, and what a retry may then finish.
func (r *run) consent(p *proposal, action gate.Action) (err error) {
	l := r.Ledger
	switch action {
	case gate.ApplyApproved:
		approval := manifest.Decision{By: p.terms.By.Name, Time: r.db.Now(), Plan: p.Fingerprint.ID()}
		r.entry.Approval, l.Begun = &approval, &records.ReviewedApply{Terms: p.terms.ID, Approval: approval}
		r.parts[records.PartReviewed], err = p.Reviewed(r.db.Store)
	case gate.ApplyRest:
		r.entry.Approval, l.Begun.Terms = new(l.Begun.Approval), p.terms.ID
	default:
		r.forgetReviewed()
	}
	return err
}

func (r *run) forgetReviewed() {
	if r.Ledger.Begun != nil {
		r.Ledger.Begun, r.parts[records.PartReviewed] = nil, nil
	}
}

// leaveUnapplied ends a run whose plan neither is applied nor newly waits.
func (r *run) leaveUnapplied(p *proposal, action gate.Action) {
	l := r.Ledger
	switch {
	case action == gate.ReportDrift:
		r.report(model.Drifted, manifest.ReasonDriftDetected, l.Drift)
	case action == gate.StayRejected:
		l.Plan.Open = false
		r.conclude(model.Waiting, manifest.ReasonRejected, l.Last.Message)
	case r.Unchanged() && l.Last.Failed():
		// Looking at it must not make it due.
		l.Rejected = ""
		r.report(model.Planned, manifest.ReasonPending, p.String()+" is not applied yet")
		return
	default:
		l.Rejected = ""
		r.conclude(model.Planned, manifest.ReasonPending, p.String()+" is not applied yet; an apply or its approval applies it")
	}
	l.Backoff = records.Backoff{}
}

// judge returns the policy's words if it denies the plan.
func (p *planner) judge(ctx context.Context, plan *cli.Plan) error {
	if p.runner.Policy != nil {
		return p.runner.Policy.Check(ctx, p.Desired.Workspace, plan.JSON)
	}
	if p.Rules.RequirePolicy {
		p.hint(manifest.HintSetPolicy, "")
		return errors.New("namespace " + p.Key.Namespace + " requires a policy gate, and none is set")
	}
	return nil
}

func denial(words error) string { return "the policy denies the plan: " + words.Error() }

func (r *run) deny(ctx context.Context, words error) {
	if ctx.Err() != nil {
		r.fail(ctx, manifest.ReasonInterrupted, words)
		return
	}
	defer r.staysCancelled()()
	r.Ledger.Backoff = r.Ledger.AfterFailure(r.db.Now())
	message := phrase.Clip(r.session.Mask(denial(words)))
	if r.InStep() {
		r.report(model.Failed, manifest.ReasonPolicyDenied, message)
	} else {
		r.conclude(model.Failed, manifest.ReasonPolicyDenied, message)
	}
}

// KeptFingerprint returns nil if no such plan is on record.
func KeptFingerprint(ctx context.Context, store *state.Store, key manifest.Key, id string) (*planid.Fingerprint, error) {
	if len(id) != digest.IDLength || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, nil
	}
	f, err := records.GetJSON[planid.Fingerprint](ctx, store, records.Under("plans", key, id))
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	}
	return f, err
}
