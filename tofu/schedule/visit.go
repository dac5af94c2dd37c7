package schedule

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/internal/register"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// futilePause keeps a Workspace that is overdue, and does not run, from a tight loop.
	futilePause = 5 * time.Second
	// maxJitter must stay well below a dispatcher's grace.
	maxJitter = 30 * time.Second
)

// serve takes a queue's work until working ends. Only the end of runs interrupts that work.
func (w *Worker) serve(working, runs context.Context, q Queue) {
	o := w.options
	service := Service{Parallelism: w.capacity.Parallelism, Lease: w.capacity.Lease, Visit: func(key manifest.Key) (Visit, error) {
		return w.visit(runs, key, []string{q.Pool})
	}}
	if q.Spare {
		service.Parallelism = w.capacity.SpareSlots
		service.Visit = func(key manifest.Key) (Visit, error) { return w.visitInSpareSlot(runs, key, q.Pool) }
	}
	for going := true; going; going = sleep.For(working, retryPause/4) == nil {
		if w.health.err() != nil {
			continue
		}
		if err := o.Broker.Serve(working, q, service); err != nil && working.Err() == nil {
			o.Logger.Error("no work can be taken", "pool", q.Pool, "error", err)
			_ = sleep.For(working, checkInterval) // the loop looks at the context next
		}
	}
}

// visitInSpareSlot declines a Workspace whose namespace has a visit here, since the engine would
// keep it waiting in a slot that is meant for others. It leaves the timer to the pool's first queue.
func (w *Worker) visitInSpareSlot(ctx context.Context, key manifest.Key, pool string) (Visit, error) {
	if w.visits.in(key.Namespace) > 0 {
		return Visit{Declined: true}, nil
	}
	v, err := w.visit(ctx, key, []string{pool})
	return Visit{Ran: v.Ran}, err
}

// visit reconciles a Workspace, unless it is gone or no longer in one of the pools.
func (w *Worker) visit(ctx context.Context, key manifest.Key, pools []string) (v Visit, err error) {
	w.visits.add(key.Namespace, 1)
	defer w.visits.add(key.Namespace, -1)
	defer func() {
		if errors.Is(err, workspace.ErrNotFound) {
			err = nil
		} else if err != nil && ctx.Err() == nil {
			w.options.Logger.Error("a workspace cannot be reconciled", "workspace", key, "error", err)
		}
	}()

	schedule, err := w.engine.Schedule(ctx, key)
	if err != nil || !slices.Contains(pools, schedule.Pool) {
		return v, err
	}
	result, err := w.reconciler.reconcile(ctx, key)
	if err != nil {
		return v, err
	}
	v.Ran = result.RunID != ""
	if schedule, err = w.engine.Schedule(ctx, key); err != nil || schedule.NextRunAt.IsZero() {
		return v, err
	}
	// A timer's run would pass the dispatchers by, which keep a namespace to its maxRuns.
	if maxRuns, err := queue.MaxRuns(ctx, w.engine, key.Namespace); err != nil || maxRuns > 0 {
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
	for going := true; going; going = sleep.For(working, w.capacity.Lease) == nil {
		keys, err := w.engine.Rescue(working, workspace.Caller{Name: "worker@" + w.self.Host})
		if err != nil && working.Err() == nil {
			w.options.Logger.Error("what an apply left here is not stored yet", "error", err)
		}
		for _, key := range keys {
			if working.Err() == nil {
				_, _ = w.visit(runs, key, register.PoolsOf(w.self)) // it is logged, and the sweep tries again
			}
		}
	}
}

// visits counts those in progress. It is safe for concurrent use.
type visits struct {
	mu          sync.Mutex
	byNamespace map[string]int
	total       int
}

func (v *visits) add(namespace string, n int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byNamespace == nil {
		v.byNamespace = map[string]int{}
	}
	v.byNamespace[namespace] += n
	v.total += n
}

func (v *visits) in(namespace string) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.byNamespace[namespace]
}

func (v *visits) all() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.total
}
