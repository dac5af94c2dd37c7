package state_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/state"
)

var injuries = map[string]func(data, neighbour []byte) []byte{
	"emptied":   func([]byte, []byte) []byte { return []byte{} },
	"truncated": func(data, _ []byte) []byte { return data[:len(data)-1] },
	"extended":  func(data, _ []byte) []byte { return append(data, '\n') },
	"altered":   func(data, _ []byte) []byte { data[70] ^= 1; return data },
	"swapped":   func(_, neighbour []byte) []byte { return neighbour },
}

func TestDamageIsReportedWithTheLastGoodVersion(t *testing.T) {
	for injury, injure := range injuries {
		for _, kind := range []string{"log", "data"} {
			t.Run(kind+" "+injury, func(t *testing.T) {
				plainAndEncrypted(t, func(t *testing.T, w *world) {
					s, ctx := w.open(), t.Context()
					for serial := range 3 {
						put(t, s, "a", state.Change{State: doc(serial)})
					}
					put(t, s, "healthy", state.Change{State: doc(1)})
					names := w.names("records/a," + kind)
					if kind == "data" {
						slices.Reverse(names)
					}
					w.replace(names[0], injure(w.raw(names[0]), w.raw(names[1])))

					r, err := s.Get(ctx, "a")
					if err == nil {
						_, err = r.ReadState(ctx)
					}
					report, checkErr := s.Check(ctx)
					if checkErr != nil || len(report.Damage) != 1 || report.Records != 2 {
						t.Fatalf("Check = %+v, %v", report, checkErr)
					}
					for _, c := range []*state.CorruptError{as[*state.CorruptError](t, err), report.Damage[0]} {
						if c.Name != "a" || c.Object != names[0] || c.LastGood != 2 {
							t.Errorf("reported as: %v", c)
						}
					}

					// The documented repair.
					if kind == "log" {
						w.replace(names[0], nil)
						holds(t, s, doc(1))
					} else {
						must(t, lock(t, s, 0).Restore(ctx, 2, ""))
						holds(t, s, doc(3))
					}
				})
			})
		}
	}
}

func TestCheckFindsAnyMissingObject(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	put(t, s, "a", state.Change{State: doc(0), Parts: parts("large", strings.Repeat("a", 40<<10))})
	churn(t, s, 1, 2)
	head := w.names("records/a,log/")[0]
	for _, name := range slices.Concat(w.names("keys/"), w.names("records/")) {
		if name == head {
			continue // to lose the newest is to go back in time, which nothing inside the store can show
		}
		data := w.raw(name)
		w.replace(name, nil)
		if report, err := s.Check(t.Context()); err != nil || len(report.Damage) != 1 || report.Damage[0].Object != name {
			t.Errorf("without %s: %v, %v", name, report.Damage, err)
		}
		w.replace(name, data)
	}
}

func TestDamagedOldEntryStopsPruneButNotHistory(t *testing.T) {
	w := newWorldWithStore(t)
	s := w.open()
	put(t, s, "a", state.Change{State: doc(2)})
	put(t, s, "a", state.Change{State: doc(3)})
	middle := w.names("records/a,log/")[1]
	w.replace(middle, []byte("garbage"))
	isA[*state.CorruptError](t, s.Prune(t.Context(), "a", least))
	isA[*state.CorruptError](t, second(s.ReadVersion(t.Context(), "a", 2)))
	if got := serials(t, s); !slices.Equal(got, []int{3, 1}) {
		t.Errorf("the history is %v", got)
	}
	w.replace(middle, nil)
	churn(t, s, 4, 20)
	w.sound()
}

func TestDamagedBlobFailsBeforeItsEnd(t *testing.T) {
	content := bytes.Repeat([]byte("a"), 128<<10)
	for injury, injure := range injuries {
		t.Run(injury, func(t *testing.T) {
			plainAndEncrypted(t, func(t *testing.T, w *world) {
				s := w.open()
				must(t, s.PutBlob(t.Context(), "a", bytes.NewReader(content[1:])))
				must(t, s.PutBlob(t.Context(), "b", bytes.NewReader(content)))
				names := w.names("blobs/")
				w.replace(names[0], injure(w.raw(names[0]), w.raw(names[1])))
				got, err := readBlob(s, "a")
				if isA[*state.CorruptError](t, err); len(got) >= len(content)-1 {
					t.Errorf("it gave out %d bytes", len(got))
				}
				if report, err := s.Check(t.Context()); err != nil || len(report.Damage) != 1 || report.Damage[0].Name != "a" {
					t.Errorf("Check = %+v, %v", report, err)
				}
			})
		})
	}
}

// FuzzObject overwrites and cuts each kind of object. A read gives the right answer or an error.
func FuzzObject(f *testing.F) {
	f.Add(true, uint8(0), uint16(7), []byte("2"), uint16(0))
	f.Add(true, uint8(2), uint16(13), []byte("000000"), uint16(0))
	f.Add(false, uint8(3), uint16(0), []byte{}, uint16(66))
	f.Fuzz(func(t *testing.T, encrypted bool, which uint8, at uint16, patch []byte, cut uint16) {
		w, ctx := newWorld(t), t.Context()
		if encrypted {
			w.keeper = newKeeper("first")
		}
		put(t, w.open(), "a", state.Change{State: doc(1)})
		must(t, w.open().PutBlob(ctx, "b", bytes.NewReader(doc(1))))
		names := w.names("")
		name := names[int(which)%len(names)]
		data := w.raw(name)
		copy(data[int(at)%len(data):], patch)
		w.replace(name, data[:len(data)-int(cut)%len(data)])

		s, err := state.Open(ctx, w, state.Options{Keeper: w.keeper})
		var blob, read []byte
		var r *state.Record
		if err == nil {
			blob, err = readBlob(s, "b")
		}
		if err == nil {
			r, err = s.Get(ctx, "a")
		}
		if err == nil {
			read, err = r.ReadState(ctx)
		}
		if err == nil && (!bytes.Equal(read, doc(1)) || !bytes.Equal(blob, doc(1))) || errors.Is(err, state.ErrNotFound) || errors.Is(err, state.ErrNoStore) {
			t.Errorf("read %q and %q, %v", read, blob, err)
		}
	})
}
