package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func TestPartsAreKeptUnlessNamed(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, w *world) {
		want := map[string][]byte{"empty": {}, "large": bytes.Repeat([]byte{0xff}, 200<<10), "gone": {1}}
		for i := range 8 { // together, more than an entry holds
			want[fmt.Sprint("medium", i)] = bytes.Repeat([]byte{byte(i)}, 30<<10)
		}
		put(t, w.open(), "a", state.Change{Parts: want, State: doc(1)})
		put(t, w.open(), "a", state.Change{Parts: map[string][]byte{"gone": nil, "new": {2}}})
		want["gone"], want["new"] = nil, []byte{2}

		r := get(t, w.open(), "a")
		for name, data := range want {
			if got, err := r.Part(t.Context(), name); err != nil || !bytes.Equal(got, data) || (got == nil) != (data == nil) {
				t.Errorf("part %s has %d bytes, %v; want %d", name, len(got), err, len(data))
			}
		}
		holds(t, w.open(), doc(1))
	})
}

func TestCallersCannotChangeWhatIsStored(t *testing.T) {
	s, value := newWorld(t).open(), []byte("kept")
	r := put(t, s, "a", state.Change{Parts: map[string][]byte{"p": value}})
	clear(value)
	value, _ = r.Part(t.Context(), "p")
	clear(value)
	if got := part(t, get(t, s, "a"), "p"); got != "kept" {
		t.Errorf("the part is %q", got)
	}
}

func TestVersionMovesWithContentAloneAndNeverRepeats(t *testing.T) {
	s, ctx := newWorld(t).open(), t.Context()
	first := put(t, s, "a", state.Change{Parts: parts("p", "1"), IfVersion: new(int64(0))}).Version
	is(t, second(s.Put(ctx, "a", state.Change{Parts: parts("p", "2"), IfVersion: new(int64(0))})), state.ErrConflict)

	must(t, lock(t, s, 0).Release(ctx, state.Change{}))
	must(t, second(s.PutSide(ctx, "a", state.Change{State: doc(1)})))
	put(t, s, "a", state.Change{Delete: true, IfVersion: &first})
	is(t, second(s.Get(ctx, "a")), state.ErrNotFound)
	is(t, second(s.Put(ctx, "a", state.Change{Parts: parts("p", "2"), IfVersion: &first})), state.ErrConflict)

	again := put(t, s, "a", state.Change{Parts: parts("q", "1"), IfVersion: new(int64(0))})
	if again.Version <= first || len(again.Parts()) != 1 {
		t.Errorf("version %d after %d, with parts %v", again.Version, first, again.Parts())
	}
}

func TestUpdateNeedsTheContentAsItWasReadAndNoLock(t *testing.T) {
	s, ctx := newWorld(t).open(), t.Context()
	read := put(t, s, "a", state.Change{Parts: parts("p", "1")})
	held := lock(t, s, 0)
	if _, locked := errors.AsType[*state.LockedError](second(read.Update(ctx, state.Change{Parts: parts("p", "2")}))); !locked {
		t.Error("it was not told of the lock")
	}
	must(t, held.Unlock(ctx))
	must(t, second(read.Update(ctx, state.Change{Parts: parts("p", "3")})))
	is(t, second(read.Update(ctx, state.Change{Parts: parts("p", "4")})), state.ErrConflict)
	if got := part(t, get(t, s, "a"), "p"); got != "3" {
		t.Errorf("the part is %q", got)
	}
}

func TestRefusedWriteToAnUnknownKeyLeavesNothing(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	s, before := w.open(), w.dump()
	put(t, s, "a", state.Change{Delete: true})
	is(t, second(s.Put(ctx, "a", state.Change{State: doc(1), IfVersion: new(int64(3))})), state.ErrConflict)
	is(t, s.Break(ctx, "a", "id"), state.ErrNotLocked)
	must(t, s.Prune(ctx, "a", state.Retention{}))
	if w.dump() != before {
		t.Errorf("the store holds %v", w.names(""))
	}
}

func TestStateMustFollowTheStoredOne(t *testing.T) {
	for _, test := range []struct {
		name, state string
		want        error
	}{
		{"a higher serial", `{"serial":6,"lineage":"l"}`, nil},
		{"an equal serial", `{"serial":5,"lineage":"l"}`, nil},
		{"encrypted by OpenTofu", `{"serial":6,"lineage":"l","encrypted_data":"AA=="}`, nil},
		{"a lower serial", `{"serial":4,"lineage":"l"}`, state.ErrStale},
		{"another lineage", `{"serial":6,"lineage":"m"}`, state.ErrStale},
		{"no lineage", `{"serial":6}`, state.ErrStale},
		{"empty", ``, state.ErrInvalid},
		{"cut short", `{"serial":6,"lineage":"l","canary`, state.ErrInvalid},
		{"no state", `{"canary":1}`, state.ErrInvalid},
		{"a serial that is text", `{"serial":"canary","lineage":"l"}`, state.ErrInvalid},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newWorld(t).open()
			put(t, s, "a", state.Change{State: doc(5)})
			change := state.Change{State: []byte(test.state), Parts: parts("p", "1")}
			_, err := s.Put(t.Context(), "a", change)
			if is(t, err, test.want); err == nil {
				holds(t, s, change.State)
				return
			}
			if holds(t, s, doc(5)); strings.Contains(err.Error(), "canary") || part(t, get(t, s, "a"), "p") != "" {
				t.Errorf("it quotes the state or stored the part: %v", err)
			}
			change.Force = true
			if _, err = s.Put(t.Context(), "a", change); (err == nil) != (test.want == state.ErrStale) { //nolint:errorlint // a table's value
				t.Errorf("with Force: %v", err)
			}
		})
	}
}

func TestEqualStateAddsNoVersion(t *testing.T) {
	s := newWorld(t).open()
	first := put(t, s, "a", state.Change{State: doc(1)})
	again := put(t, s, "a", state.Change{State: append([]byte("\ufeff"), doc(1)...)})
	if got := serials(t, s); len(got) != 1 || again.Version != first.Version {
		t.Errorf("history %v, version %d after %d", got, again.Version, first.Version)
	}
}

func TestSizeLimits(t *testing.T) {
	w, ctx := newWorldWithStore(t), t.Context()
	s, err := state.Open(ctx, w, state.Options{MaxSize: 20})
	must(t, err)
	r, before := get(t, s, "a"), w.dump()
	many := map[string][]byte{}
	for i := range 1001 {
		many[fmt.Sprint(i)] = []byte{}
	}
	is(t, second(s.Put(ctx, "a", state.Change{State: doc(2)})), state.ErrTooLarge)
	is(t, second(s.Put(ctx, "a", state.Change{Parts: parts("p", strings.Repeat("a", 21))})), state.ErrTooLarge)
	is(t, second(s.Put(ctx, "a", state.Change{Parts: many})), state.ErrTooLarge)
	is(t, second(s.Lock(ctx, "a", state.LockInfo{Info: strings.Repeat("a", 1<<20)})), state.ErrTooLarge)
	is(t, s.PutBlob(ctx, "b", strings.NewReader(strings.Repeat("a", 21))), state.ErrTooLarge)
	if w.dump() != before {
		t.Errorf("the store holds %v", w.names(""))
	}
	must(t, s.PutBlob(ctx, "b", strings.NewReader(strings.Repeat("a", 20))))
	w.crashAfter(0)
	is(t, second(r.ReadState(ctx)), state.ErrTooLarge)
}

func TestHistoryKeepsSideVersionsAndOutlivesDeletion(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	s := w.open()
	first := put(t, s, "a", state.Change{State: doc(1), Author: "ann", Run: "r1"}).State
	l := lock(t, s, 0)
	side, err := s.PutSide(ctx, "a", state.Change{State: doc(7), Author: "late"})
	must(t, err)
	holds(t, s, doc(1))
	must(t, l.Write(ctx, state.Change{State: doc(2)}))
	last := l.Record().State
	must(t, l.Release(ctx, state.Change{Delete: true}))

	history, err := w.open().History(ctx, "a")
	must(t, err)
	if diff := cmp.Diff([]state.StateInfo{*last, side, *first}, history); diff != "" || !side.Side || first.Author != "ann" || first.Run != "r1" {
		t.Errorf("%+v\n%s", history, diff)
	}
	is(t, second(s.ReadVersion(ctx, "a", first.Version+1)), state.ErrNotFound)

	must(t, lock(t, s, 0).Restore(ctx, first.Version, "bob"))
	holds(t, s, doc(8))
	if diff := cmp.Diff([]int{8, 2, 7, 1}, serials(t, s)); diff != "" {
		t.Error(diff)
	}
}

func TestRestoreChangesOnlyTheSerial(t *testing.T) {
	for old, want := range map[string]string{
		"{\r\n \"x\": {\"serial\": 1},\r\n \"serial\" : 1 , \"lineage\": \"l\", \"n\": 1.000000000000000000001}": "{\r\n \"x\": {\"serial\": 1},\r\n \"serial\" : 100 , \"lineage\": \"l\", \"n\": 1.000000000000000000001}",
		`{"serial":1,"lineage":"l","encrypted_data":"AA=="}`:                                                     `{"serial":1,"lineage":"l","encrypted_data":"AA=="}`,
	} {
		s := newWorld(t).open()
		version := put(t, s, "a", state.Change{State: []byte(old)}).Version
		put(t, s, "a", state.Change{State: doc(99)})
		must(t, lock(t, s, 0).Restore(t.Context(), version, ""))
		holds(t, s, []byte(want))
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(doc(1))
	f.Add([]byte(`{"serial":1,"serial":2,"Serial":3}`))
	f.Add([]byte(`{"SERIAL":3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := newWorld(t).open()
		old, err := s.Put(t.Context(), "a", state.Change{State: append([]byte{}, data...)})
		if err != nil {
			return
		}
		l := lock(t, s, 0)
		if l.Restore(t.Context(), old.Version, "") != nil {
			return
		}
		if now := l.Record().State; now.Lineage != old.State.Lineage || now.Serial <= old.State.Serial && now.SHA256 != old.State.SHA256 {
			t.Errorf("restored %+v as %+v", old.State, now)
		}
	})
}
