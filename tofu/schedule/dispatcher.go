package schedule

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/internal/register"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	rollCallInterval = 2 * time.Second
	// margin is given to each pool beyond its workers' slots, so that one with none is looked at too.
	margin = 4
)

// dispatcherOptions are the parts of a dispatcher.
type dispatcherOptions struct {
	Broker Broker
	Store  *state.Store
	// Unserved reconciles a Workspace whose pool has no worker, with an engine that runs none.
	Unserved func(context.Context, manifest.Key) (workspace.Result, error)
	// Sweep is as for [queue.Options].
	Sweep time.Duration
	// Grace is how long a timer of the broker's may be late until it is taken for lost.
	Grace  time.Duration
	Logger *slog.Logger
}

// dispatcher is a scheduler whose Reconciles are made by workers. Any number may share a store.
type dispatcher struct {
	*queue.Scheduler
	options dispatcherOptions
	health  health
	// Run sets these.
	engine   queue.Engine
	register *register.Register

	backlogs coalesce.Group[Queue, int]

	calling sync.Mutex // held for a roll call
	called  time.Time

	mu       sync.Mutex
	slots    map[string]fairshare.Slots // of each pool's ready workers
	stranded map[manifest.Key]string
	waits    map[*wait]bool
	wakes    int // counts the wake-ups so far
}

// wait is a wake-up in progress.
type wait struct {
	key    manifest.Key
	pool   string
	number int // the older has the lower
	end    context.CancelFunc
}

// newDispatcher returns one that takes note of changes at once, and acts in dispatcher.Run.
func newDispatcher(o dispatcherOptions) *dispatcher {
	d := &dispatcher{options: o, stranded: map[manifest.Key]string{}, waits: map[*wait]bool{}}
	d.Scheduler = queue.New(queue.Options{
		Reconcile: d.dispatch, Sweep: o.Sweep, Grace: o.Grace, Logger: o.Logger,
		// Enough is handed over to keep workers busy. The rest waits here, in order of urgency.
		Slots: func(pool string) fairshare.Slots {
			workers := d.slotsOf(pool)
			return fairshare.Slots{Common: 2*workers.Common + margin, Spare: workers.Spare}
		},
	})
	return d
}

// Run dispatches until ctx ends. The workers' runs go on.
func (d *dispatcher) Run(ctx context.Context, e queue.Engine) {
	d.engine, d.register = e, register.New(d.options.Store)
	var wg sync.WaitGroup
	wg.Go(func() { d.health.watch(ctx, d.options.Broker, d.options.Logger) })
	wg.Go(func() {
		for going := true; going; going = sleep.For(ctx, rollCallInterval) == nil {
			if err := d.rollCall(ctx, time.Now()); err != nil && ctx.Err() == nil {
				d.options.Logger.Error("the workers are not known", "error", err)
			}
		}
	})
	d.Scheduler.Run(ctx, backstop{e, d})
	wg.Wait()
}

// Connected returns why the broker cannot be used, or nil. Anyone may read its text.
func (d *dispatcher) Connected() error { return d.health.err() }

// Slots returns how many runs the ready workers of each pool can make at once, less spare slots.
func (d *dispatcher) Slots() map[string]int {
	d.mu.Lock()
	defer d.mu.Unlock()
	common := map[string]int{}
	for pool, slots := range d.slots {
		common[pool] = slots.Common
	}
	return common
}

func (d *dispatcher) slotsOf(pool string) fairshare.Slots {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.slots[pool]
}

// dispatch keeps its slot while the broker fails, so that the queue resumes where it stood.
func (d *dispatcher) dispatch(ctx context.Context, key manifest.Key) (workspace.Result, error) {
	for {
		schedule, err := d.engine.Schedule(ctx, key)
		if err != nil {
			return workspace.Result{}, err
		}
		if d.slotsOf(schedule.Pool).Common == 0 {
			if err := d.rollCall(ctx, time.Now()); err != nil {
				return workspace.Result{}, err
			}
		}
		ran, err := d.wake(ctx, schedule.Pool, key)
		switch {
		case errors.Is(err, errUnserved) && schedule.Status.Lock != nil && !schedule.Status.Is(manifest.StateLocked):
			// A worker that drains is still at it, and will answer its request.
		case errors.Is(err, errUnserved):
			return d.options.Unserved(ctx, key)
		case err == nil && ran:
			return workspace.Result{Key: key, RunID: "elsewhere"}, nil // the scheduler asks only whether there was one
		case err == nil:
			return workspace.Result{Key: key}, nil
		}
		d.options.Logger.Debug("a wake-up is sent again", "workspace", key, "error", err)
		if sleep.For(ctx, retryPause) != nil {
			return workspace.Result{}, ctx.Err()
		}
	}
}

var errUnserved = errors.New("the pool has no worker")

// wake gives up when the pool's last worker does.
func (d *dispatcher) wake(ctx context.Context, pool string, key manifest.Key) (bool, error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	d.mu.Lock()
	d.wakes++
	w := &wait{key, pool, d.wakes, end}
	served := d.slots[pool].Common > 0
	d.waits[w] = true
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waits, w)
	}()
	if !served {
		return false, errUnserved
	}
	return d.awaitVisit(ctx, w)
}

// rollCall reads the register, unless that was begun since the given time.
func (d *dispatcher) rollCall(ctx context.Context, since time.Time) error {
	d.calling.Lock()
	defer d.calling.Unlock()
	if d.called.After(since) {
		return nil
	}
	begun := time.Now()
	workers, err := d.register.Workers(ctx)
	if err != nil {
		return err
	}
	d.called = begun
	slots := map[string]fairshare.Slots{}
	for _, w := range workers {
		for _, pool := range register.PoolsOf(w) {
			if w.Status == register.Ready {
				slots[pool] = fairshare.Slots{Common: slots[pool].Common + w.Parallelism, Spare: slots[pool].Spare + w.SpareSlots}
			}
		}
	}
	for _, key := range d.resize(slots) {
		d.Changed(workspace.Ref{Kind: manifest.KindWorkspace, Key: key})
	}
	d.Resized()
	return nil
}

// resize ends the waits for pools that have no worker, and returns the Workspaces that now have one.
func (d *dispatcher) resize(slots map[string]fairshare.Slots) (served []manifest.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.slots = slots
	for w := range d.waits {
		if slots[w.pool].Common == 0 {
			w.end()
		}
	}
	for key, pool := range d.stranded {
		if slots[pool].Common > 0 {
			served = append(served, key)
			delete(d.stranded, key)
		}
	}
	return served
}

// backstop is the store's schedule as a dispatcher acts on it.
type backstop struct {
	queue.Engine
	dispatcher *dispatcher
}

// Schedule makes a Workspace that had no worker due as soon as it has.
func (b backstop) Schedule(ctx context.Context, key manifest.Key) (*workspace.Schedule, error) {
	s, err := b.Engine.Schedule(ctx, key)
	d := b.dispatcher
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.stranded, key)
	if err != nil {
		return nil, err
	}
	switch {
	case s.Status.Condition(manifest.Ready).Reason != manifest.ReasonNoWorker:
	case d.slots[s.Pool].Common > 0:
		s.Due = true
	default:
		d.stranded[key] = s.Pool
	}
	return s, nil
}
