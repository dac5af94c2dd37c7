//go:build unix

package temporal_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/nigari-dev/nigari/adapters/runner/temporal"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
)

var record = flag.String("record", "", "add this release's histories to testdata, with this prefix")

func count(h *history.History, kind enums.EventType) (n int) {
	for _, event := range h.Events {
		if event.EventType == kind {
			n++
		}
	}
	return n
}

// timersAndHistories takes the workflow down each of its paths.
func timersAndHistories(r *rig) {
	const periodic, woken = 6, 12
	b, q := r.broker(), schedule.Queue{Store: r.user.Store().ID()}
	var ticks, storms, naps atomic.Int64
	// A wake-up that is given up on has still been sent.
	signal := func(k manifest.Key) {
		signals := func() (n int) {
			for _, h := range histories(r, r.address, q.Store+":"+k.String()) {
				n += count(h, enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED)
			}
			return n
		}
		sent := int(storms.Load())
		stop := background(r, func(ctx context.Context) { _, _ = b.Wake(ctx, q, k) })
		defer stop()
		eventually(r, "the signal has arrived", func() bool { return signals() > sent })
	}
	visit := func(k manifest.Key) (schedule.Visit, error) {
		switch k.Name {
		case "ticking":
			if ticks.Add(1) < periodic {
				return schedule.Visit{Ran: true, Next: time.Millisecond}, nil
			}
		case "stormy":
			if storms.Add(1) < woken {
				signal(k)
			}
		case "napping":
			if naps.Add(1) == 1 {
				return schedule.Visit{}, errors.New("not yet")
			}
			return schedule.Visit{Ran: naps.Load() == 2, Next: time.Hour}, nil
		}
		return schedule.Visit{}, nil
	}
	background(r, func(ctx context.Context) {
		if err := b.Serve(ctx, q, schedule.Service{Visit: visit, Parallelism: 4, Lease: time.Minute}); err != nil {
			r.Error(err)
		}
	})

	must(b.Wake(r.Context(), q, key("ticking")))
	must(b.Wake(r.Context(), q, key("stormy")))
	if first, second := must(b.Wake(r.Context(), q, key("napping"))), must(b.Wake(r.Context(), q, key("napping"))); !first || second {
		r.Errorf("the wake-ups report runs as %t and %t; only the first made one", first, second)
	}
	eventually(r, "every visit is made", func() bool { return ticks.Load() >= periodic && storms.Load() >= woken })

	for name, limits := range map[string]struct{ executions, visits int }{"ticking": {periodic, 1}, "stormy": {2, 10}, "napping": {3, 1}} {
		var all []*history.History
		eventually(r, name+" has begun anew", func() bool {
			all = histories(r, r.address, q.Store+":"+key(name).String())
			return len(all) >= limits.executions
		})
		slices.SortFunc(all, func(a, b *history.History) int {
			return a.Events[0].EventTime.AsTime().Compare(b.Events[0].EventTime.AsTime())
		})
		for i, h := range all {
			if visits := count(h, enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED); visits > limits.visits {
				r.Errorf("one history of %s has %d visits", name, visits)
			}
			if *record != "" && (i < 2 || i == len(all)-1) {
				keep(r, fmt.Sprintf("%s-%s-%d.json", *record, name, i), h)
			}
		}
	}
}

func keep(t testing.TB, name string, h *history.History) {
	text := must(temporalproto.CustomJSONMarshalOptions{}.Marshal(h))
	text = slices.Concat(anonymous(text), []byte("\n"))
	if err := os.WriteFile(filepath.Join("testdata", name), text, 0o644); err != nil {
		t.Fatal(err)
	}
}

// anonymous leaves the recording machine's name out.
func anonymous(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte(must(os.Hostname())), []byte("host"))
}

// The files are never recorded again: they stand for workflows that an upgrade finds running.
func TestRecordedHistoriesReplay(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.json")
	if len(files) == 0 {
		t.Fatal("there are no histories")
	}
	for _, file := range files {
		replayer := worker.NewWorkflowReplayer()
		replayer.RegisterWorkflowWithOptions(temporal.Follow(time.Minute), workflow.RegisterOptions{Name: temporal.WorkflowName})
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
