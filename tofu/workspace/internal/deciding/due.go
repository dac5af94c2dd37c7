package deciding

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// situation is all that decisions are made from.
type situation struct {
	Spec    manifest.WorkspaceSpec
	Rules   manifest.NamespaceSpec
	Ledger  *records.Ledger
	Digests records.Digests
	Request Request
	// Reviewed tells that the terms of a review bind it.
	Reviewed bool
	Now      time.Time
}

// step is what to do next. The zero step is nothing.
type step struct {
	Trigger string
	// ReportOnly plans, and never applies.
	ReportOnly bool
}

// NextStep decides whether a run is due.
func (s situation) NextStep() step {
	last, req := s.Ledger.Last, s.Request
	reports := s.Spec.Refresh.Mode != manifest.RefreshApply
	switch {
	case req.Approval != nil && req.Approval.PlanID != "":
		return step{Trigger: "approval"}
	case req.Replan || req.hasOptions():
		return step{Trigger: "request"}
	case req.Refresh:
		return step{"refresh", reports || s.Declined()}
	case last == nil:
		return step{Trigger: "first run"}
	case s.Digests != last.Inputs:
		return step{Trigger: s.Digests.ChangedSince(last.Inputs)}
	case last.Unfinished():
		return step{Trigger: "changes pending"}
	case last.Failed() && (req.Asked || s.timeHasCome()):
		return step{"retry", last.Declined && !req.Asked}
	case last.Waiting() && (req.Asked && last.Declined || req.Confirm != nil && (req.Asked || last.Unreviewed)):
		return step{Trigger: "request"}
	case last.Waiting() && last.Unreviewed && !s.Reviewed && s.needsNoApproval():
		return step{Trigger: "request"}
	case last.Waiting() && !last.Unreviewed && !last.Declined && s.needsNoApproval():
		return step{Trigger: "rules changed"}
	case s.timeHasCome():
		return step{"interval", reports || last.Declined}
	}
	return step{}
}

func (s situation) timeHasCome() bool {
	at := records.NextRun(s.Spec, s.Ledger)
	return !at.IsZero() && !s.Now.Before(at)
}

// AdoptsUpdates reports whether to follow a tag that moved, rather than keep to its pin.
func (s situation) AdoptsUpdates() bool {
	return s.Request.Asked || s.Spec.Refresh.Mode == manifest.RefreshApply && s.Request.Approval == nil &&
		(s.Request.Refresh || s.timeHasCome())
}

// Unchanged reports whether the inputs are those of the last run.
func (s situation) Unchanged() bool { return s.Ledger.Last != nil && s.Ledger.Last.Inputs == s.Digests }

// InStep reports whether these very inputs were applied, so that any change is drift.
func (s situation) InStep() bool { return s.Unchanged() && s.Ledger.Last.Settled() }

// IsCheck reports whether the step only looks for drift from what was applied.
func (a *Assessment) IsCheck() bool {
	return (a.Trigger == "refresh" || a.Trigger == "interval") && a.InStep()
}

// AtRest reports whether a check that finds nothing would change only the times in the ledger.
func (a *Assessment) AtRest() bool {
	l := a.Ledger
	observed := l.Generation == a.Desired.Workspace.Metadata.Generation && l.Spec == a.Desired.Digest()
	troubled := l.Blocker != nil || l.Failures > 0 || l.Drift != "" || l.DriftError != "" || l.Applying != nil || l.Uncertain != nil
	return a.IsCheck() && observed && !troubled && !a.Reviewed && !l.HooksOwed && l.Held == nil && l.Rejected == ""
}

// Declined reports whether a person said no to these very inputs.
func (s situation) Declined() bool { return s.Unchanged() && s.Ledger.Last.Declined }

// PlanOptions returns those asked for, or else those of a plan that still waits, so that
// planning again does not void its review.
func (s situation) PlanOptions() model.PlanOptions {
	if !s.Request.hasOptions() && !s.Request.Replan && s.Ledger.Last.Waiting() && s.Unchanged() {
		return s.Ledger.Plan.Options
	}
	return s.Request.PlanOptions
}

// Held returns the verdict that makes every plan from these inputs wait, if one does.
func (s situation) Held() *records.Verdict {
	if h := s.Ledger.Held; h != nil && h.Inputs.SameApartFromState(s.Digests) {
		return h
	}
	return nil
}

// GateRules returns the reasons for which a plan from these inputs may need approval.
func (s situation) GateRules() gate.Rules {
	rules := gate.Rules{Workspace: s.Spec.Approval, Namespace: s.Rules.MinimumApproval, Uncertain: s.Ledger.Uncertain != nil}
	if plan := s.Ledger.Plan; plan != nil {
		rules.Caution = plan.Caution
	}
	if held := s.Held(); held != nil {
		rules.Held = held.Reason
	}
	return rules
}

// needsNoApproval reports whether the rules, as they now are, would let the last plan through.
func (s situation) needsNoApproval() bool {
	return s.GateRules().Required(s.Ledger.Plan.Destructive) == ""
}

// StaysRejected reports whether a plan was rejected, and nobody has asked for it since.
func (s situation) StaysRejected(hash string) bool {
	req := s.Request
	return hash == s.Ledger.Rejected && s.Unchanged() && !req.Refresh && !req.Replan && !req.hasOptions() && req.Approval == nil
}
