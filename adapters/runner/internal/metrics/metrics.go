// Package metrics counts what a server or a worker does, for Prometheus.
// No label names a tenant or a Workspace, so the figures need no permission.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/nigari-dev/nigari/adapters/runner/internal/scheduler"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Metrics is an [http.Handler] that serves what it was told.
type Metrics struct {
	http.Handler
	registry          *prometheus.Registry
	runs, requests    *prometheus.CounterVec
	webhooks          *prometheus.CounterVec
	runTime, lockWait prometheus.Histogram
	requestTime       *prometheus.HistogramVec
}

// New returns metrics with a registry of their own.
func New() *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	long := func(name, help string) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.25, 2, 15)})
	}
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		runs:     counter("nigari_runs_total", "Runs that ended in this process.", "outcome"),
		requests: counter("nigari_requests_total", "API requests.", "operation", "status"),
		webhooks: counter("nigari_webhooks_total", "Webhook deliveries that ended.", "delivered"),
		runTime:  long("nigari_run_duration_seconds", "How long runs took."),
		lockWait: long("nigari_lock_wait_seconds", "How long runs waited for another's lock."),
		requestTime: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nigari_request_duration_seconds", Help: "How long API requests took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"operation"}),
	}
	for _, outcome := range []workspace.Outcome{workspace.Applied, workspace.NoChanges, workspace.Drifted, workspace.Waiting, workspace.Failed} {
		m.runs.WithLabelValues(string(outcome)) // so that the first counts as an increase
	}
	m.registry.MustRegister(m.runs, m.requests, m.webhooks, m.runTime, m.lockWait, m.requestTime,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	return m
}

// Run counts a run that has ended.
func (m *Metrics) Run(r workspace.Result) {
	m.runs.WithLabelValues(string(r.Outcome)).Inc()
	m.runTime.Observe(r.Duration.Seconds())
}

// LockWait counts a wait for a lock.
func (m *Metrics) LockWait(d time.Duration) { m.lockWait.Observe(d.Seconds()) }

// Request counts an answer of the API.
func (m *Metrics) Request(operation string, status int, d time.Duration) {
	m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	m.requestTime.WithLabelValues(operation).Observe(d.Seconds())
}

// Webhook counts a delivery that has ended.
func (m *Metrics) Webhook(delivered bool) {
	m.webhooks.WithLabelValues(strconv.FormatBool(delivered)).Inc()
}

// Fleet adds the gauges of a scheduler's census.
func (m *Metrics) Fleet(count func() scheduler.Census) { m.registry.MustRegister(census(count)) }

type census func() scheduler.Census

func (c census) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, to) }

func (c census) Collect(to chan<- prometheus.Metric) {
	gauge := func(name, help string, labels prometheus.Labels, n int) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(n))
	}
	now := c()
	gauge("nigari_workspaces", "Workspaces in the store.", nil, now.Total)
	gauge("nigari_queue_depth", "Workspaces that wait for a slot or a parent.", nil, now.Queued)
	gauge("nigari_running", "Workspaces that are being reconciled.", nil, now.Running)
	for _, t := range []manifest.ConditionType{
		manifest.Ready, manifest.Drifted, manifest.AwaitingApproval, manifest.StateLocked, manifest.StateUncertain, manifest.UpdateAvailable,
	} {
		gauge("nigari_workspace_conditions", "Workspaces for which a condition is true.", prometheus.Labels{"condition": string(t)}, now.Conditions[t])
	}
}
