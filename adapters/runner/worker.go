package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/schedule"
)

// workerFlags are the settings of worker alone.
type workerFlags struct {
	temporal temporalFlags
	machineFlags
	reportFlags
	listen string
	drain  time.Duration
}

func (a *setup) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the Workspaces that servers schedule through Temporal",
		Long: `Run the Workspaces that ` + "`nigari serve --temporal`" + ` schedules, on the same store. With --pool it
runs those that name the pool in spec.pool, and no others. Without, it runs those that name none.

On SIGTERM no new run starts, and those in progress get --drain-timeout to finish.`,
		Example: `  nigari worker --temporal temporal.internal:7233 --store s3://acme-nigari/prod
  nigari worker --temporal temporal.internal:7233 --store s3://acme-nigari/prod --pool private-net`,
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var f workerFlags
	flags := cmd.Flags()
	f.temporal.declare(flags)
	f.machineFlags.declare(flags)
	f.reportFlags.declare(flags)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8081", "the `ADDRESS` of /healthz, /readyz and /metrics, which need no token")
	flags.DurationVar(&f.drain, "drain-timeout", 5*time.Minute, "how long runs may go on after SIGTERM, until they are interrupted")
	flags.VisitAll(session.BindVariable)
	a.Settings.DeclareParallelism(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case f.temporal.address == "":
			return session.UsageError(cmd, errors.New("--temporal is missing"))
		case cmd.Flags().Changed("server"):
			return session.UsageError(cmd, errors.New("a worker needs --store, and talks to no server"))
		}
		return a.work(cmd.Context(), f)
	}
	return cmd
}

func (a *setup) work(ctx context.Context, f workerFlags) error {
	logger, metrics := f.logger(a.Process.Stderr), processMetrics()
	broker, err := a.dialTemporal(f.temporal, logger)
	if err != nil {
		return err
	}
	defer broker.Close()
	webhooks, err := f.webhooks(a.Getenv, logger, metrics)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}

	o := a.Options()
	o.InheritEnv, o.Logger = false, logger
	if err := f.configure(ctx, &o, f.temporal.keyFile); err != nil {
		return err
	}
	o.PoolsOnly = len(o.Pools) > 0
	e, err := a.OpenEngine(ctx, o)
	if errors.Is(err, state.ErrNoStore) {
		return fmt.Errorf("there is no store at %s; name the servers' with --store, and start one of them first", location.Shown(o.Store))
	} else if err != nil {
		return session.ExplainStore(o.Store, err)
	}
	defer e.Close()

	_, directory := location.Path(o.Store)
	w := schedule.NewWorker(e.Engine, schedule.WorkerOptions{
		Broker: broker, Host: host, Version: a.Version(), OneHost: directory, Drain: f.drain, Metrics: metrics, Logger: logger,
	})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	probes := &http.Server{Handler: workerProbes(w, metrics), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer probes.Close()
	go func() { _ = probes.Serve(listener) }() // it ends with Close
	stopWebhooks := func() {}
	if len(f.receivers) > 0 { // or else Notifications are left to the server, which knows its public URL
		if stopWebhooks, err = webhooks.Start(ctx, e.Engine); err != nil {
			return err
		}
	}
	logger.Info("working", "url", "http://"+listener.Addr().String(), "pools", o.Pools, "version", a.Version())

	err = w.Run(ctx)
	stopWebhooks()
	logger.Info("stopped")
	return session.ExplainStore(o.Store, err)
}

// workerProbes serves a worker's health and metrics.
func workerProbes(worker *schedule.Worker, metrics prometheus.Gatherer) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := worker.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
