package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/tofu/gitops"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitea"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/github"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitlab"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/server"
)

// serveFlags are the settings of serve alone.
type serveFlags struct {
	listening listen.Flags
	reportFlags
	machineFlags
	issuing      issuerFlags
	temporal     temporalFlags
	oidcFile     string
	ssoFile      string
	limits       server.Limits
	drain, sweep time.Duration
}

func (a *setup) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the API, and run Workspaces when they are due",
		Long: `Serve the store's API, and run each Workspace when it is asked for, when an input changes
and on its refresh.interval. Its users need --server and NIGARI_TOKEN, and no OpenTofu.
With --temporal, ` + "`nigari worker`" + ` makes the runs.

NIGARI_ADMIN_TOKEN sets an admin's token. Without it, the first start prints one, once.
With --sso, people use ` + "`nigari login`" + `, and NIGARI_SSO_CLIENT_SECRET holds the client's secret.
On SIGTERM no new run starts, and those in progress get --drain-timeout to finish.`,
		Example: `  nigari serve --store s3://acme-nigari/prod
  nigari serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --oidc oidc.yaml`,
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var f serveFlags
	flags := cmd.Flags()
	f.listening.Declare(flags)
	f.reportFlags.declare(flags)
	f.machineFlags.declare(flags)
	f.issuing.declare(flags)
	f.temporal.declare(flags)
	flags.StringVar(&f.oidcFile, "oidc", "", "a `FILE` that says whose ID tokens are accepted, and for what")
	flags.StringVar(&f.ssoFile, "sso", "", "a `FILE` that names the provider through which people sign in, and their roles")
	flags.IntVar(&f.limits.Rate, "rate-limit", 1000, "allow each identity `N` requests a second")
	flags.IntVar(&f.limits.Connections, "max-connections", 4096, "allow `N` connections at once")
	flags.DurationVar(&f.drain, "drain-timeout", 5*time.Minute, "how long runs may go on after SIGTERM, until they are interrupted")
	flags.DurationVar(&f.sweep, "sweep-interval", time.Hour, "how often every Workspace is checked for a change that went unnoticed")
	flags.VisitAll(session.BindVariable)
	a.Settings.DeclareParallelism(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if f.limits.Rate < 1 || f.limits.Connections < 1 || f.sweep < time.Second {
			return session.UsageError(cmd, errors.New("--rate-limit and --max-connections must be at least 1, and --sweep-interval at least 1s"))
		}
		return a.serve(cmd.Context(), f)
	}
	return cmd
}

func (a *setup) serve(ctx context.Context, f serveFlags) error {
	logger, metrics := f.logger(a.Process.Stderr), processMetrics()
	webhooks, err := f.webhooks(a.Getenv, logger, metrics)
	if err != nil {
		return err
	}
	var issuers oidc.Config
	if f.oidcFile != "" {
		if issuers, err = oidc.ReadConfig(f.oidcFile); err != nil {
			return err
		}
	}
	openSSO, err := a.readSSO(f.ssoFile, f.publicURL)
	if err != nil {
		return err
	}
	listener, url, err := f.listening.Open(ctx, logger)
	if err != nil {
		return err
	}
	defer listener.Close()

	o := a.Options()
	sole, err := f.isolate(ctx, &o, logger, f.listening.KeyFile, f.temporal.keyFile)
	if err != nil {
		return err
	}
	scheduling := schedule.Options{Sweep: f.sweep, Drain: f.drain, Admit: sole.admit, Metrics: metrics, Logger: logger}
	if f.temporal.address != "" {
		if len(o.Pools) > 0 {
			return errors.New("with --temporal a server runs no pool; give --pool to `nigari worker`")
		}
		if scheduling.Broker, err = a.dialTemporal(f.temporal, logger); err != nil {
			return err
		}
		defer scheduling.Broker.Close()
		o.PoolsOnly = true
	}
	o.Create, o.InheritEnv, o.Logger = true, false, logger
	e, err := a.OpenEngine(ctx, o)
	if err != nil {
		return session.ExplainStore(o.Store, err)
	}
	defer e.Close()
	if err := sole.admitStored(ctx, e.Engine); err != nil {
		return err
	}

	people, err := openSSO(e.Store())
	if err != nil {
		return err
	}
	authenticator, err := a.authenticator(ctx, access.NewTokens(e.Store(), access.Options{}), issuers, people)
	if err != nil {
		return err
	}
	if err := f.issuing.start(ctx, e.Store(), f.publicURL, logger); err != nil {
		return err
	}
	mirrors := filepath.Join(a.CacheDir(), "mirrors") // where no isolated run can see them
	if err := os.MkdirAll(mirrors, 0o700); err != nil {
		return err
	}
	follower := gitops.New(e.Engine, gitops.Options{
		Forges:    map[string]forge.Driver{"gitea": gitea.Driver(), "github": github.Driver(), "gitlab": gitlab.Driver()},
		Person:    forgePerson(people),
		PublicURL: f.publicURL, Dir: mirrors, Env: o.Env, CAFiles: o.CAFiles, PlainHTTP: o.PlainHTTP, Admit: sole.admit, Logger: logger,
	})
	scheduler := schedule.New(e.Engine, scheduling)
	api, err := server.New(server.Options{
		Engine: e.Engine, Authenticator: authenticator, Scheduler: scheduler, Admit: sole.admit, Metrics: metrics, Logger: logger, Limits: f.limits,
		Repositories: follower, SSO: people, TracerProvider: a.Tracing,
	})
	if err != nil {
		return err
	}
	stopWebhooks, err := webhooks.Start(ctx, e.Engine)
	if err != nil {
		return err
	}
	logger.Info("serving", "url", url, "version", a.Version())

	// The API outlasts the runs, so that those who follow them see how they end.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer stopAnswering()
		var following sync.WaitGroup
		following.Go(func() { follower.Run(ctx) })
		scheduler.Run(ctx)
		following.Wait()
	}()
	err = api.Serve(answering, listener)
	stop()
	<-answering.Done()
	stopWebhooks()
	logger.Info("stopped")
	return err
}

// authenticator also issues the first token, unless the operator has set one.
func (a *setup) authenticator(ctx context.Context, tokens *access.Tokens, issuers oidc.Config, people *sso.People) (*access.Authenticator, error) {
	o := access.AuthenticatorOptions{AdminToken: a.Getenv("NIGARI_ADMIN_TOKEN")}
	if people != nil {
		o.People = people
	}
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
			a.Out.Say("The admin token is shown this once. Keep it, and issue others with `nigari token create`.\nNIGARI_TOKEN=%s", secret)
		}
	}
	return access.NewAuthenticator(tokens, o)
}
