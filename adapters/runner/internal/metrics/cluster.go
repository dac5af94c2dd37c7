package metrics

import "github.com/prometheus/client_golang/prometheus"

// ByPool adds a gauge with a value for each pool. That of the Workspaces that name none has an empty label.
func (m *Metrics) ByPool(name, help string, count func() map[string]int) {
	m.registry.MustRegister(poolGauge{prometheus.NewDesc(name, help, []string{"pool"}, nil), count})
}

// Running adds a worker's gauge of its runs.
func (m *Metrics) Running(count func() int) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "nigari_worker_running", Help: "Workspaces that this worker is reconciling."},
		func() float64 { return float64(count()) }))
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
