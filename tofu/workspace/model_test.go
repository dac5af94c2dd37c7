package workspace_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

var seeds = flag.Uint64("seeds", 12, "how many random histories TestModel tries; TestModelOfReviews tries half as many")

// TestModel runs random histories on two machines. Its promises are checked inside the fake
// cloud, at the moment of each apply, from the model's own account of what was asked.
func TestModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newModel(t, seed)
			for range 60 {
				m.step()
			}
			m.settle()
			if t.Failed() {
				t.Log(strings.Join(m.story, "\n"))
			}
		})
	}
}

type design struct {
	parents     []string
	size, shape int
	approval    manifest.Approval
	mode        manifest.RefreshMode
	policy      manifest.DeletionPolicy
}

type model struct {
	*world
	t       *testing.T
	rand    *rand.Rand
	engines []*workspace.Engine
	names   []string
	story   []string

	// These are guarded by the world's mutex while an engine works.
	stored    map[string]design
	minimum   manifest.Approval
	granted   map[string][]change // what people saw when approving, until it is applied or rejected
	uncertain map[string]bool
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{
		world: newWorld(t), t: t, rand: rand.New(rand.NewPCG(seed, 0)), minimum: manifest.ApprovalAuto,
		stored: map[string]design{}, granted: map[string][]change{}, uncertain: map[string]bool{},
	}
	m.engines = []*workspace.Engine{m.engine(), m.engine()}
	for i := range 3 + m.rand.IntN(4) {
		m.names = append(m.names, fmt.Sprint("w", i))
	}
	m.onApply = m.checkApply
	return m
}

func pick[T any](m *model, choices ...T) T { return choices[m.rand.IntN(len(choices))] }

func (m *model) checkApply(job workspace.Job, c change) {
	name, e, ctx := job.Workspace.Name, m.engines[0], m.t.Context()
	var d design
	var stored map[string]design
	m.with(func() {
		d, stored = m.stored[name], maps.Clone(m.stored)
		rules := []manifest.Approval{d.approval, m.minimum}
		destructive := c.action == cli.Replace || c.action == cli.Delete
		gated := m.uncertain[name] || slices.Contains(rules, manifest.ApprovalManual) || destructive && slices.Contains(rules, manifest.ApprovalDestructive)
		if granted := m.granted[name]; gated && !slices.Contains(granted, c) {
			m.t.Errorf("%s: %v is applied, and %v was approved", name, c, granted)
		}
		delete(m.granted, name)
		m.uncertain[name] = m.faults[name] == killTofu
	})
	if strings.Contains(c.after, "placeholder") {
		m.t.Errorf("%s: a placeholder is applied", name)
	}
	if c.action == cli.Delete {
		for child, d := range stored {
			if _, err := e.Get(ctx, key(child)); slices.Contains(d.parents, name) && !errors.Is(err, workspace.ErrNotFound) {
				m.t.Errorf("%s is destroyed before its child %s", name, child)
			}
		}
		return
	}
	for i, parent := range d.parents {
		ws, err := e.Get(ctx, key(parent))
		if err != nil || !ws.Status.Is(manifest.Ready) {
			m.t.Errorf("%s is applied before its parent %s is ready", name, parent)
		} else if got := job.Vars[fmt.Sprint("in", i)]; !got.RawEquals(must(e.Outputs(ctx, key(parent))).Outputs["out"].Value) {
			m.t.Errorf("%s is applied with an old output of %s", name, parent)
		}
	}
}

// do carries work out in the process or through the queue, on either machine.
func (m *model) do(what string, w workspace.Work) {
	e, caller := pick(m, m.engines...), workspace.Caller{Name: "someone"}
	var report workspace.Report
	var err error
	if pick(m, true, false) {
		report, err = e.Do(m.t.Context(), w, caller)
	} else if op, refusal := e.Submit(m.t.Context(), w, caller); refusal == nil {
		report, what = drain(m.t, pick(m, m.engines...), op), what+" (queued)"
	} else {
		err = refusal
	}
	m.note(what, report, err)
}

func (m *model) note(what string, report workspace.Report, err error) {
	m.story = append(m.story, what+" -> "+summary(report, err))
	if err != nil && !errors.Is(err, workspace.ErrRefused) && !errors.Is(err, workspace.ErrNotFound) && !strings.Contains(err.Error(), "going down") {
		m.t.Errorf("%s: %v", what, err)
	}
	for name := range m.stored {
		ws, err := m.engines[0].Get(m.t.Context(), key(name))
		if errors.Is(err, workspace.ErrNotFound) {
			delete(m.stored, name)
			delete(m.uncertain, name)
		} else if m.uncertain[name] && !ws.Status.Is(manifest.StateUncertain) {
			// Only a plan that finds nothing left to do may lift it.
			if c := m.plans[name]; c.before != c.after {
				m.t.Errorf("%s is not StateUncertain after its tofu was killed", name)
			}
			m.uncertain[name] = false
		}
	}
}

func (d design) manifest(name string) string {
	var from []string
	for i, parent := range d.parents {
		from = append(from, fmt.Sprintf("{workspaceOutputRef: {name: %s, output: out}, varName: in%d, default: placeholder}", parent, i))
	}
	return ws(name, fmt.Sprintf("vars: {size: %d, shape: %d}, varsFrom: [%s], approval: %s, refresh: {interval: 10m, mode: %s}, deletionPolicy: %s",
		d.size, d.shape, strings.Join(from, ","), d.approval, d.mode, d.policy))
}

func (m *model) approvals() manifest.Approval {
	return pick(m, manifest.ApprovalAuto, manifest.ApprovalAuto, manifest.ApprovalDestructive, manifest.ApprovalManual)
}

// edit changes a Workspace. Its parents have lower numbers, so the graph has no cycle.
func (m *model) edit(name string) design {
	d, exists := m.stored[name]
	if !exists || m.rand.IntN(3) == 0 {
		d.approval, d.mode = m.approvals(), pick(m, manifest.RefreshPlan, manifest.RefreshApply)
		d.policy, d.parents = pick(m, manifest.DeletionDestroy, manifest.DeletionDestroy, manifest.DeletionOrphan), nil
		for _, other := range m.names[:slices.Index(m.names, name)] {
			if _, ok := m.stored[other]; ok && len(d.parents) < 3 && m.rand.IntN(2) == 0 {
				d.parents = append(d.parents, other)
			}
		}
	}
	d.size, d.shape = m.rand.IntN(3), pick(m, d.shape, d.shape, 1-d.shape)
	return d
}

func (m *model) step() {
	name, e, ctx := pick(m, m.names...), pick(m, m.engines...), m.t.Context()
	_, exists := m.stored[name]
	switch n := m.rand.IntN(20); {
	case n < 5 || !exists:
		m.stored[name] = m.edit(name)
		text := m.stored[name].manifest(name)
		m.do("apply "+text, workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(m.t, text)}})
	case n < 9:
		m.approve(name, m.rand.IntN(4) == 0)
	case n == 9:
		if plan := statusOf(m.t, e, name).LastPlan; plan != nil {
			err := e.Reject(ctx, key(name), plan.ID, workspace.Caller{})
			if err == nil {
				m.granted[name] = slices.DeleteFunc(m.granted[name], func(c change) bool { return c == m.plans[name] })
			}
			m.note("reject "+name, nil, err)
		}
	case n < 12:
		m.faults[name] = pick(m, failPlan, failApply, killTofu, loseWrite, dieHalfway)
		m.story = append(m.story, fmt.Sprint("fault ", name, " ", m.faults[name]))
	case n == 12:
		m.drift(name)
		m.do("drift and refresh "+name, workspace.Work{Refresh: []manifest.Key{key(name)}})
	case n == 13:
		m.do("delete "+name, workspace.Work{Delete: []workspace.Ref{ref(name)}})
	case n == 14:
		m.minimum = m.approvals()
		m.do("rule "+string(m.minimum), workspace.Work{Apply: &workspace.ApplyWork{
			Bundle: bundle(m.t, object("Namespace", "default", "spec: {minimumApproval: "+string(m.minimum)+"}")),
		}})
	case n == 15:
		m.tag = digestOf(fmt.Sprint(m.rand.IntN(3)))
	case n == 16:
		applied := len(m.applied)
		report, err := e.Plan(ctx, bundle(m.t, m.edit(name).manifest(name)), workspace.ApplyOptions{})
		m.note("plan "+name, report, err)
		expect(m.t, len(m.applied), applied)
	default:
		m.advance(time.Duration(m.rand.IntN(12)) * time.Minute)
		for _, i := range m.rand.Perm(len(m.names)) {
			result, err := e.Reconcile(ctx, key(m.names[i]), workspace.Request{})
			m.note("tick", workspace.Report{result}, err)
		}
	}
}

func (m *model) drift(name string) {
	if m.cloud[name] != "" {
		m.cloud[name] += " drifted"
	}
}

// approve approves the last plan, as a person who has read it. Meanwhile the cloud may change.
func (m *model) approve(name string, overtaken bool) {
	review, err := m.engines[0].Show(m.t.Context(), key(name))
	if err != nil || review.Plan.ID == "" {
		return
	}
	m.granted[name] = append(m.granted[name], m.shown[review.Diff])
	if overtaken {
		m.drift(name)
	}
	m.do("approve "+name, workspace.Work{Approve: &workspace.ApproveWork{Key: key(name), PlanID: review.Plan.ID}})
}

// settle lets people do what the statuses ask of them, and expects the fleet to come to rest.
func (m *model) settle() {
	clear(m.faults)
	e := m.engines[0]
	var documents []string
	for name, d := range m.stored {
		documents = append(documents, d.manifest(name))
	}
	if len(documents) == 0 {
		return
	}
	all := bundle(m.t, documents...)
	for range len(m.names) + 1 {
		m.do("apply all", workspace.Work{Apply: &workspace.ApplyWork{Bundle: all, ApplyOptions: workspace.ApplyOptions{Replan: true}}})
		for _, name := range m.names {
			if _, ok := m.stored[name]; ok && statusOf(m.t, e, name).Is(manifest.AwaitingApproval) {
				m.approve(name, false)
			}
		}
	}
	for name := range m.stored {
		if s, c := statusOf(m.t, e, name), m.plans[name]; !s.Is(manifest.Ready) || s.Is(manifest.Drifted) || s.Lock != nil || m.cloud[name] != c.after {
			m.t.Errorf("%s has not settled: %+v", name, s)
		}
	}
	m.started()
	report, err := e.Apply(m.t.Context(), all, workspace.ApplyOptions{})
	if started := m.started(); len(started) > 0 || err != nil {
		m.t.Errorf("a settled fleet runs again: %s", summary(report, err))
	}
}
