package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/register"
	"github.com/nigari-dev/nigari/tofu/internal/storehealth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// WorkerOptions configure a [Worker]. Broker is required.
type WorkerOptions struct {
	Broker Broker
	// Host and Version describe the worker in the list of the store's workers.
	Host, Version string
	// OneHost refuses to work beside a worker on another host, as a store in a directory must.
	OneHost bool
	// These are as in [Options].
	Drain   time.Duration
	Admit   func(namespace string) error
	Metrics prometheus.Registerer
	Logger  *slog.Logger
}

// Worker makes the runs that schedulers hand to a [Broker], for its engine's pools.
type Worker struct {
	options    WorkerOptions
	engine     *workspace.Engine
	capacity   workspace.Capacity
	reconciler reconciler
	self       api.Worker
	register   *register.Register
	health     health
	store      *storehealth.Health
	visits     visits
	unsigned   atomic.Bool // the latest entry in the register could not be written
	draining   atomic.Bool
}

// NewWorker returns a worker that does nothing until [Worker.Run].
func NewWorker(e *workspace.Engine, o WorkerOptions) *Worker {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	c := e.Capacity()
	w := &Worker{
		options: o, engine: e, capacity: c, register: register.New(e.Store()), store: storehealth.New(e.Store(), o.Logger),
		reconciler: reconciler{engine: e, admit: o.Admit, logger: o.Logger, metrics: newMetrics(e, o.Metrics)},
		self: api.Worker{
			ID: strings.ToLower(rand.Text()[:10]), Host: o.Host, Pools: c.Pools, Version: o.Version,
			Parallelism: c.Parallelism, SpareSlots: c.SpareSlots, Lease: manifest.Duration(c.Lease), Started: time.Now().UTC(),
		},
	}
	w.unsigned.Store(true)
	w.reconciler.metrics.addWorker(w)
	return w
}

// Ready returns why the worker takes no work, or nil. Anyone may read its text.
func (w *Worker) Ready() error {
	if w.draining.Load() {
		return errors.New("the worker is draining")
	}
	if err := w.store.Err(); err != nil {
		return err
	}
	if w.unsigned.Load() {
		return errors.New("the worker cannot write to the store, or has not yet; the log says why")
	}
	return w.health.err()
}

// Run works until ctx ends, and returns when its runs have. It fails, likewise, if the
// store is not or no longer one that it can work on.
func (w *Worker) Run(ctx context.Context) error {
	o := w.options
	lasting := context.WithoutCancel(ctx)
	defer keepRescuing(w.engine, o.Logger)()
	defer w.signOff(lasting)
	if err := w.join(ctx); err != nil {
		return err
	}

	working, stop := context.WithCancel(ctx)
	defer stop()
	runs, interrupt := context.WithCancel(lasting)
	defer interrupt()
	var work sync.WaitGroup
	work.Go(func() { w.health.watch(working, o.Broker, o.Logger) })
	work.Go(func() { w.store.Watch(working) })
	work.Go(func() { w.rescue(working, runs) })
	for _, pool := range register.PoolsOf(w.self) {
		work.Go(func() { w.serve(working, runs, w.queue(pool)) })
		if w.capacity.SpareSlots > 0 {
			spare := w.queue(pool)
			spare.Spare = true
			work.Go(func() { w.serve(working, runs, spare) })
		}
	}
	unfit := w.stay(working, register.Ready)

	stop()
	w.draining.Store(true)
	o.Logger.Info("draining", "timeout", o.Drain)
	defer time.AfterFunc(o.Drain, interrupt).Stop()
	draining, drained := context.WithCancel(lasting)
	go func() {
		work.Wait()
		drained()
	}()
	_ = w.sign(draining, register.Draining) // it is logged, and the runs matter more
	_ = w.stay(draining, register.Draining)
	<-draining.Done()
	return unfit
}

// Running counts the Workspaces that are being reconciled.
func (w *Worker) Running() int { return w.visits.all() }

// Backlog counts, by pool, the Workspaces that the broker holds for a worker. It leaves out
// those pools that the broker does not answer for.
func (w *Worker) Backlog(ctx context.Context) map[string]int {
	depths := map[string]int{}
	for _, pool := range register.PoolsOf(w.self) {
		if n, err := w.options.Broker.Backlog(ctx, w.queue(pool)); err == nil {
			depths[pool] = n
		}
	}
	return depths
}

func (w *Worker) queue(pool string) Queue {
	return Queue{Store: w.engine.Store().ID(), Pool: pool}
}

// join signs before it looks, so that two hosts that start together cannot miss each other.
func (w *Worker) join(ctx context.Context) error {
	if err := errors.Join(w.sign(ctx, register.Ready), w.register.Prune(ctx)); err != nil {
		return fmt.Errorf("registering the worker: %w", err)
	}
	if !w.options.OneHost {
		return nil
	}
	workers, err := w.register.Workers(ctx)
	for _, other := range workers {
		if other.Host != w.self.Host && other.Status != register.Lost {
			return fmt.Errorf("the store is a directory, and has a worker on the host %s; workers on several hosts need a bucket, "+
				"which `nigari store copy` moves it to", other.Host)
		}
	}
	return err
}

// stay keeps the worker in the register until ctx ends, or the store is one that it cannot use.
func (w *Worker) stay(ctx context.Context, status string) error {
	for sleep.For(ctx, w.capacity.Lease/4) == nil {
		err := w.sign(ctx, status)
		if errors.Is(err, state.ErrWrongKey) || errors.Is(err, state.ErrNewerFormat) {
			return err
		}
	}
	return nil
}

func (w *Worker) sign(ctx context.Context, status string) error {
	attempt, cancel := context.WithTimeout(ctx, max(w.capacity.Lease, checkTimeout))
	defer cancel()
	self := w.self
	self.Status, self.Running, self.LastSeen = status, w.Running(), time.Now().UTC()
	err := w.register.Sign(attempt, self)
	w.unsigned.Store(err != nil)
	if err != nil && ctx.Err() == nil {
		w.options.Logger.Error("the worker is not registered", "error", err)
	}
	return err
}

func (w *Worker) signOff(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := w.register.SignOff(ctx, w.self.ID); err != nil {
		w.options.Logger.Warn("the worker will be listed as lost", "error", err)
	}
}

// Workers lists the workers that have registered in a store. One is lost once it has not been seen
// for its lease, and is then listed for an hour.
func Workers(ctx context.Context, store *state.Store) ([]api.Worker, error) {
	return register.New(store).Workers(ctx)
}
