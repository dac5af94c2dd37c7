package records

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// conditions is a list that keeps the time of each transition.
type conditions []manifest.Condition

func (cs *conditions) set(now time.Time, t manifest.ConditionType, status manifest.ConditionStatus, reason manifest.Reason, message string) {
	c := manifest.Condition{Type: t, Status: status, Reason: reason, Message: message, LastTransitionTime: now}
	i := slices.IndexFunc(*cs, func(c manifest.Condition) bool { return c.Type == t })
	if i < 0 {
		*cs = append(*cs, c)
		return
	}
	if (*cs)[i].Status == status {
		c.LastTransitionTime = (*cs)[i].LastTransitionTime
	}
	(*cs)[i] = c
}

// explain gives a condition its details.
func (cs conditions) explain(t manifest.ConditionType, details *manifest.Details) {
	cs[slices.IndexFunc(cs, func(c manifest.Condition) bool { return c.Type == t })].Details = details
}

// flag makes a condition true if there is a message, and otherwise false if it ever held.
func (cs *conditions) flag(now time.Time, t manifest.ConditionType, reason manifest.Reason, message string) {
	if message != "" {
		cs.set(now, t, manifest.ConditionTrue, reason, message)
	} else if (manifest.Status{Conditions: *cs}).Condition(t).Type == t {
		cs.set(now, t, manifest.ConditionFalse, manifest.ReasonCleared, "")
	}
}

// currentConditions derives those that depend on the ledger alone.
func (l *Ledger) currentConditions(now time.Time) []manifest.Condition {
	cs := conditions(slices.Clone(l.Conditions))
	switch {
	case l.Applying != nil:
		cs.set(now, manifest.Ready, manifest.ConditionFalse, manifest.ReasonApplying, "run "+l.Applying.Run.ID+" is applying")
	case l.Blocker != nil:
		cs.set(now, manifest.Ready, manifest.ConditionFalse, l.Blocker.Reason, l.Blocker.Message)
	case l.Last == nil:
		cs.set(now, manifest.Ready, manifest.ConditionFalse, manifest.ReasonPending, "it has not run yet")
	case l.Last.Settled():
		cs.set(now, manifest.Ready, manifest.ConditionTrue, l.Last.Reason, l.Last.Message)
	default:
		cs.set(now, manifest.Ready, manifest.ConditionFalse, l.Last.Reason, l.Last.Message)
	}

	if l.Last.Waiting() && l.Applying == nil && l.Blocker == nil {
		cs.flag(now, manifest.AwaitingApproval, l.Last.Reason, l.Last.Message)
	} else {
		cs.flag(now, manifest.AwaitingApproval, "", "")
	}
	if l.DriftError != "" {
		cs.set(now, manifest.Drifted, manifest.ConditionUnknown, manifest.ReasonPlanFailed, l.DriftError)
	} else {
		cs.flag(now, manifest.Drifted, manifest.ReasonDriftDetected, l.Drift)
	}
	cs.flag(now, manifest.StateUncertain, manifest.ReasonStateUncertain, l.Uncertainty())
	cs.flag(now, manifest.UpdateAvailable, manifest.ReasonModuleMoved, l.Update)
	cs.flag(now, manifest.ChecksFailed, manifest.ReasonCheckFailed, l.FailedChecks)
	for i, c := range cs {
		cs[i].Details = l.Details(c.Reason)
	}
	return cs
}

// Uncertainty tells of an apply that may have changed what no state records, if there is one.
func (l *Ledger) Uncertainty() string {
	if l.Uncertain == nil {
		return ""
	}
	return fmt.Sprintf("run %s ended in the middle of an apply, and may have made changes that the state does not record; "+
		"compare its log with the real resources, and import what it created, before you approve a plan", l.Uncertain.Run.ID)
}

// Status adds to the ledger what has happened since it was written. The record may be nil.
func Status(i *Desired, record *state.Record, l *Ledger, now time.Time) manifest.Status {
	s := manifest.Status{
		ObservedGeneration:  l.Generation,
		LastApply:           l.LastApply,
		LastApproval:        l.LastApproval,
		ConsecutiveFailures: l.Failures,
		Warnings:            l.Warnings,
		NotReplayed:         l.Replay.Refusal,
		Suspended:           i.Suspended,
		Deleting:            i.Deleting,
	}
	if l.Module != nil {
		s.Module = manifest.ModuleStatus{Digest: l.Module.Digest, Revision: l.Module.Revision}
	}
	if l.Plan != nil {
		s.LastPlan = &l.Plan.PlanStatus
	}
	switch {
	case i.IsSuspended():
	case l.Blocker != nil:
		s.NextRunAt, s.ConsecutiveFailures = l.Blocker.RetryAt, max(l.Failures, l.Blocker.Failures)
	default:
		s.NextRunAt = NextRun(i.Workspace.Spec, l)
	}

	var lock *state.LockInfo
	if record != nil {
		lock = record.Lock
	}
	if record != nil && record.Version != 0 {
		now = record.Time // so that reading twice gives the same times
	}
	cs := conditions(l.currentConditions(now))
	notReady := func(reason manifest.Reason, message string) {
		cs.set(now, manifest.Ready, manifest.ConditionFalse, reason, message)
	}
	switch pending := PendingWork(i, record, l); {
	case l.Applying != nil && (lock == nil || RunOf(lock) != l.Applying.Run.ID):
		notReady(manifest.ReasonInterrupted, "run "+l.Applying.Run.ID+" ended in the middle of an apply; the next run recovers what it left")
	case l.Applying != nil || pending == "":
	case i.IsSuspended():
		notReady(manifest.ReasonSuspended, "it is suspended, and "+pending)
	case i.Terms != nil && len(i.Requests) == 0:
		notReady(manifest.ReasonPending, fmt.Sprintf("%s, and that is applied only as %s reviews it; if their command has ended, run it again, "+
			"or refresh it for a plan to approve", pending, cmp.Or(i.Terms.By.Name, "its author")))
		cs.explain(manifest.Ready, phrase.WithHint(nil, manifest.HintRefresh, ""))
	default:
		notReady(manifest.ReasonPending, pending)
	}

	if lock != nil {
		s.Lock = &manifest.LockStatus{ID: lock.ID, Who: lock.Who, Since: lock.Since}
	}
	if lock != nil && lock.Lease == 0 {
		message, details := phrase.Locked(*lock)
		cs.set(lock.Since, manifest.StateLocked, manifest.ConditionTrue, manifest.ReasonStateLocked, message)
		cs.explain(manifest.StateLocked, details)
		if i.LockedOut != nil && i.LockedOut.Lock == lock.ID {
			notReady(manifest.ReasonStateLocked, message)
			cs.explain(manifest.Ready, details)
		}
	}
	if i.LockedOut != nil && i.LockedOut.Time.After(l.CheckedAt) {
		s.LastApply = &manifest.ApplyStatus{Time: i.LockedOut.Time, Result: manifest.ApplyStateLocked}
	}
	s.Conditions = cs
	return s
}

// PendingWork says what has changed that the ledger's Ready does not speak of.
func PendingWork(i *Desired, record *state.Record, l *Ledger) string {
	switch {
	case i.MovingFrom != "":
		return "it is being renamed from " + i.MovingFrom
	case l.Spec == "":
		return "it has not run yet"
	case l.Spec != i.Digest() && i.Deleting != nil:
		return "it is to be deleted"
	case l.Spec != i.Digest():
		return "its manifest has changed since its last run"
	case l.Blocker == nil && l.Last != nil && l.Last.Inputs.State != StateVersion(record):
		return "its state was written since its last run"
	}
	return ""
}

// Waits reports whether a Workspace that is not Ready for that reason has not failed.
func (l *Ledger) Waits(reason manifest.Reason) bool {
	switch reason {
	case manifest.ReasonPending, manifest.ReasonApplying, manifest.ReasonSuspended, manifest.ReasonTargeted,
		manifest.ReasonAwaitingApproval, manifest.ReasonPlanChangedSinceApproval, manifest.ReasonRejected,
		manifest.ReasonStateLocked:
		return true
	}
	return l.Blocker != nil && l.Blocker.Waits
}

// Standing is the result for a Workspace that has nothing to do.
func (l *Ledger) Standing(key manifest.Key) model.Result {
	r := model.Result{Key: key, Outcome: model.Failed, Reason: l.Last.Reason, Message: l.Last.Message}
	switch {
	case l.Last.Settled() && l.Drift != "":
		r.Outcome, r.Reason, r.Message, r.Plan = model.Unchanged, manifest.ReasonDriftDetected, l.Drift, &l.Plan.PlanStatus
	case l.Last.Settled():
		r = model.Result{Key: key, Outcome: model.Unchanged}
	case !l.Last.Failed():
		r.Outcome, r.Plan = model.Waiting, &l.Plan.PlanStatus
	}
	r.Details = l.Details(r.Reason)
	if l.FailedChecks != "" {
		r.Warnings = []string{"at its last run, " + l.FailedChecks}
	}
	return r
}

// Result is the result for a Workspace that the blocker keeps from running.
func (s *Blocker) Result(key manifest.Key) model.Result {
	r := model.Result{Key: key, Outcome: model.Failed, Reason: s.Reason, Message: s.Message, Details: s.Details}
	if s.Waits {
		r.Outcome = model.Waiting
	} else if s.Reason == manifest.ReasonDependencyNotReady {
		r.Outcome = model.Blocked
	}
	return r
}

// NextRun returns when time alone makes a run due, or zero if it never does.
func NextRun(spec manifest.WorkspaceSpec, l *Ledger) time.Time {
	switch {
	case l.Failures > 0 || l.Last.Failed():
		return l.RetryAt
	case l.Last == nil || spec.Refresh.Interval == 0:
		return time.Time{}
	}
	return l.CheckedAt.Add(time.Duration(spec.Refresh.Interval))
}
