// Package workspace is the engine: it keeps manifests in a store, and brings each
// Workspace's resources in line with its manifest.
//
// Its primitive is [Engine.Reconcile], which blocks, and is safe to call again and from
// any machine that shares the store:
//
//	desired + inputs → due? → lock → prepare → plan → decide → apply → publish → events
//
// [Engine.Apply], [Engine.Refresh] and [Engine.Delete] call it over a graph. The engine
// starts no process and reads no file itself: [Options] hands it the parts that do. It
// has no timers either: package schedule calls Reconcile when that is due.
//
// A Workspace has two records in the store. One holds what people desire of it, and can be
// written at any time. The other holds its state and the ledger of what the engine decided,
// and is written under a lock. Each change to either commits its [Transition] with it, which
// [Engine.Watch] then yields.
//
// Engine is a facade. It breaks work down into a request for each Workspace, and leaves the rest to
// the packages below internal, which docs/architecture.md describes.
package workspace

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/index"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/retention"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/running"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/slots"
)

// Options are the parts of an [Engine]. Store, Modules and Executor are required.
type Options struct {
	Store    *state.Store
	Modules  Modules
	Executor Executor
	// Policy judges every plan with changes before it can be approved or applied.
	Policy Policy
	// Secrets supplies the secrets that the store does not hold.
	Secrets Secrets
	// Objects reaches the URLs that manifests name.
	Objects Objects
	// Helpers are the credential helpers that Providers may name.
	Helpers map[string]Helper
	// Issuer gives runs the identity that a Provider asks for. Without one, such runs are blocked.
	Issuer Issuer
	// Pools are those whose Workspaces this engine runs, beside those that name none.
	Pools []string
	// PoolsOnly leaves the Workspaces that name no pool to other engines, but for [Engine.Plan].
	PoolsOnly bool
	// Restrict refuses every URL, helper and pool in a manifest that its Namespace does not allow.
	// Set it where those who write manifests must not use the engine's own credentials.
	Restrict bool
	// Parallelism bounds the runs in progress. The default is 4.
	Parallelism int
	// SpareSlots are for runs beyond Parallelism, each of a namespace that has no other. They keep
	// one tenant's runs from holding up all the rest. The default is none.
	SpareSlots int
	// Lease is how long a lock outlasts a holder that died on another machine.
	// The default is one minute.
	Lease     time.Duration
	Retention Retention
	// Now tells the time. The default is [time.Now].
	Now func() time.Time
	// Changed, if set, is told at once of each change that this engine notes for
	// [Engine.Changes]. It must not block.
	Changed func(Ref)
	// TracerProvider, if set, is given a span for each run, and within it one for each [Phase].
	TracerProvider trace.TracerProvider
	// Logger hears of failed housekeeping. The default discards it.
	Logger *slog.Logger
}

// Engine reconciles the Workspaces of one store. It is safe for concurrent use, and any
// number of engines may share a store.
type Engine struct {
	options Options
	db      *records.DB
	catalog *catalog.Catalog
	runner  *running.Runner
	queue   *queue.Queue
	pruner  *retention.Pruner
	index   *index.Index
	machine deciding.Machine
}

// New returns an engine. It does nothing until it is called.
func New(o Options) *Engine {
	o.Parallelism = cmp.Or(max(o.Parallelism, 0), 4)
	o.Lease = cmp.Or(o.Lease, time.Minute)
	o.Retention.Runs = cmp.Or(max(o.Retention.Runs, 0), 100)
	o.Retention.Snapshots = cmp.Or(o.Retention.Snapshots, 7*24*time.Hour)
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	o.SpareSlots = max(o.SpareSlots, 0)
	if o.TracerProvider == nil {
		o.TracerProvider = noop.NewTracerProvider()
	}

	e := &Engine{options: o, db: records.New(o.Store, o.Now, o.Lease, o.Logger)}
	e.catalog = &catalog.Catalog{DB: e.db, Secrets: o.Secrets, Outside: o.Objects, Modules: o.Modules, Restrict: o.Restrict}
	e.machine = deciding.Machine{Modules: o.Modules, Pools: o.Pools, PoolsOnly: o.PoolsOnly}
	e.pruner = &retention.Pruner{DB: e.db, Retention: o.Retention}
	e.index = &index.Index{DB: e.db}
	e.runner = &running.Runner{
		DB: e.db, Index: e.index, Catalog: e.catalog, Pruner: e.pruner, Machine: e.machine,
		Executor: o.Executor, Policy: o.Policy, Helpers: o.Helpers, Issuer: o.Issuer,
		Slots:  slots.Slots{Room: fairshare.Slots{Common: o.Parallelism, Spare: o.SpareSlots}},
		Tracer: o.TracerProvider.Tracer("github.com/nigari-dev/nigari"),
	}
	e.queue = &queue.Queue{DB: e.db, Catalog: e.catalog, Runner: e.runner}
	e.Listen(Listener{Changed: o.Changed})
	return e
}

// Capacity is the part of an engine's [Options] that a scheduler must respect, with the defaults filled in.
type Capacity struct {
	Parallelism, SpareSlots int
	Pools                   []string
	Lease                   time.Duration
}

// Capacity says which runs the engine makes, and how many at once.
func (e *Engine) Capacity() Capacity {
	return Capacity{e.options.Parallelism, e.options.SpareSlots, slices.Clone(e.options.Pools), e.options.Lease}
}

// Store returns the engine's store, for its upkeep.
func (e *Engine) Store() *state.Store { return e.db.Store }
