package state_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func liveKeys(t *testing.T, s *state.Store, after string, limit int) []string {
	t.Helper()
	keys, err := s.LiveKeys(t.Context(), "", after, limit)
	must(t, err)
	return keys
}

var (
	something = state.Change{Parts: parts("p", "1")}
	deletion  = state.Change{Delete: true}
)

func TestLiveKeysLeaveOutWhatIsDeleted(t *testing.T) {
	s := newWorld(t).open()
	for _, key := range []string{"a", "a-1", "a/b", "b", "c", "d"} {
		put(t, s, key, something)
	}
	for _, key := range []string{"a", "a/b", "b", "c"} {
		put(t, s, key, deletion)
	}
	put(t, s, "b", something)
	_, err := s.Lock(t.Context(), "c", state.LockInfo{})
	must(t, err)
	all, err := s.Keys(t.Context(), "", "", 5)
	must(t, err)
	got := [][]string{liveKeys(t, s, "", 0), liveKeys(t, s, "", 2), liveKeys(t, s, "b", 1), all}
	want := [][]string{{"a-1", "b", "c", "d"}, {"a-1", "b"}, {"c"}, {"a", "a-1", "a/b", "b", "c"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestALateMarkDoesNotHideARecordThatWasStoredAgain(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	put(t, s, "a", something)
	again := false
	w.once("create", ",gone-", func() { again = put(t, w.open(), "a", something) != nil })
	put(t, s, "a", deletion)
	if keys := liveKeys(t, s, "", 0); !again || len(keys) != 1 {
		t.Errorf("stored again: %t; the keys are %q", again, keys)
	}
}

func TestACrashHidesNoRecordAndAPruneHidesTheDeleted(t *testing.T) {
	for requests, done := int64(0), false; !done; requests++ {
		w := newWorld(t)
		s := w.open()
		put(t, s, "a", something)
		w.crashAfter(requests)
		done = true
		for _, change := range []state.Change{deletion, something, deletion} {
			done = done && second(s.Put(t.Context(), "a", change)) == nil
		}
		w.on(nil)
		exists := second(s.Get(t.Context(), "a")) == nil
		if exists && !slices.Contains(liveKeys(t, s, "", 0), "a") {
			t.Fatalf("a crash after %d requests hides the record", requests)
		}
		must(t, s.Prune(t.Context(), "a", state.Retention{}))
		if listed := slices.Contains(liveKeys(t, s, "", 0), "a"); listed != exists {
			t.Fatalf("after a crash at %d requests and a prune, it exists: %t, and is listed: %t", requests, exists, listed)
		}
	}
}
