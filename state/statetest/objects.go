package statetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/nigari-dev/nigari/state"
)

// large is past the size at which the clouds' clients upload in parts.
const large = 17 << 20

func roundTrip(t *testing.T, b state.Backend) {
	for _, size := range []int{0, 1, 256 << 10, large} {
		name, data := fmt.Sprintf("a/b-c_d.e,f/%d", size), make([]byte, size)
		rand.Read(data)
		must(t, b.Create(t.Context(), name, struct{ io.Reader }{bytes.NewReader(data)}))
		if err := b.Create(t.Context(), name, bytes.NewReader(make([]byte, size))); !errors.Is(err, state.ErrExists) {
			t.Errorf("creating %d bytes again: %v; want ErrExists", size, err)
		}
		opened := expect(t, b, name, data)
		listed, err := b.List(t.Context(), name, "", 1)
		must(t, err)
		if opened.Name != name || opened.Size != int64(size) || opened.Time.IsZero() {
			t.Errorf("Open describes %s, of %d bytes, as %v", name, size, opened)
		}
		if len(listed) != 1 || listed[0].Name != name || listed[0].Size != opened.Size || !listed[0].Time.Equal(opened.Time) {
			t.Errorf("List gives %v, and Open %v", listed, opened)
		}
	}
}

func createNeverReplaces(t *testing.T, b state.Backend) {
	create(t, b, "a", "first")
	for _, content := range []string{"first", "second", ""} {
		if err := b.Create(t.Context(), "a", strings.NewReader(content)); !errors.Is(err, state.ErrExists) {
			t.Errorf("creating it again as %q: %v; want ErrExists", content, err)
		}
	}
	expect(t, b, "a", []byte("first"))
}

func racingCreates(t *testing.T, b state.Backend) {
	// Some servers make each loser wait a second.
	for round, start := 0, time.Now(); round < 200 && time.Since(start) < time.Second; round++ {
		name, results := fmt.Sprintf("race/%d/a", round), make([]error, 4)
		var wg sync.WaitGroup
		for i := range results {
			wg.Go(func() { results[i] = b.Create(t.Context(), name, bytes.NewReader([]byte{byte(i)})) })
		}
		wg.Wait()
		winner := slices.Index(results, nil)
		if winner < 0 || slices.Contains(results[winner+1:], nil) {
			t.Fatalf("want exactly one winner: %v", results)
		}
		expect(t, b, name, []byte{byte(winner)})
	}
}

func failedCreate(t *testing.T, b state.Backend) {
	for _, size := range []int{10, 1 << 20} {
		// A careless backend takes this error for the end of the content.
		content := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if err := b.Create(t.Context(), "a", content); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("content that fails after %d bytes: %v; want its error", size, err)
		}
		if left := names(t, b, "", "", 0); len(left) > 0 {
			t.Fatalf("it left %v", left)
		}
	}
	create(t, b, "a", "whole")
}

func deleteFreesName(t *testing.T, b state.Backend) {
	must(t, b.Delete(t.Context(), "never/there"))
	create(t, b, "dir/a", "first")
	create(t, b, "dir/ab", "other")
	for range 2 {
		must(t, b.Delete(t.Context(), "dir/a"))
	}
	if _, _, err := b.Open(t.Context(), "dir/a"); !errors.Is(err, state.ErrNotFound) {
		t.Errorf("opening a deleted object: %v; want ErrNotFound", err)
	}
	if left := names(t, b, "", "", 0); !slices.Equal(left, []string{"dir/ab"}) {
		t.Errorf("left %v; want dir/ab", left)
	}
	create(t, b, "dir/a", "second")
	expect(t, b, "dir/a", []byte("second"))
}

func listing(t *testing.T, b state.Backend) {
	all := []string{"k/a,1", "k/a,log/1", "k/a,log/2", "k/a-b,1", "k/a-b/c,1", "k/a.b,1", "k/a/b,1", "k/a/b/c,1", "k/a0,1", "k/a_,1", "k/b,1", "l"}
	for _, name := range slices.Backward(all) {
		create(t, b, name, name)
	}
	for _, prefix := range []string{"", "k/", "k/a", "k/a/", "k/a,log/", "k/b,1", "k/z", "none/"} {
		for _, after := range []string{"", "a", "k/a,log/1", "k/a-b,~", "k/a/b,1", "k/a0,1", "k/a_,0", "z"} {
			want := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name, prefix) || name <= after })
			for _, limit := range []int{0, 1, 4} {
				want := want
				if limit > 0 {
					want = want[:min(limit, len(want))]
				}
				if got := names(t, b, prefix, after, limit); !slices.Equal(got, want) {
					t.Errorf("List(%q, %q, %d) = %v; want %v", prefix, after, limit, got, want)
				}
			}
		}
	}
}

func longListing(t *testing.T, b state.Backend) {
	want := make([]string, 1008)
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := worker; i < len(want); i += 8 {
				want[i] = fmt.Sprintf("many/%04d", i)
				if err := b.Create(t.Context(), want[i], strings.NewReader("")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	create(t, b, "more", "")
	for prefix, want := range map[string][]string{"many/": want, "m": append(slices.Clone(want), "more")} {
		if got := names(t, b, prefix, "", 0); !slices.Equal(got, want) {
			t.Errorf("under %q it listed %d of %d, or out of order", prefix, len(got), len(want))
		}
	}
	if got := names(t, b, "many/", want[2], 1003); !slices.Equal(got, want[3:1006]) {
		t.Errorf("listed %d of 1003, or the wrong ones", len(got))
	}
	if got := names(t, b, "many/", want[1001], 2); !slices.Equal(got, want[1002:1004]) {
		t.Errorf("listed %v; want %v", got, want[1002:1004])
	}
}

func endedContext(t *testing.T, b state.Backend) {
	create(t, b, "a", "there")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if objects, err := b.List(ctx, "", "", 0); err == nil && len(objects) == 0 {
		t.Error("List found nothing, with no error")
	}
	if r, _, err := b.Open(ctx, "a"); errors.Is(err, state.ErrNotFound) {
		t.Error("Open says ErrNotFound")
	} else if err == nil {
		r.Close()
	}
}
