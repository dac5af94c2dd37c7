package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// requestMetrics serves a registry, and counts the API's answers in it. No label names a tenant or
// a Workspace, so the figures need no permission.
type requestMetrics struct {
	http.Handler
	count *prometheus.CounterVec
	time  *prometheus.HistogramVec
}

func newRequestMetrics(registry *prometheus.Registry) requestMetrics {
	add := promauto.With(registry)
	return requestMetrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		count:   add.NewCounterVec(prometheus.CounterOpts{Name: "nigari_requests_total", Help: "API requests."}, []string{"operation", "status"}),
		time: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nigari_request_duration_seconds", Help: "How long API requests took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"operation"}),
	}
}

func (m requestMetrics) observe(operation string, status int, d time.Duration) {
	m.count.WithLabelValues(operation, strconv.Itoa(status)).Inc()
	m.time.WithLabelValues(operation).Observe(d.Seconds())
}
