// Package queue decides when each Workspace of a store is reconciled, in one process.
//
// It keeps nothing that the store cannot tell it again, so it loses nothing when it stops.
// A Workspace is reconciled when a person asks, when something that it uses changes, when its
// interval or a retry is due, and in a slow sweep, in that order of urgency. It never starts
// while an ancestor is queued or running, or while its namespace has its maxRuns.
package queue

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Engine is what the scheduler reads. [workspace.Engine] documents the methods.
type Engine interface {
	Keys(ctx context.Context, kind, namespace string) ([]manifest.Key, error)
	Schedule(ctx context.Context, key manifest.Key) (*workspace.Schedule, error)
	Changes(ctx context.Context, cursor string) ([]workspace.Ref, string, error)
	Object(ctx context.Context, ref workspace.Ref) (*manifest.Set, error)
	ReportQueued(ctx context.Context, key manifest.Key, message string) error
}

// Options configure a [Scheduler]. Reconcile is required.
type Options struct {
	Reconcile func(context.Context, manifest.Key) (workspace.Result, error)
	// Parallelism bounds the calls of Reconcile in progress. The default is 4.
	Parallelism int
	// SpareSlots are for calls beyond those, each of a namespace that has no other.
	SpareSlots int
	// Slots, if set, bounds them for each pool instead. It must not block.
	Slots func(pool string) fairshare.Slots
	// Grace delays periodic runs and retries, for which something else has a timer. It leaves
	// out the namespaces with a maxRuns, whose every run the scheduler must start to count it.
	Grace time.Duration
	// Poll is how often the changes of other processes are read. The default is a second.
	Poll time.Duration
	// Sweep is how long a Workspace goes unchecked at most. The default is an hour.
	Sweep time.Duration
	// RemoteSweep is Sweep for those that read a RemoteState. The default is two minutes.
	RemoteSweep time.Duration
	// Drain is how long runs may go on once the scheduler is told to stop. Then they are
	// interrupted, which is graceful too.
	Drain  time.Duration
	Logger *slog.Logger
}

// Scheduler reconciles the Workspaces of one store.
type Scheduler struct {
	options Options
	nudges  chan struct{}
	maxRuns coalesce.Group[string, int]

	mu      sync.Mutex
	nodes   map[manifest.Key]*node
	users   map[workspace.Ref]map[*node]bool
	unread  unread
	lanes   map[string]*lane
	tenants map[string]tenant
	slotted map[*node]bool      // those that have a slot
	untold  map[*node]time.Time // since when each request has waited, until it is told behind what
	alarms  alarms
	reading int
	running int
	fault   error // why it is not ready
}

// New returns a scheduler that takes note of changes at once, and acts on them in [Scheduler.Run].
func New(o Options) *Scheduler {
	o.Parallelism = cmp.Or(o.Parallelism, 4)
	o.Poll = cmp.Or(o.Poll, time.Second)
	o.Sweep = cmp.Or(o.Sweep, time.Hour)
	o.RemoteSweep = min(cmp.Or(o.RemoteSweep, 2*time.Minute), o.Sweep)
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	return &Scheduler{
		options: o, nudges: make(chan struct{}, 1),
		lanes: map[string]*lane{}, nodes: map[manifest.Key]*node{}, users: map[workspace.Ref]map[*node]bool{},
		tenants: map[string]tenant{}, slotted: map[*node]bool{}, untold: map[*node]time.Time{},
		fault: errors.New("the scheduler has not read the store yet"),
	}
}

// Run schedules until ctx ends, and returns once every run has ended. Call it once.
func (s *Scheduler) Run(ctx context.Context, e Engine) {
	runs, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	var wg sync.WaitGroup
	wg.Go(func() { s.follow(ctx, e) })
	wg.Go(func() { s.report(ctx, e) })

	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		s.mu.Lock()
		timer.Reset(s.ring(time.Now()))
		for n := s.nextToRun(); n != nil; n = s.nextToRun() {
			wg.Go(func() { s.reconcile(runs, n) })
		}
		for n := s.nextToRead(); n != nil; n = s.nextToRead() {
			wg.Go(func() { s.read(ctx, e, n) })
		}
		s.mu.Unlock()
		select {
		case <-s.nudges:
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(s.options.Drain, interrupt).Stop()
	wg.Wait()
}

// Changed tells the scheduler that an object was written. It does not block.
func (s *Scheduler) Changed(ref workspace.Ref) {
	s.update(func() {
		switch ref.Kind {
		case manifest.KindWorkspace:
			n := s.node(ref.Key)
			n.noticed = true
			s.doubt(n, true)
		case manifest.KindNamespace:
			s.maxRuns.Forget(ref.Key.Name)
			for key, n := range s.nodes {
				if key.Namespace == ref.Key.Name {
					s.doubt(n, false)
					s.enqueue(n, changed)
				}
			}
		default:
			s.wakeUsers(ref)
		}
	})
}

// Ready returns why the scheduler is not at work, or nil.
func (s *Scheduler) Ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}

// Census counts the Workspaces as the scheduler last saw them.
type Census struct {
	Total, Queued, Running int
	// Conditions counts those for which each condition is true.
	Conditions map[manifest.ConditionType]int
	// Demand counts, by pool, those that are queued or running, or have no worker.
	Demand map[string]int
}

// Census reads nothing from the store.
func (s *Scheduler) Census() Census {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := Census{Total: len(s.nodes), Running: s.running, Conditions: map[manifest.ConditionType]int{}, Demand: map[string]int{}}
	for _, n := range s.nodes {
		if n.want != idle {
			c.Queued++
		}
		if n.want != idle || n.running || n.standing == manifest.ReasonNoWorker {
			c.Demand[n.pool]++
		}
		for _, condition := range n.holds {
			c.Conditions[condition]++
		}
	}
	return c
}

// update changes the scheduler's knowledge, and has Run act on it.
func (s *Scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	select {
	case s.nudges <- struct{}{}:
	default:
	}
}

// follow reads the feed of changes, and now and then the list of Workspaces. The feed's
// place is taken first, so that nothing falls between the two.
func (s *Scheduler) follow(ctx context.Context, e Engine) {
	var cursor string
	var listed time.Time
	for {
		refs, next, err := e.Changes(ctx, cursor)
		if err == nil {
			cursor = next
			for _, ref := range refs {
				s.Changed(ref)
			}
		}
		if err == nil && (listed.IsZero() || time.Since(listed) > s.options.Sweep) {
			if err = s.list(ctx, e); err == nil {
				listed = time.Now()
			}
		}
		if ctx.Err() != nil {
			return
		}
		s.mu.Lock()
		s.fault = err
		s.mu.Unlock()
		if err != nil {
			s.options.Logger.Error("the store's changes cannot be read", "error", err)
		}
		select {
		case <-time.After(s.options.Poll):
		case <-ctx.Done():
			return
		}
	}
}

// list adds the Workspaces that the scheduler has not heard of. Each is checked soon, since
// its inputs may have changed unnoticed.
func (s *Scheduler) list(ctx context.Context, e Engine) error {
	keys, err := e.Keys(ctx, manifest.KindWorkspace, "")
	s.update(func() {
		for _, key := range keys {
			if s.nodes[key] == nil {
				n := s.node(key)
				s.doubt(n, false)
				s.enqueue(n, sweep)
			}
		}
	})
	return err
}
