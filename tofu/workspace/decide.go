package workspace

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/gate"
)

// digests identify all that makes a run due when it changes.
type digests struct {
	Spec      string `json:"spec"`
	Module    string `json:"module"`
	Secrets   string `json:"secrets"`
	Outputs   string `json:"outputs"`
	Providers string `json:"providers"`
	Files     string `json:"files"`
	// State is the version of the state.
	State int64 `json:"state"`
}

// changedSince names the first input that differs, if one does.
func (d digests) changedSince(old digests) string {
	switch {
	case d.Module != old.Module:
		return "module changed"
	case d.Spec != old.Spec:
		return "manifest changed"
	case d.Files != old.Files:
		return "file changed"
	case d.Outputs != old.Outputs:
		return "parent's output changed"
	case d.Secrets != old.Secrets:
		return "secret changed"
	case d.Providers != old.Providers:
		return "provider changed"
	case d.State != old.State:
		return "state changed"
	}
	return ""
}

// sameApartFromState reports whether d and other ask for the same resources.
func (d digests) sameApartFromState(other digests) bool {
	d.State = other.State
	return d == other
}

// situation is all that decisions are made from.
type situation struct {
	spec    manifest.WorkspaceSpec
	rules   manifest.NamespaceSpec
	ledger  *ledger
	digests digests
	request Request
	// reviewed tells that the terms of a review bind it.
	reviewed bool
	now      time.Time
}

// step is what to do next. The zero step is nothing.
type step struct {
	trigger string
	// reportOnly plans, and never applies.
	reportOnly bool
}

// next decides whether a run is due.
func (s situation) next() step {
	last, req := s.ledger.Last, s.request
	reports := s.spec.Refresh.Mode != manifest.RefreshApply
	switch {
	case req.Approval != nil && req.Approval.PlanID != "":
		return step{trigger: "approval"}
	case req.Replan || req.any():
		return step{trigger: "request"}
	case req.Refresh:
		return step{"refresh", reports || s.declined()}
	case last == nil:
		return step{trigger: "first run"}
	case s.digests != last.Inputs:
		return step{trigger: s.digests.changedSince(last.Inputs)}
	case last.unfinished():
		return step{trigger: "changes pending"}
	case last.failed() && (req.Asked || s.timeHasCome()):
		return step{"retry", last.Declined && !req.Asked}
	case last.waiting() && (req.Asked && last.Declined || req.Confirm != nil && (req.Asked || last.Unreviewed)):
		return step{trigger: "request"}
	case last.waiting() && last.Unreviewed && !s.reviewed && s.needsNoApproval():
		return step{trigger: "request"}
	case last.waiting() && !last.Unreviewed && !last.Declined && s.needsNoApproval():
		return step{trigger: "rules changed"}
	case s.timeHasCome():
		return step{"interval", reports || last.Declined}
	}
	return step{}
}

func (s situation) timeHasCome() bool {
	at := nextRun(s.spec, s.ledger)
	return !at.IsZero() && !s.now.Before(at)
}

// nextRun returns when time alone makes a run due, or zero if it never does.
func nextRun(spec manifest.WorkspaceSpec, l *ledger) time.Time {
	switch {
	case l.Failures > 0 || l.Last.failed():
		return l.RetryAt
	case l.Last == nil || spec.Refresh.Interval == 0:
		return time.Time{}
	}
	return l.CheckedAt.Add(time.Duration(spec.Refresh.Interval))
}

// adoptsUpdates reports whether to follow a tag that moved, rather than keep to its pin.
func (s situation) adoptsUpdates() bool {
	return s.request.Asked || s.spec.Refresh.Mode == manifest.RefreshApply && s.request.Approval == nil &&
		(s.request.Refresh || s.timeHasCome())
}

// unchanged reports whether the inputs are those of the last run.
func (s situation) unchanged() bool { return s.ledger.Last != nil && s.ledger.Last.Inputs == s.digests }

// inStep reports whether these very inputs were applied, so that any change is drift.
func (s situation) inStep() bool { return s.unchanged() && s.ledger.Last.settled() }

// declined reports whether a person said no to these very inputs.
func (s situation) declined() bool { return s.unchanged() && s.ledger.Last.Declined }

// planOptions returns those asked for, or else those of a plan that still waits, so that
// planning again does not void its review.
func (s situation) planOptions() PlanOptions {
	if !s.request.any() && !s.request.Replan && s.ledger.Last.waiting() && s.unchanged() {
		return s.ledger.Plan.Options
	}
	return s.request.PlanOptions
}

// held returns the verdict that makes every plan from these inputs wait, if one does.
func (s situation) held() *verdict {
	if h := s.ledger.Held; h != nil && h.Inputs.sameApartFromState(s.digests) {
		return h
	}
	return nil
}

// gateRules returns the reasons for which a plan from these inputs may need approval.
func (s situation) gateRules() gate.Rules {
	rules := gate.Rules{Workspace: s.spec.Approval, Namespace: s.rules.MinimumApproval, Uncertain: s.ledger.Uncertain != nil}
	if plan := s.ledger.Plan; plan != nil {
		rules.Caution = plan.Caution
	}
	if held := s.held(); held != nil {
		rules.Held = held.Reason
	}
	return rules
}

// needsNoApproval reports whether the rules, as they now are, would let the last plan through.
func (s situation) needsNoApproval() bool {
	return s.gateRules().Required(s.ledger.Plan.Destructive) == ""
}

// staysRejected reports whether a plan was rejected, and nobody has asked for it since.
func (s situation) staysRejected(hash string) bool {
	req := s.request
	return hash == s.ledger.Rejected && s.unchanged() && !req.Refresh && !req.Replan && !req.any() && req.Approval == nil
}
