package workspace_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func approveAs(t *testing.T, e *workspace.Engine, name string, caller workspace.Caller) string {
	return summary(e.Approve(t.Context(), key(name), statusOf(t, e, name).LastPlan.ID, caller))
}

func TestPlanThatChangedWaitsEvenWithAutomaticApproval(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	a := ws("a", "")
	apply(t, e, "a:Applied", a)
	w.cloud["a"] += " drifted"
	must(e.Refresh(t.Context(), []manifest.Key{key("a")}, workspace.Caller{}))
	w.cloud["a"] += " again"

	expect(t, approveAs(t, e, "a", workspace.Caller{}), "a:Waiting/PlanChangedSinceApproval")
	expect(t, strings.Contains(statusOf(t, e, "a").Condition(manifest.AwaitingApproval).Message, "thing.it (value)"), true)
	apply(t, e, "a:Waiting/PlanChangedSinceApproval", a)
	expect(t, approveAs(t, e, "a", workspace.Caller{}), "a:Applied")
}

func TestApprovalFromAPlanIsUsedOnce(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	a := ws("a", "approval: manual")
	apply(t, e, "a:Waiting/AwaitingApproval", a)
	approveAs(t, e, "a", workspace.Caller{})

	o := workspace.ApplyOptions{PlanOptions: workspace.PlanOptions{Replace: []string{"thing.it"}}}
	o.Approvals = map[manifest.Key]workspace.Approval{key("a"): *must(e.Plan(t.Context(), bundle(t, a), o))[0].Approval}
	expect(t, summary(w.engine().Apply(t.Context(), bundle(t, a), o)), "a:Applied")
	expect(t, summary(w.engine().Apply(t.Context(), bundle(t, a), o)), "a:Waiting/PlanChangedSinceApproval")
}

func TestPlanOutsideTheApprovedOnesWaits(t *testing.T) {
	e := newWorld(t).engine()
	o := workspace.ApplyOptions{Approvals: map[manifest.Key]workspace.Approval{}}
	expect(t, summary(e.Apply(t.Context(), bundle(t, ws("a", "")), o)), "a:Waiting/PlanChangedSinceApproval")
	tick(t, e, "a", "Waiting/PlanChangedSinceApproval")
}

func TestRejectedPlanIsOfferedAgainOnlyWhenAskedFor(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	id := apply(t, e, "a:Waiting/AwaitingApproval", ws("a", "approval: manual, refresh: {interval: 1m, mode: apply}"))[0].Plan.ID
	expect(t, e.Reject(t.Context(), key("a"), id, workspace.Caller{Name: "ada"}), nil)
	w.advance(1 << 40)
	expect(t, tick(t, e, "a", "Waiting/Rejected").RunID != "", true)
	expect(t, summary(e.Refresh(t.Context(), []manifest.Key{key("a")}, workspace.Caller{})), "a:Waiting/AwaitingApproval")
}

func TestSecondPersonIsNeitherAnAuthorNorTheirToken(t *testing.T) {
	e := newWorld(t).engine()
	put := func(by workspace.Caller, documents ...string) {
		must(e.Apply(t.Context(), bundle(t, documents...), workspace.ApplyOptions{Caller: by}))
	}
	refused := func(by workspace.Caller) {
		t.Helper()
		_, err := e.Approve(t.Context(), key("a"), statusOf(t, e, "a").LastPlan.ID, by)
		expect(t, errors.Is(err, workspace.ErrRefused), true)
	}
	admin := workspace.Caller{Name: "admin"}
	ada, bob := workspace.Caller{Name: "ada", Issuers: []string{"admin"}}, workspace.Caller{Name: "bob", Issuers: []string{"admin"}}
	secret := func(value string) string { return object("Secret", "s", "stringData: {size: "+value+"}") }
	put(admin, object("Namespace", "default", "spec: {minimumApproval: manual, secondPerson: true}"), secret("one"))

	put(ada, ws("a", "varsFrom: [{secretRef: {name: s, key: size}}]"))
	refused(ada)
	refused(workspace.Caller{Name: "ada's robot", Issuers: []string{"ada", "admin"}})
	direct := workspace.Request{Caller: ada, Approval: &workspace.Approval{PlanID: statusOf(t, e, "a").LastPlan.ID}}
	expect(t, must(e.Reconcile(t.Context(), key("a"), direct)).Outcome, workspace.Waiting)
	expect(t, approveAs(t, e, "a", bob), "a:Applied")

	put(bob, secret("two"))
	refused(bob)
	expect(t, approveAs(t, e, "a", ada), "a:Applied")
}

func TestApprovalCoversTheOutputsThatTheModuleReads(t *testing.T) {
	w := newWorld(t)
	w.reads = []workspace.Read{{Variable: "in1", Position: "main.tf:1"}}
	e := w.engine()
	id := apply(t, e, "z:Applied a:Waiting/AwaitingApproval", ws("a", "approval: manual, vars: {in1: z}"), ws("z", ""))[1].Plan.ID
	apply(t, e, "z:Applied a:Waiting/AwaitingApproval", ws("z", "vars: {size: 2}"))
	expect(t, summary(e.Approve(t.Context(), key("a"), id, workspace.Caller{})), "a:Waiting/PlanChangedSinceApproval")
}
