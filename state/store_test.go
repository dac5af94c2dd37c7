package state_test

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func TestOpenCreatesNothingUnlessAsked(t *testing.T) {
	w := newWorld(t)
	is(t, second(state.Open(t.Context(), w, state.Options{})), state.ErrNoStore)
	if names := w.names(""); len(names) > 0 {
		t.Errorf("it left %v", names)
	}
}

func TestRacingCreatorsShareOneStore(t *testing.T) {
	w := newWorld(t)
	var winner *state.Store
	w.once("create", "store/", func() { winner = w.open() })
	loser := w.open()
	if loser.ID() != winner.ID() || !bytes.Equal(loser.MAC([]byte("a")), winner.MAC([]byte("a"))) {
		t.Error("they have different IDs or secrets")
	}
	if other := newWorld(t).open(); other.ID() == loser.ID() || bytes.Equal(other.MAC(nil), loser.MAC(nil)) {
		t.Error("another store has the same ID or secret")
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	w.replace("store/999999999997", []byte("nigari/4 whatever comes next"))
	before := w.dump()
	is(t, second(s.Get(t.Context(), "a")), state.ErrNewerFormat)
	w.on(func(op, name string) error {
		if op == "create" || op == "delete" {
			t.Errorf("%s of %s", op, name)
		}
		return nil
	})
	is(t, second(state.Open(t.Context(), w, state.Options{Create: true})), state.ErrNewerFormat)
	is(t, state.Copy(t.Context(), newWorldWithStore(t), w, nil), state.ErrNewerFormat)
	if w.dump() != before {
		t.Error("the store changed")
	}
}

func newWorldWithStore(t *testing.T) *world {
	w := newWorld(t)
	put(t, w.open(), "a", state.Change{State: doc(1)})
	return w
}

func TestStoreThatLostItsMarkerIsNotCreatedAnew(t *testing.T) {
	w := newWorldWithStore(t)
	w.replace(w.names("store/")[0], nil)
	isA[*state.CorruptError](t, second(state.Open(t.Context(), w, state.Options{Create: true})))
}

func TestVanishedStoreIsNeverAnEmptyOne(t *testing.T) {
	w, ctx := newWorldWithStore(t), t.Context()
	s := w.open()
	l := lock(t, s, 0)
	for _, name := range w.names("") {
		w.replace(name, nil)
	}
	for _, replaced := range []bool{false, true} {
		if replaced {
			w.open()
		}
		is(t, second(s.Get(ctx, "a")), state.ErrNoStore)
		is(t, second(s.Keys(ctx, "", "", 0)), state.ErrNoStore)
		is(t, second(s.History(ctx, "a")), state.ErrNoStore)
		is(t, second(s.OpenBlob(ctx, "a")), state.ErrNoStore)
	}
	is(t, l.Write(ctx, state.Change{State: doc(2)}), state.ErrNoStore)
	is(t, second(s.Put(ctx, "b", state.Change{State: doc(2)})), state.ErrNoStore)
	is(t, s.PutBlob(ctx, "b", strings.NewReader("")), state.ErrNoStore)
	w.sound()
}

func TestDeniedReadIsNeverNotFound(t *testing.T) {
	w := newWorldWithStore(t)
	r, s := get(t, w.open(), "a"), w.open()
	w.on(func(op, _ string) error {
		if op == "open" {
			return state.ErrNotFound
		}
		return nil
	})
	for _, err := range []error{
		second(s.Get(t.Context(), "a")),
		second(r.ReadState(t.Context())),
		second(s.ReadVersion(t.Context(), "a", 1)),
		second(state.Open(t.Context(), w, state.Options{Create: true})),
	} {
		if err == nil || errors.Is(err, state.ErrNotFound) || errors.Is(err, state.ErrNoStore) {
			t.Errorf("got %v; want a fault", err)
		}
	}
}

func TestReadOnlyStoreReads(t *testing.T) {
	w := newWorldWithStore(t)
	w.on(func(op, _ string) error {
		if op == "create" || op == "delete" {
			return errFault
		}
		return nil
	})
	s := w.open()
	holds(t, s, doc(1))
	w.sound()
	is(t, second(s.Put(t.Context(), "a", state.Change{State: doc(2)})), errFault)
}

func TestBackendThatOverwritesIsRefused(t *testing.T) {
	overwrite := func(w *world) {
		w.on(func(op, name string) error {
			if op == "create" {
				w.replace(name, nil)
			}
			return nil
		})
	}
	refused := func(err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "ignores create-if-absent") {
			t.Errorf("got %v; want a refusal", err)
		}
	}
	empty := newWorld(t)
	overwrite(empty)
	refused(second(state.Open(t.Context(), empty, state.Options{Create: true})))
	if names := empty.names(""); len(names) > 0 {
		t.Errorf("it left %v", names)
	}
	refused(state.Copy(t.Context(), newWorldWithStore(t), empty, nil))

	// If it could not be tried on opening, it is before the first write.
	w := newWorldWithStore(t)
	w.crashAfter(3)
	s := w.open()
	overwrite(w)
	refused(second(s.Lock(t.Context(), "a", state.LockInfo{})))
	w.on(nil)
	w.sound()
}

func TestKeysAreSortedAndCostOneListing(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	want := []string{"w/a", "w/a-b", "w/a.b", "w/a/b", "w/a0", "w/a_"}
	var wg sync.WaitGroup
	for _, key := range append([]string{"x", "w"}, want...) {
		wg.Go(func() { put(t, s, key, state.Change{Parts: parts("key", key)}) })
	}
	wg.Wait()
	for _, key := range want {
		if got := part(t, get(t, s, key), "key"); got != key {
			t.Errorf("%s holds %s", key, got)
		}
	}
	w.on(func(op, name string) error {
		if op != "list" || name != "keys/w/" {
			t.Errorf("%s of %s", op, name)
		}
		return nil
	})
	got, err := s.Keys(t.Context(), "w/", "", 0)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	s, ctx := newWorld(t).open(), t.Context()
	for _, name := range []string{"", "/a", "a/", "a//b", "../a", "a/./b", "A", "a b", "a,log", `a\b`, "é", strings.Repeat("a", 129), strings.Repeat("a/", 400) + "a"} {
		is(t, second(s.Get(ctx, name)), state.ErrInvalid)
		is(t, second(s.Put(ctx, name, state.Change{})), state.ErrInvalid)
		is(t, second(s.Lock(ctx, name, state.LockInfo{})), state.ErrInvalid)
		is(t, s.PutBlob(ctx, name, strings.NewReader("")), state.ErrInvalid)
		is(t, s.DeleteBlob(ctx, name), state.ErrInvalid)
	}
	is(t, second(s.Keys(ctx, "../", "", 0)), state.ErrInvalid)
}

func TestStraysBesideEntriesAreIgnored(t *testing.T) {
	w := newWorldWithStore(t)
	for _, name := range []string{"store/.DS_Store", "keys/.DS_Store", "records/a,log/.DS_Store", "records/a,data/.DS_Store", "blobs/.DS_Store"} {
		w.replace(name, []byte("stray"))
	}
	s := w.open()
	put(t, s, "a", state.Change{State: doc(2)})
	holds(t, s, doc(2))
	w.sound()
}
