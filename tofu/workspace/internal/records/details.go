package records

import (
	"github.com/nigari-dev/nigari/internal/diffmarks"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Details returns the data behind the ledger's message for a reason, or nil.
func (l *Ledger) Details(reason manifest.Reason) *manifest.Details {
	if l.Blocker != nil && l.Blocker.Reason == reason {
		return l.Blocker.Details
	}
	switch reason {
	case manifest.ReasonAwaitingApproval, manifest.ReasonPlanChangedSinceApproval, manifest.ReasonDriftDetected:
		return l.openPlan()
	case manifest.ReasonPending:
		if l.Last.Unfinished() {
			return l.openPlan()
		}
	case manifest.ReasonRejected:
		return phrase.WithHint(nil, manifest.HintRefresh, "")
	case manifest.ReasonModuleMoved:
		return phrase.WithHint(nil, manifest.HintApply, "")
	case manifest.ReasonPlanFailed, manifest.ReasonApplyFailed:
		return phrase.WithHint(nil, manifest.HintReadLog, "")
	case manifest.ReasonStateUncertain:
		return phrase.WithHint(phrase.Facts("run", l.Uncertain.Run.ID), manifest.HintReadLog, l.Uncertain.Run.ID)
	}
	return nil
}

// openPlan offers the last plan for review, if it can be approved.
func (l *Ledger) openPlan() *manifest.Details {
	if l.Plan == nil || !l.Plan.Open {
		return nil
	}
	return phrase.WithHints(phrase.Facts("plan", l.Plan.ID),
		manifest.Hint{Action: manifest.HintReview}, manifest.Hint{Action: manifest.HintApprove, Argument: l.Plan.ID})
}

// Review returns the last plan, of which there must be one, as it is put to a person.
func (l *Ledger) Review(i *Desired, diff string, changes *[]cli.Change) model.Review {
	review := model.Review{Key: i.Workspace.Metadata.Key(), Plan: l.Plan.PlanStatus, Diff: diff, Marks: diffmarks.Of(diff), Changes: changes}
	review.Deletes = i.Deleting != nil && l.Spec == i.Digest() && l.Plan.Time.After(i.Deleting.Time)
	if len(l.Warnings) > 0 {
		review.Warnings = new(l.Warnings)
	}
	return review
}
