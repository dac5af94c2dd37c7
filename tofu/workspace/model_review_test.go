package workspace_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// TestModelOfReviews has two people and a scheduler share a store, and overtake one another
// between any two requests to it. No Workspace needs approval, so only a review holds a plan back.
//
// Each edit of the files has a number, which shows in the value of each resource that it reaches.
// A change may bring an edit into the cloud only if a person reviewed that very change, or if an
// apply with no review has covered the Workspace since the edit was made.
func TestModelOfReviews(t *testing.T) {
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m := newReviewModel(t, seed)
			for range 25 {
				m.step()
			}
			m.settle()
			if t.Failed() {
				t.Log(strings.Join(m.story, "\n"))
			}
		})
	}
}

// unit is a Workspace as the files have it.
type unit struct {
	env, provider, parent string
	edit, renames         int
}

func (u *unit) name(id string, renames int) string {
	if renames == 0 {
		return id
	}
	return fmt.Sprint(id, ".", renames)
}

type reviewModel struct {
	*world
	t *testing.T
	// observer looks at the store, and changes nothing but the locks of the dead.
	observer *workspace.Engine

	// The world's mutex guards the rest.
	rand      *rand.Rand
	story     []string
	units     map[string]*unit
	providers map[string]int // the last edit of each
	edits     int
	// reviewed holds the changes that a person has seen and agreed to.
	reviewed map[change]bool
	// covered is, for each Workspace, the last edit that needs no review. While covering
	// counts an apply with no review that is under way, none does.
	covered, covering map[string]int
	// editsIn maps an output to the edits that went into it, and taints a Workspace to the
	// number that its reviewed apply's failure counts as.
	editsIn map[string][]int
	taints  map[string]int
}

func newReviewModel(t *testing.T, seed uint64) *reviewModel {
	m := &reviewModel{
		world: newWorld(t), t: t, rand: rand.New(rand.NewPCG(seed, 1)),
		units: map[string]*unit{
			"net": {env: "dev", provider: "dev"}, "app": {env: "dev", provider: "shared", parent: "net"},
			"web": {env: "dev", provider: "dev", parent: "app"},
			"db":  {env: "prod", provider: "prod"}, "dns": {env: "prod", provider: "shared"},
		},
		providers: map[string]int{"dev": 0, "prod": 0, "shared": 0},
		reviewed:  map[change]bool{}, covered: map[string]int{}, covering: map[string]int{},
		editsIn: map[string][]int{}, taints: map[string]int{},
	}
	m.observer, m.onApply = m.engine(), m.checkApply
	must(m.observer.Apply(t.Context(), m.files(), workspace.ApplyOptions{}))
	return m
}

func (m *reviewModel) roll(sides int) (n int) {
	m.with(func() { n = m.rand.IntN(sides) })
	return n
}

func oneOf[T any](m *reviewModel, choices ...T) T { return choices[m.roll(len(choices))] }

func (m *reviewModel) ids() []string { return slices.Sorted(maps.Keys(m.units)) }

func (m *reviewModel) tell(words ...any) {
	m.with(func() { m.story = append(m.story, strings.TrimSpace(fmt.Sprintln(words...))) })
}

var editOrOutput = regexp.MustCompile(`"edit(\d+)"|"in0":"(\w+)"`)

// editsOf returns the edits that went into a resource's value, also by way of its parent.
func (m *reviewModel) editsOf(value string) (edits []int) {
	for _, match := range editOrOutput.FindAllStringSubmatch(value, -1) {
		if match[1] != "" {
			edits = append(edits, must(strconv.Atoi(match[1])))
		}
		edits = append(edits, m.editsIn[match[2]]...)
	}
	return edits
}

func (m *reviewModel) checkApply(job workspace.Job, c change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := resourceOf(job)
	m.editsIn[outputOf(c.after)["out"].Value.AsString()] = m.editsOf(c.after)
	before := m.editsOf(c.before)
	brought := slices.DeleteFunc(m.editsOf(c.after), func(edit int) bool { return slices.Contains(before, edit) })
	if strings.HasSuffix(c.before, tainted) {
		brought = append(brought, m.taints[id])
	}
	needsReview := m.covering[id] == 0 && slices.Max(append(brought, 0)) > m.covered[id]
	m.story = append(m.story, fmt.Sprintf("    %s: %v", id, c))
	if needsReview && !m.reviewed[c] {
		m.t.Errorf("%s: nobody reviewed %v", id, c)
	}
	if m.faults[id] == taint {
		m.taints[id] = 0
		if needsReview {
			m.edits++
			m.taints[id] = m.edits
		}
	}
}

// files returns the manifests as they now are.
func (m *reviewModel) files() *workspace.Bundle {
	m.mu.Lock()
	defer m.mu.Unlock()
	var documents []string
	for name, edit := range m.providers {
		documents = append(documents, object("Provider", name, fmt.Sprintf("spec: {env: {ZONE: edit%d}}", edit)))
	}
	for id, u := range m.units {
		spec := fmt.Sprintf("vars: {size: edit%d}, providers: [{name: %s}]", u.edit, u.provider)
		if parent := m.units[u.parent]; parent != nil {
			spec += ", " + childOf(parent.name(u.parent, parent.renames))
		}
		if u.renames > 0 {
			spec += ", movedFrom: {name: " + u.name(id, u.renames-1) + "}"
		}
		documents = append(documents, strings.Replace(ws(u.name(id, u.renames), spec), "team: a", "env: "+u.env, 1))
	}
	slices.Sort(documents)
	return bundle(m.t, documents...)
}

func (m *reviewModel) edit() {
	id, provider := oneOf(m, m.ids()...), oneOf(m, "", "", "dev", "prod", "shared")
	m.with(func() {
		m.edits++
		if provider != "" {
			m.providers[provider] = m.edits
		} else {
			m.units[id].edit = m.edits
		}
	})
}

// rename renames a Workspace, once its last rename is complete.
func (m *reviewModel) rename() {
	id := oneOf(m, m.ids()...)
	u := m.units[id]
	ws, err := m.observer.Get(m.t.Context(), key(u.name(id, u.renames)))
	if err == nil && ws.Status.Is(manifest.Ready) {
		u.renames++
	}
}

// stored returns the Workspaces that the store has.
func (m *reviewModel) stored() []*manifest.Workspace {
	return must(m.observer.List(m.t.Context(), manifest.KindWorkspace, "", manifest.Selector{})).Workspaces
}

// start returns a new process. Unless it overtakes another itself, others may overtake it.
func (m *reviewModel) start(overtaking bool) *process {
	p := &process{Backend: m.backend, writesLeft: -1, isLocked: func(name string) bool {
		record, err := m.observer.Store().Get(m.t.Context(), m.observer.StateRecord(key(name)))
		return err == nil && record.Lock != nil
	}}
	p.engine = m.engineOn(p, func(o *workspace.Options) { p.Executor, o.Executor = o.Executor, p })
	if overtaking {
		return p
	}
	if m.roll(3) == 0 {
		p.writesLeft = 1 + m.roll(oneOf(m, 12, 60))
	}
	p.meanwhile = func(writing bool) {
		switch n := m.roll(300); {
		case n < 3 || writing && n < 90:
			m.schedule(m.start(true))
		case n == 299:
			m.edit()
			m.command(m.start(true))
		}
	}
	return p
}

func (m *reviewModel) schedule(p *process) {
	for _, ws := range m.stored() {
		_, _ = p.engine.Reconcile(m.t.Context(), ws.Metadata.Key(), workspace.Request{}) // it may be killed
	}
}

// reach returns the Workspaces that an apply with that selector may set off.
func (m *reviewModel) reach(selector string) []string {
	return map[string][]string{"": m.ids(), "env=dev": {"net", "app", "web", "dns"}, "env=prod": {"db", "dns", "app", "web"}}[selector]
}

// command applies the files: with no review, by the plans of a pull request, or at a terminal.
func (m *reviewModel) command(p *process) {
	ctx, files, selector := m.t.Context(), m.files(), oneOf(m, "", "env=dev", "env=prod")
	o := workspace.ApplyOptions{Selector: must(manifest.ParseSelector(selector)), NoDependents: m.roll(6) == 0}
	how := oneOf(m, "unreviewed", "by plans", "by plans", "at a terminal", "at a terminal")
	switch how {
	case "unreviewed":
		defer m.cover(m.reach(selector))()
	case "by plans":
		o.Approvals = m.review(files, o)
		if m.roll(2) == 0 {
			m.edit()
			files = m.files()
		}
	default:
		o.Confirm = func(_ context.Context, r workspace.Review) (bool, error) {
			yes := m.roll(3) > 0
			if yes {
				m.agree(r.Diff)
			}
			return yes, nil
		}
	}
	m.tell("apply", selector, how, "with no dependents:", o.NoDependents, "killed:", p.writesLeft > 0)
	work := workspace.Work{Apply: &workspace.ApplyWork{Bundle: files, ApplyOptions: o}}
	if o.Confirm == nil && m.roll(3) == 0 {
		_, err := p.engine.Submit(ctx, work, o.Caller)
		m.tell("  queued:", err)
		return
	}
	m.tell("  ->", summary(p.engine.Do(ctx, work, o.Caller)))
}

// cover notes an apply with no review, until done is called.
func (m *reviewModel) cover(ids []string) (done func()) {
	count := func(n int) {
		m.with(func() {
			for _, id := range ids {
				m.covering[id], m.covered[id] = m.covering[id]+n, m.edits
			}
		})
	}
	count(1)
	return func() { count(-1) }
}

func (m *reviewModel) agree(diff string) { m.with(func() { m.reviewed[m.shown[diff]] = true }) }

// review plans the files, and agrees to every plan.
func (m *reviewModel) review(files *workspace.Bundle, o workspace.ApplyOptions) map[manifest.Key]workspace.Approval {
	approvals := map[manifest.Key]workspace.Approval{}
	report, _ := m.engine().Plan(m.t.Context(), files, o) // a rename that is half done may refuse it
	for _, r := range report {
		if r.Approval != nil {
			approvals[r.Key] = *r.Approval
			m.agree(r.Diff)
		}
	}
	return approvals
}

func (m *reviewModel) approveWaiting(p *process) {
	for _, ws := range m.stored() {
		key := ws.Metadata.Key()
		if review, err := m.observer.Show(m.t.Context(), key); err == nil && review.Required != "" {
			m.agree(review.Diff)
			m.tell("approve", key.Name, summary(p.engine.Approve(m.t.Context(), key, review.Plan.ID, workspace.Caller{})))
		}
	}
}

func (m *reviewModel) step() {
	switch n := m.roll(10); {
	case n < 5:
		m.edit()
		m.edit()
		m.command(m.start(false))
	case n == 5:
		m.rename()
	case n == 6:
		m.approveWaiting(m.start(false))
	case n == 7:
		m.faults[oneOf(m, m.ids()...)] = oneOf(m, failPlan, failEarly, failApply, taint, taint, loseWrite)
	default:
		m.advance(10 * time.Minute)
		m.tell("the scheduler")
		m.schedule(m.start(false))
	}
	// The locks of those that were killed end.
	for _, k := range must(m.observer.Store().Keys(m.t.Context(), "states/", "", 0)) {
		if record, err := m.observer.Store().Get(m.t.Context(), k); err == nil && record.Lock != nil {
			expect(m.t, m.observer.Store().Break(m.t.Context(), k, record.Lock.ID), nil)
		}
	}
}

// settle expects that people can bring the fleet to rest by approving what waits, and that no
// review then holds back a change which nobody asked to review.
func (m *reviewModel) settle() {
	clear(m.faults)
	e, ctx := m.engine(), m.t.Context()
	for range 2 * len(m.units) {
		m.advance(time.Hour)
		m.schedule(m.start(true))
		_, _ = e.Apply(ctx, m.files(), workspace.ApplyOptions{Approvals: m.review(m.files(), workspace.ApplyOptions{})})
		m.approveWaiting(m.start(true))
	}
	defer m.cover(m.ids())()
	report := must(e.Apply(ctx, bundle(m.t, object("Provider", "dev", "spec: {env: {ZONE: last}}")), workspace.ApplyOptions{}))
	expect(m.t, len(report), 3)
	for _, ws := range m.stored() {
		if ready := ws.Status.Condition(manifest.Ready); ready.Status != manifest.ConditionTrue {
			m.t.Errorf("%s has not settled: %s", ws.Metadata.Name, ready.Message)
		}
	}
}
