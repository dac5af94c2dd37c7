package schedule

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// metrics has no label that names a tenant or a Workspace, so the figures need no permission.
type metrics struct {
	registry          prometheus.Registerer
	runs              *prometheus.CounterVec
	runTime, lockWait prometheus.Histogram
}

func newMetrics(e *workspace.Engine, registry prometheus.Registerer) *metrics {
	if registry == nil {
		registry = prometheus.NewRegistry()
	}
	add := promauto.With(registry)
	long := func(name, help string) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.25, 2, 15)})
	}
	m := &metrics{
		registry: registry,
		runs:     add.NewCounterVec(prometheus.CounterOpts{Name: "nigari_runs_total", Help: "Runs that ended in this process."}, []string{"outcome"}),
		runTime:  long("nigari_run_duration_seconds", "How long runs took."),
		lockWait: long("nigari_lock_wait_seconds", "How long runs waited for another's lock."),
	}
	for _, outcome := range []workspace.Outcome{workspace.Applied, workspace.NoChanges, workspace.Drifted, workspace.Waiting, workspace.Failed} {
		m.runs.WithLabelValues(string(outcome)) // so that the first counts as an increase
	}
	transitions := add.NewCounterVec(prometheus.CounterOpts{Name: "nigari_transitions_total", Help: "Transitions that this process committed."}, []string{"type"})
	e.Listen(workspace.Listener{Happened: func(t workspace.Transition) { transitions.WithLabelValues(string(t.Type)).Inc() }})
	return m
}

func (m *metrics) addWorker(w *Worker) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "nigari_worker_running", Help: "Workspaces that this worker is reconciling."},
		func() float64 { return float64(w.Running()) }))
	m.addByPool("nigari_pool_backlog", "Workspaces that Temporal holds for a free worker of the pool.", func() map[string]int {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return w.Backlog(ctx)
	})
}

func (m *metrics) addDispatcher(d *dispatcher) {
	m.addByPool("nigari_pool_demand", "Workspaces of the pool that are queued or running, or have no worker.", func() map[string]int {
		demand := d.Census().Demand
		for pool := range d.Slots() {
			demand[pool] += 0 // so that an idle pool has a series
		}
		return demand
	})
	m.addByPool("nigari_pool_slots", "Runs that the pool's ready workers can make at once.", d.Slots)
}

// addByPool adds a gauge with a value for each pool. That of the Workspaces that name none has an empty label.
func (m *metrics) addByPool(name, help string, count func() map[string]int) {
	m.registry.MustRegister(poolGauge{prometheus.NewDesc(name, help, []string{"pool"}, nil), count})
}

type poolGauge struct {
	desc  *prometheus.Desc
	count func() map[string]int
}

func (g poolGauge) Describe(to chan<- *prometheus.Desc) { to <- g.desc }

func (g poolGauge) Collect(to chan<- prometheus.Metric) {
	for pool, n := range g.count() {
		to <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, float64(n), pool)
	}
}

func (m *metrics) addCensus(s *Scheduler) {
	m.registry.MustRegister(prometheus.CollectorFunc(func(to chan<- prometheus.Metric) {
		gauge := func(name, help string, labels prometheus.Labels, n int) {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(n))
		}
		now := s.Census()
		gauge("nigari_workspaces", "Workspaces in the store.", nil, now.Total)
		gauge("nigari_queue_depth", "Workspaces that wait for a slot or a parent.", nil, now.Queued)
		gauge("nigari_running", "Workspaces that are being reconciled.", nil, now.Running)
		for _, t := range []manifest.ConditionType{
			manifest.Ready, manifest.Drifted, manifest.AwaitingApproval, manifest.StateLocked, manifest.StateUncertain, manifest.UpdateAvailable,
		} {
			gauge("nigari_workspace_conditions", "Workspaces for which a condition is true.", prometheus.Labels{"condition": string(t)}, now.Conditions[t])
		}
	}))
}
