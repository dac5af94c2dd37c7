// Package run supervises one run of OpenTofu: its directory, its environment,
// the loopback backend that holds its state, the masking of what it says, and
// the rescue of a state that could not be stored.
//
// A caller claims a [Dir], deals with its [Leftover] if there is one, and starts
// a [Run], which plans and applies. Locking the state is the caller's job.
//
// If the caller dies, OpenTofu and all that it started get one interrupt. It stops, and
// leaves its state on disk for the next [Runner.Claim]. If OpenTofu itself is killed, what
// it did since it last saved is lost; it saves at most every 20 seconds.
package run

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/tofu/broker"
)

// DefaultGracePeriod is long, since some providers finish the call under way when they are
// told to stop, and a change to a database can take more than an hour.
const DefaultGracePeriod = 2 * time.Hour

// Options configure a [Runner].
type Options struct {
	// Binary is the path of OpenTofu or Terraform. The default is tofu in Env's PATH.
	Binary string
	// Find, if set, is asked for a binary when neither Binary nor the one in PATH
	// meets a run's TofuVersion, or there is none. The constraint may be empty.
	Find func(ctx context.Context, constraint string) (path string, err error)
	// Dir holds the runs' directories, and so any state that awaits rescue: it
	// should be on a local disk that outlasts a restart.
	Dir string
	// CacheDir holds providers and the results of `tofu init`. Processes may share
	// it, and it may be deleted while no run is open. Empty shares nothing.
	CacheDir string
	// Env is the whole environment that runs start from; see [Environ].
	Env []string
	// NoShortcuts runs OpenTofu in the plain way, for the same results: an init
	// for each run with providers of its own, a show after each plan, and
	// providers that OpenTofu starts itself, with TLS and their usual logging.
	NoShortcuts bool
	// GracePeriod is how long an apply or a user's command may take to stop after its interrupt,
	// also if this process dies. It is then killed with all that it started, and its
	// [Leftover] is not complete. Other commands change nothing, and get a minute at most.
	// The default is [DefaultGracePeriod].
	GracePeriod time.Duration
	// Isolate confines each run with bubblewrap, which Env's PATH must have; see
	// [CheckIsolation]. A run then sees its own files, the system's programs and
	// certificates, the binary, its providers, and the CLI configuration with its
	// mirrors. It shares the network. Only runs whose names have the same parent,
	// as "prod/app" and "prod/db" do, share providers and the results of init.
	Isolate bool
	// Expose names more files and directories that isolated runs may read.
	Expose []string
	// Hide names those that they may not, even below one that they may.
	// Dir and CacheDir are always hidden.
	Hide []string
	// Logger hears of waits and of faults that a run can do without. Nil is silent.
	Logger *slog.Logger
}

// Runner starts runs. It is safe for concurrent use.
type Runner struct {
	o      Options
	broker broker.Broker
	busy   atomic.Int64 // commands with brokered providers

	mu       sync.Mutex
	versions map[string]string // by the binary's identity
}

// New returns a Runner. It starts nothing and touches nothing until it is used.
func New(o Options) *Runner {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.GracePeriod <= 0 {
		o.GracePeriod = DefaultGracePeriod
	}
	for _, dir := range []*string{&o.Dir, &o.CacheDir} {
		if abs, err := filepath.Abs(*dir); *dir != "" && err == nil {
			*dir = abs
		}
	}
	r := &Runner{o: o, versions: map[string]string{}}
	if o.CacheDir != "" {
		r.broker.CacheDir = filepath.Join(o.CacheDir, "checksums")
	}
	return r
}
