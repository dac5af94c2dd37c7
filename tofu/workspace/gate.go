package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// gate reports whether a plan with changes may be applied. If not, it has ended the run.
func (r *run) gate(ctx context.Context, plan *cli.Plan, fp *fingerprint, diff string) (bool, error) {
	l, id := r.ledger, fp.id()
	summary := plan.Summary().String()
	approve := command("approve", r.key, id)
	drift := r.inStep() && !r.planOptions().any()
	if drift {
		l.Drift = fmt.Sprintf("plan %s would correct it (%s): `%s`", id, summary, approve)
	}
	required := r.approvalRequired(plan.Destructive())
	wait := func(reason manifest.Reason, why string) {
		l.backoff = backoff{}
		r.conclude(Waiting, reason, fmt.Sprintf("plan %s (%s) waits: %s; review it with `%s`, then `%s`", id, summary, why, command("show", r.key), approve))
	}

	switch {
	case drift && r.reportOnly:
		l.backoff = backoff{}
		r.report(Drifted, manifest.ReasonDriftDetected, l.Drift)
		return false, nil
	case r.staysRejected(fp.Hash):
		l.backoff, l.Plan.Open = backoff{}, false
		r.conclude(Waiting, manifest.ReasonRejected, l.Last.Message)
		return false, nil
	}
	if err := r.view.judge(ctx, r.assessment, plan); err != nil {
		l.Plan.Open = false
		r.deny(ctx, err)
		return false, nil
	}
	l.Rejected = ""

	if why := barred(r.request.Caller, r.rules.SecondPerson, l.Plan.Authors); required != "" && why != "" {
		if r.request.Approval != nil || r.request.Confirm != nil {
			required += ", and " + why
		}
		wait(manifest.ReasonAwaitingApproval, required)
		return false, nil
	}
	if approval := r.request.Approval; approval != nil {
		why, err := r.mismatch(ctx, *approval, fp)
		if err != nil {
			return false, err
		}
		if why == "" {
			r.approved(id)
			return true, nil
		}
		l.Held = &verdict{Inputs: r.digests, Reason: manifest.ReasonPlanChangedSinceApproval}
		wait(manifest.ReasonPlanChangedSinceApproval, why)
		return false, nil
	}
	if confirm := r.request.Confirm; confirm != nil && !r.reportOnly {
		r.deadline.pause()
		yes, err := confirm(ctx, Review{Key: r.key, Plan: l.Plan.PlanStatus, Diff: diff, Required: required})
		r.deadline.resume()
		switch {
		case yes && err == nil:
			r.approved(id)
			return true, nil
		case ctx.Err() != nil:
			r.fail(ctx, manifest.ReasonInterrupted, ctx.Err())
			l.Last.Declined = required == "" && !l.Last.settled()
			return false, nil
		case required == "":
			wait(manifest.ReasonAwaitingApproval, "it was not confirmed")
			l.Last.Declined = true
			return false, nil
		}
	}
	switch {
	case required != "":
		wait(manifest.ReasonAwaitingApproval, required)
		return false, nil
	case !r.reportOnly:
		return true, nil
	case r.declined():
		wait(manifest.ReasonAwaitingApproval, "it was not confirmed")
		return false, nil
	case r.unchanged() && l.Last.failed():
		// Looking at it must not make it due.
		r.report(Planned, manifest.ReasonPending, fmt.Sprintf("plan %s (%s) is not applied yet", id, summary))
	default:
		l.backoff = backoff{}
		r.conclude(Planned, manifest.ReasonPending, fmt.Sprintf("plan %s (%s) is not applied yet; `nigari apply` or `%s` applies it", id, summary, approve))
	}
	return false, nil
}

// judge returns the policy's words if it denies the plan.
func (e *Engine) judge(ctx context.Context, a *assessment, plan *cli.Plan) error {
	if e.options.Policy != nil {
		return e.options.Policy.Check(ctx, a.intent.Workspace, plan.JSON)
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

// mismatch says why an approval does not cover a plan, if it does not.
func (r *run) mismatch(ctx context.Context, approval Approval, fp *fingerprint) (string, error) {
	switch {
	case approval.PlanID == "":
		return "it is not among the approved plans", nil
	case approval.PlanID != fp.id():
		approved, err := r.view.keptFingerprint(ctx, r.key, approval.PlanID)
		return r.session.Mask(fmt.Sprintf("it is not the approved plan %s, so nothing was applied; %s", approval.PlanID, fp.differenceFrom(approved))), err
	case r.ledger.spent(approval):
		return "its approval was used already", nil
	}
	return "", nil
}

func (r *run) approved(planID string) {
	r.entry.Approval = &manifest.Decision{By: r.request.Name, Time: r.view.now(), Plan: planID}
}
