package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/cluster"
	"github.com/nigari-dev/nigari/adapters/runner/internal/metrics"
	"github.com/nigari-dev/nigari/adapters/runner/internal/watched"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/state"
)

// workerFlags are the settings of worker alone.
type workerFlags struct {
	temporal temporalFlags
	machineFlags
	reportFlags
	listen string
	drain  time.Duration
}

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the Workspaces that servers schedule through Temporal",
		Long: `Run the Workspaces that ` + "`nigari serve --temporal`" + ` schedules, on the same store. With --pool it
runs those that name the pool in spec.pool, and no others. Without, it runs those that name none.

On SIGTERM no new run starts, and those in progress get --drain-timeout to finish.`,
		Example: `  nigari worker --temporal temporal.internal:7233 --store s3://acme-nigari/prod
  nigari worker --temporal temporal.internal:7233 --store s3://acme-nigari/prod --pool private-net`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var f workerFlags
	flags := cmd.Flags()
	f.temporal.declare(flags)
	f.machineFlags.declare(flags)
	f.reportFlags.declare(flags)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8081", "the `ADDRESS` of /healthz, /readyz and /metrics, which need no token")
	flags.DurationVar(&f.drain, "drain-timeout", 5*time.Minute, "how long runs may go on after SIGTERM, until they are interrupted")
	flags.VisitAll(bindVariable)
	a.settings.declareParallelism(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case f.temporal.address == "":
			return usageError(cmd, errors.New("--temporal is missing"))
		case cmd.Flags().Changed("server"):
			return usageError(cmd, errors.New("a worker needs --store, and talks to no server"))
		}
		return a.work(cmd.Context(), f)
	}
	return cmd
}

func (a *app) work(ctx context.Context, f workerFlags) error {
	reconciler := watched.Engine{Logger: f.logger(a.process.Stderr), Metrics: metrics.New()}
	logger := reconciler.Logger
	broker, err := a.dialTemporal(f.temporal, logger)
	if err != nil {
		return err
	}
	defer broker.Close()
	if reconciler.Webhooks, err = f.webhooks(a.getenv, reconciler); err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}

	o := a.options()
	o.InheritEnv, o.Logger = false, logger
	if err := f.configure(ctx, &o, f.temporal.keyFile); err != nil {
		return err
	}
	o.PoolsOnly = len(o.Pools) > 0
	e, err := a.openEngine(ctx, o)
	if errors.Is(err, state.ErrNoStore) {
		return fmt.Errorf("there is no store at %s; name the servers' with --store, and start one of them first", location.Shown(o.Store))
	} else if err != nil {
		return explainStore(o.Store, err)
	}
	defer e.Close()
	defer keepRescuing(e.Engine, logger)()
	reconciler.Engine = e.Engine

	_, directory := location.Path(o.Store)
	w := cluster.NewWorker(cluster.WorkerOptions{
		Broker: broker, Engine: e.Engine, Reconcile: reconciler.Reconcile,
		Host: host, Version: a.version(), Pools: o.Pools, Parallelism: o.Parallelism, SpareSlots: o.SpareSlots, Lease: o.Lease,
		OneHost: directory, Drain: f.drain, Logger: logger,
	})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	health := location.NewHealth(e.Store(), logger)
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go health.Watch(watching)
	probes := &http.Server{Handler: workerProbes(ctx, w, health, reconciler.Metrics), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer probes.Close()
	go func() { _ = probes.Serve(listener) }() // it ends with Close
	logger.Info("working", "url", "http://"+listener.Addr().String(), "pools", o.Pools, "version", a.version())

	err = w.Run(ctx)
	if reconciler.Webhooks != nil {
		last, giveUp := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer giveUp()
		reconciler.Webhooks.Close(last)
	}
	logger.Info("stopped")
	return explainStore(o.Store, err)
}

// workerProbes serves a worker's health and metrics. It drains once ctx ends.
func workerProbes(ctx context.Context, worker *cluster.Worker, health *location.Health, m *metrics.Metrics) http.Handler {
	m.Running(worker.Running)
	m.ByPool("nigari_pool_backlog", "Workspaces that Temporal holds for a free worker of the pool.", func() map[string]int {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		return worker.Backlog(ctx)
	})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", m)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if ctx.Err() != nil {
			http.Error(w, "the worker is draining", http.StatusServiceUnavailable)
		} else if err := cmp.Or(health.Err(), worker.Ready()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
