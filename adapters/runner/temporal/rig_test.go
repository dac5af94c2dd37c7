//go:build unix

package temporal_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	sdk "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/temporal"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// planted is in variables, secrets, outputs, logs and errors, and must be in no history.
const planted = "planted-7f3a9c"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func key(name string) manifest.Key {
	return manifest.Key{Namespace: manifest.DefaultNamespace, Name: name}
}

// patience is only ever used up by a test that fails.
var patience = 4 * time.Minute

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("it never came to be that %s", what)
		}
	}
}

// background runs a function until the test ends, or until stop is called, which waits for it.
func background(t testing.TB, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		wg.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// rig is a cluster in this process: a real Temporal, a store in memory, and fake machines.
type rig struct {
	testing.TB
	address string
	backend state.Backend
	logger  *slog.Logger
	grace   time.Duration
	spare   int // slots of each worker
	apply   func(context.Context, workspace.Job) error
	// user stands for a writer of which only the store tells the servers.
	user *workspace.Engine
}

func newRig(t testing.TB, address string) *rig {
	r := &rig{
		TB: t, address: address, backend: state.NewMemory(), logger: slog.New(slog.DiscardHandler), grace: time.Hour,
		apply: func(context.Context, workspace.Job) error { return nil },
	}
	r.user = r.engine(workspace.Options{})
	return r
}

func (r *rig) engine(o workspace.Options) *workspace.Engine {
	machine := &workspacetest.Tofu{
		Variables: []string{"v"}, OutputNames: []string{"out"}, OnApply: r.apply,
		Outputs: func(workspace.Job) outputs.Set { return outputs.Set{"out": {Value: cty.StringVal(planted)}} },
	}
	o.Store = must(state.Open(r.Context(), r.backend, state.Options{Create: true}))
	o.Modules, o.Executor, o.Restrict = machine, machine, true
	return workspace.New(o)
}

func (r *rig) broker() schedule.Broker {
	b := must(temporal.Dial(schedule.Connection{Address: r.address, Logger: r.logger}))
	r.Cleanup(b.Close)
	return b
}

func (r *rig) server() (s *schedule.Scheduler, stop func()) {
	s = schedule.New(r.engine(workspace.Options{PoolsOnly: true}), schedule.Options{Broker: r.broker(), Sweep: 24 * time.Hour, Grace: r.grace, Logger: r.logger})
	return s, background(r, s.Run)
}

// workerParts are the arguments of [schedule.NewWorker].
type workerParts struct {
	engine *workspace.Engine
	schedule.WorkerOptions
}

func (r *rig) workerOptions(parallelism int, pools ...string) workerParts {
	e := r.engine(workspace.Options{Pools: pools, PoolsOnly: len(pools) > 0, Parallelism: parallelism, SpareSlots: r.spare})
	return workerParts{e, schedule.WorkerOptions{Broker: r.broker(), Host: "here", Logger: r.logger}}
}

// start returns once the worker is ready.
func (r *rig) start(o workerParts) (w *schedule.Worker, stop func()) {
	w = schedule.NewWorker(o.engine, o.WorkerOptions)
	stop = background(r, func(ctx context.Context) {
		if err := w.Run(ctx); err != nil {
			r.Error(err)
		}
	})
	eventually(r, "the worker is ready", func() bool { return w.Ready() == nil })
	return w, stop
}

func (r *rig) worker() { r.start(r.workerOptions(4)) }

func ws(name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: %s}, spec: {module: {source: 'oci://registry.test/m'}, %s}}\n", name, fields)
}

func bundle(documents ...string) *workspace.Bundle {
	return &workspace.Bundle{Set: must(manifest.Parse("fleet.yaml", []byte(strings.Join(documents, "")), manifest.Options{}))}
}

func (r *rig) put(documents ...string) {
	r.Helper()
	if err := r.user.Put(r.Context(), bundle(documents...), workspace.Caller{Name: "ada"}); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) await(name string, reason manifest.Reason) manifest.Condition {
	r.Helper()
	var ready manifest.Condition
	eventually(r, fmt.Sprintf("%s is %s", name, reason), func() bool {
		status := must(r.user.Get(r.Context(), key(name))).Status
		ready = status.Condition(manifest.Ready)
		return ready.Reason == reason && status.Lock == nil
	})
	return ready
}

func (r *rig) runs(name string) []workspace.Run { return must(r.user.Runs(r.Context(), key(name), 0)) }

// histories returns those of all the executions that Temporal lists, whose ID has a text.
// Its list lags behind a little.
func histories(t testing.TB, address, text string) []*history.History {
	c := must(sdk.Dial(sdk.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}))
	defer c.Close()
	var all []*history.History
	for request := new(workflowservice.ListWorkflowExecutionsRequest); ; {
		page := must(c.ListWorkflow(t.Context(), request))
		for _, info := range page.Executions {
			if !strings.Contains(info.Execution.WorkflowId, text) {
				continue
			}
			h := new(history.History)
			for events := c.GetWorkflowHistory(t.Context(), info.Execution.WorkflowId, info.Execution.RunId, false, 0); events.HasNext(); {
				h.Events = append(h.Events, must(events.Next()))
			}
			all = append(all, h)
		}
		if request.NextPageToken = page.NextPageToken; len(page.NextPageToken) == 0 {
			return all
		}
	}
}
