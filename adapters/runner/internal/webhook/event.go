package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// The types of [Event].
const (
	Failed           = "workspace.failed"
	Drifted          = "workspace.drifted"
	AwaitingApproval = "workspace.awaiting_approval"
)

// Event is the body of a delivery. It holds no secret.
type Event struct {
	// ID is the same from every process that sees the same transition.
	ID        string               `json:"id"`
	Type      string               `json:"type"`
	Timestamp time.Time            `json:"timestamp"`
	Workspace manifest.Key         `json:"workspace"`
	Labels    map[string]string    `json:"labels,omitempty"`
	Reason    manifest.Reason      `json:"reason"`
	Message   string               `json:"message"`
	RunID     string               `json:"runId,omitempty"`
	Plan      *manifest.PlanStatus `json:"plan,omitempty"`
}

// Transitions returns what is news in one Reconcile: a failure that is not a retry of the
// same, and drift or a waiting approval whose plan was not reported before.
func Transitions(before manifest.Status, after *manifest.Workspace, result workspace.Result) []Event {
	var events []Event
	now := after.Status
	add := func(kind string, c manifest.Condition, plan *manifest.PlanStatus) {
		key := after.Metadata.Key()
		sum := sha256.Sum256(fmt.Append(nil, kind, key, c.Reason, c.LastTransitionTime.UnixNano(), now.ObservedGeneration, planID(now)))
		events = append(events, Event{
			ID: hex.EncodeToString(sum[:16]), Type: kind, Timestamp: time.Now().UTC(), Workspace: key, Labels: after.Metadata.Labels,
			Reason: c.Reason, Message: c.Message, RunID: result.RunID, Plan: plan,
		})
	}
	if result.Outcome == workspace.Failed || result.Outcome == workspace.Interrupted && result.RunID != "" {
		// A refresh that cannot plan leaves Ready as it was, and makes Drifted unknown.
		which := manifest.Ready
		if now.Is(manifest.Ready) {
			which = manifest.Drifted
		}
		was, is := before.Condition(which), now.Condition(which)
		if was.Reason != is.Reason || before.ObservedGeneration != now.ObservedGeneration {
			is.Reason, is.Message = result.Reason, result.Message
			add(Failed, is, result.Plan)
		}
	}
	arose := func(t manifest.ConditionType) bool {
		return now.Is(t) && (!before.Is(t) || planID(before) != planID(now))
	}
	if arose(manifest.Drifted) {
		add(Drifted, now.Condition(manifest.Drifted), now.LastPlan)
	}
	if arose(manifest.AwaitingApproval) {
		add(AwaitingApproval, now.Condition(manifest.AwaitingApproval), now.LastPlan)
	}
	return events
}

func planID(s manifest.Status) string {
	if s.LastPlan == nil {
		return ""
	}
	return s.LastPlan.ID
}
