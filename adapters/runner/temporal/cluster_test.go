//go:build unix

package temporal_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/api/history/v1"
	"google.golang.org/protobuf/proto"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Each case has a store of its own, and all share one namespace of Temporal's.
func TestCluster(t *testing.T) {
	t.Parallel()
	address := testenv.Temporal(t, false).Address
	for name, test := range map[string]func(*rig){
		"a burst of changes becomes one run":           burstBecomesOneRun,
		"a pool runs on its own workers alone":         poolsKeepApart,
		"a full pool holds up no other":                fullPoolHoldsUpNoOther,
		"runs that hang hold up no other namespace":    hangingRunsHoldUpNoOtherNamespace,
		"maxRuns holds over all workers":               maxRunsHoldsOverAllWorkers,
		"cancel and timeout reach a worker":            cancelAndTimeout,
		"a worker drains":                              workerDrains,
		"no secret enters a history":                   noSecretInHistory,
		"timers need no server, and histories are cut": timersAndHistories,
	} {
		t.Run(name, func(t *testing.T) { test(newRig(t, address)) })
	}
}

// gate holds each apply until it is opened.
type gate struct {
	entered atomic.Int64
	opened  chan struct{}
}

func (r *rig) gate() *gate {
	g := &gate{opened: make(chan struct{})}
	r.apply = func(ctx context.Context, _ workspace.Job) error {
		g.entered.Add(1)
		select {
		case <-g.opened:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return g
}

func (g *gate) await(t testing.TB) {
	t.Helper()
	eventually(t, "an apply has begun", func() bool { return g.entered.Load() > 0 })
}

func (r *rig) outcomes(name string, want ...workspace.Outcome) {
	r.Helper()
	var got []workspace.Outcome
	for _, run := range r.runs(name) {
		got = append(got, run.Outcome)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("the runs of %s, newest first (-want +got):\n%s", name, diff)
	}
}

func burstBecomesOneRun(r *rig) {
	g := r.gate()
	r.worker()
	r.worker()
	r.server()
	r.server()
	r.put(ws("a", ""))
	g.await(r)
	for i := range 20 {
		r.put(ws("a", fmt.Sprintf("vars: {v: %d}", i)))
	}
	close(g.opened)
	r.await("a", manifest.ReasonApplied)
	r.outcomes("a", workspace.Applied, workspace.Applied)
}

const allowsPrivate = "---\n{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}, spec: {allow: {pools: [private]}}}\n"

func poolsKeepApart(r *rig) {
	d, _ := r.server()
	r.put(allowsPrivate, ws("pooled", "pool: private"), ws("plain", ""))
	if ready := r.await("pooled", manifest.ReasonNoWorker); ready.Details.Hints[0] != (manifest.Hint{Action: manifest.HintServePool, Argument: "private"}) {
		r.Errorf("the status says %q", ready.Message)
	}
	r.await("plain", manifest.ReasonNoWorker)
	eventually(r, "both pools are in demand", func() bool { return cmp.Equal(d.Census().Demand, map[string]int{"": 1, "private": 1}) })

	private := r.workerOptions(4, "private")
	r.start(private)
	r.await("pooled", manifest.ReasonApplied)
	// As if it had left the pool just after the worker looked.
	if result := must(private.engine.Reconcile(r.Context(), key("plain"), workspace.Request{})); result.Reason != manifest.ReasonNoWorker {
		r.Errorf("a pool's worker made %+v of a Workspace with no pool", result)
	}
	r.outcomes("plain")

	r.worker()
	r.await("plain", manifest.ReasonApplied)
	r.put(strings.Replace(allowsPrivate, "private", "other", 1))
	r.put(ws("pooled", "pool: other, vars: {v: 2}"))
	r.await("pooled", manifest.ReasonNoWorker)
	r.outcomes("pooled", workspace.Applied)
}

func fullPoolHoldsUpNoOther(r *rig) {
	r.worker()
	g := r.gate()
	w, _ := r.start(r.workerOptions(1, "private"))
	d, _ := r.server()
	documents := []string{allowsPrivate}
	for i := range 20 {
		documents = append(documents, ws(fmt.Sprint("p", i), "pool: private"))
	}
	r.put(documents...)
	g.await(r)
	eventually(r, "the depth of the queue shows", func() bool {
		return d.Census().Demand["private"] == 20 && w.Backlog(r.Context())["private"] > 0
	})
	r.put(ws("plain", ""))
	r.await("plain", manifest.ReasonApplied)
	if n := g.entered.Load(); n != 1 {
		r.Errorf("a worker with one slot began %d applies", n)
	}
}

// in moves manifests to a namespace.
func in(namespace string, documents ...string) string {
	return strings.ReplaceAll(strings.Join(documents, ""), "metadata: {", "metadata: {namespace: "+namespace+", ")
}

// toldQueued submits a Workspace, and returns what the operation is told that it waits for.
func (r *rig) toldQueued(document string) (message string) {
	r.Helper()
	op := must(r.user.Submit(r.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(document)}}, workspace.Caller{Name: "ada"}))
	eventually(r, "it is told what it waits for", func() bool {
		events := must(r.user.Poll(r.Context(), op.ID, "")).Events
		if len(events) > 1 && events[1].Phase != workspace.PhaseQueued {
			r.Fatalf("it has not waited: %+v", events)
		}
		message = events[len(events)-1].Message
		return message != ""
	})
	return message
}

func hangingRunsHoldUpNoOtherNamespace(r *rig) {
	g := r.gate()
	hang := r.apply
	r.apply = func(ctx context.Context, job workspace.Job) error {
		if job.Workspace.Namespace == "noisy" {
			return hang(ctx, job)
		}
		return nil
	}
	r.spare = 1
	r.start(r.workerOptions(1))
	d, _ := r.server()
	other, _ := r.server()
	r.put(in("noisy", ws("hangs", "")))
	g.await(r)
	eventually(r, "both servers know of it", func() bool { return d.Census().Running == 1 && other.Census().Running == 1 })
	if told, want := r.toldQueued(in("noisy", ws("next", ""))), "queued for a free slot, behind hangs"; told != want {
		r.Errorf("it is told %q; want %q", told, want)
	}
	eventually(r, "its status says so", func() bool {
		return strings.HasSuffix(d.Behind(manifest.Key{Namespace: "noisy", Name: "next"}), "behind hangs")
	})
	// More than the dispatcher hands to Temporal at once.
	for i := range 10 {
		r.put(in("noisy", ws(fmt.Sprint("n", i), "")))
	}

	r.put(ws("parent", ""), ws("child", "dependsOn: [{name: parent}]"))
	r.await("child", manifest.ReasonApplied)
	if n := g.entered.Load(); n != 1 {
		r.Errorf("the namespace that has the only slot began %d applies", n)
	}
}

func maxRunsHoldsOverAllWorkers(r *rig) {
	g := r.gate()
	r.worker()
	r.worker()
	r.server()
	r.put("---\n{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}, spec: {maxRuns: 1}}\n", ws("a", "refresh: {interval: 1h}"))
	g.await(r)
	if told, want := r.toldQueued(ws("b", "")), "queued behind a: its namespace has maxRuns: 1"; told != want {
		r.Errorf("it is told %q; want %q", told, want)
	}
	close(g.opened)
	r.await("b", manifest.ReasonApplied)
	// With no timer, for a run that no dispatcher would count, the workflow of a ends.
	eventually(r, "a has no timer", func() bool {
		found := histories(r, r.address, r.user.Store().ID()+":default//a")
		return len(found) > 0 && !slices.ContainsFunc(found, func(h *history.History) bool {
			return h.Events[len(h.Events)-1].GetWorkflowExecutionCompletedEventAttributes() == nil
		})
	})
}

func cancelAndTimeout(r *rig) {
	g := r.gate()
	r.worker()
	r.server()
	r.put(ws("cancelled", ""))
	g.await(r)
	if err := r.user.Cancel(r.Context(), key("cancelled"), workspace.Caller{Name: "ada"}); err != nil {
		r.Fatal(err)
	}
	r.put(ws("slow", "timeout: 1s"))
	for name, why := range map[string]string{"cancelled": "cancelled by ada", "slow": "timeout of 1s"} {
		eventually(r, name+" has ended for that", func() bool {
			runs := r.runs(name)
			return len(runs) > 0 && strings.Contains(runs[len(runs)-1].Message, why)
		})
	}
}

func workerDrains(r *rig) {
	g := r.gate()
	o := r.workerOptions(4)
	o.Drain = time.Hour
	_, stop := r.start(o)
	r.server()
	must(r.user.Submit(r.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(ws("a", ""))}}, workspace.Caller{Name: "ada"}))
	g.await(r)

	go stop()

	eventually(r, "it is listed as draining", func() bool {
		w := must(schedule.Workers(r.Context(), r.user.Store()))[0]
		return w.Status == "Draining" && w.Running >= 1
	})
	r.put(ws("late", ""))
	r.await("late", manifest.ReasonNoWorker)
	close(g.opened)
	stop()
	r.outcomes("a", workspace.Applied)
	r.outcomes("late")
	if left := must(schedule.Workers(r.Context(), r.user.Store())); len(left) > 0 {
		r.Errorf("still listed: %+v", left)
	}
}

// sdkLog fails a test if the SDK logs a failed visit.
type sdkLog struct{ testing.TB }

func (l sdkLog) Write(record []byte) (int, error) {
	if bytes.Contains(record, []byte("Activity error")) {
		l.Errorf("logged: %s", record)
	}
	return len(record), nil
}

func noSecretInHistory(r *rig) {
	r.apply = func(_ context.Context, job workspace.Job) error {
		if fmt.Fprintln(job.Log, planted); job.Workspace.Name == "fails" {
			return errors.New("the module says " + planted)
		}
		return nil
	}
	// The worker logs a failed visit itself. The SDK would do so again for each try, all through an outage.
	r.logger = slog.New(slog.NewTextHandler(sdkLog{r}, nil))
	o := r.workerOptions(4)
	var failed atomic.Bool
	o.Admit = func(string) error {
		if !failed.Swap(true) {
			return errors.New("the store says " + planted)
		}
		return nil
	}
	r.start(o)
	r.server()
	r.put("---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {v: "+planted+"}}\n",
		ws("parent", "varsFrom: [{secretRef: {name: s, key: v}}]"), ws("fails", "vars: {v: "+planted+"}"),
		ws("child", "varsFrom: [{workspaceOutputRef: {name: parent, output: out}, varName: v}]"))
	r.await("child", manifest.ReasonApplied)
	if ready := r.await("fails", manifest.ReasonApplyFailed); !strings.Contains(ready.Message, planted) {
		r.Fatalf("the failure is %q", ready.Message)
	}
	searchHistories(r, r.address, r.user.Store().ID(), `"parent"`, `"child"`, `"fails"`, "the worker's log says why")
}

// searchHistories waits for histories that have all the signs, and fails if they have the secret.
func searchHistories(t testing.TB, address, store string, signs ...string) {
	t.Helper()
	eventually(t, fmt.Sprint("the histories have ", signs), func() bool {
		var all []byte
		for _, h := range histories(t, address, store) {
			all = append(all, must(proto.Marshal(h))...)
		}
		if bytes.Contains(all, []byte(planted)) {
			t.Fatal("a history holds the planted secret")
		}
		for _, sign := range signs {
			if !bytes.Contains(all, []byte(sign)) {
				return false
			}
		}
		return true
	})
}

func TestWithTemporalWipedTheStoreRebuildsTheSchedule(t *testing.T) {
	t.Parallel()
	server := testenv.Temporal(t, false)
	r := newRig(t, server.Address)
	r.grace = time.Second
	g := r.gate()
	r.worker()
	d, _ := r.server()
	r.put(ws("running", ""))
	g.await(r)

	server.Kill(true)
	eventually(t, "the server says why", func() bool { return strings.HasPrefix(fmt.Sprint(d.Ready()), "Temporal cannot be reached") })
	r.put(ws("written", ""))
	close(g.opened)
	r.await("running", manifest.ReasonApplied)
	r.outcomes("written")

	// Its timer is lost, since it never had one. No sweep comes for a day.
	r.apply = func(context.Context, workspace.Job) error { return nil }
	earlier := r.engine(workspace.Options{Now: func() time.Time { return time.Now().Add(-time.Hour) }})
	must(earlier.Apply(t.Context(), bundle(ws("periodic", "refresh: {interval: 1h}")), workspace.ApplyOptions{}))
	r.user.Touch(t.Context(), key("periodic"))

	server.Start()
	r.await("written", manifest.ReasonApplied)
	eventually(t, "the periodic run is made", func() bool { return len(r.runs("periodic")) == 2 })
	eventually(t, "the server is connected", func() bool { return d.Ready() == nil })
	r.outcomes("running", workspace.Applied)
}
