package gate_test

import (
	"fmt"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
)

func Example() {
	verdict := gate.Decide(gate.Case{
		Plan:   gate.Plan{ID: "b", Destructive: true},
		Policy: gate.Yes,
		Review: gate.Review{By: gate.ByPlan, PlanID: "a"},
	})
	fmt.Println(verdict.Action == gate.Wait, verdict.Cause == gate.AnotherPlan)
	// Output: true true
}

func TestDecide(t *testing.T) {
	var (
		plain       = gate.Plan{ID: "a"}
		destructive = gate.Plan{ID: "a", Destructive: true}
		manual      = gate.Rules{Workspace: manifest.ApprovalManual}
		rejected    = gate.Rules{Held: manifest.ReasonRejected}
		approved    = gate.Review{By: gate.ByPlan, PlanID: "a", Present: true}
		stored      = gate.Review{By: gate.ByPlan, PlanID: "a"}
		asking      = gate.Review{By: gate.ByAnswer, Present: true}
	)
	for _, test := range []struct {
		name       string
		plan       gate.Plan
		rules      gate.Rules
		reportOnly bool
		review     gate.Review
		action     gate.Action
		cause      gate.Cause
	}{
		{name: "no rule and no review", plan: destructive, action: gate.Apply},
		{name: "manual", plan: plain, rules: manual, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "the namespace's manual", plan: plain, rules: gate.Rules{Namespace: manifest.ApprovalManual}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "destructive, and nothing destroyed", plan: plain, rules: gate.Rules{Workspace: manifest.ApprovalDestructive}, action: gate.Apply},
		{name: "destructive", plan: destructive, rules: gate.Rules{Workspace: manifest.ApprovalDestructive}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "the namespace's destructive", plan: destructive, rules: gate.Rules{Namespace: manifest.ApprovalDestructive}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "an uncertain state", plan: plain, rules: gate.Rules{Uncertain: true}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "held", plan: plain, rules: gate.Rules{Held: manifest.ReasonPlanChangedSinceApproval}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "rejected", plan: gate.Plan{ID: "a", Rejected: true}, review: stored, action: gate.StayRejected},

		{name: "a look", plan: plain, reportOnly: true, action: gate.Report},
		{name: "a look at drift", plan: gate.Plan{ID: "a", Drift: true}, reportOnly: true, action: gate.ReportDrift},
		{name: "a look at what needs approval", plan: plain, rules: manual, reportOnly: true, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "a look uses no stored approval", plan: plain, review: stored, reportOnly: true, action: gate.Report},
		{name: "a look asks nobody", plan: plain, review: asking, reportOnly: true, action: gate.Report},
		{name: "a look leaves a plan waiting", plan: plain, review: gate.Review{By: gate.ByAnswer}, reportOnly: true, action: gate.Wait, cause: gate.NotConfirmed},

		{name: "the approved plan", plan: plain, rules: manual, review: approved, action: gate.ApplyApproved},
		{name: "the approved plan, for a scheduler", plan: plain, rules: manual, review: stored, action: gate.ApplyApproved},
		{name: "another plan", plan: gate.Plan{ID: "b"}, review: approved, action: gate.Wait, cause: gate.AnotherPlan},
		{name: "another plan, for a scheduler", plan: gate.Plan{ID: "b"}, review: stored, action: gate.Wait, cause: gate.AnotherPlan},
		{name: "another plan that needs approval", plan: gate.Plan{ID: "b"}, rules: manual, review: approved, action: gate.Wait, cause: gate.AnotherPlan},
		{name: "no approved plan", plan: plain, review: gate.Review{By: gate.ByPlan}, action: gate.Wait, cause: gate.NotApproved},
		{name: "a spent approval", plan: plain, review: gate.Review{By: gate.ByPlan, PlanID: "a", Spent: true}, action: gate.Wait, cause: gate.ApprovalSpent},
		{name: "a barred approver", plan: plain, rules: manual, review: gate.Review{By: gate.ByPlan, PlanID: "a", Barred: true}, action: gate.Wait, cause: gate.ReviewerBarred},
		{name: "a barred approver, where none is needed", plan: plain, review: gate.Review{By: gate.ByPlan, PlanID: "a", Barred: true}, action: gate.ApplyApproved},
		{name: "approved after a rejection", plan: plain, rules: rejected, review: approved, action: gate.ApplyApproved},
		{name: "uncertain after an approval", plan: plain, rules: gate.Rules{Uncertain: true}, review: stored, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "rejected after an approval", plan: plain, rules: rejected, review: stored, action: gate.Wait, cause: gate.NeedsApproval},

		{name: "a question", plan: plain, review: asking, action: gate.Ask},
		{name: "a yes", plan: plain, rules: manual, review: gate.Review{By: gate.ByAnswer, Present: true, Answer: gate.Yes}, action: gate.ApplyApproved},
		{name: "a no", plan: plain, review: gate.Review{By: gate.ByAnswer, Present: true, Answer: gate.No}, action: gate.Wait, cause: gate.NotConfirmed},
		{name: "a no to what needs approval", plan: plain, rules: manual, review: gate.Review{By: gate.ByAnswer, Present: true, Answer: gate.No}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "no question for the barred", plan: plain, rules: manual, review: gate.Review{By: gate.ByAnswer, Present: true, Barred: true}, action: gate.Wait, cause: gate.ReviewerBarred},
		{name: "nobody to ask", plan: plain, review: gate.Review{By: gate.ByAnswer}, action: gate.Wait, cause: gate.NotConfirmed},

		{name: "the rest of a confirmed plan", plan: plain, review: gate.Review{By: gate.ByAnswer, Retry: gate.Finishes}, action: gate.ApplyRest},
		{name: "the rest of an approved plan", plan: gate.Plan{ID: "b"}, review: gate.Review{By: gate.ByPlan, PlanID: "a", Spent: true, Retry: gate.Finishes}, action: gate.ApplyRest},
		{name: "the rest, where the rules require approval", plan: plain, rules: manual, review: gate.Review{By: gate.ByPlan, Retry: gate.Finishes}, action: gate.Wait, cause: gate.NeedsApproval},
		{name: "more than the rest", plan: plain, review: gate.Review{By: gate.ByPlan, PlanID: "a", Retry: gate.Exceeds}, action: gate.Wait, cause: gate.MoreThanReviewed},
		{name: "a person who is there is asked again", plan: plain, review: gate.Review{By: gate.ByAnswer, Present: true, Retry: gate.Finishes}, action: gate.Ask},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := gate.Decide(gate.Case{Plan: test.plan, Rules: test.rules, ReportOnly: test.reportOnly, Policy: gate.Yes, Review: test.review})
			if got.Action != test.action || got.Cause != test.cause {
				t.Errorf("got action %d with cause %d, want %d with %d", got.Action, got.Cause, test.action, test.cause)
			}
		})
	}
}

func TestPolicyComesBeforeAnyConsent(t *testing.T) {
	for _, review := range []gate.Review{
		{}, {By: gate.ByPlan, PlanID: "a"}, {By: gate.ByAnswer, Present: true}, {By: gate.ByPlan, Retry: gate.Finishes},
	} {
		for policy, want := range map[gate.Judgement]gate.Action{gate.NotAsked: gate.CheckPolicy, gate.No: gate.Deny} {
			if got := gate.Decide(gate.Case{Plan: gate.Plan{ID: "a"}, Policy: policy, Review: review}); got.Action != want {
				t.Errorf("%+v: got action %d, want %d", review, got.Action, want)
			}
		}
	}
}
