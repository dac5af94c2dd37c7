package workspace_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func applying(t *testing.T, documents ...string) workspace.Work {
	return workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, documents...)}}
}

func TestQueuedWorkRunsInOrderOnAnyEngine(t *testing.T) {
	w := newWorld(t)
	server, worker := w.engine(), w.engine()
	work := applying(t, ws("a", ""), ws("b", childOf("a")))
	op := must(server.Submit(t.Context(), work, workspace.Caller{Name: "ada"}))
	_, err := server.Submit(t.Context(), applying(t, ws("a", "vars: {size: 2}")), workspace.Caller{})
	expect(t, errors.Is(err, workspace.ErrBusy), true)
	expect(t, must(server.Get(t.Context(), key("a"))).Metadata.Generation, 1)

	tick(t, worker, "b", "Queued")
	expect(t, must(server.Run(t.Context(), key("b"), op.ID)).Outcome, workspace.Queued)
	tick(t, worker, "a", "Applied")
	first := must(server.Poll(t.Context(), op.ID, ""))
	expect(t, first.Done, false)
	tick(t, worker, "b", "Applied")

	second := must(server.Poll(t.Context(), op.ID, first.Cursor))
	expect(t, summary(second.Report, nil), "a:Applied b:Applied")
	expect(t, slices.ContainsFunc(second.Events, func(e workspace.Event) bool { return e.Key.Name == "a" }), false)
	expect(t, must(server.Run(t.Context(), key("b"), op.ID)).By, "ada")
}

func TestWithdrawnWorkIsNotAppliedByTheScheduler(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	op := must(e.Submit(t.Context(), applying(t, ws("a", "")), workspace.Caller{}))
	expect(t, e.Withdraw(t.Context(), op.ID, workspace.Caller{}), nil)
	expect(t, summary(drain(t, e, op), nil), "a:Interrupted/Interrupted")
	tick(t, e, "a", "Failed/Interrupted")
	expect(t, len(w.started()), 0)
	apply(t, e, "a:Applied", ws("a", ""))
}

func TestInteractiveWorkAsksItsSubmitterAlone(t *testing.T) {
	for answer, want := range map[bool]string{true: "a:Applied", false: "a:Waiting/AwaitingApproval"} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			server, worker, ada := w.engine(), w.engine(), workspace.Caller{Name: "ada"}
			work := applying(t, ws("a", ""))
			work.Interactive = true
			op := must(server.Submit(t.Context(), work, ada))
			done := make(chan workspace.Result)
			go func() { done <- must(worker.Reconcile(t.Context(), key("a"), workspace.Request{})) }()
			synctest.Wait()

			events := must(server.Poll(t.Context(), op.ID, "")).Events
			id := events[len(events)-1].Review.Plan.ID
			expect(t, errors.Is(server.Answer(t.Context(), key("a"), op.ID, id, true, workspace.Caller{Name: "bob"}), workspace.ErrRefused), true)
			expect(t, server.Answer(t.Context(), key("a"), op.ID, id, answer, ada), nil)
			expect(t, summary(workspace.Report{<-done}, nil), want)
			must(worker.Reconcile(t.Context(), key("a"), workspace.Request{}))
			expect(t, len(w.applied) == 1, answer)
		})
	}
}

func TestQueuedDeletionTakesOtherObjectsLast(t *testing.T) {
	e := newWorld(t).engine()
	all := ws("a", "deletionPolicy: Destroy") + ws("b", childOf("a")) + object("Secret", "s", "stringData: {k: v}")
	apply(t, e, "a:Applied b:Applied", all)
	op := must(e.Submit(t.Context(), workspace.Work{Delete: bundle(t, all).Refs()}, workspace.Caller{}))
	secrets := func() int {
		return len(must(e.List(t.Context(), manifest.KindSecret, "", manifest.Selector{})).Secrets)
	}
	expect(t, secrets(), 3)
	expect(t, summary(drain(t, e, op), nil), "b:Deleted a:Deleted")
	expect(t, secrets(), 0)
}

// afterEachWrite is a backend that calls a function between a writer's steps.
type afterEachWrite struct {
	state.Backend
	then func()
}

func (b afterEachWrite) Create(ctx context.Context, name string, content io.Reader) error {
	defer b.then()
	return b.Backend.Create(ctx, name, content)
}

func TestAnOperationThatIsDoneHasLeftNothingInTheWay(t *testing.T) {
	again := workspace.Work{Reconcile: &workspace.ReconcileWork{Key: key("a")}}
	for name, c := range map[string]struct {
		work workspace.Work
		want error
	}{
		"a refresh":  {workspace.Work{Refresh: []manifest.Key{key("a")}}, nil},
		"a deletion": {workspace.Work{Delete: bundle(t, ws("a", "")).Refs()}, workspace.ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e := w.engine()
			apply(t, e, "a:Applied", ws("a", ""))
			op := must(e.Submit(t.Context(), c.work, workspace.Caller{}))
			var seenDone atomic.Bool
			worker := w.engineOn(afterEachWrite{w.backend, func() {
				if !must(e.Poll(t.Context(), op.ID, "")).Done || seenDone.Swap(true) {
					return
				}
				if _, err := e.Submit(t.Context(), again, workspace.Caller{}); !errors.Is(err, c.want) {
					t.Errorf("the next request ended with %v", err)
				}
			}})
			must(worker.Reconcile(t.Context(), key("a"), workspace.Request{}))
			expect(t, seenDone.Load(), true)
		})
	}
}

func TestPutHonoursPreconditionsAndComparesSecretsByKey(t *testing.T) {
	e := newWorld(t).engine()
	s := workspace.Ref{Kind: manifest.KindSecret, Key: key("s")}
	put := func(data, ifMatch string) error {
		b := bundle(t, object("Secret", "s", "stringData: "+data))
		b.IfMatch = map[workspace.Ref]string{s: ifMatch}
		return e.Put(t.Context(), b, workspace.Caller{})
	}
	expect(t, put("{a: 1, b: 1}", ""), nil)
	version := must(e.Version(t.Context(), s))
	expect(t, errors.Is(put("{a: 2}", ""), workspace.ErrConflict), true)

	d := must(e.Compare(t.Context(), bundle(t, object("Secret", "s", "stringData: {a: 1, c: 1}"))))[0]
	expect(t, d.Action == "update" && slices.Equal(d.Keys, []string{"b", "c"}), true)
	expect(t, put("{a: 2}", version), nil)
	expect(t, errors.Is(put("{a: 3}", version), workspace.ErrConflict), true)
}

func TestPagesCoverEachObjectOnce(t *testing.T) {
	e := newWorld(t).engine()
	var all []string
	for _, name := range []string{"a", "a-b", "a.b", "gone", "other", "z"} {
		all = append(all, ws(name, ""))
	}
	expect(t, e.Put(t.Context(), bundle(t, all...), workspace.Caller{}), nil)
	expect(t, e.Put(t.Context(), bundle(t, strings.Replace(ws("other", ""), "team: a", "team: b", 1)), workspace.Caller{}), nil)
	must(e.Delete(t.Context(), []workspace.Ref{ref("gone")}, workspace.Caller{}))
	for limit := range 6 {
		var names []string
		for after, more := "", true; more; more = after != "" {
			set, next, err := e.Page(t.Context(), manifest.KindWorkspace, "", must(manifest.ParseSelector("team=a")), after, limit)
			expect(t, err == nil && (limit == 0 || len(set.Workspaces) <= limit), true)
			for _, ws := range set.Workspaces {
				names = append(names, ws.Metadata.Name)
			}
			after = next
		}
		expect(t, strings.Join(names, " "), "a a-b a.b z")
	}
}
