package state_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
)

func TestContentOfAnySizeComesBack(t *testing.T) {
	plainAndEncrypted(t, func(t *testing.T, w *world) {
		s, ctx := w.open(), t.Context()
		for _, size := range []int{0, 1, 64<<10 - 1, 64 << 10, 64<<10 + 1, 128 << 10, 200 << 10} {
			name, content := fmt.Sprint("s/", size, "/blob"), make([]byte, size)
			rand.Read(content)
			must(t, s.PutBlob(ctx, name, iotest.DataErrReader(bytes.NewReader(content))))
			is(t, s.PutBlob(ctx, name, bytes.NewReader(content)), state.ErrExists)
			if got, err := readBlob(s, name); err != nil || !bytes.Equal(got, content) {
				t.Errorf("a blob of %d bytes came back as %d, %v", size, len(got), err)
			}
			if list, err := s.Blobs(ctx, name, "", 0); err != nil || len(list) != 1 || list[0].Size != int64(size) {
				t.Errorf("a blob of %d bytes is listed as %v, %v", size, list, err)
			}
			if got := part(t, put(t, s, "a", state.Change{Parts: map[string][]byte{"p": content}}), "p"); got != string(content) {
				t.Errorf("a part of %d bytes came back as %d", size, len(got))
			}
			must(t, s.DeleteBlob(ctx, name))
			must(t, s.DeleteBlob(ctx, name))
			is(t, second(s.OpenBlob(ctx, name)), state.ErrNotFound)
		}
	})
}

func TestBlobWhoseSourceFailsIsNotStored(t *testing.T) {
	s := newWorld(t).open()
	is(t, s.PutBlob(t.Context(), "a", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))), io.ErrUnexpectedEOF)
	is(t, second(s.OpenBlob(t.Context(), "a")), state.ErrNotFound)
}

func TestBlobsArePagedInOrder(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	want := []string{"r/a", "r/a-b", "r/a.b", "r/a/b", "r/a0", "r/a_", "r/b"}
	for _, name := range append([]string{"r", "s/a"}, want...) {
		must(t, s.PutBlob(t.Context(), name, strings.NewReader(name)))
	}
	w.replace("blobs/r/.DS_Store", []byte("stray"))
	for _, limit := range []int{1, 2, 100} {
		var got []string
		for after, full := "", true; full; {
			page, err := s.Blobs(t.Context(), "r/", after, limit)
			must(t, err)
			for _, blob := range page {
				got, after = append(got, blob.Name), blob.Name
			}
			full = len(page) == limit
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("in pages of %d: %s", limit, diff)
		}
	}
}
