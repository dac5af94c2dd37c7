package records

import (
	"cmp"
	"time"

	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Terms are what a review allows: a Workspace's change may be applied only as one plan, or only
// after a person's answer. They stand beside the manifest, so they bind whoever runs it.
//
// Three rules keep a scheduler from ever seeing a reviewed change without its terms:
//
//  1. Before a command stores or runs anything, it puts terms on all that this could set off.
//  2. The gate reads the terms after the run has read its inputs.
//  3. Terms are lifted only when their change is applied, and those of all parents are lifted.
//
// An apply with no review lifts the terms of the Workspaces that it names.
type Terms struct {
	// ID is the same for all the terms of one command.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// By is the reviewer.
	By            Person `json:"by"`
	CannotApprove bool   `json:"cannotApprove,omitempty"`
	// Approval is the one plan that may be applied; with no PlanID, none may. If it is nil,
	// the reviewer is to be asked.
	Approval *model.Approval `json:"approval,omitempty"`
	// Storing tells that the command has not stored all its objects yet. Until it has, a
	// Workspace with nothing to do has not seen the change.
	Storing bool `json:"storing,omitempty"`
	// KeepUntil stands in for the Storing of another command's terms that these replaced.
	KeepUntil time.Time `json:"keepUntil,omitzero"`
}

// String names the review in a message.
func (t *Terms) String() string {
	return "the review by " + cmp.Or(t.By.Name, "an earlier caller") + " at " + t.Time.Format(time.RFC3339)
}

// Reviewer returns the caller who set the terms.
func (t *Terms) Reviewer() model.Caller {
	return model.Caller{Name: t.By.Name, Issuers: t.By.Issuers, CannotApprove: t.CannotApprove}
}

// Replacing returns t as it is stored in the place of old. Either may be nil.
func (t *Terms) Replacing(old *Terms) *Terms {
	if t == nil || old == nil {
		return t
	}
	next := *t
	next.KeepUntil = old.KeepUntil
	if old.Storing && old.ID != t.ID {
		next.KeepUntil = old.Time.Add(AbandonedAfter)
	}
	return &next
}
