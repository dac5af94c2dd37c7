package state_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
)

// cost counts requests, each from a process that has only just opened the store.
type cost struct{ get, getAgain, readState, cycle int64 }

func measure(t testing.TB, w *world, serial int) cost {
	count := func(do func()) int64 {
		before := w.requests.Load()
		do()
		return w.requests.Load() - before
	}
	var c cost
	s := w.open()
	c.cycle = count(func() {
		l := lock(t, s, time.Minute)
		must(t, l.Write(t.Context(), state.Change{State: doc(serial), Parts: parts("status", "ready")}))
		must(t, l.Unlock(t.Context()))
	})
	s = w.open()
	var r *state.Record
	c.get = count(func() { part(t, get(t, s, "a"), "status") })
	c.getAgain = count(func() { r = get(t, s, "a") })
	c.readState = count(func() { must(t, second(r.ReadState(t.Context()))) })
	return c
}

func withVersions(t testing.TB, n int) *world {
	w := newWorld(t)
	s := w.open()
	for serial := range n {
		put(t, s, "a", state.Change{State: doc(serial)})
	}
	return w
}

func TestRequestsDoNotGrowWithHistory(t *testing.T) {
	for versions, want := range map[int]cost{0: {2, 1, 1, 11}, 1: {2, 1, 1, 9}, 1100: {2, 1, 1, 9}} {
		if got := measure(t, withVersions(t, versions), versions); got != want {
			t.Errorf("after %d versions: %+v; want %+v", versions, got, want)
		}
	}
}

func BenchmarkRequests(b *testing.B) {
	for _, versions := range []int{1, 10_000} {
		b.Run(fmt.Sprint("versions=", versions), func(b *testing.B) {
			w := withVersions(b, versions)
			var c cost
			for serial := versions; b.Loop(); serial++ {
				c = measure(b, w, serial)
			}
			b.ReportMetric(float64(c.get), "requests/get")
			b.ReportMetric(float64(c.getAgain), "requests/get-again")
			b.ReportMetric(float64(c.readState), "requests/read-state")
			b.ReportMetric(float64(c.cycle), "requests/lock-write-unlock")
		})
	}
}

func BenchmarkEveryMinuteForAYear(b *testing.B) {
	for b.Loop() {
		objects, size := rewrite(b, time.Minute, 365*24*time.Hour, 60)
		b.ReportMetric(float64(objects), "objects")
		b.ReportMetric(float64(size), "bytes")
	}
}
