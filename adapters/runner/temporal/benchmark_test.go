//go:build unix

package temporal_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

var (
	fleetSize = flag.Int("fleet", 2000, "the Workspaces of BenchmarkWorkers")
	applyWait = flag.Duration("wait", 8*time.Second, "how long each of their applies waits")
)

// meter counts the requests that a bucket would get.
type meter struct {
	state.Backend
	lists, reads, writes, deletes atomic.Int64
}

func (m *meter) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	objects, err := m.Backend.List(ctx, prefix, after, limit)
	m.lists.Add(int64(1 + len(objects)/1000))
	return objects, err
}

func (m *meter) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	m.reads.Add(1)
	return m.Backend.Open(ctx, name)
}

func (m *meter) Create(ctx context.Context, name string, content io.Reader) error {
	m.writes.Add(1)
	return m.Backend.Create(ctx, name, content)
}

func (m *meter) Delete(ctx context.Context, name string) error {
	m.deletes.Add(1)
	return m.Backend.Delete(ctx, name)
}

// metered is a rig whose servers and workers are counted, and whose user is not.
type metered struct {
	*rig
	b       *testing.B
	meter   *meter
	visits  atomic.Int64
	ran     atomic.Int64
	actions int
}

func newMetered(b *testing.B, wait time.Duration) *metered {
	patience = time.Hour
	m := &metered{rig: newRig(b, testenv.Temporal(b, false).Address), b: b}
	m.meter = &meter{Backend: m.backend}
	m.backend = m.meter
	m.apply = func(context.Context, workspace.Job) error {
		time.Sleep(wait)
		return nil
	}
	return m
}

func (m *metered) workers(n, parallelism int) {
	for range n {
		o := m.workerOptions(parallelism)
		o.Broker = countingBroker{o.Broker, m}
		m.start(o)
	}
}

// countingBroker counts a worker's visits, and those that made a run.
type countingBroker struct {
	schedule.Broker
	*metered
}

func (b countingBroker) Serve(ctx context.Context, q schedule.Queue, s schedule.Service) error {
	visit := s.Visit
	s.Visit = func(key manifest.Key) (schedule.Visit, error) {
		v, err := visit(key)
		b.visits.Add(1)
		if v.Ran {
			b.ran.Add(1)
		}
		return v, err
	}
	return b.Broker.Serve(ctx, q, s)
}

func (m *metered) fleet(size int, fields string) {
	documents := make([]string, size)
	for i := range documents {
		documents[i] = ws(fmt.Sprintf("w%d", i), fields)
	}
	m.put(documents...)
}

func (m *metered) settle(d *schedule.Scheduler, counter *atomic.Int64, want int) {
	eventually(m, "the fleet has settled", func() bool {
		if counter.Load() < int64(want) {
			return false
		}
		census := d.Census()
		return census.Queued+census.Running == 0
	})
}

// report gives what was counted since the last, for each of n things. An action is a start of
// an execution, of an activity or of a timer, or a signal.
func (m *metered) report(n float64, thing string) {
	requests := []int64{m.meter.lists.Swap(0), m.meter.reads.Swap(0), m.meter.writes.Swap(0), m.meter.deletes.Swap(0)}
	for i, kind := range []string{"lists", "reads", "writes", "deletes"} {
		m.b.ReportMetric(float64(requests[i])/n, kind+"/"+thing)
	}
	actions := 0
	for _, h := range histories(m, m.address, "") {
		for _, event := range h.Events {
			switch event.EventType {
			case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED,
				enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, enums.EVENT_TYPE_TIMER_STARTED:
				actions++
			}
		}
	}
	m.b.ReportMetric(float64(actions-m.actions)/n, "actions/"+thing)
	m.actions = actions
}

// BenchmarkWorkers applies a fleet with one worker, and with four. No OpenTofu runs: an apply
// only waits, and the store is in memory. Temporal is real.
func BenchmarkWorkers(b *testing.B) {
	var alone time.Duration
	for _, workers := range []int{1, 4} {
		b.Run(fmt.Sprintf("executor=waits/workers=%d", workers), func(b *testing.B) {
			m := newMetered(b, *applyWait)
			m.fleet(*fleetSize, "")
			m.workers(workers, 16)
			b.ResetTimer()
			d, _ := m.server()
			m.settle(d, &m.ran, *fleetSize)
			b.StopTimer()
			if ran := m.ran.Load(); ran != int64(*fleetSize) {
				b.Fatalf("%d runs for %d Workspaces", ran, *fleetSize)
			}
			if workers == 1 {
				alone = b.Elapsed()
			} else if alone > 0 {
				b.ReportMetric(alone.Seconds()/b.Elapsed().Seconds(), "speed-up")
			}
			m.report(float64(*fleetSize), "run")
		})
	}
}

// BenchmarkCosts counts for one server and one worker, with an executor that does nothing.
// Each count includes what both ask while idle.
func BenchmarkCosts(b *testing.B) {
	const size = 50
	begin := func(b *testing.B, fields string) (*metered, *schedule.Scheduler, func()) {
		m := newMetered(b, 0)
		m.workers(1, 16)
		d, stop := m.server()
		m.fleet(size, fields)
		m.settle(d, &m.ran, size)
		return m, d, stop
	}
	b.Run("idle", func(b *testing.B) {
		m := newMetered(b, 0)
		m.workers(1, 16)
		m.server()
		m.report(1, "second")
		time.Sleep(time.Minute)
		m.report(60, "second")
	})
	b.Run("change", func(b *testing.B) {
		m, d, _ := begin(b, "refresh: {interval: 1h}")
		time.Sleep(5 * time.Second) // for the feed, and Temporal's list
		m.report(size, "run")
		m.fleet(size, "refresh: {interval: 1h}, vars: {v: 2}")
		m.settle(d, &m.ran, 2*size)
		time.Sleep(5 * time.Second)
		m.report(size, "run")
	})
	b.Run("refresh", func(b *testing.B) {
		m, d, _ := begin(b, "refresh: {interval: 2m}")
		time.Sleep(5 * time.Second)
		m.report(size, "run")
		m.settle(d, &m.ran, 2*size)
		time.Sleep(5 * time.Second)
		m.report(size, "run")
	})
	b.Run("sweep", func(b *testing.B) {
		m, _, stop := begin(b, "refresh: {interval: 1h}")
		stop()
		time.Sleep(25 * time.Second) // a new server reads the feed's last 20
		m.report(size, "check")
		m.visits.Store(0)
		d, _ := m.server()
		m.settle(d, &m.visits, size)
		time.Sleep(5 * time.Second)
		m.report(size, "check")
	})
}
