package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const hiddenValue = "the-sensitive-value"

// fakeTofu stands in for modules and OpenTofu. Every module has one resource that holds its
// variable "in", which it puts out as "out", beside the sensitive output "password".
type fakeTofu struct {
	mu      sync.Mutex
	gates   map[manifest.Key]chan struct{}
	planned []manifest.Key
	// hook, if set, hears of "start" and "outputs", the first and last that a run asks for.
	hook func(step string, key manifest.Key)
}

// block holds the next applies of a Workspace until release is called.
func (f *fakeTofu) block(key manifest.Key) (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	gate := make(chan struct{})
	f.gates = map[manifest.Key]chan struct{}{key: gate}
	return sync.OnceFunc(func() { close(gate) })
}

func (f *fakeTofu) Fetch(_ context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	return &workspace.Module{Digest: "sha256:" + strings.Repeat("0", 64), Pinned: ref.Module, Variables: []string{"in"}, Outputs: []string{"out", "password"}}, nil
}

func (f *fakeTofu) Verify(snapshot io.Reader, _ string) error {
	_, err := io.Copy(io.Discard, snapshot)
	return err
}

func (f *fakeTofu) Claim(context.Context, string) (workspace.Site, error) { return f, nil }
func (f *fakeTofu) Token() string                                         { return "site" }
func (f *fakeTofu) Outlived(string) bool                                  { return false }
func (f *fakeTofu) Leftover() (*workspace.Leftover, error)                { return nil, nil }
func (f *fakeTofu) Settle() error                                         { return nil }
func (f *fakeTofu) Release()                                              {}

func (f *fakeTofu) Start(_ context.Context, job workspace.Job) (workspace.Session, error) {
	if f.hook != nil {
		f.hook("start", job.Workspace)
	}
	s := &fakeSession{tofu: f, job: job, want: "default"}
	if in, ok := job.Vars["in"]; ok {
		s.want = in.AsString()
	}
	return s, nil
}

type fakeSession struct {
	workspace.Session
	tofu   *fakeTofu
	job    workspace.Job
	want   string
	serial int
}

func fakeOutputs(value string) outputs.Set {
	return outputs.Set{"out": {Value: cty.StringVal(value)}, "password": {Value: cty.StringVal(hiddenValue), Sensitive: true}}
}

func fakeState(serial int, value string) []byte {
	return must(json.Marshal(struct {
		Version int         `json:"version"`
		Serial  int         `json:"serial"`
		Lineage string      `json:"lineage"`
		Outputs outputs.Set `json:"outputs"`
	}{4, serial, "lineage", fakeOutputs(value)}))
}

func (s *fakeSession) Plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error) {
	s.tofu.mu.Lock()
	s.tofu.planned = append(s.tofu.planned, s.job.Workspace)
	s.tofu.mu.Unlock()
	fmt.Fprintln(s.job.Log, "planning")
	if s.want == "hang" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	doc, err := s.job.State.Read(ctx)
	if err != nil || s.want == "fail" {
		return nil, errors.Join(err, errors.New("the plan has failed"))
	}
	change := cli.ResourceChange{Address: "thing.it", Action: cli.Create, Before: cty.NullVal(cty.DynamicPseudoType), After: cty.ObjectVal(map[string]cty.Value{"in": cty.StringVal(s.want)})}
	plan := &cli.Plan{PlannedOutputs: fakeOutputs(s.want)}
	if doc != nil {
		had := must(outputs.FromState(strings.NewReader(string(doc))))
		s.serial, change.Action, change.Before = int(had.Serial), cli.Update, cty.ObjectVal(map[string]cty.Value{"in": had.Outputs["out"].Value})
	}
	if o.Destroy {
		change.Action, change.After = cli.Delete, cty.NullVal(cty.DynamicPseudoType)
	}
	if !change.Before.RawEquals(change.After) {
		plan.Resources = []cli.ResourceChange{change}
	}
	return plan, nil
}

func (s *fakeSession) Apply(ctx context.Context) error {
	s.tofu.mu.Lock()
	gate := s.tofu.gates[s.job.Workspace]
	s.tofu.mu.Unlock()
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	fmt.Fprintln(s.job.Log, "applied")
	return s.job.State.Write(ctx, fakeState(s.serial+1, s.want))
}

func (s *fakeSession) Outputs(context.Context) (outputs.Set, error) {
	if s.tofu.hook != nil {
		s.tofu.hook("outputs", s.job.Workspace)
	}
	return fakeOutputs(s.want), nil
}

// Exec is cat.
func (*fakeSession) Exec(_ context.Context, _ []string, stdin io.Reader, stdout, _ io.Writer) error {
	_, err := io.Copy(stdout, stdin)
	return err
}

func (*fakeSession) SetCredentials(map[string]string) error { return nil }
func (*fakeSession) Versions() map[string]string            { return nil }
func (*fakeSession) LockFile() []byte                       { return nil }
func (*fakeSession) Dependencies() map[string]string        { return nil }
func (*fakeSession) Mask(text string) string                { return text }
func (*fakeSession) Close() error                           { return nil }
