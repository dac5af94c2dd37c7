package workspace_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/limits"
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
