package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// futilePause keeps a Workspace that is overdue, and does not run, from a tight loop.
	futilePause = 5 * time.Second
	// maxJitter must stay well below a dispatcher's grace.
	maxJitter = 30 * time.Second
)

// serve takes a pool's work until working ends. Only the end of runs interrupts that work.
func (w *Worker) serve(working, runs context.Context, pool string) {
	o := w.options
	service := Service{Parallelism: o.Parallelism, Lease: o.Lease, Visit: func(key manifest.Key) (Visit, error) {
		return w.visit(runs, key, []string{pool})
	}}
	for going := true; going; going = sleep(working, retryPause/4) {
		if w.health.err() != nil {
			continue
		}
		if err := o.Broker.Serve(working, w.queue(pool), service); err != nil && working.Err() == nil {
			o.Logger.Error("no work can be taken", "pool", pool, "error", err)
			sleep(working, checkInterval)
		}
	}
}

// visit reconciles a Workspace, unless it is gone or no longer in one of the pools.
func (w *Worker) visit(ctx context.Context, key manifest.Key, pools []string) (v Visit, err error) {
	w.running.Add(1)
	defer w.running.Add(-1)
	defer func() {
		if errors.Is(err, workspace.ErrNotFound) {
			err = nil
		} else if err != nil && ctx.Err() == nil {
			w.options.Logger.Error("a workspace cannot be reconciled", "workspace", key, "error", err)
		}
	}()

	schedule, err := w.options.Engine.Schedule(ctx, key)
	if err != nil || !slices.Contains(pools, schedule.Pool) {
		return v, err
	}
	result, err := w.options.Reconcile(ctx, key)
	if err != nil {
		return v, err
	}
	v.Ran = result.RunID != ""
	if schedule, err = w.options.Engine.Schedule(ctx, key); err != nil || schedule.NextRunAt.IsZero() {
		return v, err
	}
	// The jitter keeps Workspaces that were applied together from refreshing together for ever.
	wait := time.Until(schedule.NextRunAt)
	if wait <= 0 {
		wait = futilePause
	}
	v.Next = wait + rand.N(min(wait/10, maxJitter)+1)
	return v, nil
}

// rescue stores what applies left on this machine, since their Workspaces' next runs may be
// another worker's: at the start, and again for a run that lost its lease or its store.
func (w *Worker) rescue(working, runs context.Context) {
	for going := true; going; going = sleep(working, w.options.Lease) {
		keys, err := w.options.Engine.Rescue(working, workspace.Caller{Name: "worker@" + w.self.Host})
		if err != nil && working.Err() == nil {
			w.options.Logger.Error("what an apply left here is not stored yet", "error", err)
		}
		for _, key := range keys {
			if working.Err() == nil {
				_, _ = w.visit(runs, key, poolsOf(w.self)) // it is logged, and the sweep tries again
			}
		}
	}
}
