package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/internal/telemetry"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/listen"
	"github.com/nigari-dev/nigari/internal/outage"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/tofu/gateway"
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
	log := outage.Logger(slog.New(slog.NewTextHandler(s.Stderr, &slog.HandlerOptions{Level: level})))
	named, err := s.with(args, s.Env)
	if err != nil {
		return err
	}
	listener, url, err := s.listening.Open(ctx, log)
	if err != nil {
		return err
	}
	defer listener.Close()
	tracing, stopTracing, err := telemetry.Start(ctx, "nigari-gateway", s.getenv)
	if err != nil {
		log.Warn(err.Error())
	}
	defer stopTracing()
	g, err := gateway.New(ctx, gateway.Options{Sources: named, MaxRequests: s.maxRequests, MaxBody: s.maxBody, Logger: log, TracerProvider: tracing})
	if err != nil {
		return err
	}
	defer g.Close(ctx)

	// The store comes last, so that a mistake in a file leaves none behind.
	place := s.storage
	if s.store == noStore {
		place = storage{store: "mem://"} // for the first token
	}
	store, closer, err := place.openStore(ctx, true)
	if err != nil {
		return err
	}
	defer closer.Close()
	tokens := access.NewTokens(store, access.Options{})
	callers := gateway.Access{Store: store, Stateless: s.store == noStore, NoAuth: s.noAuth}
	if !s.noAuth {
		if callers.Authenticator, err = s.authenticator(tokens); err != nil {
			return err
		}
	}
	handler, err := g.Handler(callers)
	if err != nil {
		return err
	}
	if err := s.bootstrap(ctx, tokens); err != nil {
		return err
	}
	fmt.Fprintf(s.Stdout, "Listening on %s; try it at /-/docs\n", url)
	return s.run(ctx, listener, handler, g, log)
}

func (s *serving) run(ctx context.Context, listener net.Listener, handler http.Handler, g *gateway.Gateway, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		WriteTimeout: g.Timeout() + 2*time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var failure error
	select {
	case failure = <-failed:
	case <-ctx.Done():
	}

	log.Info("stopping once the changes in progress are recorded")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.grace)
	defer cancel()
	late := server.Shutdown(grace)
	g.Close(grace)
	if late != nil {
		log.Warn("requests were interrupted", "after", s.grace)
	}
	return errors.Join(failure, server.Close())
}
