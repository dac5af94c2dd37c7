package state_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func same(t *testing.T, from, to *world) {
	t.Helper()
	to.keeper = from.keeper
	if diff := cmp.Diff(contents(t, from.open()), contents(t, to.open())); diff != "" {
		t.Fatal(diff)
	}
	to.sound()
}

func TestCopyResumesAfterAnyRequest(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, from *world) {
		plant(t, from.open())
		for n, done := int64(0), false; !done; n++ {
			to := newWorld(t)
			to.crashAfter(n)
			done = state.Copy(t.Context(), from, to, nil) == nil
			to.on(nil)
			if len(to.names("")) > 0 {
				if _, err := state.Open(t.Context(), to, state.Options{Create: true, Keeper: from.keeper}); err == nil {
					same(t, from, to)
				} else if !strings.Contains(err.Error(), "unfinished copy") {
					t.Fatal(err)
				}
			}
			have := strings.Join(to.names(""), " ")
			to.on(func(op, name string) error {
				if op == "create" && strings.Contains(have, name) && (strings.Contains(name, ",data/") || strings.HasPrefix(name, "blobs/")) {
					t.Errorf("%s was copied again", name)
				}
				return nil
			})
			must(t, state.Copy(t.Context(), from, to, nil))
			same(t, from, to)
		}
	})
}

func TestCopyReportsProgress(t *testing.T) {
	from := newWorld(t)
	plant(t, from.open())
	var seen []state.Progress
	must(t, state.Copy(t.Context(), from, newWorld(t), func(p state.Progress) { seen = append(seen, p) }))
	if len(seen) != 3 || seen[0] != (state.Progress{Done: 1, Total: 3, Name: "logs/1"}) || seen[2].Done != 3 {
		t.Errorf("it reported %v", seen)
	}
}

func TestCopyFollowsASourceInUse(t *testing.T) {
	for _, at := range []struct{ op, name string }{{"list", ",data/"}, {"open", ",data/"}, {"open", ",log/999999999998"}} {
		from, to := newWorldWithStore(t), newWorld(t)
		s := from.open()
		put(t, s, "a", state.Change{State: doc(2)})
		from.once(at.op, at.name, func() { churn(t, s, 3, 20) })
		must(t, state.Copy(t.Context(), from, to, nil))
		same(t, from, to)

		churn(t, s, 21, 40)
		must(t, state.Copy(t.Context(), from, to, nil))
		same(t, from, to)
	}
}

func TestCopyNeverBuriesAnotherHistory(t *testing.T) {
	ctx := t.Context()
	for name, diverge := range map[string]func(from, to *world){
		"written": func(_, to *world) { put(t, to.open(), "a", state.Change{State: doc(50)}) },
		"both written": func(from, to *world) {
			put(t, to.open(), "a", state.Change{State: doc(50)})
			put(t, from.open(), "a", state.Change{State: doc(2)})
		},
		"both written, and pruned": func(from, to *world) {
			put(t, to.open(), "a", state.Change{State: doc(50)})
			churn(t, from.open(), 2, 30)
		},
		"rekeyed":       func(from, _ *world) { must(t, from.open().Rekey(ctx, newKeeper("first"), nil)) },
		"another store": func(_, to *world) { to.Backend = newWorldWithStore(t).Backend },
		"another unfinished copy": func(_, to *world) {
			to.Backend = state.NewMemory()
			to.replace("store/copy-of-other-1", []byte{})
		},
	} {
		from, to := newWorldWithStore(t), newWorld(t)
		must(t, state.Copy(ctx, from, to, nil))
		diverge(from, to)
		before := to.dump()
		if err := state.Copy(ctx, from, to, nil); err == nil || to.dump() != before {
			t.Errorf("%s: got %v, and the destination holds %v", name, err, to.names(""))
		}
	}
	is(t, state.Copy(ctx, newWorld(t), newWorld(t), nil), state.ErrNoStore)
}
