package queue_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("runs (-want +got):\n%s", diff)
	}
}

func TestEachDescendantRunsOnceAndAtOnceAfterItsParents(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			random, lines := rand.New(rand.NewPCG(seed, 0)), []string{"0"}
			for i := 1; i < 25; i++ {
				lines = append(lines, fmt.Sprint(i, random.IntN(i), random.IntN(i)))
			}
			m := newModel(lines...)
			if seed%2 == 0 { // as after a restart
				m.edit(outdated, "0")
			}
			m.schedule(t, queue.Options{Parallelism: 25})
			if seed%2 == 1 {
				m.write(due, "0")
			}
			if runs := m.after(25 * runTime); len(runs) != 25 {
				t.Fatalf("seed %d: runs: %v", seed, runs)
			}
			began := map[string]time.Time{}
			for _, s := range m.starts() {
				want := m.starts()[0].at
				for _, parent := range m.members[key(s.name)].Parents {
					if end := began[parent.Name].Add(runTime); end.After(want) {
						want = end
					}
				}
				if began[s.name] = s.at; !s.at.Equal(want) {
					t.Errorf("seed %d: %s started %v after its last parent ended", seed, s.name, s.at.Sub(want))
				}
			}
		})
	}
}

func TestPeopleGoFirstAndTakeTheirParentsAlong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("first", "timed", "edited", "parent", "asked parent").schedule(t, queue.Options{Parallelism: 1})
		m.write(due, "first")
		m.write(func(w *member) { w.NextRunAt = time.Now() }, "timed", "parent")
		m.write(due, "edited")
		m.write(requested, "asked")
		expect(t, m.after(time.Minute), "first", "parent", "asked", "edited", "timed")
	})
}

func TestNamespacesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		names := []string{"a/a1", "a/a2", "a/a3", "a/a4", "a/a5", "b/b1", "b/b2"}
		m := newModel(names...).schedule(t, queue.Options{Parallelism: 1})
		m.write(due, names...)
		if c := m.Census(); c.Total != 7 || c.Running != 1 || c.Queued != 6 {
			t.Errorf("census: %+v", c)
		}
		expect(t, m.after(2*time.Minute), "a1", "b1", "a2", "b2", "a3", "a4", "a5")
	})
}

func TestANamespaceWithNoRunStartsOneInASpareSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a/a1", "a/a2", "a/a3", "b/b1", "b/b2", "c/c1").schedule(t, queue.Options{Parallelism: 2, SpareSlots: 1})
		m.write(requested, "a/a1", "a/a2", "a/a3")
		m.write(due, "b/b1", "b/b2", "c/c1")
		expect(t, m.after(runTime/2), "a1", "a2", "b1")
	})
}

func TestMaxRunsHoldsOverAllPoolsAndFollowsTheNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a/a1", "a/a2", "a/a3", "b/b1")
		m.edit(func(w *member) { w.Pool = "private" }, "a/a2")
		m.schedule(t, queue.Options{Slots: func(string) fairshare.Slots { return fairshare.Slots{Common: 4, Spare: 4} }})
		m.limit("a", 1)
		m.write(due, "a/a1", "a/a2", "a/a3", "b/b1")
		expect(t, m.after(time.Second), "a1", "b1")
		expect(t, []string{m.Behind(key("a/a2"))}, "queued behind a1: its namespace has maxRuns: 1")
		m.limit("a", 2)
		if runs := m.after(time.Second); len(runs) != 3 {
			t.Errorf("runs: %v", runs)
		}
	})
}

func TestARequestThatWaitsIsToldOnceBehindWhat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a/first", "a/next", "a/child a/first", "b/stranger", "b/reader a/first", "b/unasked").schedule(t, queue.Options{Parallelism: 1})
		m.write(requested, "a/first", "a/next", "b/stranger")
		m.write(due, "b/unasked")
		m.write(requested, "a/child", "b/reader")
		m.after(runTime - time.Second)
		expect(t, []string{m.Behind(key("b/unasked")), m.Behind(key("a/first"))}, "queued for a free slot, behind 1 run of another namespace", "")
		m.stop()
		slices.Sort(m.told)
		expect(t, m.told,
			"child: queued behind first, which must go first",
			"next: queued for a free slot, behind first",
			"reader: queued behind a Workspace of another namespace, which must go first",
			"stranger: queued for a free slot, behind 1 run of another namespace")
	})
}

func TestChangesDuringARunBecomeOneMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a").schedule(t, queue.Options{})
		m.write(due, "a", "a", "a", "a")
		expect(t, m.after(runTime), "a", "a")
		expect(t, m.after(time.Hour), "a", "a")
	})
}

func TestACycleHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a b", "b a", "c b")
		m.edit(due, "a", "b", "c")
		if runs := m.schedule(t, queue.Options{}).after(time.Minute); len(runs) != 3 || runs[2] != "c" {
			t.Errorf("runs: %v", runs)
		}
	})
}

func TestDeletionGoesChildrenFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a", "b a", "c b")
		m.edit(func(w *member) { w.Due, w.Deleting = true, true }, "a", "b", "c")
		expect(t, m.schedule(t, queue.Options{}).after(time.Minute), "c", "b", "a")
		if c := m.Census(); c.Total != 0 {
			t.Errorf("census: %+v", c)
		}
	})
}

func TestIntervalsAreSpreadAndNeverEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		names, first := []string{"a", "b", "c", "d", "e", "f"}, time.Now().Add(10*time.Minute)
		m := newModel(names...)
		m.edit(func(w *member) { w.NextRunAt, w.interval = first, 10*time.Minute }, names...)
		expect(t, m.schedule(t, queue.Options{Parallelism: 6, Sweep: 24 * time.Hour}).after(10*time.Minute-1))
		if runs := m.after(time.Minute + 1); len(runs) != 6 || m.starts()[0].at.Equal(m.starts()[5].at) {
			t.Errorf("runs: %v", m.starts())
		}
		if runs := m.after(12 * time.Minute); len(runs) != 12 {
			t.Errorf("runs: %v", runs)
		}
	})
}

func TestAnotherProcessChangingASecretWakesItsUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, secret := newModel("user", "other"), workspace.Ref{Kind: manifest.KindSecret, Key: key("s")}
		m.edit(func(w *member) { w.Uses = append(w.Uses, secret) }, "user")
		m.schedule(t, queue.Options{})
		m.edit(func(w *member) { w.outdated, m.feed = true, []workspace.Ref{secret} }, "user", "other")
		expect(t, m.after(time.Second), "user")
	})
}

func TestTheSweepFindsWhatNobodyTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("plain", "reader")
		m.edit(func(w *member) { w.Uses = []workspace.Ref{{Kind: manifest.KindRemoteState, Key: key("r")}} }, "reader")
		m.schedule(t, queue.Options{}).edit(outdated, "plain", "reader")
		m.edit(func(*member) { m.members[key("new")] = &member{outdated: true} }, "plain")
		expect(t, m.after(2*time.Minute), "reader")
		expect(t, slices.Sorted(slices.Values(m.after(time.Hour))), "new", "plain", "reader")
	})
}

func TestOneThatStaysDueIsNotSpunOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel("a")
		m.edit(func(w *member) { w.Due, w.stuck = true, true }, "a")
		m.schedule(t, queue.Options{}).after(10 * time.Minute)
		m.mu.Lock()
		checks := m.checks
		m.mu.Unlock()
		if checks < 10 || checks > 20 {
			t.Errorf("%d checks in ten minutes", checks)
		}
		m.write(func(w *member) { w.stuck = false }, "a")
		expect(t, m.after(0), "a")
	})
}

func TestWorkResumesAfterAnOutageOfTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, outage := newModel("a", "b a").schedule(t, queue.Options{}), errors.New("outage")
		m.write(func(w *member) { w.Due, m.fault = true, outage }, "a")
		expect(t, m.after(5*time.Minute))
		if err := m.Ready(); !errors.Is(err, outage) {
			t.Errorf("Ready: %v", err)
		}
		m.edit(func(*member) { m.fault = nil }, "a")
		expect(t, m.after(2*time.Minute), "a", "b")
		if err := m.Ready(); err != nil {
			t.Errorf("Ready: %v", err)
		}
	})
}

func TestStoppingDrains(t *testing.T) {
	for drain, interrupted := range map[time.Duration]bool{time.Minute: false, time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			m := newModel("a", "b").schedule(t, queue.Options{Parallelism: 1, Drain: drain})
			m.write(due, "a", "b")
			m.stop()
			expect(t, m.after(0), "a")
			if s := m.starts()[0]; s.interrupted != interrupted || time.Since(s.at) != min(drain, runTime) {
				t.Errorf("with %v to drain: %+v, stopped after %v", drain, s, time.Since(s.at))
			}
		})
	}
}
