package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/internal/batch"
	"github.com/nigari-dev/nigari/internal/test/testreplay"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// checked is an engine with a Workspace "a", whose next check is replayed.
type checked struct {
	*testing.T
	*world
	*workspace.Engine
	executor testreplay.Executor
	// locked tells, for each replay so far, whether the lock was held. answer gives a replay's result.
	locked []bool
	answer func(context.Context) error
}

func newChecked(t *testing.T, fields string) *checked {
	c := &checked{T: t, world: newWorld(t), answer: func(context.Context) error { return nil }}
	c.executor.OnReplay = func(ctx context.Context, job workspace.Job) error {
		c.locked = append(c.locked, must(c.Get(ctx, job.Workspace)).Status.Lock != nil)
		return c.answer(ctx)
	}
	c.Engine = c.engine(func(o *workspace.Options) {
		c.executor.Executor, o.Executor, o.Parallelism = o.Executor, &c.executor, 1
	})
	apply(t, c.Engine, "a:Applied", ws("a", fields))
	c.check(workspace.Request{})
	return c
}

func (c *checked) check(req workspace.Request) workspace.Result {
	req.Refresh = true
	return must(c.Reconcile(c.Context(), key("a"), req))
}

// history gives, oldest first, how many checks each entry stands for.
func (c *checked) history() string {
	var entries []string
	for _, run := range slices.Backward(must(c.Runs(c.Context(), key("a"), 0))) {
		switch {
		case run.Outcome != workspace.NoChanges:
			entries = append(entries, string(run.Outcome))
		case run.Replayed > 0:
			entries = append(entries, fmt.Sprint(run.Replayed, " replayed"))
		default:
			entries = append(entries, fmt.Sprint(run.Repeats+1, " whole"))
		}
	}
	return strings.Join(entries, ", ")
}

func (c *checked) logOf(runID string) string {
	var log strings.Builder
	expect(c.T, c.Log(c.Context(), key("a"), runID, &log, false), nil)
	return log.String()
}

func TestChecksThatFindNothingShareAnEntryAndALog(t *testing.T) {
	c := newChecked(t, "")
	var last workspace.Result
	for _, req := range []workspace.Request{{}, {}, {}, {Full: true}, {Full: true}, {Full: true}} {
		last = c.check(req)
	}
	expect(t, c.history(), "Applied, 1 whole, 3 replayed, 3 whole")
	must(c.Prune(t.Context()))
	expect(t, c.logOf(last.RunID), "NoChanges: no changes\n")
	expect(t, len(must(c.Store().Blobs(t.Context(), "logs/", "", 0))), 3)
	expect(t, must(c.RunsSince(t.Context(), workspace.RunQuery{All: true}, workspace.Caller{}))[0].ID, last.RunID)

	c.check(workspace.Request{Full: true, Caller: workspace.Caller{Name: "another"}})
	c.with(func() { c.cloud["a"] = "drifted" })
	c.check(workspace.Request{Full: true})
	expect(t, c.history(), "Applied, 1 whole, 3 replayed, 3 whole, 1 whole, Drifted")
}

func TestChecksThatAreAskedOfASchedulerShareAnEntryToo(t *testing.T) {
	c := newChecked(t, "")
	for range 3 {
		op := must(c.Submit(t.Context(), workspace.Work{Refresh: []manifest.Key{key("a")}}, workspace.Caller{}))
		expect(t, summary(drain(t, c.Engine, op), nil), "a:NoChanges")
		expect(t, strings.Contains(c.logOf(op.ID), "the providers answered as they did"), true)
	}
	expect(t, c.history(), "Applied, 1 whole, 3 replayed")
}

// keepsake counts the replays that found it, and tells whether it was closed.
type keepsake struct {
	uses   int
	closed bool
}

func (k *keepsake) Close() error {
	k.closed = true
	return nil
}

func TestTheReplaysOfOneCommandAreOneBatch(t *testing.T) {
	c := newChecked(t, "")
	apply(t, c.Engine, "b:Applied", ws("b", ""))
	both := []manifest.Key{key("a"), key("b")}
	must(c.Refresh(t.Context(), both, workspace.Caller{}))
	var kept *keepsake
	c.answer = func(ctx context.Context) error {
		kept = batch.Kept[keepsake](ctx)
		kept.uses++
		return nil
	}
	for range 2 {
		must(c.Refresh(t.Context(), both, workspace.Caller{}))
		expect(t, *kept, keepsake{uses: 2, closed: true})
	}
}

func TestAReplayThatDoesNotDoIsMadeOnceAndExplained(t *testing.T) {
	c := newChecked(t, "")
	c.answer = func(context.Context) error { return errors.New("an answer differed") }
	result := c.check(workspace.Request{})
	expect(t, fmt.Sprint(c.locked), "[false]")
	expect(t, strings.HasPrefix(c.logOf(result.RunID), "Making a whole plan, since in the replay an answer differed."), true)
}

func TestAReplayWithNoLockOverwritesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile     func(*checked)
		want, history string
	}{
		"an apply": {
			func(c *checked) { apply(c.T, c.engine(), "a:Applied", ws("a", "vars: {v: 2}")) },
			"a:NoChanges", "Applied, 1 whole, Applied, 1 whole",
		},
		"a check that finds drift": {
			func(c *checked) {
				c.with(func() { c.cloud["a"] = "drifted" })
				must(c.engine().Refresh(c.Context(), []manifest.Key{key("a")}, workspace.Caller{}))
			},
			"a:Drifted/DriftDetected", "Applied, 1 whole, Drifted, Drifted",
		},
		"a third party's lock": {
			func(c *checked) {
				must(c.Store().Lock(c.Context(), c.StateRecord(key("a")), state.LockInfo{Who: "tofu"}))
			},
			"a:Waiting/StateLocked", "Applied, 1 whole",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newChecked(t, "")
			e.answer = func(context.Context) error { c.meanwhile(e); return nil }
			expect(t, summary(workspace.Report{e.check(workspace.Request{})}, nil), c.want)
			expect(t, e.history(), c.history)
		})
	}
}

func TestASlowReplayTakesTheLockAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newChecked(t, "")
		c.answer = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		c.onPlan = func(ctx context.Context, _ workspace.Job) error { return ctx.Err() }
		result := make(chan workspace.Result)
		go func() { result <- c.check(workspace.Request{}) }()
		time.Sleep(11 * time.Second)
		expect(t, c.engine().Cancel(t.Context(), key("a"), workspace.Caller{}), nil)
		expect(t, (<-result).Outcome, workspace.Interrupted)
		expect(t, fmt.Sprint(c.locked), "[false true]")
	})
}

func TestAnExportIsOnlyWrittenUnderTheLock(t *testing.T) {
	c := newChecked(t, "outputs: {exportTo: 's3://bucket/a.tfstate'}")
	c.with(func() { clear(c.objects) })
	c.check(workspace.Request{})
	expect(t, fmt.Sprint(c.locked, len(c.objects)), "[true] 1")
}

func TestACheckThatWaitedForASlotHeedsWhatHasChanged(t *testing.T) {
	for name, suspend := range map[string]func(*checked) error{
		"in this process": func(c *checked) error { return c.Suspend(c.Context(), key("a"), "no", workspace.Caller{}) },
		"in another, a minute ago": func(c *checked) error {
			defer c.advance(time.Minute)
			return c.engine().Suspend(c.Context(), key("a"), "no", workspace.Caller{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newChecked(t, "")
				results, goOn := make(chan workspace.Result, 2), make(chan struct{})
				c.answer = func(context.Context) error { <-goOn; return nil }
				for range 2 {
					go func() { results <- c.check(workspace.Request{}) }()
					synctest.Wait()
				}
				expect(t, suspend(c), nil)
				close(goOn)
				first, second := <-results, <-results
				expect(t, first.Outcome == workspace.Suspended || second.Outcome == workspace.Suspended, true)
				synctest.Wait()
				expect(t, len(c.locked), 1)
			})
		})
	}
}
