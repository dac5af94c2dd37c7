package workspace_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const destroys = "deletionPolicy: Destroy"

func remove(t *testing.T, e *workspace.Engine, want string, refs ...workspace.Ref) workspace.Report {
	t.Helper()
	report, err := e.Delete(t.Context(), refs, workspace.Caller{})
	expect(t, summary(report, err), want)
	return report
}

func TestPrunedParentWaitsUntilItsChildIsAppliedWithoutIt(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "p:Applied c:Applied", ws("p", destroys), ws("c", childOf("p")))
	o := workspace.ApplyOptions{Prune: true, Selector: must(manifest.ParseSelector("team=a"))}
	expect(t, summary(e.Apply(t.Context(), bundle(t, ws("c", "approval: manual")), o)), "c:Waiting/AwaitingApproval p:Waiting/WaitingForDependents")

	w.faults["c"] = failApply
	expect(t, approveAs(t, e, "c", workspace.Caller{}), "c:Failed/ApplyFailed")
	tick(t, e, "p", "Waiting/WaitingForDependents")
	apply(t, e, "c:Applied", ws("c", ""))
	tick(t, e, "p", "Deleted")
}

func TestDeletionGoesByWhatWasAppliedWhereManifestsTurnAnEdgeRound(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "p:Applied c:Applied", ws("p", destroys), ws("c", destroys+", "+childOf("p")))
	expect(t, e.Put(t.Context(), bundle(t, ws("c", destroys), ws("p", destroys+", "+childOf("c"))), workspace.Caller{}), nil)
	remove(t, e, "c:Deleted p:Deleted", ref("p"), ref("c"))
}

func TestRenamedParentWaitsForAChildThatHasItsOldName(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "p:Applied c:Applied", ws("p", destroys), ws("c", childOf("p")))
	apply(t, e, "q:Applied", ws("q", destroys+", movedFrom: {name: p}"))
	remove(t, e, "q:Waiting/WaitingForDependents", ref("q"))
	remove(t, e, "c:Deleted q:Deleted", ref("c"))
}

func TestDestroyThatIsCalledOffWhileItPlansDestroysNothing(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied", ws("a", destroys))
	w.onPlan = func(ctx context.Context, _ workspace.Job) error {
		return e.Put(ctx, bundle(t, ws("a", destroys+", deletionProtection: true")), workspace.Caller{})
	}
	remove(t, e, "a:Interrupted/Interrupted", ref("a"))
	tick(t, e, "a", "NoChanges")
}

func TestDestroyTakesNoTargets(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied", ws("a", destroys))
	w.faults["a"] = failPlan
	remove(t, e, "a:Failed/PlanFailed", ref("a"))
	_, err := e.Reconcile(t.Context(), key("a"), workspace.Request{PlanOptions: workspace.PlanOptions{Targets: []string{"thing.other"}}})
	expect(t, errors.Is(err, workspace.ErrRefused), true)
}

func TestOldOperationDeletesNothingThatWasStoredSince(t *testing.T) {
	e := newWorld(t).engine()
	rules, secret := object("Namespace", "default", "spec: {minimumApproval: manual}"), object("Secret", "s", "stringData: {k: value}")
	refs := append(bundle(t, rules, secret).Refs(), ref("a"))
	submit := func() *workspace.Operation {
		apply(t, e, "a:Waiting/AwaitingApproval", rules, secret, ws("a", ""))
		return must(e.Submit(t.Context(), workspace.Work{Delete: refs}, workspace.Caller{}))
	}
	op := submit()
	expect(t, summary(drain(t, e, op), nil), "a:Deleted")
	_, err := e.Version(t.Context(), refs[0])
	expect(t, errors.Is(err, workspace.ErrNotFound), true)

	unwatched := submit()
	must(e.Poll(t.Context(), op.ID, ""))
	for _, ref := range refs {
		_, err := e.Version(t.Context(), ref)
		expect(t, err, nil)
	}

	apply(t, e, "b:Waiting/AwaitingApproval", ws("b", ""))
	tick(t, e, "a", "Deleted")
	must(e.Poll(t.Context(), unwatched.ID, ""))
	tick(t, e, "b", "Waiting/AwaitingApproval")
}

func TestRenameDoesNotReviveAnOrphanedState(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "a:Applied", ws("a", ""))
	remove(t, e, "a:Deleted", ref("a"))
	apply(t, e, "a:Waiting/AwaitingApproval", ws("a", "approval: manual"))
	apply(t, e, "b:Waiting/AwaitingApproval", ws("b", "approval: manual, movedFrom: {name: a}"))
	_, err := e.PullState(t.Context(), key("b"), 0)
	expect(t, errors.Is(err, workspace.ErrNotFound), true)
	expect(t, len(must(e.StateHistory(t.Context(), key("b")))), 1)
}

func TestDestroyThatFindsNothingTellsOfAnUncertainApply(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	expect(t, e.PushState(t.Context(), key("a"), []byte(`{"version": 4, "serial": 1, "lineage": "l", "outputs": {}}`), false, workspace.Caller{}), nil)
	w.faults["a"] = killTofu
	apply(t, e, "a:Failed/ApplyFailed", ws("a", destroys))
	warnings := remove(t, e, "a:Deleted", ref("a"))[0].Warnings
	expect(t, strings.Contains(strings.Join(warnings, ""), "does not record"), true)
}
