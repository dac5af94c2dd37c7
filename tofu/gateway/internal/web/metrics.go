package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
)

// Metrics counts what a gateway does. No label holds what a caller chose, such as a namespace.
type Metrics struct {
	registry                  *prometheus.Registry
	requests, events, refused *prometheus.CounterVec
	durations                 *prometheus.HistogramVec
	processes                 *prometheus.GaugeVec
}

// NewMetrics returns metrics in a registry of their own.
func NewMetrics() *Metrics {
	const prefix = "nigari_gateway_"
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		requests: counter("requests_total", "Requests to a type, as REST or MCP.", "provider", "type", "action", "status"),
		events:   counter("process_events_total", "Starts of provider processes, failures to start, and stops by their reason.", "provider", "event"),
		refused:  counter("refused_total", "Requests refused before they were routed.", "reason"),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "request_seconds", Help: "Time to answer.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 11),
		}, []string{"provider", "action"}),
		processes: prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + "processes", Help: "Provider processes."}, []string{"provider"}),
	}
	m.registry.MustRegister(m.requests, m.events, m.refused, m.durations, m.processes,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Request counts one request.
func (m *Metrics) Request(provider string, r service.Request, status int, took time.Duration) {
	m.requests.WithLabelValues(provider, r.Type.Name, string(r.Action), strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(provider, string(r.Action)).Observe(took.Seconds())
}

// Process counts one event of a pool.
func (m *Metrics) Process(provider, event string) {
	m.events.WithLabelValues(provider, event).Inc()
	switch event {
	case "started":
		m.processes.WithLabelValues(provider).Inc()
	case "failed":
	default:
		m.processes.WithLabelValues(provider).Dec()
	}
}

func (m *Metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
