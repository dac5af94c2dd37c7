package workspace_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// fullDisk is a store and a machine that keep nothing more while it is full.
type fullDisk struct {
	state.Backend
	machine workspace.Executor
	full    atomic.Bool
}

func (d *fullDisk) Create(ctx context.Context, name string, content io.Reader) error {
	if d.full.Load() {
		return syscall.ENOSPC
	}
	return d.Backend.Create(ctx, name, content)
}

func (d *fullDisk) Claim(ctx context.Context, name string) (workspace.Site, error) {
	site, err := d.machine.Claim(ctx, name)
	return forgetfulSite{site}, err
}

// forgetfulSite has a leftover's state only until it is released.
type forgetfulSite struct{ workspace.Site }

func (s forgetfulSite) Leftover() (*workspace.Leftover, error) {
	left, err := s.Site.Leftover()
	if left != nil {
		left.InMemory = left.State != nil
	}
	return left, err
}

func (s forgetfulSite) Release() {
	if left, _ := s.Site.Leftover(); left != nil {
		*left = workspace.Leftover{RunID: left.RunID}
	}
	s.Site.Release()
}

// fillingEngine returns an engine whose disk fills up during its first apply.
func (w *world) fillingEngine() (*workspace.Engine, *fullDisk) {
	d := &fullDisk{Backend: w.backend}
	w.onApply = func(workspace.Job, change) { d.full.Store(len(w.applied) == 0) }
	return w.engineOn(d, func(o *workspace.Options) { d.machine, o.Executor = o.Executor, d }), d
}

func TestStateInMemoryIsStoredOnceThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, disk := newWorld(t).fillingEngine()
		time.AfterFunc(30*time.Second, func() { disk.full.Store(false) })
		report := apply(t, e, "a:Failed/ApplyFailed", ws("a", ""))
		expect(t, strings.Contains(strings.Join(report[0].Warnings, ""), "rescued"), true)
		expect(t, len(e.Unstored()), 0)
		apply(t, e, "a:NoChanges", ws("a", ""))
	})
}

func TestStateThatStaysInMemoryReachesTheCallerAsDataAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		e, _ := w.fillingEngine()
		report := apply(t, e, "a:Failed", ws("a", "vars: {size: only-in-the-state}"))
		held := e.Unstored()
		expect(t, len(held) == 1 && held[0].Key == key("a") && errors.Is(held[0], syscall.ENOSPC), true)
		expect(t, strings.Contains(string(held[0].State), "only-in-the-state"), true)
		told := string(must(json.Marshal([]any{report, held, held[0].Error()})))
		if !strings.Contains(told, "only in the memory") || strings.Contains(told, "it is kept") || strings.Contains(told, "lineage") || strings.Contains(told, "State") {
			t.Errorf("the caller is told %s", told)
		}

		w.advance(2 * time.Hour) // past the lease
		other := w.engine()
		expect(t, other.PushState(t.Context(), key("a"), held[0].State, false, workspace.Caller{}), nil)
		tick(t, other, "a", "NoChanges")
	})
}

func TestEngineStoresWhatItHoldsBeforeAnythingElse(t *testing.T) {
	for name, then := range map[string]func(*testing.T, *workspace.Engine){
		"Rescue": func(t *testing.T, e *workspace.Engine) {
			expect(t, len(must(e.Rescue(t.Context(), workspace.Caller{}))), 1)
		},
		"a run": func(t *testing.T, e *workspace.Engine) { tick(t, e, "a", "NoChanges") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e, disk := newWorld(t).fillingEngine()
				apply(t, e, "a:Failed", ws("a", ""))
				want := e.Unstored()[0].State
				_, err := e.Rescue(t.Context(), workspace.Caller{})
				expect(t, errors.Is(err, syscall.ENOSPC) && len(e.Unstored()) == 1, true)

				disk.full.Store(false)
				then(t, e)
				expect(t, len(e.Unstored()), 0)
				expect(t, string(must(e.PullState(t.Context(), key("a"), 0))), string(want))
				expect(t, statusOf(t, e, "a").Is(manifest.StateUncertain), false)
			})
		})
	}
}

func TestHeldStateThatComesAfterANewerOneIsKeptAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		e, disk := w.fillingEngine()
		apply(t, e, "a:Failed", ws("a", ""))
		w.advance(2 * time.Hour)
		other := w.engine()
		apply(t, other, "a:Waiting/AwaitingApproval", ws("a", "vars: {size: 2}"))
		expect(t, approveAs(t, other, "a", workspace.Caller{}), "a:Applied")

		disk.full.Store(false)
		must(e.Rescue(t.Context(), workspace.Caller{}))
		expect(t, len(e.Unstored()), 0)
		expect(t, must(e.StateHistory(t.Context(), key("a")))[0].Side, true)
	})
}
