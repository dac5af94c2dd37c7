package records

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// objectTransitions compares a stored object before and after an edit.
func objectTransitions(before, after objectFacts) (transitions []model.Transition) {
	add := func(happened bool, t model.TransitionType) {
		if happened {
			transitions = append(transitions, model.Transition{Type: t})
		}
	}
	if after.version == "" {
		add(before.version != "", model.ObjectDeleted)
		return transitions
	}
	add(before.version != after.version, model.ObjectStored)
	add(!before.suspended && after.suspended, model.WorkspaceSuspended)
	add(before.suspended && !after.suspended, model.WorkspaceResumed)
	add(before.requests < after.requests, model.SyncRequested)
	add(!before.deleting && after.deleting, model.WorkspaceDeleting)
	return transitions
}

// objectFacts is all of a stored object whose change is a transition.
type objectFacts struct {
	version             string // empty if there is no object
	suspended, deleting bool
	requests            int64
}

func (db *DB) factsOfObject(stored any) objectFacts {
	facts := objectFacts{version: db.VersionOf(stored)}
	if i, ok := stored.(*Desired); ok && i != nil {
		facts.version += i.Spec // which covers the files that the manifest names
		facts.suspended, facts.deleting = i.IsSuspended(), i.Deleting != nil
	}
	if r, ok := stored.(*manifest.Repository); ok && r != nil {
		facts.requests = r.Status.Requests
	}
	return facts
}

// Health is all of a ledger whose change is a transition.
type Health struct {
	generation                      int64
	ready, drifted, waiting, checks manifest.Condition
	// Failure has a Reason if the Workspace itself is at fault, and not one that it waits for.
	Failure manifest.Condition
	plan    *manifest.PlanStatus
}

// Health returns what [HealthTransitions] compares.
func (l *Ledger) Health(now time.Time) Health {
	status := manifest.Status{Conditions: l.currentConditions(now)}
	h := Health{
		generation: l.Generation, ready: status.Condition(manifest.Ready),
		drifted: status.Condition(manifest.Drifted), waiting: status.Condition(manifest.AwaitingApproval), checks: status.Condition(manifest.ChecksFailed),
	}
	if l.Plan != nil {
		h.plan = new(l.Plan.PlanStatus)
	}
	switch {
	case l.Applying != nil:
	case l.Blocker != nil:
		if l.Blocker.Result(manifest.Key{}).Outcome == model.Failed {
			h.Failure = manifest.Condition{Reason: l.Blocker.Reason, Message: l.Blocker.Message}
		}
	case l.Last.Failed():
		h.Failure = manifest.Condition{Reason: l.Last.Reason, Message: l.Last.Message}
	case l.DriftError != "": // a check that cannot plan leaves the Workspace Ready
		h.Failure = h.drifted
	}
	return h
}

func (h Health) planID() string {
	if h.plan == nil {
		return ""
	}
	return h.plan.ID
}

// HealthTransitions returns what is news in after.
func HealthTransitions(before, after Health) (transitions []model.Transition) {
	add := func(happened bool, t model.TransitionType, c manifest.Condition, plan *manifest.PlanStatus) {
		if happened {
			transitions = append(transitions, model.Transition{Type: t, Reason: c.Reason, Message: c.Message, Plan: plan})
		}
	}
	is := func(c manifest.Condition) bool { return c.Status == manifest.ConditionTrue }
	edited, replanned := before.generation != after.generation, before.planID() != after.planID()
	failed, wasFailed := after.Failure.Reason != "", before.Failure.Reason != ""

	add(failed && (edited || before.Failure.Reason != after.Failure.Reason), model.WorkspaceFailed, after.Failure, nil)
	add(wasFailed && !failed && is(after.ready), model.WorkspaceRecovered, after.ready, nil)
	add(is(after.ready) && (edited || !is(before.ready)), model.WorkspaceReady, after.ready, nil)
	add(is(after.drifted) && (replanned || !is(before.drifted)), model.WorkspaceDrifted, after.drifted, after.plan)
	add(is(after.waiting) && (replanned || !is(before.waiting)), model.WorkspaceAwaitingApproval, after.waiting, after.plan)
	add(is(after.checks) && before.checks.Message != after.checks.Message, model.WorkspaceChecksFailed, after.checks, nil)
	add(is(before.checks) && !is(after.checks), model.WorkspaceChecksPassed, after.checks, nil)
	return transitions
}

// RunEnded returns the transition for the end of a run. applied tells that it began an apply.
func RunEnded(run model.Run, applied bool) model.Transition {
	return model.Transition{
		Type: model.RunEnded, By: run.By, RunID: run.ID, Plan: run.Plan, Approval: run.Approval,
		Applied: applied, Outcome: run.Outcome, Reason: run.Reason, Message: run.Message, Duration: run.End.Sub(run.Start),
	}
}
