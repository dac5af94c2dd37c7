package workspace_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// world is all that an engine reaches: a clock, a registry, buckets, and a cloud in which each
// Workspace has one resource. That resource's value is the Workspace's module and variables;
// a change of the variable "shape" replaces it. The output "out" is a digest of the value.
type world struct {
	t       testing.TB
	backend state.Backend

	mu      sync.Mutex
	now     time.Time
	tag     string            // the digest that every tag names
	reads   []workspace.Read  // of every module
	cloud   map[string]string // by Workspace
	objects map[string][]byte // by URL
	faults  map[string]fault  // each strikes once
	plans   map[string]change // the last of each Workspace
	shown   map[string]change // by the diff that shows it
	jobs    []workspace.Job
	applied []string
	// onPlan and onApply, if set, are called before either takes effect.
	onPlan  func(context.Context, workspace.Job) error
	onApply func(workspace.Job, change)
}

type fault int

const (
	failPlan   fault = iota + 1
	failApply        // half-way, with the state written
	killTofu         // after the cloud changed, with no state anywhere
	loseWrite        // the state is only left on the machine
	dieHalfway       // as loseWrite, and the engine cannot record the end either
	failEarly        // before anything has changed
	taint            // the resource is made, and then its provisioner fails
)

// tainted ends the value of a resource that the next plan replaces.
const tainted = " tainted"

// resourceOf names a Workspace's resource in the cloud. A rename from "a" to "a.2" keeps it.
func resourceOf(job workspace.Job) string {
	name, _, _ := strings.Cut(job.Workspace.Name, ".")
	return name
}

type change struct {
	action        cli.Action
	before, after string
}

func newWorld(t testing.TB) *world {
	return &world{
		t: t, backend: state.NewMemory(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), tag: digestOf("v1"),
		cloud: map[string]string{}, objects: map[string][]byte{}, faults: map[string]fault{}, plans: map[string]change{}, shown: map[string]change{},
	}
}

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func (w *world) with(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) clock() (now time.Time) {
	w.with(func() { w.now = w.now.Add(time.Millisecond); now = w.now })
	return now
}

func (w *world) advance(d time.Duration) { w.with(func() { w.now = w.now.Add(d) }) }

// strikes reports whether a Workspace's next fault is that one, and uses it up.
func (w *world) strikes(name string, f fault) (struck bool) {
	w.with(func() {
		if struck = w.faults[name] == f; struck {
			delete(w.faults, name)
		}
	})
	return struck
}

// started returns the Workspaces that runs were started for since it was last asked, sorted.
func (w *world) started() (names []string) {
	w.with(func() {
		for _, job := range w.jobs {
			names = append(names, job.Workspace.Name)
		}
		w.jobs = nil
	})
	slices.Sort(names)
	return names
}

// engine returns one on a machine of its own.
func (w *world) engine(adjust ...func(*workspace.Options)) *workspace.Engine {
	return w.engineOn(w.backend, adjust...)
}

// engineOn is engine for one that reaches the store in a way of its own.
func (w *world) engineOn(backend state.Backend, adjust ...func(*workspace.Options)) *workspace.Engine {
	store, err := state.Open(context.Background(), backend, state.Options{Create: true, Now: w.clock})
	if err != nil {
		w.t.Fatal(err)
	}
	o := workspace.Options{Store: store, Modules: w, Objects: w, Executor: &machine{world: w}, Now: w.clock, Lease: time.Hour}
	for _, f := range adjust {
		f(&o)
	}
	return workspace.New(o)
}

func (w *world) Fetch(_ context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	digest := ref.Digest
	if digest == "" {
		digest = w.tag
	}
	if digest == "" {
		return nil, errors.New("the registry is down")
	}
	return &workspace.Module{
		Digest: digest, Revision: "latest", Pinned: manifest.Module{Source: ref.Source, Digest: digest},
		Variables: []string{"in0", "in1", "in2", "secret", "shape", "size"}, Outputs: []string{"out"}, Reads: w.reads,
	}, nil
}

func (*world) Verify(snapshot io.Reader, digest string) error {
	data, err := io.ReadAll(snapshot)
	if err == nil && digestOf(string(data)) != digest {
		err = errors.New("another digest")
	}
	return err
}

func (w *world) Open(ctx context.Context, url string) (io.ReadCloser, error) {
	data, err := w.Value(ctx, url)
	return io.NopCloser(bytes.NewReader(data)), err
}

func (w *world) Value(_ context.Context, url string) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if data, ok := w.objects[url]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (w *world) Write(_ context.Context, url string, data []byte, _ bool) error {
	w.with(func() { w.objects[url] = data })
	return nil
}

type machine struct {
	*world
	sites sync.Map
}

func (m *machine) Claim(_ context.Context, name string) (workspace.Site, error) {
	found, _ := m.sites.LoadOrStore(name, &site{world: m.world})
	s := found.(*site)
	s.claim.Lock()
	return s, nil
}

type site struct {
	*world
	claim      sync.Mutex
	left       *workspace.Leftover
	unreadable bool
}

func (s *site) Token() string              { return fmt.Sprintf("%p", s) }
func (s *site) Outlived(token string) bool { return token == s.Token() }
func (s *site) Settle() error              { s.left = nil; return nil }
func (s *site) Release()                   { s.unreadable = false; s.claim.Unlock() }

func (s *site) Leftover() (*workspace.Leftover, error) {
	if s.unreadable {
		return nil, errors.New("the machine is going down")
	}
	return s.left, nil
}

func (s *site) Start(_ context.Context, job workspace.Job) (workspace.Session, error) {
	s.with(func() { s.jobs = append(s.jobs, job) })
	return &session{site: s, job: job}, nil
}

type session struct {
	*site
	job     workspace.Job
	planned change
}

// fakeState is a state with the resource's value beside the outputs.
type fakeState struct {
	Version int         `json:"version"`
	Serial  uint64      `json:"serial"`
	Lineage string      `json:"lineage"`
	Outputs outputs.Set `json:"outputs"`
	Value   string      `json:"value"`
}

func (s *session) state(ctx context.Context) (fakeState, error) {
	stored := fakeState{Version: 4, Lineage: s.job.RunID}
	doc, err := s.job.State.Read(ctx)
	if err == nil && doc != nil {
		err = json.Unmarshal(doc, &stored)
	}
	return stored, err
}

func outputOf(value string) outputs.Set {
	if value == "" {
		return outputs.Set{}
	}
	return outputs.Set{"out": {Value: cty.StringVal(digestOf(value)[7:19])}}
}

func valueOf(job workspace.Job) string {
	vars := maps.Clone(job.Vars)
	delete(vars, "shape")
	for _, p := range job.Providers {
		if zone, ok := p.Env["ZONE"]; ok {
			vars["zone"] = cty.StringVal(zone)
		}
	}
	shape, _ := ctyjson.Marshal(job.Vars["shape"])
	rest, _ := ctyjson.Marshal(cty.ObjectVal(vars))
	return fmt.Sprintf("%s|%s %s", shape, job.Module.Digest[7:15], rest)
}

func (s *session) Plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error) {
	name := resourceOf(s.job)
	if s.onPlan != nil {
		if err := s.onPlan(ctx, s.job); err != nil {
			return nil, err
		}
	}
	stored, err := s.state(ctx)
	if err != nil || s.strikes(name, failPlan) {
		return nil, errors.Join(err, errors.New("the plan failed"))
	}
	c := change{action: cli.Update, after: valueOf(s.job)}
	if stored.Value != "" {
		s.with(func() { c.before = s.cloud[name] })
	}
	shape := func(value string) string { shape, _, _ := strings.Cut(value, "|"); return shape }
	switch {
	case o.Destroy:
		c.action, c.after = cli.Delete, ""
	case c.before == "":
		c.action = cli.Create
	case shape(c.before) != shape(c.after) || len(o.Replace) > 0 || strings.HasSuffix(c.before, tainted):
		c.action = cli.Replace
	}
	plan := &cli.Plan{PlannedOutputs: outputs.Set{}, JSON: []byte(c.action)}
	attributes := func(value string) cty.Value {
		if value == "" {
			return cty.NullVal(cty.DynamicPseudoType)
		}
		return cty.ObjectVal(map[string]cty.Value{"value": cty.StringVal(value)})
	}
	if c.before != c.after || len(o.Replace) > 0 {
		plan.Resources = []cli.ResourceChange{{Address: "thing.it", Action: c.action, Before: attributes(c.before), After: attributes(c.after)}}
	}
	if c.action == cli.Replace && strings.HasSuffix(c.before, tainted) {
		plan.Resources[0].Reason = "replace_because_tainted"
	}
	if stored.Value != c.after && !o.Destroy {
		plan.Outputs = []cli.OutputChange{{Name: "out", Action: cli.Update, Before: cty.StringVal(c.after), After: cty.UnknownVal(cty.String)}}
	} else {
		plan.PlannedOutputs = stored.Outputs
	}
	s.planned = c
	s.with(func() { s.plans[name], s.shown[plan.Diff(nil)] = c, c })
	return plan, nil
}

func (s *session) Apply(ctx context.Context) error {
	name, value := resourceOf(s.job), s.planned.after
	if s.onApply != nil {
		s.onApply(s.job, s.planned)
	}
	var failure error
	switch {
	case s.strikes(name, failEarly):
		return errors.New("the apply failed")
	case s.strikes(name, failApply):
		value, failure = s.planned.before+" half", errors.New("the apply failed")
	case s.strikes(name, taint):
		value, failure = value+tainted, errors.New("the provisioner failed")
	}
	s.with(func() { s.cloud[name], s.applied = value, append(s.applied, name) })
	s.left = &workspace.Leftover{RunID: s.job.RunID}
	if s.strikes(name, killTofu) {
		return errors.New("killed")
	}
	return errors.Join(failure, s.write(ctx, value))
}

func (s *session) write(ctx context.Context, value string) error {
	name := resourceOf(s.job)
	stored, err := s.state(ctx)
	if err != nil {
		return err
	}
	stored.Serial, stored.Value, stored.Outputs = stored.Serial+1, value, outputOf(value)
	doc, _ := json.Marshal(stored)
	s.left.Complete, s.unreadable = true, s.strikes(name, dieHalfway)
	if s.unreadable || s.strikes(name, loseWrite) {
		err = errors.New("the state could not be written")
	} else {
		err = s.job.State.Write(context.WithoutCancel(ctx), doc)
	}
	if err != nil {
		s.left.State = doc
	}
	return err
}

// Exec writes its first argument into the state as the resource's value.
func (s *session) Exec(ctx context.Context, args []string, _ io.Reader, _, _ io.Writer) error {
	s.left = &workspace.Leftover{RunID: s.job.RunID}
	return s.write(ctx, args[0])
}

func (s *session) Outputs(ctx context.Context) (outputs.Set, error) {
	stored, err := s.state(ctx)
	if secret, ok := s.job.Vars["secret"]; ok && err == nil {
		stored.Outputs["url"] = outputs.Output{Value: cty.StringVal("https://" + secret.AsString() + "@host")}
	}
	return stored.Outputs, err
}

// Dependencies lets a second pass after a plan, so that the engine need not wait for that.
func (s *session) Dependencies() map[string]string {
	s.advance(time.Second)
	return nil
}

func (s *session) SetCredentials(env map[string]string) error { s.job.Credentials = env; return nil }
func (*session) LockFile() []byte                             { return nil }
func (*session) Versions() map[string]string                  { return nil }
func (*session) Mask(text string) string                      { return text }
func (*session) Close() error                                 { return nil }

// ws writes a Workspace whose spec has the given fields, in YAML's flow style.
func ws(name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: %s, labels: {team: a}}, spec: {module: {source: 'oci://registry.test/m'}, %s}}\n", name, fields)
}

func object(kind, name, fields string) string {
	version := manifest.APIVersion
	if kind == manifest.KindSecret {
		version = manifest.SecretAPIVersion
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", version, kind, name, fields)
}

// childOf is the field that takes a parent's output.
func childOf(parent string) string {
	return fmt.Sprintf("varsFrom: [{workspaceOutputRef: {name: %s, output: out}, varName: in0, default: placeholder}]", parent)
}

func bundle(t testing.TB, documents ...string) *workspace.Bundle {
	t.Helper()
	set, err := manifest.Parse("test.yaml", []byte(strings.Join(documents, "")), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &workspace.Bundle{Set: set}
}

func key(name string) manifest.Key { return manifest.Key{Namespace: "default", Name: name} }

func ref(name string) workspace.Ref {
	return workspace.Ref{Kind: manifest.KindWorkspace, Key: key(name)}
}

// summary is "NAME:OUTCOME" for each result, with "/REASON" unless all went well.
func summary(report workspace.Report, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	words := make([]string, len(report))
	for i, r := range report {
		words[i] = r.Key.Name + ":" + string(r.Outcome)
		if r.Reason != "" && r.Reason != manifest.ReasonApplied && r.Reason != manifest.ReasonNoChanges {
			words[i] += "/" + string(r.Reason)
		}
	}
	return strings.Join(words, " ")
}

func apply(t testing.TB, e *workspace.Engine, want string, documents ...string) workspace.Report {
	t.Helper()
	report, err := e.Apply(t.Context(), bundle(t, documents...), workspace.ApplyOptions{})
	expect(t, summary(report, err), want)
	return report
}

// tick reconciles as a scheduler does.
func tick(t testing.TB, e *workspace.Engine, name, want string) workspace.Result {
	t.Helper()
	result, err := e.Reconcile(t.Context(), key(name), workspace.Request{})
	expect(t, summary(workspace.Report{result}, err), name+":"+want)
	return result
}

func expect[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func statusOf(t testing.TB, e *workspace.Engine, name string) manifest.Status {
	return must(e.Get(t.Context(), key(name))).Status
}

// drain plays the scheduler until an operation is done.
func drain(t testing.TB, e *workspace.Engine, op *workspace.Operation) workspace.Report {
	t.Helper()
	for range len(op.Keys) + 1 {
		for _, k := range slices.Backward(op.Keys) {
			if s, err := e.Schedule(t.Context(), k); err == nil && s.Requested {
				must(e.Reconcile(t.Context(), k, workspace.Request{}))
			}
		}
		if p := must(e.Poll(t.Context(), op.ID, "")); p.Done {
			return p.Report
		}
	}
	t.Fatal("the operation never ends")
	return nil
}
