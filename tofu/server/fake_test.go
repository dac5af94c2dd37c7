package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

const hiddenValue = "the-sensitive-value"

// fakeTofu scripts OpenTofu. Every module puts its variable "in" out as "out", beside the sensitive
// output "password". The values "hang" and "fail" make its plan do that.
type fakeTofu struct {
	mu      sync.Mutex
	gates   map[manifest.Key]chan struct{}
	planned []manifest.Key
	// hook, if set, hears of "plan" and "apply" as they begin.
	hook func(step string, key manifest.Key)
}

func (f *fakeTofu) scripted() *workspacetest.Tofu {
	return &workspacetest.Tofu{
		Variables: []string{"in"}, OutputNames: []string{"out", "password"}, OnPlan: f.plan, OnApply: f.apply,
		Outputs: func(job workspace.Job) outputs.Set { return fakeOutputs(inputOf(job)) },
	}
}

// block holds the next applies of a Workspace until release is called.
func (f *fakeTofu) block(key manifest.Key) (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	gate := make(chan struct{})
	f.gates = map[manifest.Key]chan struct{}{key: gate}
	return sync.OnceFunc(func() { close(gate) })
}

func inputOf(job workspace.Job) string {
	if in, ok := job.Vars["in"]; ok {
		return in.AsString()
	}
	return "default"
}

func (f *fakeTofu) plan(ctx context.Context, job workspace.Job) error {
	if f.hook != nil {
		f.hook("plan", job.Workspace)
	}
	f.mu.Lock()
	f.planned = append(f.planned, job.Workspace)
	f.mu.Unlock()
	switch inputOf(job) {
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	case "fail":
		return errors.New("the plan has failed")
	}
	return nil
}

func (f *fakeTofu) apply(ctx context.Context, job workspace.Job) error {
	if f.hook != nil {
		f.hook("apply", job.Workspace)
	}
	f.mu.Lock()
	gate := f.gates[job.Workspace]
	f.mu.Unlock()
	if gate == nil {
		return nil
	}
	select {
	case <-gate:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func fakeOutputs(value string) outputs.Set {
	return outputs.Set{"out": {Value: cty.StringVal(value)}, "password": {Value: cty.StringVal(hiddenValue), Sensitive: true}}
}

func fakeState(serial int, value string) []byte {
	return must(json.Marshal(map[string]any{"version": 4, "serial": serial, "lineage": "lineage", "outputs": fakeOutputs(value)}))
}
