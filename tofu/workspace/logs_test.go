package workspace_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestALongLogKeepsItsStartAndItsEnd(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "a run's log") {
		return
	}
	w, line := newWorld(t), strings.Repeat("a", 1<<10-1)+"\n"
	w.onPlan = func(_ context.Context, job workspace.Job) error {
		for range 100 << 10 {
			must(io.WriteString(job.Log, line))
		}
		_, err := io.WriteString(job.Log, "the last line\n")
		return err
	}
	e := w.engine()
	apply(t, e, "a:Applied", ws("a", ""))
	var log strings.Builder
	expect(t, e.Log(t.Context(), key("a"), "", &log, false), nil)
	start, end, _ := strings.Cut(log.String(), "its end follows")
	if len(start) < 31<<20 || len(start)+len(end) > 35<<20 || !strings.Contains(end, "the last line") {
		t.Errorf("it has %d bytes, and then %d", len(start), len(end))
	}
}

func TestALogIsStoredAsItIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // so that no time passes
		w := newWorld(t)
		e := w.engine()
		var stored strings.Builder
		w.onPlan = func(ctx context.Context, job workspace.Job) error {
			for range 5 << 10 {
				must(io.WriteString(job.Log, strings.Repeat("a", 1<<10)))
			}
			return e.Log(ctx, key("a"), job.RunID, &stored, false)
		}
		apply(t, e, "a:Applied", ws("a", ""))
		if stored.Len() < 4<<20 {
			t.Errorf("of 5 MiB, %d bytes were stored", stored.Len())
		}
	})
}
