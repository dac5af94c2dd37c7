package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
)

// proposal is a plan with changes on its way through the gate.
type proposal struct {
	// plan is as OpenTofu made it, and covered is without the values that are volatile.
	plan, covered *cli.Plan
	fingerprint   *fingerprint
	diff          string

	// terms bind it, if they are set.
	terms *terms
	// excess names its changes that go beyond a reviewed plan whose apply failed.
	excess []string
}

// String names the plan in a message.
func (p *proposal) String() string {
	return fmt.Sprintf("plan %s (%s)", p.fingerprint.id(), p.plan.Summary())
}

// passGate finds out what [gate.Decide] wants to know, and acts on its verdict. It reports
// whether the plan may be applied. If not, it has ended the run.
func (r *run) passGate(ctx context.Context, p *proposal) (bool, error) {
	c, err := r.gateCase(ctx, p)
	if err != nil {
		return false, err
	}
	if c.Plan.Drift {
		r.ledger.Drift = fmt.Sprintf("plan %s would correct it (%s): `%s`", c.Plan.ID, p.plan.Summary(), command("approve", r.key, c.Plan.ID))
	}
	var denial error
	for {
		switch verdict := gate.Decide(c); verdict.Action {
		case gate.CheckPolicy:
			denial = r.view.judge(ctx, r.assessment, p.plan)
			c.Policy = judgement(denial == nil)
		case gate.Ask:
			yes, err := r.ask(ctx, p, verdict.Required)
			if err != nil {
				return false, err
			}
			if !yes && ctx.Err() != nil {
				r.concludeUnanswered(p, verdict.Required)
				r.report(Interrupted, manifest.ReasonInterrupted, "stopped at the question; "+r.result.Message)
				return false, nil //nolint:nilerr // the run's result has it
			}
			c.Review.Answer = judgement(yes)
		case gate.Deny:
			r.ledger.Plan.Open = false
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
			ID: p.fingerprint.id(), Destructive: p.plan.Destructive(),
			Drift: r.inStep() && !r.planOptions().any(), Rejected: r.staysRejected(p.fingerprint.Hash),
		},
		Rules: r.gateRules(), ReportOnly: r.reportOnly,
	}
	if review := r.request.review; !r.reportOnly && (!review.confirmed || c.Rules.Required(c.Plan.Destructive) != "") {
		p.terms = review.consentFor(r.key)
	}
	present := p.terms != nil
	if !present {
		// An input that the run read may be newer than its manifest, and come with terms.
		latest, err := load[desired](ctx, r.view.store, workspaceRef(r.key))
		if err != nil {
			return c, err
		}
		p.terms = cmp.Or(cmp.Or(latest, r.desired).Terms, r.desired.Terms)
	}
	if p.terms == nil {
		if r.reportOnly && r.declined() {
			c.Review.By = gate.ByAnswer
		}
		return c, nil
	}

	c.Review = gate.Review{By: gate.ByAnswer, Present: present, Barred: r.barred(p.terms) != ""}
	if approval := p.terms.Approval; approval != nil {
		c.Review.By, c.Review.PlanID, c.Review.Spent = gate.ByPlan, approval.PlanID, r.ledger.spent(*approval)
	}
	begun := r.ledger.Begun
	if begun == nil || begun.Terms != p.terms.ID && (!c.Review.Spent || begun.Approval.Plan != c.Review.PlanID) {
		return c, nil
	}
	reviewed, err := decodePart[fingerprint](ctx, r.record, partReviewed)
	if err != nil {
		return c, err
	}
	p.excess = p.beyond(r.view.store, cmp.Or(reviewed, &fingerprint{}))
	c.Review.Retry = gate.Finishes
	if len(p.excess) > 0 {
		c.Review.Retry = gate.Exceeds
	}
	return c, nil
}

// barred says why the reviewer cannot approve the run's plan, if they cannot.
func (r *run) barred(t *terms) string {
	return barred(t.reviewer(), r.rules.SecondPerson, r.ledger.Plan.Authors)
}

// ask puts the plan to the caller. It first stores the plan as one that waits, which is what
// remains if the caller is killed at the question.
func (r *run) ask(ctx context.Context, p *proposal, required string) (yes bool, err error) {
	ledger, result := *r.ledger, r.result
	r.concludeUnanswered(p, required)
	err = errors.Join(r.keep(p), r.heldLock.save(state.Change{Parts: r.parts}))
	*r.ledger, r.result = ledger, result
	if err != nil {
		return false, err
	}

	r.deadline.pause()
	defer r.deadline.resume()
	yes, failure := r.request.Confirm(ctx, Review{Key: r.key, Plan: r.ledger.Plan.PlanStatus, Diff: p.diff, Required: required})
	return yes && failure == nil, nil
}

// consent records on whose authority the plan is applied, and what a retry may then finish.
func (r *run) consent(p *proposal, action gate.Action) (err error) {
	l := r.ledger
	switch action {
	case gate.ApplyApproved:
		approval := manifest.Decision{By: p.terms.By.Name, Time: r.view.now(), Plan: p.fingerprint.id()}
		r.entry.Approval, l.Begun = &approval, &reviewedApply{Terms: p.terms.ID, Approval: approval}
		r.parts[partReviewed], err = p.reviewed(r.view.store)
	case gate.ApplyRest:
		r.entry.Approval, l.Begun.Terms = new(l.Begun.Approval), p.terms.ID
	default:
		r.forgetReviewed()
	}
	return err
}

func (r *run) forgetReviewed() {
	if r.ledger.Begun != nil {
		r.ledger.Begun, r.parts[partReviewed] = nil, nil
	}
}

// leaveUnapplied ends a run whose plan neither is applied nor newly waits.
func (r *run) leaveUnapplied(p *proposal, action gate.Action) {
	l := r.ledger
	switch {
	case action == gate.ReportDrift:
		r.report(Drifted, manifest.ReasonDriftDetected, l.Drift)
	case action == gate.StayRejected:
		l.Plan.Open = false
		r.conclude(Waiting, manifest.ReasonRejected, l.Last.Message)
	case r.unchanged() && l.Last.failed():
		// Looking at it must not make it due.
		l.Rejected = ""
		r.report(Planned, manifest.ReasonPending, p.String()+" is not applied yet")
		return
	default:
		l.Rejected = ""
		r.conclude(Planned, manifest.ReasonPending, fmt.Sprintf("%s is not applied yet; `nigari apply` or `%s` applies it", p, command("approve", r.key, l.Plan.ID)))
	}
	l.backoff = backoff{}
}

// judge returns the policy's words if it denies the plan.
func (e *Engine) judge(ctx context.Context, a *assessment, plan *cli.Plan) error {
	if e.options.Policy != nil {
		return e.options.Policy.Check(ctx, a.desired.Workspace, plan.JSON)
	}
	if a.rules.RequirePolicy {
		return errors.New("namespace " + a.key.Namespace + " requires a policy gate, and none is set; give one with --policy-command")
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
	r.ledger.backoff = r.ledger.failed(r.view.now())
	message := clip(r.session.Mask(denial(words)))
	if r.inStep() {
		r.report(Failed, manifest.ReasonPolicyDenied, message)
	} else {
		r.conclude(Failed, manifest.ReasonPolicyDenied, message)
	}
}
