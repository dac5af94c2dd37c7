// Package workspace is the engine: it keeps manifests in a store, and brings each
// Workspace's resources in line with its manifest.
//
// Its primitive is [Engine.Reconcile], which blocks, and is safe to call again and from
// any machine that shares the store:
//
//	resolve module and inputs → unchanged? stop → lock → check again → plan
//	→ no changes? publish → gate (policy, approval) → record "applying"
//	→ apply that plan → publish outputs → unlock
//
// [Engine.Apply], [Engine.Refresh] and [Engine.Delete] call it over a graph. The engine
// starts no process and reads no file itself: [Options] hands it the parts that do. It
// has no timers either: package schedule calls Reconcile when that is due.
//
// A Workspace has two records in the store. One holds what people desire of it, and can be
// written at any time. The other holds its state and the ledger of what the engine decided,
// and is written under a lock. Each change to either commits its [Transition] with it, which
// [Engine.Watch] then yields.
package workspace

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/fairshare"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/journal"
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

// Policy is a gate that no approval overrides.
type Policy interface {
	// Check returns nil to allow a plan, given as `tofu show -json` prints it, secrets
	// included. Any error denies it, and its text is shown.
	Check(ctx context.Context, ws *manifest.Workspace, planJSON []byte) error
}

// Secrets is a source of secrets outside the store.
type Secrets interface {
	// Secret returns a secret's keys, or an error that is [ErrNotFound].
	Secret(ctx context.Context, key manifest.Key) (map[string][]byte, error)
}

// Objects reaches what lies outside the store.
type Objects interface {
	// Open reads the object at url. An error is [io/fs.ErrNotExist] or
	// [io/fs.ErrPermission] where it is known to be.
	Open(ctx context.Context, url string) (io.ReadCloser, error)
	// Write writes the object at url. Unless it may replace one, it fails if there is one.
	Write(ctx context.Context, url string, data []byte, replace bool) error
	// Value reads the value that a Secret's from.url names.
	Value(ctx context.Context, url string) ([]byte, error)
}

// Helper issues short-lived credentials.
type Helper interface {
	// Credentials returns environment variables for one step of a run. They are masked,
	// never stored, and make no run due.
	Credentials(ctx context.Context, workspace manifest.Key, purpose Purpose) (map[string]string, error)
}

// Purpose says what credentials are for.
type Purpose string

// The purposes.
const (
	ForPlan  Purpose = "plan"
	ForApply Purpose = "apply"
)

// Engine reconciles the Workspaces of one store. It is safe for concurrent use, and any
// number of engines may share a store.
type Engine struct {
	options   Options
	producers coalesce.Group[readerOf, *producer]
	store     *state.Store
	unstored  unstoredStates
	slots     slots
	journal   *journal.Log[Transition]
	auditLog  *access.Audit
	listeners listeners
	tracer    trace.Tracer
}

// New returns an engine. It does nothing until it is called.
func New(o Options) *Engine {
	o.Parallelism = cmp.Or(max(o.Parallelism, 0), 4)
	o.Lease = cmp.Or(o.Lease, time.Minute)
	o.Retention = o.Retention.withDefaults()
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	o.SpareSlots = max(o.SpareSlots, 0)
	e := &Engine{options: o, store: o.Store, slots: slots{room: fairshare.Slots{Common: o.Parallelism, Spare: o.SpareSlots}}}
	e.journal, e.auditLog = journal.New(o.Store, e.now, e.audit), access.NewAudit(o.Store, access.Options{Now: o.Now})
	e.Listen(Listener{Changed: o.Changed})
	e.tracer = noop.Tracer{}
	if o.TracerProvider != nil {
		e.tracer = o.TracerProvider.Tracer("github.com/nigari-dev/nigari")
	}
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
func (e *Engine) Store() *state.Store { return e.store }

func (e *Engine) now() time.Time { return e.options.Now().UTC() }
