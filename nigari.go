package nigari

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/install"
	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options configure [Open]. The zero value of each is the safe one.
type Options struct {
	// Store is a directory, a bucket's URL, or "mem://" for a store in memory.
	// The default is ".nigari".
	Store string
	// Backend holds the store in the place of Store. It stays the caller's to close.
	Backend state.Backend
	// Create makes a store where there is none, which is otherwise [state.ErrNoStore].
	Create bool
	// Key is the URL of the key that encrypts the store, as for [OpenKey].
	Key string
	// Keeper is the key in the place of Key. It stays the caller's to close.
	Keeper state.Keeper

	// Tofu is the OpenTofu binary. The default is the one in Env's PATH.
	Tofu string
	// TofuMirror is where to download OpenTofu from if no binary here meets a Workspace's
	// spec.tofu.version, or there is none: [install.Releases], or a mirror's URL. Empty downloads nothing.
	TofuMirror string
	// TofuKeyFile holds the key that signs the mirror's releases, if that is not OpenTofu's own.
	TofuKeyFile string
	// Provider is a program that serves nigari's own provider when it is started as
	// terraform-provider-nigari. Runs then need no registry for it.
	Provider string
	// CacheDir holds modules, providers and the runs' directories, and so any state that
	// awaits rescue. The default is "nigari" in the user's cache directory, as Env names it.
	CacheDir string
	// Env is the environment, such as [os.Environ]. Runs get only PATH, HOME, proxies,
	// certificates and TF_CLI_CONFIG_FILE of it, unless InheritEnv is set.
	Env []string
	// InheritEnv lends manifests all that the user has: the rest of Env, the credentials of
	// Docker and git, local repositories, and any bucket. Set it only if the user wrote them.
	InheritEnv bool
	// Isolate keeps each run from the store, the key, the cache, this process and other
	// runs, with bubblewrap; see [CheckIsolation]. Runs still share the network.
	Isolate bool
	// Expose names more tools that isolated runs may read, and Hide more secrets that they may not.
	Expose, Hide []string
	// NoShortcuts runs OpenTofu in the plain way, which is slower, for the same results.
	NoShortcuts bool
	// GracePeriod is how long an interrupted apply may take to stop. It is then killed, and its
	// Workspace is StateUncertain. The default is [run.DefaultGracePeriod].
	GracePeriod time.Duration

	// CAFiles hold certificates to trust for the sources of modules, beside the system's.
	CAFiles []string
	// PlainHTTP names the hosts that may serve modules without TLS. Loopback always may.
	PlainHTTP []string
	// TagAge is how long what a tag or a branch was found to name is trusted.
	TagAge time.Duration
	// Progress hears of modules' downloads.
	Progress func(oci.Progress)

	// WrapExecutor and WrapModules are given the real part, and return the one to use.
	WrapExecutor func(workspace.Executor) workspace.Executor
	WrapModules  func(workspace.Modules) workspace.Modules

	// These are as in [workspace.Options].
	Policy      workspace.Policy
	Secrets     workspace.Secrets
	Helpers     map[string]workspace.Helper
	Pools       []string
	PoolsOnly   bool
	Changed     func(workspace.Ref)
	Parallelism int
	SpareSlots  int
	Lease       time.Duration
	Retention   workspace.Retention
	Logger      *slog.Logger
	// TracerProvider is given the spans of runs, their stages and their requests to the store.
	TracerProvider trace.TracerProvider
}

// Engine is a [workspace.Engine] that holds its store open.
type Engine struct {
	*workspace.Engine
	store, binaries io.Closer
}

// Open returns the engine of a store.
func Open(ctx context.Context, o Options) (*Engine, error) {
	cache := cmp.Or(o.CacheDir, environ.CacheDir(o.Env))
	if cache == "" {
		return nil, errors.New("there is no place for the cache: name one, or give an environment with HOME")
	}
	cache, err := filepath.Abs(cache)
	if err != nil {
		return nil, err
	}
	store, closer, err := OpenStore(ctx, o)
	if err != nil {
		return nil, err
	}
	o.Logger = outage.Logger(o.Logger)
	binaries := install.New(install.Options{
		CacheDir: filepath.Join(cache, "install"), TofuMirror: o.TofuMirror, TofuKeyFile: o.TofuKeyFile,
		Env: o.Env, CAFiles: o.CAFiles, PlainHTTP: o.PlainHTTP, Logger: o.Logger,
	})
	var find func(context.Context, string) (string, error)
	if o.TofuMirror != "" {
		find = binaries.Tofu
	}
	modules := local.Modules(module.Options{
		CacheDir: filepath.Join(cache, "modules"), CAFiles: o.CAFiles, PlainHTTP: o.PlainHTTP, GitEnv: o.Env, Env: o.Env,
		TagAge: o.TagAge, Progress: o.Progress,
		DockerConfig: o.InheritEnv, GitConfig: o.InheritEnv, LocalGit: o.InheritEnv,
	})
	if o.WrapModules != nil {
		modules = o.WrapModules(modules)
	}
	executor := local.Executor(run.Options{
		Binary: o.Tofu, Find: find, Dir: filepath.Join(cache, "runs"), CacheDir: filepath.Join(cache, "tofu"),
		Env: run.Environ(o.Env, o.InheritEnv), Logger: o.Logger, NoShortcuts: o.NoShortcuts, GracePeriod: o.GracePeriod,
		Isolate: o.Isolate, Expose: o.Expose, Hide: hidden(o, cache),
	}, o.Provider)
	if o.WrapExecutor != nil {
		executor = wrappedExecutor{o.WrapExecutor(executor), executor.(rescuer)}
	}
	return &Engine{store: closer, binaries: binaries, Engine: workspace.New(workspace.Options{
		Store: store, Modules: modules, Executor: executor,
		Objects: location.Objects{}, Restrict: !o.InheritEnv,
		Policy: o.Policy, Secrets: o.Secrets, Helpers: o.Helpers, Issuer: issuer.Issuer{Store: store}, Pools: o.Pools, PoolsOnly: o.PoolsOnly, Changed: o.Changed,
		Parallelism: o.Parallelism, SpareSlots: o.SpareSlots, Lease: o.Lease, Retention: o.Retention, Logger: o.Logger,
		TracerProvider: o.TracerProvider,
	})}, nil
}

// rescuer is what [workspace.Engine.Rescue] asks of an executor.
type rescuer interface {
	Unsettled(pattern string) ([]string, error)
}

// wrappedExecutor keeps a wrapper from hiding the states that await rescue.
type wrappedExecutor struct {
	workspace.Executor
	rescuer
}

// Close closes the store. Call it after every other call has returned. Its error holds a
// [*workspace.UnstoredError] for each state that is in this engine's memory and nowhere else.
func (e *Engine) Close() error {
	errs := []error{e.store.Close(), e.binaries.Close()}
	for _, held := range e.Unstored() {
		errs = append(errs, held)
	}
	return errors.Join(errs...)
}

// CheckIsolation returns nil if [Options.Isolate] works here with that Env, or else why not.
func CheckIsolation(ctx context.Context, env []string) error { return run.CheckIsolation(ctx, env) }

func hidden(o Options, cache string) []string {
	paths := append([]string{cache}, o.Hide...)
	for _, place := range []string{cmp.Or(o.Store, ".nigari"), o.Key} {
		if path, ok := location.Path(place); ok && path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// OpenStore opens the store alone, by o's Store or Backend, Key or Keeper, and Create.
func OpenStore(ctx context.Context, o Options) (*state.Store, io.Closer, error) {
	if o.Store != "" && o.Backend != nil || o.Key != "" && o.Keeper != nil {
		return nil, nil, errors.New("give either Store or Backend, and either Key or Keeper")
	}
	parts := location.Parts{Location: cmp.Or(o.Store, ".nigari"), KeyURL: o.Key, Backend: o.Backend, Keeper: o.Keeper, Create: o.Create}
	if o.TracerProvider != nil {
		parts.Wrap = func(b state.Backend) state.Backend { return tracedBackend{b} }
	}
	return parts.Open(ctx)
}

// OpenBackend opens the place that [Options.Store] would name. A bucket is an [io.Closer].
func OpenBackend(ctx context.Context, place string) (state.Backend, error) {
	return location.Backend(ctx, place)
}

// OpenKey opens base64key://KEY, file://PATH with such a key in it, or the URL of a key
// service whose gocloud.dev/secrets driver is linked. A key is an [io.Closer].
func OpenKey(ctx context.Context, url string) (state.Keeper, error) { return location.Key(ctx, url) }

// PolicyCommand returns a policy that runs a shell command with the plan's JSON on its
// standard input, and with NIGARI_WORKSPACE and NIGARI_NAMESPACE added to env. It allows
// the plan only if the command exits with 0 within five minutes.
func PolicyCommand(command string, env []string) workspace.Policy {
	return local.Policy(command, env)
}

// HelperCommand returns a credential helper that runs a shell command with NIGARI_WORKSPACE,
// NIGARI_NAMESPACE and NIGARI_PURPOSE ("plan" or "apply") added to env. Within five minutes
// it must exit with 0, having printed a JSON object of environment variables.
func HelperCommand(command string, env []string) workspace.Helper {
	return local.Helper(command, env)
}

// LoadOptions configure [Load].
type LoadOptions struct {
	// Namespace is for the objects that name none. The default is "default".
	Namespace string
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude holds folders to leave out of local modules, such as the store.
	Exclude []string
	// Env is the environment from which a Secret's from.env is read.
	Env []string
}

// Load reads the manifests in files and folders, and digests their local modules. Whatever
// is wrong with them is in the bundle's Faults, which the engine reports with its own.
func Load(paths []string, o LoadOptions) *workspace.Bundle {
	return local.Load(paths, local.LoadOptions{Options: manifest.Options{Namespace: o.Namespace, Stdin: o.Stdin}, Exclude: o.Exclude, Env: o.Env})
}
