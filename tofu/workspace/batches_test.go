package workspace_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestQueuedRunsReportBoundedProgressInBoundedAnswers(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "the progress that a queued run reports") {
		return
	}
	w := newWorld(t)
	w.onPlan = func(_ context.Context, job workspace.Job) error {
		for range 1000 { // each of these takes six bytes in JSON
			job.OnEvent(cli.Event{Kind: cli.EventPrinted, Address: "thing.it", Message: strings.Repeat("<", 10_000)})
		}
		return nil
	}
	e, names := w.engine(), []string{"a", "b", "c", "d", "e"}
	var documents []string
	for _, name := range names {
		documents = append(documents, ws(name, ""))
	}
	op := must(e.Submit(t.Context(), applying(t, documents...), workspace.Caller{}))
	p := must(e.Poll(t.Context(), op.ID, ""))
	for _, name := range names {
		tick(t, e, name, "Applied")
	}

	total, notes, results := 0, 0, 0
	for !p.Done {
		p = must(e.Poll(t.Context(), op.ID, p.Cursor))
		answer := string(must(json.Marshal(p.Events)))
		if len(answer) > 13<<20 {
			t.Errorf("one answer has %d bytes", len(answer))
		}
		total += len(answer)
		notes += strings.Count(answer, "the run's log has it")
		results += strings.Count(answer, `"result"`)
	}
	if total < 19<<20 || total > 21<<20 || notes != len(names) || results != len(names) {
		t.Errorf("the events have %d bytes, %d notes of the rest and %d results", total, notes, results)
	}
}
