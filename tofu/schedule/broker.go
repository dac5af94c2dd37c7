package schedule

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Broker carries wake-ups and timers to the workers of a pool. The pool "" is that of the
// Workspaces that name none.
type Broker interface {
	// Check returns why the broker cannot be used, or nil. Anyone may read its text.
	Check(ctx context.Context) error
	// Wake returns when a worker has visited the Workspace since the call began, and
	// reports whether that made a run. A visit that was declined is [ErrDeclined].
	Wake(ctx context.Context, q Queue, key manifest.Key) (ran bool, err error)
	// Serve makes a queue's visits until ctx ends or the broker fails, and returns when
	// they have ended.
	Serve(ctx context.Context, q Queue, s Service) error
	// Backlog counts the visits that wait for a worker.
	Backlog(ctx context.Context, q Queue) (int, error)
	Close()
}

// ErrDeclined means that a worker would not give a Workspace a spare slot.
var ErrDeclined = errors.New("the worker has a run of that namespace already")

// Queue names one pool of one store.
type Queue struct {
	Store, Pool string
	// Spare is the pool's second queue, for its workers' spare slots.
	Spare bool
}

// Service is what a worker offers a queue.
type Service struct {
	// Visit does what a Workspace needs. After an error, which the broker does not see, it is
	// tried again. Nothing that befalls the broker interrupts it.
	Visit       func(manifest.Key) (Visit, error)
	Parallelism int
	// Lease is how long a visit's worker may be silent until another is given the visit.
	Lease time.Duration
}

// Visit is what came of reconciling a Workspace.
type Visit struct {
	Ran bool
	// Declined tells that the Workspace was not looked at. Only a spare queue's visit can be.
	Declined bool
	// Next is how long it is until time alone calls for another, or 0 if it never does.
	Next time.Duration
}

// Connection says how to reach a broker.
type Connection struct {
	Address, Namespace, APIKey string
	// TLS is nil for plain text.
	TLS    *tls.Config
	Logger *slog.Logger
}

// Dialer returns a broker, which need not be up yet.
type Dialer func(Connection) (Broker, error)

// retryPause spaces out the tries at a broker or a store that fails.
const retryPause = time.Second
