package state_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func TestLockNamesItsHolderAndIsIdempotent(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	s := w.open()
	info := state.LockInfo{ID: "id", Who: "ann", Operation: "apply", Info: "why", Since: time.Unix(1e9, 0)}
	for range 2 {
		must(t, second(s.Lock(ctx, "a", info)))
	}
	w.advance(1000 * time.Hour)
	for _, err := range []error{second(w.open().Lock(ctx, "a", state.LockInfo{})), second(s.Put(ctx, "a", state.Change{State: doc(1)})), s.Break(ctx, "a", "other")} {
		if diff := cmp.Diff(info, as[*state.LockedError](t, err).Holder); diff != "" {
			t.Error(diff)
		}
	}
	if r := get(t, s, "a"); r.Version != 0 || r.State != nil || r.Lock.ID != "id" {
		t.Errorf("a record that is only locked is %+v", r)
	}
	is(t, second(s.Held(ctx, "a", "other")), state.ErrLockLost)
	l, err := w.open().Held(ctx, "a", "id")
	must(t, err)
	must(t, l.Unlock(ctx))
	must(t, l.Unlock(ctx))
	is(t, l.Write(ctx, state.Change{State: doc(1)}), state.ErrLockLost)
	is(t, second(s.Get(ctx, "a")), state.ErrNotFound)
}

func TestFormerHolderCannotWrite(t *testing.T) {
	ctx := t.Context()
	for name, dispossess := range map[string]func(*state.Store, string) error{
		"taken over": func(s *state.Store, _ string) error { return second(s.Lock(ctx, "a", state.LockInfo{})) },
		"written to": func(s *state.Store, _ string) error { return second(s.Put(ctx, "a", state.Change{})) },
		"broken":     func(s *state.Store, id string) error { return s.Break(ctx, "a", id) },
		"broken and taken with the same ID": func(s *state.Store, id string) error {
			return errors.Join(s.Break(ctx, "a", id), second(s.Lock(ctx, "a", state.LockInfo{ID: id})))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorldWithStore(t)
			l := lock(t, w.open(), time.Minute)
			// It happens at the last moment: the holder's request is on its way.
			w.once("create", ",log/", func() {
				w.advance(time.Minute)
				must(t, dispossess(w.open(), l.Info().ID))
			})
			err := l.Write(ctx, state.Change{State: doc(2)})
			if is(t, err, state.ErrLockLost); errors.Is(err, state.ErrUncertain) {
				t.Errorf("it is unsure: %v", err)
			}
			is(t, l.Renew(ctx), state.ErrLockLost)
			is(t, l.Unlock(ctx), state.ErrLockLost)
			holds(t, w.open(), doc(1))
			if bodies := w.names("records/a,data/"); len(bodies) != 1 {
				t.Errorf("it left %v", bodies)
			}
		})
	}
}

func TestExpiredLockThatNobodyTookStillWrites(t *testing.T) {
	w := newWorldWithStore(t)
	s := w.open()
	l := lock(t, s, time.Minute)
	if w.advance(time.Hour); get(t, s, "a").Lock != nil {
		t.Error("an expired lock is shown")
	}
	must(t, l.Write(t.Context(), state.Change{State: doc(2)}))
	if get(t, s, "a").Lock == nil {
		t.Error("the write did not renew the lease")
	}
}

func TestRefusedReleaseKeepsTheLock(t *testing.T) {
	l := lock(t, newWorldWithStore(t).open(), 0)
	is(t, l.Release(t.Context(), state.Change{State: doc(0)}), state.ErrStale)
	must(t, l.Release(t.Context(), state.Change{State: doc(2)}))
}

func TestLostAnswerIsNotAConflict(t *testing.T) {
	for _, answer := range []error{state.ErrExists, errFault} {
		w := newWorld(t)
		s := w.open()
		w.on(func(op, _ string) error {
			if op == "created" {
				return answer
			}
			return nil
		})
		if errors.Is(answer, state.ErrExists) {
			must(t, s.PutBlob(t.Context(), "b", strings.NewReader("mine")))
		} else {
			_, _ = s.Put(t.Context(), "a", state.Change{State: doc(0)}) // its index entry is all that it stores
		}
		if r := put(t, s, "a", state.Change{State: doc(1), IfVersion: new(int64(0))}); r.Version != 1 {
			t.Errorf("the write became version %d", r.Version)
		}
		must(t, lock(t, s, 0).Release(t.Context(), state.Change{State: doc(2)}))
		w.sound()
	}
}

func TestCrashAtAnyRequestLeavesAllOrNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large := strings.Repeat("a", 40<<10)
		for n, done := int64(0), false; !done; n++ {
			w := newWorldWithStore(t)
			s := w.open()
			w.crashAfter(n)
			_, err := s.Put(t.Context(), "a", state.Change{State: doc(2), Parts: parts("p", large)})
			w.on(nil)
			r := get(t, w.open(), "a")
			stored := r.State.Serial == 2
			if done = err == nil; stored != (part(t, r, "p") == large) || stored != done && !errors.Is(err, state.ErrUncertain) {
				t.Errorf("after %d requests: stored is %t, with error %v", n, stored, err)
			}
			w.sound()
		}
	})
}

func TestInterruptDoesNotOrphanALock(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.once("created", ",log/", cancel)
	l, err := s.Lock(ctx, "a", state.LockInfo{})
	must(t, err)
	must(t, l.Unlock(t.Context()))
}

func TestLockIsSafeForConcurrentUse(t *testing.T) {
	l := lock(t, newWorld(t).open(), time.Minute)
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			if err := errors.Join(l.Write(t.Context(), state.Change{Parts: parts(fmt.Sprint(i), "")}), l.Renew(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); len(l.Record().Parts()) != 20 {
		t.Errorf("it has parts %v", l.Record().Parts())
	}
}

func TestKeep(t *testing.T) {
	type keeping struct {
		*world
		store  *state.Store
		lock   *state.Lock
		held   context.Context
		cancel func()
	}
	run := func(name string, lease time.Duration, test func(*testing.T, keeping)) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				k := keeping{world: newWorld(t)}
				var err error
				k.store, err = state.Open(t.Context(), k.world, state.Options{Create: true})
				must(t, err)
				k.lock = lock(t, k.store, lease)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				held, stop := k.lock.Keep(ctx)
				defer stop()
				k.held, k.cancel = held, cancel
				test(t, k)
			})
		})
	}
	run("outlasts the lease and an interrupt", time.Minute, func(t *testing.T, k keeping) {
		time.Sleep(10 * time.Minute)
		must(t, k.held.Err())
		k.cancel()
		time.Sleep(10 * time.Minute)
		isA[*state.LockedError](t, second(k.store.Lock(t.Context(), "a", state.LockInfo{})))
	})
	run("renews during a slow upload", time.Minute, func(t *testing.T, k keeping) {
		k.once("create", ",data/", func() { time.Sleep(10 * time.Minute) })
		must(t, k.lock.Write(k.held, state.Change{State: doc(1)}))
	})
	run("rides out a short fault", time.Minute, func(t *testing.T, k keeping) {
		k.crashAfter(0)
		time.Sleep(45 * time.Second)
		k.on(nil)
		time.Sleep(time.Hour)
		must(t, k.held.Err())
	})
	run("ends with the lease when the storage hangs", time.Minute, func(t *testing.T, k keeping) {
		start := time.Now()
		k.once("create", ",log/", func() { time.Sleep(time.Hour) })
		<-k.held.Done()
		if is(t, context.Cause(k.held), state.ErrLockLost); time.Since(start) != time.Minute {
			t.Errorf("it ended after %s", time.Since(start))
		}
		must(t, k.lock.Write(t.Context(), state.Change{State: doc(1)}))
	})
	run("is quiet after an unlock", time.Minute, func(t *testing.T, k keeping) {
		must(t, k.lock.Unlock(t.Context()))
		time.Sleep(time.Hour)
		must(t, k.held.Err())
	})
	for _, lease := range []time.Duration{0, time.Minute} {
		run(fmt.Sprint("notices a break with a lease of ", lease), lease, func(t *testing.T, k keeping) {
			must(t, k.store.Break(t.Context(), "a", k.lock.Info().ID))
			time.Sleep(30 * time.Second)
			is(t, context.Cause(k.held), state.ErrLockLost)
		})
	}
}
