package drivers_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
)

// conflicting returns the URLs of an S3 server that turns away every other conditional write of
// each object, the first included, as Amazon's does while another request for it is under way.
func conflicting(t *testing.T, s3 testenv.S3) func(path string) string {
	var turnedAway sync.Map
	front := proxy(t, s3.Endpoint, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("If-None-Match") == "" {
			return false
		}
		if _, before := turnedAway.LoadAndDelete(r.URL.Path); before {
			return false
		}
		turnedAway.Store(r.URL.Path, true)
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusConflict)
		_, _ = io.WriteString(w, "<Error><Code>ConditionalRequestConflict</Code><Message>Please try again.</Message></Error>")
		return true
	})
	return testenv.S3{Endpoint: front}.URL
}

func conflictsAreRetried(t *testing.T, s3 testenv.S3) {
	ctx, url := t.Context(), conflicting(t, s3)
	seed(t, url("conflicts"))
	must(t, state.Copy(ctx, backend(t, url("conflicts")), backend(t, url("conflicts-copy")), nil))
	must(t, location.Objects{}.Write(ctx, url("conflicts-export"), document, false))

	b, spools := backend(t, url("conflicts")), t.TempDir()
	t.Setenv("TMPDIR", spools)
	for name, size := range map[string]int{"small": 100, "one-request": 1 << 20, "several-parts": 20 << 20} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		must(t, b.Create(ctx, name, struct{ io.Reader }{bytes.NewReader(content)}))
		r, _, err := b.Open(ctx, name)
		must(t, err)
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s: read %d of %d bytes, %v", name, len(got), size, err)
		}
		r.Close()
		if err := b.Create(ctx, name, bytes.NewReader(content)); !errors.Is(err, state.ErrExists) {
			t.Errorf("%s again: %v; want ErrExists", name, err)
		}
	}
	if left, err := os.ReadDir(spools); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}

	// With no room for a copy, only a large upload that does meet a conflict fails.
	t.Setenv("TMPDIR", filepath.Join(spools, "missing"))
	large := make([]byte, 1<<20)
	must(t, backend(t, s3.URL("conflicts")).Create(ctx, "no-room", bytes.NewReader(large)))
	if err := b.Create(ctx, "no-room-either", bytes.NewReader(large)); err == nil || !strings.Contains(err.Error(), "no copy") {
		t.Errorf("got %v", err)
	}
}
