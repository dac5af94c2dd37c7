// Package schedule keeps a store's Workspaces reconciled.
//
// An engine does only what it is called to do. A [Scheduler] calls it: when a request is submitted,
// when something that a Workspace uses changes, when its refresh.interval or a retry is due, and in a
// slow sweep. It keeps nothing that the store cannot tell it again, so any number may share a store,
// and one that stops loses nothing.
//
// By default the scheduler's own engine makes the runs. With a [Broker], such as Temporal, each
// [Worker] makes those of its pools instead. A broker may lose or repeat anything: what is due is
// read from the store, and the store's lock keeps a Workspace to one run.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/internal/storehealth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/queue"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/upkeep"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options configure a [Scheduler]. The zero value works. How many runs are made at once is the
// engine's [workspace.Capacity].
type Options struct {
	// Sweep is how long a Workspace goes unchecked at most. The default is an hour.
	Sweep time.Duration
	// Drain is how long runs may go on once the context has ended. Then they are interrupted,
	// which saves their state too. The default is to interrupt them at once.
	Drain time.Duration
	// Admit, if set, can refuse to run the Workspaces of a namespace.
	Admit func(namespace string) error

	// Broker leaves the runs to workers. The engine must then have PoolsOnly and no Pools.
	Broker Broker
	// Grace is how late a broker's timer may be until it is taken for lost. The default is a minute.
	Grace time.Duration

	// Metrics, if set, is given the figures of the runs and the fleet. It can take those of one scheduler.
	Metrics prometheus.Registerer
	// Logger hears of each run, and of what fails outside one. The default discards it.
	Logger *slog.Logger
}

// Scheduler reconciles the Workspaces of one store, and prunes it twice a day.
type Scheduler struct {
	options Options
	engine  *workspace.Engine
	queue   *queue.Scheduler
	// dispatcher is nil without a Broker.
	dispatcher *dispatcher
	store      *storehealth.Health
	draining   atomic.Bool
}

// New returns a scheduler that does nothing until [Scheduler.Run].
func New(e *workspace.Engine, o Options) *Scheduler {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Sweep, o.Grace = cmp.Or(o.Sweep, time.Hour), cmp.Or(o.Grace, time.Minute)
	s := &Scheduler{options: o, engine: e, store: storehealth.New(e.Store(), o.Logger)}
	r := &reconciler{engine: e, admit: o.Admit, logger: o.Logger, metrics: newMetrics(e, o.Metrics)}
	if o.Broker == nil {
		c := e.Capacity()
		s.queue = queue.New(queue.Options{
			Reconcile: r.reconcile, Parallelism: c.Parallelism, SpareSlots: c.SpareSlots, Sweep: o.Sweep, Drain: o.Drain, Logger: o.Logger,
		})
		r.stalled = s.queue.Stalled
	} else {
		s.dispatcher = newDispatcher(dispatcherOptions{Broker: o.Broker, Store: e.Store(), Unserved: r.reconcile, Sweep: o.Sweep, Grace: o.Grace, Logger: o.Logger})
		s.queue = s.dispatcher.Scheduler
		r.metrics.addDispatcher(s.dispatcher)
	}
	r.metrics.addCensus(s)
	e.Listen(workspace.Listener{Changed: s.queue.Changed})
	return s
}

// Run schedules until ctx ends, and returns once every run that it started has ended. Call it once.
func (s *Scheduler) Run(ctx context.Context) {
	o := s.options
	defer keepRescuing(s.engine, o.Logger)()
	defer context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		o.Logger.Info("draining", "timeout", o.Drain)
	})()
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { s.store.Watch(ctx) })
	wg.Go(func() { upkeep.Run(ctx, s.engine.Store(), s.prune, o.Logger) })
	wg.Go(func() { s.catchUp(ctx) })
	if s.dispatcher != nil {
		s.dispatcher.Run(ctx, s.engine)
	} else {
		s.queue.Run(ctx, s.engine)
	}
}

// prune applies the retention that no run's end does.
func (s *Scheduler) prune(ctx context.Context) (removed int, err error) {
	removed, err = s.engine.Prune(ctx)
	sessions, sessionsErr := access.NewTokens(s.engine.Store(), access.Options{}).Prune(ctx)
	return removed + sessions, errors.Join(err, sessionsErr)
}

// catchUp publishes the transitions of processes that died. It first lets the runs that are due start.
func (s *Scheduler) catchUp(ctx context.Context) {
	for wait := min(time.Minute, s.options.Sweep); sleep.For(ctx, wait) == nil; wait = s.options.Sweep {
		if err := s.engine.CatchUp(ctx); err != nil && ctx.Err() == nil {
			s.options.Logger.Warn("the journal may lack a change", "error", err)
		}
	}
}

// Ready returns why the scheduler is not at work, or nil. Anyone may read its text: the store's own
// words are left to the log.
func (s *Scheduler) Ready() error {
	if s.draining.Load() {
		return errors.New("the server is draining")
	}
	if err := s.store.Err(); err != nil {
		return err
	}
	if s.queue.Ready() != nil {
		return errors.New("the scheduler has not read the store yet, or cannot; the log says why")
	}
	if s.dispatcher != nil {
		if err := s.dispatcher.Connected(); err != nil {
			return fmt.Errorf("%w; reads are answered, and writes are stored and run later", err)
		}
	}
	return nil
}

// Behind says what a Workspace is queued behind, in words for its namespace's readers, or "".
func (s *Scheduler) Behind(key manifest.Key) string { return s.queue.Behind(key) }

// Census counts the store's Workspaces.
type Census struct {
	Total, Queued, Running int
	// Conditions counts those for which each condition is true.
	Conditions map[manifest.ConditionType]int
	// Demand counts, by pool, those that are queued or running, or have no worker.
	Demand map[string]int
}

// Census reads nothing from the store.
func (s *Scheduler) Census() Census { return Census(s.queue.Census()) }
