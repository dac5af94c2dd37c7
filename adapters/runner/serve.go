package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/api"
	"github.com/nigari-dev/nigari/adapters/runner/internal/cluster"
	"github.com/nigari-dev/nigari/adapters/runner/internal/console"
	"github.com/nigari-dev/nigari/adapters/runner/internal/metrics"
	"github.com/nigari-dev/nigari/adapters/runner/internal/scheduler"
	"github.com/nigari-dev/nigari/adapters/runner/internal/upkeep"
	"github.com/nigari-dev/nigari/adapters/runner/internal/watched"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// dispatcher decides when, and where, each Workspace is reconciled.
type dispatcher interface {
	// Changed hears of this process's own writes, also before Run. It does not block.
	Changed(workspace.Ref)
	// Run works until ctx ends, and returns when its runs have.
	Run(ctx context.Context, e scheduler.Engine)
	// Ready returns why it is not at work, or nil.
	Ready() error
	// Behind says what a Workspace is queued behind, if it is.
	Behind(manifest.Key) string
}

// serveFlags are the settings of serve alone.
type serveFlags struct {
	listening listen.Flags
	reportFlags
	machineFlags
	temporal     temporalFlags
	oidcFile     string
	limits       api.Limits
	drain, sweep time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the API, and run Workspaces when they are due",
		Long: `Serve the store's API, and run each Workspace when it is asked for, when an input changes
and on its refresh.interval. Its users need --server and NIGARI_TOKEN, and no OpenTofu.
With --temporal, ` + "`nigari worker`" + ` makes the runs.

NIGARI_ADMIN_TOKEN sets an admin's token. Without it, the first start prints one, once.
On SIGTERM no new run starts, and those in progress get --drain-timeout to finish.`,
		Example: `  nigari serve --store s3://acme-nigari/prod
  nigari serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --oidc oidc.yaml`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var f serveFlags
	flags := cmd.Flags()
	f.listening.Declare(flags)
	f.reportFlags.declare(flags)
	f.machineFlags.declare(flags)
	f.temporal.declare(flags)
	flags.StringVar(&f.oidcFile, "oidc", "", "a `FILE` that says whose ID tokens are accepted, and for what")
	flags.IntVar(&f.limits.Rate, "rate-limit", 1000, "allow each identity `N` requests a second")
	flags.IntVar(&f.limits.Connections, "max-connections", 4096, "allow `N` connections at once")
	flags.DurationVar(&f.drain, "drain-timeout", 5*time.Minute, "how long runs may go on after SIGTERM, until they are interrupted")
	flags.DurationVar(&f.sweep, "sweep-interval", time.Hour, "how often every Workspace is checked for a change that went unnoticed")
	flags.VisitAll(bindVariable)
	a.settings.declareParallelism(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.limits.Rate < 1 || f.limits.Connections < 1 || f.sweep < time.Second {
			return usageError(cmd, errors.New("--rate-limit and --max-connections must be at least 1, and --sweep-interval at least 1s"))
		}
		return a.serve(cmd.Context(), f)
	}
	return cmd
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	reconciler := watched.Engine{Logger: f.logger(a.process.Stderr), Metrics: metrics.New()}
	logger := reconciler.Logger
	var err error
	if reconciler.Webhooks, err = f.webhooks(a.getenv, reconciler); err != nil {
		return err
	}
	var issuers oidc.Config
	if f.oidcFile != "" {
		if issuers, err = oidc.ReadConfig(f.oidcFile); err != nil {
			return err
		}
	}
	listener, url, err := f.listening.Open(ctx, logger)
	if err != nil {
		return err
	}
	defer listener.Close()

	o := a.options()
	sole, err := f.isolate(ctx, &o, logger, f.listening.KeyFile, f.temporal.keyFile)
	if err != nil {
		return err
	}
	var d dispatcher
	if f.temporal.address == "" {
		local := scheduler.New(scheduler.Options{
			Reconcile: func(ctx context.Context, key manifest.Key) (workspace.Result, error) {
				if err := sole.admit(key.Namespace); err != nil {
					return workspace.Result{}, err
				}
				return reconciler.Reconcile(ctx, key)
			},
			Parallelism: a.settings.parallelism, SpareSlots: o.SpareSlots, Sweep: f.sweep, Drain: f.drain, Logger: logger,
		})
		reconciler.Metrics.Fleet(local.Census)
		d, reconciler.Stalled = local, local.Stalled
	} else {
		if len(o.Pools) > 0 {
			return errors.New("with --temporal a server runs no pool; give --pool to `nigari worker`")
		}
		broker, err := a.dialTemporal(f.temporal, logger)
		if err != nil {
			return err
		}
		defer broker.Close()
		d, o.PoolsOnly = delegate(broker, &reconciler, f.sweep), true
	}
	o.Create, o.InheritEnv, o.Changed, o.Logger = true, false, d.Changed, logger
	e, err := a.openEngine(ctx, o)
	if err != nil {
		return explainStore(o.Store, err)
	}
	defer e.Close()
	defer keepRescuing(e.Engine, logger)()
	reconciler.Engine = e.Engine
	if err := sole.admitStored(ctx, e.Engine); err != nil {
		return err
	}

	tokens := access.NewTokens(e.Store(), access.Options{})
	authenticator, err := a.authenticator(ctx, tokens, issuers)
	if err != nil {
		return err
	}
	health := location.NewHealth(e.Store(), logger)
	server, err := api.New(api.Options{
		Engine: e.Engine, Tokens: tokens, Authenticator: authenticator, Audit: access.NewAudit(e.Store(), access.Options{}),
		Metrics: reconciler.Metrics, Logger: logger, Limits: f.limits, Console: console.Handler(),
		Admit: sole.admit, Behind: d.Behind, Ready: func() error { return readiness(ctx, health, d) },
	})
	if err != nil {
		return err
	}
	logger.Info("serving", "url", url, "version", a.version())

	// The API outlasts the runs, so that those who follow them see how they end.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	wg.Go(func() { health.Watch(ctx) })
	wg.Go(func() { keepHouse(ctx, e.Engine, tokens, logger) })
	wg.Go(func() {
		defer stopAnswering()
		defer context.AfterFunc(ctx, func() { logger.Info("draining", "timeout", f.drain) })()
		d.Run(ctx, e.Engine)
	})
	err = server.Serve(answering, listener)
	stop()
	wg.Wait()
	if reconciler.Webhooks != nil {
		last, giveUp := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer giveUp()
		reconciler.Webhooks.Close(last)
	}
	logger.Info("stopped")
	return err
}

// readiness is for anyone to read, so it leaves the store's own words to the log.
func readiness(ctx context.Context, health *location.Health, d dispatcher) error {
	if ctx.Err() != nil {
		return errors.New("the server is draining")
	}
	if err := health.Err(); err != nil {
		return err
	}
	if d.Ready() != nil {
		return errors.New("the scheduler has not read the store yet, or cannot; the log says why")
	}
	if shared, ok := d.(*cluster.Dispatcher); ok {
		if err := shared.Connected(); err != nil {
			return fmt.Errorf("%w; reads are answered, and writes are stored and run later", err)
		}
	}
	return nil
}

// authenticator also issues the first token, unless the operator has set one.
func (a *app) authenticator(ctx context.Context, tokens *access.Tokens, issuers oidc.Config) (*access.Authenticator, error) {
	o := access.AuthenticatorOptions{AdminToken: a.getenv("NIGARI_ADMIN_TOKEN")}
	if len(issuers.Issuers) > 0 {
		verifier, err := oidc.NewVerifier(issuers, tokens, oidc.Options{})
		if err != nil {
			return nil, err
		}
		o.OIDC = verifier
	}
	if o.AdminToken == "" {
		secret, err := tokens.Bootstrap(ctx)
		if err != nil {
			return nil, fmt.Errorf("issuing the first token: %w", err)
		}
		if secret != "" {
			a.out.Say("The admin token is shown this once. Keep it, and issue others with `nigari token create`.\nNIGARI_TOKEN=%s", secret)
		}
	}
	return access.NewAuthenticator(tokens, o)
}

// keepHouse applies the retention that no run's end does.
func keepHouse(ctx context.Context, e *workspace.Engine, tokens *access.Tokens, logger *slog.Logger) {
	upkeep.Run(ctx, e.Store(), func(ctx context.Context) error {
		removed, err := e.Prune(ctx)
		sessions, sessionsErr := tokens.Prune(ctx)
		if err := errors.Join(err, sessionsErr); err != nil {
			return err
		}
		logger.Info("pruned the store", "removed", removed+sessions)
		return nil
	}, logger)
}
