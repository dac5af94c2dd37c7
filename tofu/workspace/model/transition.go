package model

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// TransitionType says what happened. Later releases may add types.
type TransitionType string

// The values of [TransitionType].
const (
	// ObjectStored and ObjectDeleted are of an object of any kind, whose manifest changed or went.
	ObjectStored  TransitionType = "object.stored"
	ObjectDeleted TransitionType = "object.deleted"

	// SyncRequested tells that a person or a forge has asked for a Repository to be looked at now.
	SyncRequested TransitionType = "repository.sync_requested"

	WorkspaceSuspended TransitionType = "workspace.suspended"
	WorkspaceResumed   TransitionType = "workspace.resumed"
	// WorkspaceDeleting tells that a deletion was asked for.
	WorkspaceDeleting TransitionType = "workspace.deleting"

	// ApplyStarted is committed before OpenTofu may change anything. RunEnded is of a run that
	// applied, or that caused another transition: a periodic check that finds nothing new has none.
	ApplyStarted TransitionType = "apply.started"
	RunEnded     TransitionType = "run.ended"
	PlanRejected TransitionType = "plan.rejected"
	// StateReplaced tells that a person pushed a state.
	StateReplaced TransitionType = "state.replaced"
	// StateRestoring and LockBreaking are recorded just before a person's restore or unlock, whose
	// own write can hold nothing else. The message has the version or the lock's ID.
	StateRestoring TransitionType = "state.restoring"
	LockBreaking   TransitionType = "lock.breaking"

	// These follow the Workspace's conditions. A retry that fails for the same reason, or a check
	// that finds the same plan, is no transition.
	WorkspaceReady            TransitionType = "workspace.ready"
	WorkspaceFailed           TransitionType = "workspace.failed"
	WorkspaceRecovered        TransitionType = "workspace.recovered"
	WorkspaceDrifted          TransitionType = "workspace.drifted"
	WorkspaceAwaitingApproval TransitionType = "workspace.awaiting_approval"
	WorkspaceChecksFailed     TransitionType = "workspace.checks_failed"
	WorkspaceChecksPassed     TransitionType = "workspace.checks_passed"
)

// A Transition is a durable event: it is committed in the same write as the change that it tells
// of. It holds no secret. The progress of a run, which is not kept, is an [Event].
type Transition struct {
	// ID is unique, and the same for every reader.
	ID string `json:"id,omitempty"`
	// Cursor makes [workspace.Engine.Watch] go on after this transition. Only Watch sets it.
	Cursor string         `json:"cursor,omitempty"`
	Type   TransitionType `json:"type"`
	Time   time.Time      `json:"time"`
	Object Ref            `json:"object"`
	By     string         `json:"by,omitempty"`

	Reason  manifest.Reason `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	// RunID names the run that it comes from, if one does.
	RunID string               `json:"runId,omitempty"`
	Plan  *manifest.PlanStatus `json:"plan,omitempty"`
	// Approval is the one on which an apply started, if it needed or had one.
	Approval *manifest.Decision `json:"approval,omitempty"`
	// Applied, Outcome and Duration are those of a run that ended. Applied tells that it began an apply.
	Applied  bool          `json:"applied,omitempty"`
	Outcome  Outcome       `json:"outcome,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
}

// A Listener hears at once of what one engine does. Its functions may be nil, and must not block.
type Listener struct {
	// Changed is as [workspace.Options.Changed].
	Changed func(Ref)
	// Happened is given each transition that the engine commits.
	Happened func(Transition)
}
