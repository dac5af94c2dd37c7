package state_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

var least = state.Retention{Versions: -1, Days: -1}

// churn writes serials from to to, and prunes all that it may.
func churn(t testing.TB, s *state.Store, from, to int) {
	for serial := from; serial <= to; serial++ {
		put(t, s, "a", state.Change{State: doc(serial)})
	}
	must(t, s.Prune(t.Context(), "a", least))
}

// rewrite locks and rewrites a record at intervals, prunes it now and then, and returns its largest size.
func rewrite(t testing.TB, every, total time.Duration, pruneEvery int) (objects, size int) {
	w := newWorld(t)
	s := w.open()
	for i := 1; i <= int(total/every); i++ {
		w.advance(every)
		must(t, lock(t, s, time.Minute).Release(t.Context(), state.Change{State: doc(i)}))
		if i%pruneEvery == 0 {
			must(t, s.Prune(t.Context(), "a", state.Retention{}))
			objects, size = max(objects, len(w.names(""))), max(size, len(w.dump()))
		}
	}
	w.sound()
	return objects, size
}

func TestRecordStaysSmallForAYear(t *testing.T) {
	if objects, size := rewrite(t, 12*time.Hour, 365*24*time.Hour, 50); objects > 145 || size > 100<<10 {
		t.Errorf("it grew to %d objects, %d bytes", objects, size)
	}
}

func TestRetention(t *testing.T) {
	for _, test := range []struct {
		retention state.Retention
		want      []int
	}{
		{state.Retention{}, []int{91, 8, 7, 6, 90, 5, 4, 3, 2, 1}},
		{least, []int{8, 2}},
		{state.Retention{Versions: 3, Days: -1}, []int{91, 8, 7, 2}},
		{state.Retention{Versions: -1, Days: 5}, []int{91, 8, 6, 90, 2}},
	} {
		w, ctx := newWorld(t), t.Context()
		w.start = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
		s := w.open()
		for _, step := range []int{1, 2, -1, 3, 4, 0, 0, 0, 5, 90, 6, 0, 7, 8, 91} {
			switch {
			case step < 0:
				put(t, s, "a", state.Change{Delete: true})
			case step == 0:
				w.advance(48 * time.Hour)
			case step >= 90:
				must(t, second(s.PutSide(ctx, "a", state.Change{State: doc(step)})))
			default:
				put(t, s, "a", state.Change{State: doc(step)})
			}
		}
		for range 2 {
			must(t, s.Prune(ctx, "a", test.retention))
			if diff := cmp.Diff(test.want, serials(t, s)); diff != "" {
				t.Errorf("%+v: %s", test.retention, diff)
			}
		}
		if bodies := w.names("records/a,data/"); len(bodies) > len(test.want)+1 {
			t.Errorf("%+v left %v", test.retention, bodies)
		}
		w.sound()
	}
}

func TestPruneLeavesOnlyTheStatesOfADeletedRecord(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	put(t, s, "a", state.Change{State: doc(1), Parts: map[string][]byte{"secret": {1}, "large": []byte(strings.Repeat("secret", 10<<10))}})
	put(t, s, "a", state.Change{Delete: true})
	w.advance(2 * time.Hour)
	must(t, s.Prune(t.Context(), "a", least))
	after := w.dump()
	if strings.Contains(after, "secret") {
		t.Errorf("a part is left in %v", w.names(""))
	}
	if must(t, s.Prune(t.Context(), "a", least)); w.dump() != after {
		t.Error("a second prune changed the store")
	}
	must(t, lock(t, s, 0).Restore(t.Context(), 1, ""))
	holds(t, s, doc(2))
}

func TestPruneSweepsACrashedWritersBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorldWithStore(t)
		s := w.open()
		w.crashAfter(3)
		is(t, second(s.Put(t.Context(), "a", state.Change{State: doc(2)})), errFault)
		w.on(nil)
		for _, want := range []int{2, 1} {
			must(t, s.Prune(t.Context(), "a", state.Retention{}))
			if got := strings.Count(w.dump(), "canary"); got != want {
				t.Errorf("%d states are stored; want %d", got, want)
			}
			w.advance(2 * time.Hour)
		}
		holds(t, s, doc(1))
	})
}

func TestBodySweptFromUnderAWriterIsWrittenAgain(t *testing.T) {
	w := newWorldWithStore(t)
	l := lock(t, w.open(), 0)
	w.once("created", ",data/", func() {
		w.advance(2 * time.Hour)
		must(t, w.open().Prune(t.Context(), "a", state.Retention{}))
		if strings.Contains(w.dump(), string(doc(2))) {
			t.Error("the prune did not take it")
		}
	})
	must(t, l.Write(t.Context(), state.Change{State: doc(2)}))
	holds(t, w.open(), doc(2))
}

func TestStalledWriterCannotReuseAPrunedNumber(t *testing.T) {
	w := newWorldWithStore(t)
	l := lock(t, w.open(), time.Minute)
	w.once("create", ",log/", func() {
		w.advance(time.Hour)
		churn(t, w.open(), 2, 20)
	})
	is(t, l.Write(t.Context(), state.Change{State: doc(99)}), state.ErrLockLost)

	s := w.open()
	w.once("create", ",log/", func() { churn(t, w.open(), 21, 40) })
	is(t, second(s.Put(t.Context(), "a", state.Change{State: doc(98)})), state.ErrUncertain)
	if diff := cmp.Diff([]int{40}, serials(t, s)); diff != "" {
		t.Error(diff)
	}
	w.sound()
}

func TestOvertakenWriterIsStillAcknowledged(t *testing.T) {
	w := newWorldWithStore(t)
	s := w.open()
	w.once("created", ",log/", func() { churn(t, w.open(), 3, 5) })
	put(t, s, "a", state.Change{State: doc(2)})
}

func TestStalledReaderDoesNotSeeAStalledWritersEntry(t *testing.T) {
	// The entry that a stalled writer would have made comes from a twin of the store.
	w, twin := newWorldWithStore(t), newWorld(t)
	must(t, state.Copy(t.Context(), w, twin, nil))
	put(t, twin.open(), "a", state.Change{Parts: parts("p", "ghost")})
	put(t, w.open(), "a", state.Change{Parts: parts("p", "truth")})
	name := w.names("records/a,log/")[0]

	s := w.open()
	w.once("open", name, func() {
		churn(t, w.open(), 2, 20)
		must(t, w.Backend.Create(t.Context(), name, strings.NewReader(string(twin.raw(name)))))
	})
	if got := part(t, get(t, s, "a"), "p"); got != "truth" {
		t.Errorf("it read %q", got)
	}
}

func TestReaderLearnsThatItsRecordWasPruned(t *testing.T) {
	s := newWorldWithStore(t).open()
	old := get(t, s, "a")
	churn(t, s, 2, 3)
	is(t, second(old.ReadState(t.Context())), state.ErrConflict)
}

func TestInterruptedPruneLosesNothingAndIsFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for n, done := int64(0), false; !done; n++ {
			w, keep := newWorld(t), state.Retention{Versions: 2, Days: -1}
			s := w.open()
			for serial := range 12 {
				put(t, s, "a", state.Change{State: doc(serial)})
			}
			w.crashAfter(n)
			done = s.Prune(t.Context(), "a", keep) == nil
			w.on(nil)
			w.sound()
			must(t, w.open().Prune(t.Context(), "a", keep))
			if got, names := serials(t, s), w.names("records/"); !cmp.Equal(got, []int{11, 10}) || len(names) != 9+3 {
				t.Fatalf("after %d requests: serials %v in %v", n, got, names)
			}
		}
	})
}

func TestWriteDuringAPruneStaysInTheHistory(t *testing.T) {
	w := newWorldWithStore(t)
	s := w.open()
	put(t, s, "a", state.Change{State: doc(2)})
	w.once("create", ",data/", func() {
		put(t, w.open(), "a", state.Change{State: doc(3)})
		put(t, w.open(), "a", state.Change{Delete: true})
	})
	must(t, s.Prune(t.Context(), "a", least))
	churn(t, s, 4, 30)
	if diff := cmp.Diff([]int{30, 3}, serials(t, s)); diff != "" {
		t.Error(diff)
	}
	w.sound()
}
