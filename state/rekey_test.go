package state_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

// plant puts the canary in every kind of place.
func plant(t *testing.T, s *state.Store) {
	ctx := t.Context()
	put(t, s, "a", state.Change{State: doc(0), Author: "canary", Parts: map[string][]byte{
		"canary": []byte("canary"), "large": bytes.Repeat([]byte("canary"), 6<<10),
	}})
	churn(t, s, 1, 2)
	put(t, s, "a", state.Change{State: doc(3)})
	must(t, second(s.PutSide(ctx, "a", state.Change{State: doc(9)})))
	l, err := s.Lock(ctx, "gone", state.LockInfo{Who: "canary"})
	must(t, err)
	must(t, l.Release(ctx, state.Change{State: doc(1), Delete: true}))
	must(t, s.PutBlob(ctx, "logs/1", strings.NewReader("canary")))
}

// contents returns all that can be read from a store.
func contents(t *testing.T, s *state.Store) []string {
	t.Helper()
	ctx := t.Context()
	all := []string{s.ID(), string(s.MAC([]byte("a")))}
	keys, err := s.Keys(ctx, "", "", 0)
	must(t, err)
	for _, key := range keys {
		if r, err := s.Get(ctx, key); !errors.Is(err, state.ErrNotFound) {
			must(t, err)
			data, err := r.ReadState(ctx)
			must(t, err)
			all = append(all, fmt.Sprint(key, r.Version, r.Time, r.State, string(data)))
			for _, name := range r.Parts() {
				all = append(all, name, part(t, r, name))
			}
		}
		history, err := s.History(ctx, key)
		must(t, err)
		for _, v := range history {
			data, err := s.ReadVersion(ctx, key, v.Version)
			must(t, err)
			all = append(all, fmt.Sprint(key, v, string(data)))
		}
	}
	blobs, err := s.Blobs(ctx, "", "", 0)
	must(t, err)
	for _, blob := range blobs {
		data, err := readBlob(s, blob.Name)
		must(t, err)
		all = append(all, fmt.Sprint(blob.Name, blob.Size, string(data)))
	}
	return all
}

func (w *world) readable() bool {
	dump := w.dump()
	return strings.Contains(dump, "canary") || strings.Contains(dump, "Y2FuYXJ5")
}

func TestEncryptedStoreShowsNothingAndAsksTheKeeperOnce(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, w *world) {
		plant(t, w.open())
		if w.readable() != (w.keeper == nil) {
			t.Errorf("readable is %t", w.readable())
		}
		if w.keeper != nil {
			k := newKeeper("first")
			w.keeper = k
			s := w.open()
			put(t, s, "b", state.Change{State: doc(1)})
			if contents(t, s); k.calls.Load() != 1 {
				t.Errorf("it called the keeper %d times", k.calls.Load())
			}
		}
	})
}

func TestWrongKeyIsNeverAnEmptyStore(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, w *world) {
		plant(t, w.open())
		before := w.dump()
		for _, k := range []state.Keeper{nil, newKeeper("other")} {
			if k != w.keeper {
				is(t, second(state.Open(t.Context(), w, state.Options{Create: true, Keeper: k})), state.ErrWrongKey)
			}
		}
		if w.dump() != before {
			t.Error("the store changed")
		}
	})
}

func TestEncryptedStoreRefusesAPlainEntry(t *testing.T) {
	w, plain := newWorld(t), newWorldWithStore(t)
	w.keeper = newKeeper("first")
	s := w.open()
	name := plain.names("records/a,log/")[0]
	w.replace(name, plain.raw(name))
	isA[*state.CorruptError](t, second(s.Get(t.Context(), "a")))
}

func TestRekeySurvivesInterruptionAtAnyRequest(t *testing.T) {
	for old, stride := range map[state.Keeper]int64{nil: 1, newKeeper("first"): 7} {
		synctest.Test(t, func(t *testing.T) {
			next := newKeeper("second")
			for n, done := int64(0), false; !done; n += stride {
				w := newWorld(t)
				w.keeper = old
				s := w.open()
				plant(t, s)
				want, oldKey := contents(t, s), string(w.raw(w.names("blobs/")[0])[:20])
				w.crashAfter(n)
				done = s.Rekey(t.Context(), next, nil) == nil
				w.on(nil)

				if _, err := state.Open(t.Context(), w, state.Options{Keeper: old}); err != nil {
					is(t, err, state.ErrWrongKey)
					w.keeper = next
				}
				if s = w.open(); !done {
					if diff := cmp.Diff(want, contents(t, s)); diff != "" {
						t.Fatalf("interrupted after %d requests: %s", n, diff)
					}
					is(t, s.PutBlob(t.Context(), "logs/1", strings.NewReader("")), state.ErrExists)
					must(t, s.Rekey(t.Context(), next, nil))
				}
				w.keeper = next
				if diff := cmp.Diff(want, contents(t, w.open())); diff != "" {
					t.Fatalf("finished after %d requests: %s", n, diff)
				}
				// The marker is the one object with a plain header.
				if w.readable() || len(w.names("store/")) != 1 || strings.Count(w.dump(), oldKey) > strings.Count(oldKey, "key=000000") {
					t.Fatalf("after %d requests something is left under the old key: %v", n, w.names(""))
				}
				if report, err := s.Check(t.Context()); err != nil || len(report.Damage) > 0 || report.Rekeying {
					t.Fatalf("Check = %+v, %v", report, err)
				}
			}
		})
	}
}

func TestRekeyWaitsForLocksAndNeedsAKeyThatDecrypts(t *testing.T) {
	w := newWorldWithStore(t)
	s := w.open()
	is(t, s.Rekey(t.Context(), encryptOnly{newKeeper("first")}, nil), errFault)
	lock(t, s, 0)
	isA[*state.LockedError](t, s.Rekey(t.Context(), newKeeper("first"), nil))
	holds(t, w.open(), doc(1))
}

func TestRekeyStopsAtDamageUntilItIsRemoved(t *testing.T) {
	w, next := newWorldWithStore(t), newKeeper("first")
	s := w.open()
	put(t, s, "a", state.Change{State: doc(2)})
	oldest := w.names("records/a,data/")[0]
	w.replace(oldest, w.raw(oldest)[:150])
	isA[*state.CorruptError](t, s.Rekey(t.Context(), next, nil))
	if report, err := s.Check(t.Context()); err != nil || !report.Rekeying {
		t.Errorf("Check = %+v, %v", report, err)
	}
	w.replace(oldest, nil)
	must(t, s.Rekey(t.Context(), next, nil))
	if holds(t, s, doc(2)); w.readable() {
		t.Errorf("something is plain in %v", w.names(""))
	}
}

type encryptOnly struct{ state.Keeper }

func (encryptOnly) Decrypt(context.Context, []byte) ([]byte, error) { return nil, errFault }

func TestWriterThatARekeyOvertakes(t *testing.T) {
	ctx := t.Context()
	for _, test := range []struct {
		name, at string
		write    func(*state.Store) error
	}{
		{"blob", "blobs/", func(s *state.Store) error { return s.PutBlob(ctx, "b", strings.NewReader("canary")) }},
		{"new key", "keys/", func(s *state.Store) error { return second(s.Put(ctx, "b", state.Change{State: doc(2)})) }},
		{"first entry", ",log/", func(s *state.Store) error { return second(s.Put(ctx, "b", state.Change{State: doc(2)})) }},
		{"body", ",data/", func(s *state.Store) error { return second(s.Put(ctx, "a", state.Change{State: doc(2)})) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			plainAndEncrypted(t, func(t *testing.T, w *world) {
				s, hadKey := w.open(), w.keeper != nil
				put(t, s, "a", state.Change{State: doc(1)})
				w.once("create", test.at, func() {
					must(t, w.open().Rekey(ctx, newKeeper("first"), nil))
					w.keeper = newKeeper("first")
				})
				if err := test.write(s); hadKey {
					must(t, err)
				} else {
					is(t, err, state.ErrWrongKey)
				}
				w.sound()
				must(t, w.open().Prune(ctx, "a", least))
				if contents(t, w.open()); w.readable() {
					t.Errorf("something is plain in %v", w.names(""))
				}
			})
		})
	}
}
