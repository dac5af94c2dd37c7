package model

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Caller is whoever asks for work, and follows it.
type Caller struct {
	// Name is recorded with each change, run and approval.
	Name string
	// Issuers names those who issued the Caller's token, nearest first. Where a Namespace
	// requires a second person, none of them counts as one.
	Issuers []string
	// Authors is set by one who applies a Repository's commits. They, and not Name, count as those who
	// made its changes.
	Authors []string
	// CannotApprove keeps the Caller from letting through a plan that needs approval.
	CannotApprove bool
	// MayApprove, if set, has the effect of CannotApprove in the namespaces that it refuses.
	MayApprove func(namespace string) bool
	// Reaches, if set, keeps the Caller's work to some namespaces. Dependents in the others
	// are neither planned, run nor reported: a scheduler finds them.
	Reaches func(namespace string) bool
	// MayDelete, if set, is asked about each object that the work would delete, one at a
	// time and before anything is done. Its error refuses all the work.
	MayDelete func(Deletion) error
	// Observe, if set, is told of progress, from several goroutines at once.
	Observe func(Event)
	// Confirm, if set, is asked before any plan is applied, from several goroutines at once.
	// A yes approves the plan in the Caller's name. After a no, the plan waits for approval.
	// That a yes is needed is stored, so no scheduler applies the change without one.
	Confirm func(ctx context.Context, r Review) (bool, error)
}

// Review is a plan that is put to a person.
type Review struct {
	Key  manifest.Key        `json:"key"`
	Plan manifest.PlanStatus `json:"plan"`
	// Diff is the plan for people, with secrets masked.
	Diff string `json:"diff"`
	// Marks has one character for each line of Diff: + added, - removed, ~ changed, ! replaced,
	// < read, # a heading, or a space.
	Marks string `json:"marks,omitempty"`
	// Changes is the plan as data, masked alike. It is nil for a plan that the first release stored.
	Changes *[]cli.Change `json:"changes,omitempty"`
	// Warnings are OpenTofu's, or nil.
	Warnings *[]string `json:"warnings,omitempty"`
	// Deletes tells that the plan is a destroy, after which the Workspace is deleted.
	Deletes bool `json:"deletes,omitempty"`
	// Required says why the plan needs approval. It is empty if it would be applied unasked.
	Required string `json:"required,omitempty"`
	// Guards are the changes that the same apply has made to the Workspace's guards, or nil. The
	// pointers keep a Review comparable.
	Guards *[]GuardChange `json:"guards,omitempty"`
}

// Request says why a Workspace is reconciled. The zero Request does only what is due,
// as a scheduler would.
type Request struct {
	Caller `json:"-"`
	// Asked tells that a person named this Workspace: a failed run is tried again without
	// waiting, and a tag that moved is adopted.
	Asked bool `json:"asked,omitempty"`
	// Refresh makes the periodic run due now, in the Workspace's own refresh.mode.
	Refresh bool `json:"refresh,omitempty"`
	// Full makes that a whole plan, where it could have been replayed.
	Full bool `json:"full,omitempty"`
	// Replan plans, and applies what differs, even if no input changed.
	Replan bool `json:"replan,omitempty"`
	PlanOptions
	// Approval lets one plan through. If the new plan is another, nothing is applied.
	Approval *Approval `json:"approval,omitempty"`
}

// PlanOptions change what a plan does. Any of them forces a run.
type PlanOptions struct {
	// Upgrade takes the newest providers that the constraints allow.
	Upgrade bool `json:"upgrade,omitempty"`
	// Targets limits the plan to these addresses. The Workspace stays due for a full run.
	Targets []string `json:"targets,omitempty"`
	// Replace replaces these instances.
	Replace []string `json:"replace,omitempty"`
}

// Approval is a person's consent to one plan.
type Approval struct {
	PlanID string `json:"planId"`
	// Applies counts the Workspace's applies when the plan was made. The approval is void
	// if a later apply has had that plan ID, so it cannot be used twice.
	Applies int64 `json:"applies"`
}

// Phase is how far a Workspace has come.
type Phase string

// The phases, in order. A Workspace with nothing to do goes straight to PhaseDone.
const (
	PhaseQueued     Phase = "queued"  // for its parents, or a free slot
	PhaseLocking    Phase = "waiting" // for another run's lock
	PhasePreparing  Phase = "preparing"
	PhasePlanning   Phase = "planning"
	PhaseApplying   Phase = "applying"
	PhaseDestroying Phase = "destroying"
	PhaseDone       Phase = "done"
)

// Event is one step of a Workspace's progress. It holds no secret.
type Event struct {
	Key   manifest.Key `json:"key"`
	Phase Phase        `json:"phase"`
	// Resource is the address that is being worked on, if one is.
	Resource string `json:"resource,omitempty"`
	// Message is a line for people. It is empty when only the phase changed.
	Message string `json:"message,omitempty"`
	// Review is a question of an interactive [Operation]; see [workspace.Engine.Answer].
	Review *Review `json:"review,omitempty"`
	// Result is set with PhaseDone.
	Result *Result `json:"result,omitempty"`
}

// Deletion is one thing that [workspace.Engine.Delete] would do.
type Deletion struct {
	Ref
	// Policy is set for a Workspace.
	Policy manifest.DeletionPolicy `json:"policy,omitempty"`
	// Resumed marks a Workspace whose deletion was asked for earlier, and waits for these.
	Resumed bool `json:"resumed,omitempty"`
}
