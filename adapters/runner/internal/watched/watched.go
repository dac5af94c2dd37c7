// Package watched is Reconcile as a server or a worker calls it: with a log line, metrics
// and webhooks for what it did.
package watched

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/metrics"
	"github.com/nigari-dev/nigari/adapters/runner/internal/webhook"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Engine reports on the Reconciles of an engine. Only Webhooks and Stalled may be nil.
type Engine struct {
	Engine   *workspace.Engine
	Logger   *slog.Logger
	Metrics  *metrics.Metrics
	Webhooks *webhook.Sender
	// Stalled hears what a run is queued behind in the engine, and "" when it no longer is.
	Stalled func(key manifest.Key, message string)
}

// Reconcile does what is due or queued for a Workspace.
func (e Engine) Reconcile(ctx context.Context, key manifest.Key) (workspace.Result, error) {
	var before manifest.Status
	if e.Webhooks != nil {
		ws, err := e.Engine.Get(ctx, key)
		if err != nil {
			return workspace.Result{}, err
		}
		before = ws.Status
	}

	wait := lockWait{metrics: e.Metrics}
	var stalled atomic.Bool
	observe := func(event workspace.Event) {
		wait.observe(event)
		queued := event.Phase == workspace.PhaseQueued
		wasStalled := stalled.Swap(queued)
		switch {
		case e.Stalled == nil:
		case queued:
			e.Stalled(key, event.Message)
		case wasStalled:
			e.Stalled(key, "")
		}
	}
	result, err := e.Engine.Reconcile(ctx, key, workspace.Request{Caller: workspace.Caller{Name: "scheduler", Observe: observe}})
	wait.observe(workspace.Event{Phase: workspace.PhaseDone})
	if result.RunID != "" {
		e.Metrics.Run(result)
		e.Logger.Info("run ended", "workspace", key, "run", result.RunID, "outcome", result.Outcome, "reason", result.Reason, "duration", result.Duration)
	}
	if e.Webhooks != nil && (result.RunID != "" || result.Outcome == workspace.Failed) && result.Outcome != workspace.Deleted {
		e.announce(ctx, key, before, result)
	}
	return result, err
}

func (e Engine) announce(ctx context.Context, key manifest.Key, before manifest.Status, result workspace.Result) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	after, err := e.Engine.Get(ctx, key)
	if err != nil {
		e.Logger.Error("no webhook is sent for a workspace that cannot be read", "workspace", key, "error", err)
		return
	}
	for _, event := range webhook.Transitions(before, after, result) {
		e.Webhooks.Send(event)
	}
}

// lockWait times the phase in which a run waits for another's lock.
type lockWait struct {
	metrics *metrics.Metrics
	mu      sync.Mutex
	since   time.Time
}

func (w *lockWait) observe(event workspace.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch waiting := event.Phase == workspace.PhaseLocking; {
	case waiting && w.since.IsZero():
		w.since = time.Now()
	case !waiting && !w.since.IsZero():
		w.metrics.LockWait(time.Since(w.since))
		w.since = time.Time{}
	}
}
