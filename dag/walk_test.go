package dag_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/dag"
)

var errBroken = errors.New("broken")

func walkError[K comparable](t rapid.TB, err error) *dag.WalkError[K] {
	t.Helper()
	report, ok := errors.AsType[*dag.WalkError[K]](err)
	if !ok {
		t.Fatalf("got %v, want a WalkError", err)
	}
	return report
}

func nodesOf[K comparable](list []dag.NodeError[K]) (nodes []K) {
	for _, entry := range list {
		nodes = append(nodes, entry.Node)
	}
	return nodes
}

func TestWalkVisitsAllThatNoFailureOrCycleBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, m := drawGraph(t)
		limit := rapid.IntRange(0, 4).Draw(t, "limit")
		broken := rapid.SliceOfN(rapid.IntRange(0, 14), 0, 3).Draw(t, "broken")
		var mu sync.Mutex
		var visited []int
		err := g.Walk(context.Background(), limit, func(_ context.Context, n int) error {
			runtime.Gosched()
			mu.Lock()
			defer mu.Unlock()
			visited = append(visited, n)
			if slices.Contains(broken, n) {
				return errBroken
			}
			return nil
		})

		obstacles := append(m.onCycles(), broken...)
		skipped := m.where(func(n int) bool {
			return slices.ContainsFunc(obstacles, func(o int) bool { return m.dependsOn(n, o) })
		})
		want := slices.DeleteFunc(m.order(), func(n int) bool { return slices.Contains(skipped, n) })
		same(t, "visited", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(visited)))
		if limit == 1 {
			same(t, "order", want, visited)
		}
		for i, n := range visited {
			if slices.ContainsFunc(m.parents(n), func(p int) bool { return !slices.Contains(visited[:i], p) }) {
				t.Fatalf("%d ran before a parent in %v", n, visited)
			}
		}

		failed := m.where(func(n int) bool { return slices.Contains(broken, n) && slices.Contains(want, n) })
		if failed == nil && skipped == nil && err == nil {
			return
		}
		report := walkError[int](t, err)
		same(t, "failed", failed, nodesOf(report.Failed))
		same(t, "skipped", skipped, nodesOf(report.Skipped))
		if errors.Is(err, errBroken) != (failed != nil) {
			t.Fatalf("%v does not match its failures %v", err, failed)
		}
		for _, skip := range report.Skipped {
			first := slices.IndexFunc(failed, func(f int) bool { return m.dependsOn(skip.Node, f) })
			blocked, isBlocked := errors.AsType[*dag.BlockedError[int]](skip.Err)
			cycle, isCycle := errors.AsType[*dag.CycleError[int]](skip.Err)
			switch {
			case first >= 0 && isBlocked && blocked.Failed == failed[first]:
			case first < 0 && isCycle && m.dependsOn(skip.Node, cycle.Path[0]):
				m.checkCycle(t, cycle.Path[0], cycle.Path)
			default:
				t.Fatalf("%d is skipped for the wrong reason: %v", skip.Node, skip.Err)
			}
		}
	})
}

func TestWalkStartsANodeTheMomentItsParentsFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g dag.Graph[int]
		g.Add(1, 0)
		g.Add(2, 1)
		g.Add(4, 2, 3)
		takes := []time.Duration{1, 2, 4, 100, 1}
		began, starts := time.Now(), make([]time.Duration, 5)
		err := g.Walk(t.Context(), 2, func(_ context.Context, n int) error {
			starts[n] = time.Since(began)
			time.Sleep(takes[n])
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		same(t, "starts", []time.Duration{0, 1, 3, 0, 100}, starts)
	})
}

func TestWalkFillsItsLimitAndNoMore(t *testing.T) {
	for limit, want := range map[int][]time.Duration{1: {0, 1, 2, 3, 4, 5}, 2: {0, 1, 1, 2, 2, 3}, 0: {0, 1, 1, 1, 1, 1}} {
		synctest.Test(t, func(t *testing.T) {
			var g dag.Graph[int]
			for n := 1; n < len(want); n++ {
				g.Add(n, 0)
			}
			began, starts := time.Now(), make([]time.Duration, len(want))
			if err := g.Walk(t.Context(), limit, func(_ context.Context, n int) error {
				starts[n] = time.Since(began)
				time.Sleep(time.Nanosecond)
				return nil
			}); err != nil {
				t.Fatal(err)
			}
			same(t, "starts", want, starts)
		})
	}
}

func TestWalkCancelledWaitsForRunningNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g dag.Graph[string]
		g.Add("running")
		g.Add("child", "running")
		g.Add("queued")
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { cancel(errBroken) })
		began := time.Now()
		err := g.Walk(ctx, 1, func(ctx context.Context, _ string) error {
			<-ctx.Done()
			time.Sleep(time.Minute)
			return nil
		})
		if took := time.Since(began); took != time.Second+time.Minute {
			t.Errorf("returned after %v", took)
		}
		report := walkError[string](t, err)
		same(t, "failed", nil, nodesOf(report.Failed))
		same(t, "skipped", []string{"child", "queued"}, nodesOf(report.Skipped))
		if !errors.Is(err, context.Canceled) || !errors.Is(report.Skipped[0].Err, errBroken) {
			t.Errorf("%v hides the cancellation or its cause", err)
		}
	})
}

func TestWalkCancelledFailsOnlyIfANodeWasLeft(t *testing.T) {
	var g dag.Graph[int]
	g.Add(1)
	ctx, cancel := context.WithCancel(t.Context())
	visit := func(context.Context, int) error { cancel(); return nil }
	if err := g.Walk(ctx, 1, visit); err != nil {
		t.Errorf("cancelled during the last node: %v", err)
	}
	if err := g.Walk(ctx, 1, visit); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled before the first node: %v", err)
	}
}

func TestWalkSurvivesAVisitThatNeverReturns(t *testing.T) {
	for message, leave := range map[string]func(){
		"panic: broken":        func() { panic(errBroken) },
		"its goroutine exited": runtime.Goexit,
	} {
		synctest.Test(t, func(t *testing.T) {
			var g dag.Graph[string]
			g.Add("child", "bad")
			g.Add("other")
			var visited []string
			err := g.Walk(t.Context(), 1, func(_ context.Context, name string) error {
				if visited = append(visited, name); name == "bad" {
					leave()
				}
				return nil
			})
			same(t, "visited", []string{"bad", "other"}, visited)
			same(t, "skipped", []string{"child"}, nodesOf(walkError[string](t, err).Skipped))
			got, ok := errors.AsType[*dag.PanicError](err)
			if !ok || got.Error() != message || !strings.Contains(string(got.Stack), "walk_test.go") {
				t.Errorf("got %v, want %q with its stack", err, message)
			}
		})
	}
}
