package temporal

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Running workflows hold these names.
const (
	workflowName = "nigari.Workspace"
	activityName = "nigari.Reconcile"
	wakeSignal   = "wake"
)

const (
	// maxVisits bounds the history of an execution that is woken all the time.
	maxVisits = 10
	// timerPriority puts a periodic run behind those that were woken, which have the default of 3.
	timerPriority = 4
	// longestVisit is never what stops a run: its own timeout does, or its worker's silence.
	longestVisit = 365 * 24 * time.Hour
)

// standing is all that a history holds of a Workspace. It is the argument and the result of
// both the workflow and the activity.
type standing struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Ran tells that a run was made.
	Ran bool `json:"ran,omitempty"`
	// Declined tells that the last visit was turned away.
	Declined bool `json:"declined,omitempty"`
	// Next is how long it is until time alone calls for a visit, or 0 if it never does.
	Next time.Duration `json:"next,omitempty"`
}

// follow returns the workflow of a Workspace. An execution waits for its timer or a signal,
// has the Workspace visited until no signal is left, and hands over to a new one.
//
// Executions outlive releases: a change to the commands that it issues needs
// [workflow.GetVersion], and the histories in testdata must still replay.
func follow(lease time.Duration) func(workflow.Context, standing) (standing, error) {
	return func(ctx workflow.Context, s standing) (standing, error) {
		signals := workflow.GetSignalChannel(ctx, wakeSignal)
		woken := func() bool { return signals.Len() > 0 }
		if s.Next > 0 {
			if _, err := workflow.AwaitWithTimeout(ctx, s.Next, woken); err != nil {
				return s, err
			}
		}

		ran := false
		for visits := 0; visits == 0 || woken() && visits < maxVisits; visits++ {
			o := workflow.ActivityOptions{
				StartToCloseTimeout: longestVisit, HeartbeatTimeout: lease, DisableEagerExecution: true,
				RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second},
			}
			if !woken() {
				o.Priority.PriorityKey = timerPriority
			}
			for woken() {
				signals.ReceiveAsync(nil)
			}
			visit := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, o), activityName, standing{Namespace: s.Namespace, Name: s.Name})
			s = standing{}
			if err := visit.Get(ctx, &s); err != nil {
				return s, err
			}
			ran = ran || s.Ran
		}

		s.Ran = ran
		if woken() {
			s.Next = 0 // a signal does not pass to the next execution, so that starts with a visit
		} else if s.Next == 0 {
			return s, nil
		}
		return s, workflow.NewContinueAsNewError(ctx, workflowName, s)
	}
}
