package statetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
)

func openStore(t *testing.T, b state.Backend, skew time.Duration) *state.Store {
	t.Helper()
	s, err := state.Open(t.Context(), b, state.Options{Create: true, Now: func() time.Time { return time.Now().Add(skew) }})
	must(t, err)
	return s
}

func document(serial int) []byte {
	return fmt.Appendf(nil, `{"version":4,"serial":%d,"lineage":"l"}`, serial)
}

func fencing(t *testing.T, b state.Backend) {
	ctx := t.Context()
	slow, fast := openStore(t, b, 0), openStore(t, b, 2*time.Hour)
	first, err := slow.Lock(ctx, "a/b", state.LockInfo{Lease: time.Hour})
	must(t, err)
	must(t, first.Write(ctx, state.Change{State: document(1)}))
	if _, err := slow.Lock(ctx, "a/b", state.LockInfo{}); !errors.As(err, new(*state.LockedError)) {
		t.Errorf("a second lock: %v; want a LockedError", err)
	}
	second, err := fast.Lock(ctx, "a/b", state.LockInfo{Lease: time.Hour})
	must(t, err)
	if err := first.Write(ctx, state.Change{State: document(3)}); !errors.Is(err, state.ErrLockLost) {
		t.Errorf("the former holder's write: %v; want ErrLockLost", err)
	}
	must(t, second.Release(ctx, state.Change{State: document(2)}))
	r, err := slow.Get(ctx, "a/b")
	must(t, err)
	if data, err := r.ReadState(ctx); !bytes.Equal(data, document(2)) || r.Lock != nil {
		t.Errorf("the record holds %s, %v, under lock %v", data, err, r.Lock)
	}
	if _, err := slow.Get(ctx, "a"); !errors.Is(err, state.ErrNotFound) {
		t.Errorf("a key that only begins another: %v; want ErrNotFound", err)
	}
}

func counter(t *testing.T, b state.Backend) {
	const writers, writes = 3, 4
	ctx := t.Context()
	var wg sync.WaitGroup
	for writer := range writers {
		s := openStore(t, b, 0)
		wg.Go(func() {
			for i := range writes {
				if _, err := s.Put(ctx, "shared", state.Change{Parts: map[string][]byte{fmt.Sprint(writer, i): {1}}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	r, err := openStore(t, b, 0).Get(ctx, "shared")
	must(t, err)
	if len(r.Parts()) != writers*writes || r.Version != writers*writes {
		t.Errorf("%d parts at version %d; want %d", len(r.Parts()), r.Version, writers*writes)
	}
}

func maintenance(t *testing.T, b state.Backend) {
	ctx := t.Context()
	source := state.NewMemory()
	s := openStore(t, source, 0)
	for serial := range 12 {
		_, err := s.Put(ctx, "a", state.Change{State: document(serial)})
		must(t, err)
	}
	must(t, s.PutBlob(ctx, "logs/1", strings.NewReader("a log")))
	must(t, state.Copy(ctx, source, b, nil))
	must(t, openStore(t, b, 0).Prune(ctx, "a", state.Retention{Versions: 3, Days: -1}))
	back := state.NewMemory()
	must(t, state.Copy(ctx, b, back, nil))

	s = openStore(t, back, 0)
	history, err := s.History(ctx, "a")
	must(t, err)
	var serials []uint64
	for _, version := range history {
		serials = append(serials, version.Serial)
	}
	if !slices.Equal(serials, []uint64{11, 10, 9}) {
		t.Errorf("the history has serials %v; want 11, 10 and 9", serials)
	}
	if report, err := s.Check(ctx); err != nil || len(report.Damage) > 0 || report.States != 3 || report.Blobs != 1 {
		t.Errorf("Check = %+v, %v; want 3 states, 1 blob and no damage", report, err)
	}
}
