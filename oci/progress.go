package oci

import (
	"io"
	"sync"
	"time"
)

const progressInterval = 100 * time.Millisecond

// Progress is the state of one push or pull.
type Progress struct {
	Reference   Reference
	Done, Total int64 // bytes; Done starts again if an upload is retried
}

// meter reports one transfer. An upload's attempts may overlap.
type meter struct {
	mu     sync.Mutex
	report func(Progress)
	state  Progress
	last   time.Time
}

func (r *repository) newMeter(total int64) *meter {
	m := &meter{report: r.client.options.Progress, state: Progress{Reference: r.ref, Total: total}}
	m.add(0)
	return m
}

func (m *meter) add(n int64) { m.update(func(done int64) int64 { return done + n }) }

func (m *meter) set(n int64) { m.update(func(int64) int64 { return n }) }

func (m *meter) update(next func(done int64) int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.state.Done
	m.state.Done = next(before)
	if ended := m.state.Done == m.state.Total; ended && before != m.state.Done || !ended && time.Since(m.last) >= progressInterval {
		m.last = time.Now()
		m.report(m.state)
	}
}

// meteredReader reports its position.
type meteredReader struct {
	r     io.Reader
	meter *meter
	done  int64
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.done += int64(n)
	r.meter.set(r.done)
	return n, err
}
