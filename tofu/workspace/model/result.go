package model

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Outcome is how the reconciling of one Workspace ended.
type Outcome string

// The outcomes.
const (
	Unchanged   Outcome = "Unchanged" // no input changed, and no process was started
	NoChanges   Outcome = "NoChanges" // a real plan found nothing to do
	Applied     Outcome = "Applied"
	Planned     Outcome = "Planned" // there are changes, which were only to be reported
	Drifted     Outcome = "Drifted" // likewise, and no input had changed
	Deleted     Outcome = "Deleted"
	Suspended   Outcome = "Suspended"
	Waiting     Outcome = "Waiting" // for a person: an approval, a lock, or a relative that waits for one
	Blocked     Outcome = "Blocked" // by a parent that failed
	Failed      Outcome = "Failed"
	Interrupted Outcome = "Interrupted"
	Stored      Outcome = "Stored"  // of no Workspace: it carries the Guards and Warnings of a namespace with no other result
	Running     Outcome = "Running" // only of a [Run] in progress
	Queued      Outcome = "Queued"  // nothing was done, since a request waits for its turn
)

// Result is the end of one Workspace's reconciling. It holds no secret.
type Result struct {
	Key     manifest.Key    `json:"key"`
	Outcome Outcome         `json:"outcome"`
	Reason  manifest.Reason `json:"reason,omitempty"`
	// Message explains it. Where OpenTofu failed, it has its words, on several lines.
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Details is the data behind the message and the warnings, or nil.
	Details *manifest.Details `json:"details,omitempty"`
	// Guards are the changes that an apply makes to what guards the Workspace. Those of a
	// Namespace or a RemoteState come with the first result of that namespace.
	Guards []GuardChange `json:"guards,omitempty"`
	// RunID names the run, if there was one. Drift checks in a row that find nothing share one.
	RunID    string        `json:"runId,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	// NextCheck is when refresh.interval makes the next run due. It is set only by a drift check that changed
	// nothing else in the status, so that a scheduler need not read that again.
	NextCheck time.Time `json:"-"`
	// Plan is the plan that was made, or that still waits.
	Plan *manifest.PlanStatus `json:"plan,omitempty"`
	// Diff shows a plan that was made and not applied.
	Diff string `json:"diff,omitempty"`
	// Marks and Changes are as in [Review].
	Marks   string       `json:"marks,omitempty"`
	Changes []cli.Change `json:"changes,omitempty"`
	// Approval would let a plan of [workspace.Engine.Plan] through. It is nil for a provisional plan.
	Approval *Approval `json:"approval,omitempty"`
	// Placeholders names the variables that [workspace.Engine.Plan] gave their default.
	Placeholders []string `json:"placeholders,omitempty"`
	// Provisional tells that the plan rests on outputs that a parent has yet to produce.
	Provisional bool `json:"provisional,omitempty"`
	// Pruned tells that [workspace.Engine.Plan] found it to be deleted by [workspace.ApplyOptions.Prune].
	Pruned bool `json:"pruned,omitempty"`
}

// Report holds a result for each Workspace, in the order in which they depend on one another.
type Report []Result

// Failed reports whether any Workspace failed, was interrupted, or was blocked by a failure.
func (r Report) Failed() bool { return r.has(Failed, Interrupted, Blocked) }

// Waiting reports whether any Workspace waits for a person.
func (r Report) Waiting() bool { return r.has(Waiting) }

// Guards returns the changes to guards of all its results.
func (r Report) Guards() []GuardChange {
	var changes []GuardChange
	for _, result := range r {
		changes = append(changes, result.Guards...)
	}
	return changes
}

// Pending reports whether any plan has changes that were only reported.
func (r Report) Pending() bool { return r.has(Planned, Drifted) }

// Err returns the messages of the Workspaces that failed, or nil.
func (r Report) Err() error {
	var errs []error
	for _, result := range r {
		if (Report{result}).Failed() {
			errs = append(errs, fmt.Errorf("workspace %s: %s", result.Key.Name, result.Message))
		}
	}
	return errors.Join(errs...)
}

func (r Report) has(outcomes ...Outcome) bool {
	return slices.ContainsFunc(r, func(result Result) bool { return slices.Contains(outcomes, result.Outcome) })
}

// Run is the record of one run. It holds no secret.
type Run struct {
	// ID starts with the time, so that IDs sort in the order of the runs.
	ID string `json:"id"`
	// Workspace is set where the runs of several are listed together.
	Workspace manifest.Key `json:"workspace,omitzero"`
	// Trigger says what made the run due.
	Trigger  string               `json:"trigger"`
	By       string               `json:"by,omitempty"`
	Start    time.Time            `json:"start"`
	End      time.Time            `json:"end,omitzero"`
	Outcome  Outcome              `json:"outcome"`
	Reason   manifest.Reason      `json:"reason,omitempty"`
	Message  string               `json:"message,omitempty"`
	Plan     *manifest.PlanStatus `json:"plan,omitempty"`
	Approval *manifest.Decision   `json:"approval,omitempty"`
	// Replayed counts the drift checks that this entry stands for, from Start to End, if they were
	// replayed. It is 0 for a run that made a whole plan.
	Replayed int `json:"replayed,omitempty"`
	// Repeats counts the whole checks that followed this one, up to End, and found nothing either.
	Repeats int `json:"repeats,omitempty"`
	// Commit is the one at which the Workspace's Repository stood, if it has one.
	Commit *manifest.Commit `json:"commit,omitempty"`
}

// GuardChange is a change to a setting that protects resources or outputs, such as a Workspace's
// approval or a Namespace's rules. No plan of OpenTofu's shows one.
type GuardChange struct {
	Ref
	// Field is the path below spec, such as "outputs.readers".
	Field string `json:"field"`
	// Before and After are as a manifest could have them, or "unset".
	Before string `json:"before"`
	After  string `json:"after"`
}

// String returns a phrase such as "workspace db: approval changes from destructive to auto".
func (c GuardChange) String() string {
	return fmt.Sprintf("%s: %s changes from %s to %s", c.Ref, c.Field, c.Before, c.After)
}
