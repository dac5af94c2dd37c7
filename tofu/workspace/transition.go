package workspace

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

	// These follow the Workspace's conditions. A retry that fails for the same reason, or a check
	// that finds the same plan, is no transition.
	WorkspaceReady            TransitionType = "workspace.ready"
	WorkspaceFailed           TransitionType = "workspace.failed"
	WorkspaceRecovered        TransitionType = "workspace.recovered"
	WorkspaceDrifted          TransitionType = "workspace.drifted"
	WorkspaceAwaitingApproval TransitionType = "workspace.awaiting_approval"
)

// A Transition is a durable event: it is committed in the same write as the change that it tells
// of. It holds no secret. The progress of a run, which is not kept, is an [Event].
type Transition struct {
	// ID is unique, and the same for every reader.
	ID string `json:"id,omitempty"`
	// Cursor makes [Engine.Watch] go on after this transition. Only Watch sets it.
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

// objectTransitions compares a stored object before and after an edit.
func objectTransitions(before, after objectFacts) (transitions []Transition) {
	add := func(happened bool, t TransitionType) {
		if happened {
			transitions = append(transitions, Transition{Type: t})
		}
	}
	if after.version == "" {
		add(before.version != "", ObjectDeleted)
		return transitions
	}
	add(before.version != after.version, ObjectStored)
	add(!before.suspended && after.suspended, WorkspaceSuspended)
	add(before.suspended && !after.suspended, WorkspaceResumed)
	add(!before.deleting && after.deleting, WorkspaceDeleting)
	return transitions
}

// objectFacts is all of a stored object whose change is a transition.
type objectFacts struct {
	version             string // empty if there is no object
	suspended, deleting bool
}

func (e *Engine) factsOfObject(stored any) objectFacts {
	facts := objectFacts{version: e.versionOf(stored)}
	if i, ok := stored.(*desired); ok && i != nil {
		facts.version += i.Spec // which covers the files that the manifest names
		facts.suspended, facts.deleting = i.suspended(), i.Deleting != nil
	}
	return facts
}

// health is all of a ledger whose change is a transition.
type health struct {
	generation              int64
	ready, drifted, waiting manifest.Condition
	// failure has a Reason if the Workspace itself is at fault, and not one that it waits for.
	failure manifest.Condition
	plan    *manifest.PlanStatus
}

func (l *ledger) health(now time.Time) health {
	status := manifest.Status{Conditions: l.conditions(now)}
	h := health{
		generation: l.Generation, ready: status.Condition(manifest.Ready),
		drifted: status.Condition(manifest.Drifted), waiting: status.Condition(manifest.AwaitingApproval),
	}
	if l.Plan != nil {
		h.plan = new(l.Plan.PlanStatus)
	}
	switch {
	case l.Applying != nil:
	case l.Blocker != nil:
		if l.Blocker.result(manifest.Key{}).Outcome == Failed {
			h.failure = manifest.Condition{Reason: l.Blocker.Reason, Message: l.Blocker.Message}
		}
	case l.Last.failed():
		h.failure = manifest.Condition{Reason: l.Last.Reason, Message: l.Last.Message}
	case l.DriftError != "": // a check that cannot plan leaves the Workspace Ready
		h.failure = h.drifted
	}
	return h
}

func (h health) planID() string {
	if h.plan == nil {
		return ""
	}
	return h.plan.ID
}

// healthTransitions returns what is news in after.
func healthTransitions(before, after health) (transitions []Transition) {
	add := func(happened bool, t TransitionType, c manifest.Condition, plan *manifest.PlanStatus) {
		if happened {
			transitions = append(transitions, Transition{Type: t, Reason: c.Reason, Message: c.Message, Plan: plan})
		}
	}
	is := func(c manifest.Condition) bool { return c.Status == manifest.ConditionTrue }
	edited, replanned := before.generation != after.generation, before.planID() != after.planID()
	failed, wasFailed := after.failure.Reason != "", before.failure.Reason != ""

	add(failed && (edited || before.failure.Reason != after.failure.Reason), WorkspaceFailed, after.failure, nil)
	add(wasFailed && !failed && is(after.ready), WorkspaceRecovered, after.ready, nil)
	add(is(after.ready) && (edited || !is(before.ready)), WorkspaceReady, after.ready, nil)
	add(is(after.drifted) && (replanned || !is(before.drifted)), WorkspaceDrifted, after.drifted, after.plan)
	add(is(after.waiting) && (replanned || !is(before.waiting)), WorkspaceAwaitingApproval, after.waiting, after.plan)
	return transitions
}

func runEnded(run Run, applied bool) Transition {
	return Transition{
		Type: RunEnded, By: run.By, RunID: run.ID, Plan: run.Plan, Approval: run.Approval,
		Applied: applied, Outcome: run.Outcome, Reason: run.Reason, Message: run.Message, Duration: run.End.Sub(run.Start),
	}
}
