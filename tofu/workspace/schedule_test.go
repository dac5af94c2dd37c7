package workspace_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestOnlyAChangedInputMakesARunDue(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	secret := func(used, unused string) string {
		return object("Secret", "s", fmt.Sprintf("stringData: {used: %s, unused: %s}", used, unused))
	}
	provider := func(region string) string { return object("Provider", "p", "spec: {env: {REGION: "+region+"}}") }
	a := ws("a", "providers: [{name: p}], varsFrom: [{secretRef: {name: s, key: used}, varName: size}]")
	apply(t, e, "a:Applied b:Applied", secret("one", "x"), provider("eu"), a, ws("b", childOf("a")))

	apply(t, e, "a:Unchanged b:Unchanged", secret("one", "y"))
	apply(t, e, "a:Unchanged b:Unchanged", strings.Replace(a, "team: a", "team: b", 1))
	apply(t, e, "a:NoChanges b:Unchanged", provider("us"))
	apply(t, e, "a:Applied b:Applied", secret("two", "y"))

	doc := must(e.PullState(t.Context(), key("a"), 0))
	expect(t, e.PushState(t.Context(), key("a"), append(doc, '\n'), false, workspace.Caller{}), nil)
	tick(t, e, "b", "Waiting/DependencyNotReady")
	tick(t, e, "a", "NoChanges")
	tick(t, e, "b", "Unchanged")
}

func TestFailuresBackOffUpToACapAndAChangeRetriesAtOnce(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	w.faults["a"] = failPlan
	apply(t, e, "a:Failed/PlanFailed", ws("a", ""))
	jitters := map[time.Duration]bool{}
	for n := 1; n <= 10; n++ {
		s := statusOf(t, e, "a")
		wait, most := s.NextRunAt.Sub(w.clock()), min(30*time.Second<<(n-1), time.Hour)
		if s.ConsecutiveFailures != n || wait > most || wait < most*3/4-time.Second {
			t.Fatalf("after %d failures it counts %d and waits %v", n, s.ConsecutiveFailures, wait)
		}
		if most == time.Hour {
			jitters[wait] = true
		}
		w.started()
		w.advance(wait - time.Second)
		tick(t, e, "a", "Failed/PlanFailed")
		expect(t, len(w.started()), 0)
		w.advance(time.Second)
		w.faults["a"] = failPlan
		tick(t, e, "a", "Failed/PlanFailed")
	}
	expect(t, len(jitters), 3)

	expect(t, e.Put(t.Context(), bundle(t, ws("a", "vars: {size: 2}")), workspace.Caller{}), nil)
	tick(t, e, "a", "Applied")
	expect(t, statusOf(t, e, "a").ConsecutiveFailures, 0)
}

func TestIntervalReportsOrCorrectsDriftByMode(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	all := ws("looks", "refresh: {interval: 1h}") + ws("mends", "refresh: {interval: 1h, mode: apply}") + ws("under", childOf("looks"))
	apply(t, e, "looks:Applied mends:Applied under:Applied", all)
	w.cloud["looks"] += " drifted"
	w.cloud["mends"] += " drifted"

	w.advance(59 * time.Minute)
	apply(t, e, "looks:Unchanged mends:Unchanged under:Unchanged", all)
	w.advance(time.Minute)
	report := apply(t, e, "looks:Drifted/DriftDetected mends:Applied under:Unchanged", all)
	expect(t, strings.HasSuffix(w.cloud["looks"], "drifted"), true)

	w.advance(time.Hour)
	w.faults["looks"] = failPlan
	tick(t, e, "looks", "Failed/PlanFailed")
	expect(t, statusOf(t, e, "looks").Condition(manifest.Drifted).Status, manifest.ConditionUnknown)
	tick(t, e, "under", "Unchanged")
	w.advance(time.Minute)
	expect(t, tick(t, e, "looks", "Drifted/DriftDetected").Plan.ID, report[0].Plan.ID)

	expect(t, summary(e.Approve(t.Context(), key("looks"), report[0].Plan.ID, workspace.Caller{})), "looks:Applied under:Unchanged")
	expect(t, statusOf(t, e, "looks").Is(manifest.Drifted), false)
}

func TestRefreshThatOnlyLooksAppliesNoPendingChange(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied", ws("a", ""))
	expect(t, e.Put(t.Context(), bundle(t, ws("a", "vars: {size: 2}")), workspace.Caller{}), nil)
	expect(t, summary(e.Refresh(t.Context(), []manifest.Key{key("a")}, workspace.Caller{})), "a:Planned/Pending")
	expect(t, len(w.applied), 1)
	tick(t, e, "a", "Applied")
}

func TestMovedTagIsReportedUntilSomeoneApplies(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	a := ws("a", "refresh: {interval: 1h}")
	apply(t, e, "a:Applied", a)
	w.tag = digestOf("v2")
	w.advance(time.Hour)
	tick(t, e, "a", "NoChanges")
	expect(t, statusOf(t, e, "a").Is(manifest.UpdateAvailable), true)
	apply(t, e, "a:Applied", a)
	expect(t, statusOf(t, e, "a").Is(manifest.UpdateAvailable), false)
	expect(t, statusOf(t, e, "a").Module.Digest, w.tag)
}

func TestLongestChainStartsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		var order []string
		w.onPlan = func(_ context.Context, job workspace.Job) error {
			synctest.Wait() // until all that can run are waiting for the slot
			order = append(order, job.Workspace.Name)
			if job.Workspace.Name == "slow" {
				w.advance(time.Minute)
			}
			return nil
		}
		e := w.engine(func(o *workspace.Options) { o.Parallelism = 1 })
		all := bundle(t, ws("root", ""), ws("slow", childOf("root")))
		for i := range 8 {
			all.Set.Workspaces = append(all.Set.Workspaces, bundle(t, ws(fmt.Sprint("quick", i), childOf("root"))).Set.Workspaces...)
		}
		for range 2 {
			order = nil
			must(e.Apply(t.Context(), all, workspace.ApplyOptions{Replan: true}))
		}
		// Whichever child comes first finds the slot free.
		if slices.Index(order, "slow") > 2 {
			t.Errorf("the order is %v", order)
		}
	})
}

func TestPoolRunsOnlyWhereItIsServedAndAllowed(t *testing.T) {
	w := newWorld(t)
	restricted := func(o *workspace.Options) { o.Restrict = true }
	a := ws("a", "pool: private")
	server := w.engine(restricted)
	apply(t, server, "error: test.yaml:2: workspace a: its namespace does not allow the pool private; an admin can add it to allow.pools", a)
	apply(t, server, "a:Waiting/NoWorker", a, object("Namespace", "default", "spec: {allow: {pools: [private]}}"))
	tick(t, w.engine(restricted, func(o *workspace.Options) { o.Pools = []string{"private"} }), "a", "Applied")
}

func TestChangesReportsEachWriteOnce(t *testing.T) {
	w := newWorld(t)
	reader, writer := w.engine(), w.engine()
	_, cursor, _ := reader.Changes(t.Context(), "")
	expect(t, writer.Put(t.Context(), bundle(t, ws("a", "")), workspace.Caller{}), nil)
	refs, cursor, err := reader.Changes(t.Context(), cursor)
	expect(t, err == nil && slices.Contains(refs, ref("a")), true)
	expect(t, must(reader.Schedule(t.Context(), key("a"))).Due, true)

	expect(t, writer.Put(t.Context(), bundle(t, ws("a", "")), workspace.Caller{}), nil)
	refs, _, _ = reader.Changes(t.Context(), cursor)
	expect(t, len(refs), 0)
}
