package workspace_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestStateLeftOnAnotherMachineIsUncertainUntilThatReturns(t *testing.T) {
	w := newWorld(t)
	first, second := w.engine(), w.engine()
	a := ws("a", "")
	w.faults["a"] = dieHalfway
	apply(t, first, "a:Failed", a)
	apply(t, second, "a:Waiting/AwaitingApproval", a)
	expect(t, statusOf(t, second, "a").Is(manifest.StateUncertain), true)

	apply(t, first, "a:NoChanges", a)
	expect(t, statusOf(t, second, "a").Is(manifest.StateUncertain), false)
	expect(t, len(w.applied), 1)
}

func TestStateThatComesAfterANewerOneIsKeptAside(t *testing.T) {
	w := newWorld(t)
	first, second := w.engine(), w.engine()
	w.faults["a"] = dieHalfway
	apply(t, first, "a:Failed", ws("a", "vars: {size: 1}"))
	apply(t, second, "a:Waiting/AwaitingApproval", ws("a", "vars: {size: 2}"))
	expect(t, approveAs(t, second, "a", workspace.Caller{}), "a:Applied")
	current := must(second.PullState(t.Context(), key("a"), 0))

	report := must(first.Refresh(t.Context(), []manifest.Key{key("a")}, workspace.Caller{}))
	expect(t, strings.Contains(strings.Join(report[0].Warnings, ""), "side version"), true)
	expect(t, string(must(second.PullState(t.Context(), key("a"), 0))), string(current))
	expect(t, must(second.StateHistory(t.Context(), key("a")))[0].Side, true)
}

func TestRunWhoseLockIsBrokenCannotWrite(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	w.onApply = func(job workspace.Job, _ change) {
		expect(t, e.Unlock(t.Context(), key("a"), job.RunID, workspace.Caller{}), nil)
	}
	apply(t, e, "a:Failed", ws("a", ""))
	history := must(e.StateHistory(t.Context(), key("a")))
	expect(t, len(history) == 1 && history[0].Side, true)
}

func TestTimeoutBacksOffAndCancelWaitsForAPerson(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		e := w.engine()
		w.onPlan = func(ctx context.Context, _ workspace.Job) error { <-ctx.Done(); return ctx.Err() }
		expect(t, apply(t, e, "a:Interrupted/Interrupted", ws("a", "timeout: 1m"))[0].Message, "stopped while planning: it reached its timeout of 1m")
		expect(t, statusOf(t, e, "a").NextRunAt.After(w.clock()), true)

		done := make(chan string)
		go func() { done <- summary(e.Apply(t.Context(), bundle(t, ws("b", "")), workspace.ApplyOptions{})) }()
		synctest.Wait()
		expect(t, w.engine().Cancel(t.Context(), key("b"), workspace.Caller{Name: "ada"}), nil)
		expect(t, <-done, "b:Interrupted/Interrupted")
		w.started()
		w.advance(1 << 50)
		tick(t, e, "b", "Failed/Interrupted")
		expect(t, len(w.started()), 0)
	})
}
