// Package gate decides whether a plan with changes may be applied.
//
// [Decide] is a pure function: it reads nothing and changes nothing. Where it needs what only
// the outside world knows, the policy's judgement or a person's answer, it says so. Its caller
// finds that out, adds it to the [Case], and asks again.
package gate

import "github.com/nigari-dev/nigari/tofu/manifest"

// Case is all that the gate decides from.
type Case struct {
	Plan  Plan
	Rules Rules
	// ReportOnly marks a run that only looks, such as a check for drift.
	ReportOnly bool
	Policy     Judgement
	Review     Review
}

// Plan is what the gate needs to know of a plan with changes.
type Plan struct {
	ID string
	// Destructive tells that it deletes or replaces something.
	Destructive bool
	// Drift tells that its inputs were applied already, so that it only undoes drift.
	Drift bool
	// Rejected tells that a person rejected this very plan, and nobody has asked for it since.
	Rejected bool
}

// Rules are the reasons for which a plan may need approval.
type Rules struct {
	// Workspace is the manifest's approval, and Namespace the least that its Namespace allows.
	Workspace, Namespace manifest.Approval
	// Uncertain tells that an earlier apply may have changed what no state records.
	Uncertain bool
	// Caution is a reason that lies in the plan itself.
	Caution string
	// Held is why an earlier plan from the same inputs was held back, if one was.
	Held manifest.Reason
}

// Required says why a plan needs approval. It is empty if the plan needs none.
func (r Rules) Required(destructive bool) string {
	switch {
	case r.Uncertain:
		return "an earlier apply may have made changes that the state does not record"
	case r.Caution != "":
		return r.Caution
	case r.Workspace == manifest.ApprovalManual:
		return "its approval is manual"
	case r.Namespace == manifest.ApprovalManual:
		return "its namespace requires approval of every change"
	case destructive && r.Workspace == manifest.ApprovalDestructive:
		return "it deletes or replaces something"
	case destructive && r.Namespace == manifest.ApprovalDestructive:
		return "its namespace requires approval to delete or replace"
	case r.Held == manifest.ReasonRejected:
		return "a plan from the same inputs was rejected"
	case r.Held != "":
		return "the plan changed since its approval"
	}
	return ""
}

// Judgement is what the policy, or a person, has said of a plan.
type Judgement int

// The values of [Judgement].
const (
	NotAsked Judgement = iota
	Yes
	No
)

// Review is the terms on which a person lets a change be applied. The zero Review has none.
type Review struct {
	By Means
	// Present tells that the reviewer asked for this very run. Otherwise the terms come from the
	// store, and there is nobody to ask.
	Present bool
	// Barred tells that the reviewer cannot give an approval which the rules require.
	Barred bool
	// PlanID is the plan that was approved [ByPlan]. With none, no change was.
	PlanID string
	// Spent tells that an apply has used that approval already.
	Spent bool
	// Answer is what was said [ByAnswer].
	Answer Judgement
	// Retry is set once an apply has begun on these terms, and has not succeeded.
	Retry Retry
}

// Means is how a person reviews a change.
type Means int

// The values of [Means].
const (
	Unreviewed Means = iota
	ByPlan           // they approve a plan by its ID
	ByAnswer         // they are shown the plan, and asked
)

// Retry says how a plan compares with the reviewed one whose apply failed.
type Retry int

// The values of [Retry].
const (
	NoRetry  Retry = iota
	Finishes       // each of its changes was reviewed
	Exceeds
)

// Action is what a run is to do with its plan.
type Action int

// The values of [Action].
const (
	// CheckPolicy and Ask want [Case.Policy] and [Review.Answer]. The others are final.
	CheckPolicy Action = iota + 1
	Ask

	Apply         // it needs nobody's consent
	ApplyApproved // the reviewer has consented to it
	ApplyRest     // it is the rest of a plan that they consented to
	Report        // the run only looks
	ReportDrift
	StayRejected
	Deny
	Wait
)

// Cause is why a plan waits.
type Cause int

// The values of [Cause].
const (
	NeedsApproval  Cause = iota + 1 // the rules require it, and nobody gave it
	ReviewerBarred                  // the rules require it, and the reviewer cannot give it
	NotConfirmed                    // the reviewer said no, or is not there to be asked
	NotApproved                     // no plan of this Workspace was approved
	AnotherPlan                     // than the approved one
	ApprovalSpent
	MoreThanReviewed
)

// Verdict is the gate's decision.
type Verdict struct {
	Action Action
	// Cause goes with [Wait].
	Cause Cause
	// Required is [Rules.Required] for the plan.
	Required string
}

// Decide returns what to do with a plan.
func Decide(c Case) Verdict {
	required := c.Rules.Required(c.Plan.Destructive)
	action, cause := c.decide(required != "")
	return Verdict{Action: action, Cause: cause, Required: required}
}

func (c Case) decide(required bool) (Action, Cause) {
	switch {
	case c.Plan.Drift && c.ReportOnly:
		return ReportDrift, 0
	case c.Plan.Rejected:
		return StayRejected, 0
	case c.Policy == NotAsked:
		return CheckPolicy, 0
	case c.Policy == No:
		return Deny, 0
	}

	action, cause := c.Review.decide(c.Plan.ID)
	switch {
	case required && c.Review.Barred:
		return Wait, ReviewerBarred
	case required && c.lacksApproval(action, cause):
		return Wait, NeedsApproval
	case c.ReportOnly && action != Wait:
		return Report, 0
	}
	return action, cause
}

// lacksApproval reports whether the terms of review, which came to that action, leave open an
// approval that the rules require. Where they name another plan, that says more.
func (c Case) lacksApproval(action Action, cause Cause) bool {
	switch {
	case action == Apply, cause == NotConfirmed:
		return true
	case action == ApplyRest: // an approval is used once
		return true
	case action == ApplyApproved && !c.Review.Present: // these may be newer than what is stored
		return c.Rules.Held == manifest.ReasonRejected || c.Rules.Uncertain
	}
	return false
}

// decide is what the terms of review alone make of a plan.
func (r Review) decide(planID string) (Action, Cause) {
	switch {
	case r.By == Unreviewed:
		return Apply, 0
	case r.By == ByAnswer && r.Present:
		return r.answered()
	case r.Retry == Finishes:
		return ApplyRest, 0
	case r.Retry == Exceeds:
		return Wait, MoreThanReviewed
	case r.By == ByAnswer:
		return Wait, NotConfirmed
	case r.PlanID == "":
		return Wait, NotApproved
	case r.PlanID != planID:
		return Wait, AnotherPlan
	case r.Spent:
		return Wait, ApprovalSpent
	}
	return ApplyApproved, 0
}

func (r Review) answered() (Action, Cause) {
	switch r.Answer {
	case NotAsked:
		return Ask, 0
	case Yes:
		return ApplyApproved, 0
	}
	return Wait, NotConfirmed
}
