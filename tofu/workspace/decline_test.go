package workspace_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func answering(confirm func() (bool, error)) workspace.ApplyOptions {
	return workspace.ApplyOptions{Caller: workspace.Caller{Confirm: func(context.Context, workspace.Review) (bool, error) { return confirm() }}}
}

func refresh(t *testing.T, e *workspace.Engine, name, want string) {
	t.Helper()
	expect(t, summary(e.Refresh(t.Context(), []manifest.Key{key(name)}, workspace.Caller{})), name+":"+want)
}

func TestDeclinedPlanOutlastsRefreshesAndTheirFailures(t *testing.T) {
	for _, mode := range []string{"plan", "apply"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			e, a := w.engine(), ws("a", "refresh: {interval: 1m, mode: "+mode+"}")
			no := answering(func() (bool, error) { return false, nil })
			expect(t, summary(e.Apply(t.Context(), bundle(t, a), no)), "a:Waiting/AwaitingApproval")

			w.faults["a"] = failPlan
			w.advance(time.Hour)
			tick(t, e, "a", "Failed/PlanFailed")
			w.advance(time.Hour)
			tick(t, e, "a", "Waiting/AwaitingApproval")
			expect(t, tick(t, e, "a", "Waiting/AwaitingApproval").RunID, "")
			refresh(t, e, "a", "Waiting/AwaitingApproval")
			apply(t, e, "a:Applied", a)
		})
	}
}

func TestInterruptAtTheQuestionIsANo(t *testing.T) {
	e := newWorld(t).engine()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := answering(func() (bool, error) { cancel(); return false, ctx.Err() })
	expect(t, summary(e.Apply(ctx, bundle(t, ws("a", "")), o)), "a:Interrupted/Interrupted")
	tick(t, e, "a", "Waiting/AwaitingApproval")
}

func TestFailedRefreshDoesNotRestartACancelledRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		e := w.engine()
		w.onPlan = func(ctx context.Context, _ workspace.Job) error { <-ctx.Done(); return ctx.Err() }
		go func() { _, _ = e.Apply(t.Context(), bundle(t, ws("a", "")), workspace.ApplyOptions{}) }()
		synctest.Wait()
		expect(t, e.Cancel(t.Context(), key("a"), workspace.Caller{}), nil)
		synctest.Wait()

		w.onPlan, w.faults["a"] = nil, failPlan
		refresh(t, e, "a", "Failed/PlanFailed")
		w.advance(time.Hour)
		tick(t, e, "a", "Failed/PlanFailed")
	})
}
