package schedule

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// reconciler is [workspace.Engine.Reconcile] as a scheduler or a worker calls it: with a line in
// the log and metrics for what it did.
type reconciler struct {
	engine  *workspace.Engine
	logger  *slog.Logger
	metrics *metrics
	// admit may be nil.
	admit func(namespace string) error
	// stalled, if set, hears what a run is queued behind in the engine, and "" when it no longer is.
	stalled func(key manifest.Key, message string)
}

func (r *reconciler) reconcile(ctx context.Context, key manifest.Key) (workspace.Result, error) {
	if r.admit != nil {
		if err := r.admit(key.Namespace); err != nil {
			return workspace.Result{}, err
		}
	}
	waits := &waits{reconciler: r, key: key}
	result, err := r.engine.Reconcile(ctx, key, workspace.Request{Caller: workspace.Caller{Name: "scheduler", Observe: waits.observe}})
	waits.observe(workspace.Event{Phase: workspace.PhaseDone})
	if result.RunID != "" {
		r.metrics.runs.WithLabelValues(string(result.Outcome)).Inc()
		r.metrics.runTime.Observe(result.Duration.Seconds())
		r.logger.Info("run ended", "workspace", key, "run", result.RunID, "outcome", result.Outcome, "reason", result.Reason, "duration", result.Duration)
	}
	return result, err
}

// waits follows the phases in which one run waits for a slot or for another's lock.
type waits struct {
	*reconciler
	key manifest.Key

	mu        sync.Mutex
	queued    bool
	lockedOut time.Time
}

func (w *waits) observe(event workspace.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch locking := event.Phase == workspace.PhaseLocking; {
	case locking && w.lockedOut.IsZero():
		w.lockedOut = time.Now()
	case !locking && !w.lockedOut.IsZero():
		w.metrics.lockWait.Observe(time.Since(w.lockedOut).Seconds())
		w.lockedOut = time.Time{}
	}
	wasQueued := w.queued
	w.queued = event.Phase == workspace.PhaseQueued
	switch {
	case w.stalled == nil:
	case w.queued:
		w.stalled(w.key, event.Message)
	case wasQueued:
		w.stalled(w.key, "")
	}
}
