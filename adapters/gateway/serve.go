package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/gateway/internal/config"
	"github.com/nigari-dev/nigari/adapters/gateway/internal/service"
	"github.com/nigari-dev/nigari/adapters/gateway/internal/web"
	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/tofu/install"
)

type serving struct {
	Process
	sources
	storage
	listening   listen.Flags
	oidcFile    string
	noAuth      bool
	maxRequests int
	maxBody     int64
	grace       time.Duration
	logLevel    string

	log     *slog.Logger
	metrics *web.Metrics
}

func (p Process) serveCommand() *cobra.Command {
	s := &serving{Process: p}
	cmd := &cobra.Command{
		Use: "serve (--config FILE... | --provider SOURCE)", Short: "Serve providers until interrupted",
		RunE: func(cmd *cobra.Command, args []string) error { return s.serve(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	s.sources.addFlags(cmd)
	s.storage.addFlags(flags)
	s.listening.Declare(flags)
	flags.StringVar(&s.oidcFile, "oidc", "", "a `FILE` of the OIDC issuers whose tokens are accepted")
	flags.BoolVar(&s.noAuth, "no-auth", false, "let every caller do everything; only on loopback")
	flags.IntVar(&s.maxRequests, "max-requests", 256, "the most requests in progress, and the most changes for each provider")
	flags.Int64Var(&s.maxBody, "max-body", 1<<20, "the most `BYTES` of a request's body")
	flags.DurationVar(&s.grace, "shutdown-timeout", 10*time.Minute, "how long changes may go on after a signal, before they are interrupted")
	flags.StringVar(&s.logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}

func (s *serving) serve(ctx context.Context, args []string) error {
	var level slog.Level
	switch {
	case level.UnmarshalText([]byte(s.logLevel)) != nil:
		return errors.New("--log-level must be debug, info, warn or error")
	case s.maxRequests < 1 || s.maxBody < 1:
		return errors.New("--max-requests and --max-body must be positive")
	case s.noAuth && !plainhttp.Loopback(s.listening.Address):
		return fmt.Errorf("--no-auth is only for loopback, and %s is beyond it", s.listening.Address)
	case s.noAuth && s.oidcFile != "":
		return errors.New("--oidc cannot go with --no-auth")
	}
	s.log = outage.Logger(slog.New(slog.NewTextHandler(s.Stderr, &slog.HandlerOptions{Level: level})))
	s.metrics = web.NewMetrics()
	files, err := s.read(args)
	if err != nil {
		return err
	}
	listener, url, err := s.listening.Open(ctx, s.log)
	if err != nil {
		return err
	}
	defer listener.Close()
	installer := s.installer(s.sources, s.log)
	defer installer.Close()
	options := web.Options{Metrics: s.metrics, MaxRequests: s.maxRequests, MaxBody: s.maxBody, Log: s.log}
	for _, file := range files {
		one, err := s.newService(ctx, installer, file)
		if err != nil {
			return err
		}
		defer one.Pool.Close()
		options.Services = append(options.Services, one)
	}
	// The store comes last, so that a mistake in a file leaves none behind.
	kept, err := s.keep(ctx, s.log)
	if err != nil {
		return err
	}
	defer kept.close()
	for _, one := range options.Services {
		one.Records, one.Audit = kept.records, kept.audit
	}
	options.Healthy = kept.health.Err
	if !s.noAuth {
		if options.Authenticator, err = s.authenticator(kept.tokens); err != nil {
			return err
		}
	}
	handler, err := web.New(options)
	if err != nil {
		return err
	}
	if err := s.bootstrap(ctx, kept.tokens); err != nil {
		return err
	}
	fmt.Fprintf(s.Stdout, "Listening on %s; try it at /-/docs\n", url)
	return s.run(ctx, listener, handler, options.Services, kept)
}

func (s *serving) newService(ctx context.Context, installer *install.Installer, file *config.File) (*service.Service, error) {
	api, binary, err := describe(ctx, installer, file)
	if err != nil {
		return nil, err
	}
	processes, err := s.newPool(ctx, api, binary, func(event string) {
		s.metrics.Process(api.Name, event)
		s.log.Debug("process", "provider", api.Name, "event", event)
	})
	if err != nil {
		return nil, err
	}
	log := s.log.With("provider", api.Name)
	return service.New(service.Options{
		API: api, Pool: processes, Log: log, MaxChanges: s.maxRequests,
		Observe: func(r service.Request, status int, took time.Duration) {
			s.metrics.Request(api.Name, r, status, took)
			log.Info("request", "who", r.Who.Name, "action", r.Action, "type", r.Type.Name,
				"namespace", fmt.Sprintf("%.128s", r.Namespace), "dryRun", r.DryRun, "status", status, "took", took)
		},
	}), nil
}

func (s *serving) run(ctx context.Context, listener net.Listener, handler http.Handler, services []*service.Service, kept *kept) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	for _, one := range services {
		server.WriteTimeout = max(server.WriteTimeout, time.Duration(one.API.File.Provider.Timeout)+2*time.Minute)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var background sync.WaitGroup
	var failure error
	background.Go(func() { kept.prune(ctx) })
	background.Go(func() { kept.health.Watch(ctx) })
	background.Go(func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failure = err
		}
	})
	<-ctx.Done()

	s.log.Info("stopping once the changes in progress are recorded")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.grace)
	defer cancel()
	late := server.Shutdown(grace)
	for _, one := range services {
		background.Go(func() { one.Close(grace) })
	}
	background.Wait()
	if late != nil {
		s.log.Warn("requests were interrupted", "after", s.grace)
	}
	return errors.Join(failure, server.Close())
}
