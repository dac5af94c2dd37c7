package workspace_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// reviewed plans the documents, and returns options that approve those plans.
func reviewed(t *testing.T, e *workspace.Engine, o workspace.ApplyOptions, documents ...string) workspace.ApplyOptions {
	t.Helper()
	report := must(e.Plan(t.Context(), bundle(t, documents...), o))
	o.Approvals = map[manifest.Key]workspace.Approval{}
	for _, r := range report {
		if r.Approval != nil {
			o.Approvals[r.Key] = *r.Approval
		}
	}
	return o
}

func applyWith(t *testing.T, e *workspace.Engine, o workspace.ApplyOptions, want string, documents ...string) workspace.Report {
	t.Helper()
	report, err := e.Apply(t.Context(), bundle(t, documents...), o)
	expect(t, summary(report, err), want)
	return report
}

// overtakenBy returns an engine that lets something happen once, before it takes its first lock.
func (w *world) overtakenBy(meanwhile func()) *workspace.Engine {
	return w.engine(func(o *workspace.Options) { o.Executor = overtaken{o.Executor, sync.OnceFunc(meanwhile)} })
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %q", part, text)
		}
	}
}

func TestSchedulerThatComesFirstKeepsToTheReview(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied b:Applied", ws("a", ""), ws("b", ""))
	o := reviewed(t, e, workspace.ApplyOptions{Caller: workspace.Caller{Name: "ada"}}, ws("a", "vars: {size: 2}"), ws("b", "vars: {size: 2}"))

	command := w.overtakenBy(func() {
		tick(t, e, "a", "Applied")
		tick(t, e, "b", "Waiting/PlanChangedSinceApproval")
	})
	applyWith(t, command, o, "a:NoChanges b:Waiting/PlanChangedSinceApproval", ws("a", "vars: {size: 2}"), ws("b", "vars: {size: 3}"))
	expect(t, statusOf(t, e, "a").LastApproval.By, "ada")
}

func TestSchedulerThatComesFirstLeavesTheQuestionToTheTerminal(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	provider := func(zone string) string { return object("Provider", "p", "spec: {env: {ZONE: "+zone+"}}") }
	apply(t, e, "a:Applied", provider("one"), ws("a", "providers: [{name: p}]"))

	command := w.overtakenBy(func() { tick(t, e, "a", "Waiting/AwaitingApproval") })
	applyWith(t, command, answering(func() (bool, error) { return true, nil }), "a:Applied", provider("two"))
	// The terms have gone with their change.
	expect(t, e.Put(t.Context(), bundle(t, provider("three")), workspace.Caller{}), nil)
	tick(t, e, "a", "Applied")
}

func TestChildThatWasBlockedStaysBound(t *testing.T) {
	w := newWorld(t)
	e, child := w.engine(), ws("b", childOf("a"))
	apply(t, e, "a:Applied b:Applied", ws("a", ""), child)
	o := reviewed(t, e, workspace.ApplyOptions{}, ws("a", "vars: {size: 2}"))
	w.faults["a"] = failPlan
	applyWith(t, e, o, "a:Failed/PlanFailed b:Blocked/DependencyNotReady", ws("a", "vars: {size: 2}"))

	w.advance(time.Hour)
	tick(t, e, "a", "Applied")
	tick(t, e, "b", "Waiting/PlanChangedSinceApproval")
	apply(t, e, "a:Unchanged b:Waiting/PlanChangedSinceApproval", ws("a", "vars: {size: 2}"))
	apply(t, e, "b:Applied", child)
}

func TestMovedTagBindsTheDependentsBeforeItRuns(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied b:Applied", ws("a", ""), ws("b", childOf("a")))
	w.tag = digestOf("v2")
	o := answering(func() (bool, error) { return true, nil })
	o.NoDependents = true
	applyWith(t, e, o, "a:Applied", ws("a", ""))
	tick(t, e, "b", "Waiting/AwaitingApproval")
}

func TestPlanWaitsInTheStoreWhileItsQuestionIsOpen(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	applyWith(t, e, answering(func() (bool, error) {
		review := must(e.Show(t.Context(), key("a")))
		expectText(t, review.Required, "has not answered")
		expect(t, hintsOf(statusOf(t, e, "a").Condition(manifest.AwaitingApproval).Details), "review, approve "+review.Plan.ID)
		expectText(t, review.Diff, "will be created")
		return true, nil
	}), "a:Applied", ws("a", ""))
	expect(t, statusOf(t, e, "a").Condition(manifest.AwaitingApproval), manifest.Condition{})
}

func TestStatusSaysHowToGoOnAfterACommandThatNeverPlanned(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := answering(func() (bool, error) { return true, nil })
	o.Name, o.Observe = "ada", func(workspace.Event) { cancel() }
	e := w.engine()
	expect(t, summary(e.Apply(ctx, bundle(t, ws("a", "")), o)), "a:Interrupted/Interrupted")
	expectText(t, statusOf(t, e, "a").Condition(manifest.Ready).Message, "only as ada reviews it")
	expect(t, hintsOf(statusOf(t, e, "a").Condition(manifest.Ready).Details), "refresh")
	refresh(t, e, "a", "Waiting/AwaitingApproval")
	expect(t, approveAs(t, e, "a", workspace.Caller{}), "a:Applied")
}

func TestRetryFinishesWhatWasReviewedAndNoMore(t *testing.T) {
	for f, want := range map[fault]string{
		failEarly: "Applied",
		failApply: "Waiting/PlanChangedSinceApproval", // it would overwrite a value that nobody saw
		taint:     "Waiting/PlanChangedSinceApproval",
	} {
		for _, byPlan := range []bool{true, false} {
			w := newWorld(t)
			e, changed := w.engine(), ws("a", "vars: {size: 2}")
			apply(t, e, "a:Applied", ws("a", ""))
			o := answering(func() (bool, error) { return true, nil })
			if byPlan {
				o = reviewed(t, e, workspace.ApplyOptions{}, changed)
			}
			w.faults["a"] = f
			applyWith(t, e, o, "a:Failed/ApplyFailed", changed)
			w.advance(time.Hour)
			if result := tick(t, e, "a", want); f == taint {
				expectText(t, result.Message, "thing.it (which is tainted")
			}
			if want != "Applied" {
				expect(t, approveAs(t, e, "a", workspace.Caller{}), "a:Applied")
			}
		}
	}
}

func TestPruneByAReviewBindsTheDestroy(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied b:Applied", ws("a", ""), ws("b", "deletionPolicy: Destroy"))
	o := reviewed(t, e, workspace.ApplyOptions{Prune: true, Selector: must(manifest.ParseSelector("team=a"))}, ws("a", ""))
	w.cloud["b"] += " grown"
	command := w.overtakenBy(func() { tick(t, e, "b", "Waiting/PlanChangedSinceApproval") })
	applyWith(t, command, o, "a:Unchanged b:Waiting/PlanChangedSinceApproval", ws("a", ""))
}

func TestApplyWhoseManifestWasReplacedSaysSo(t *testing.T) {
	secret := func(value string) string { return object("Secret", "s", "stringData: {size: "+value+"}") }
	a := ws("a", "varsFrom: [{secretRef: {name: s, key: size}}]")
	for replaced, theirs := range map[string]string{"workspace a": ws("a", "vars: {size: 3}"), "secret s": secret("theirs")} {
		w := newWorld(t)
		e := w.engine()
		command := w.overtakenBy(func() {
			must(e.Apply(t.Context(), bundle(t, theirs), workspace.ApplyOptions{Caller: workspace.Caller{Name: "bob"}}))
		})
		report := applyWith(t, command, workspace.ApplyOptions{}, "a:Failed/Superseded", secret("mine"), a)
		expectText(t, report[0].Message, "bob replaced the manifest of "+replaced)

		op := must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, secret("mine"), a)}}, workspace.Caller{}))
		apply(t, e, "a:Unchanged", theirs)
		expect(t, summary(drain(t, e, op), nil), "a:Failed/Superseded")
	}
}

func TestApprovalFreesAWorkspaceWhoseSubmitterIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newWorld(t).engine()
		must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, ws("a", ""))}, Interactive: true}, workspace.Caller{}))
		go func() { _, _ = e.Reconcile(t.Context(), key("a"), workspace.Request{}) }()
		synctest.Wait()

		approve := workspace.Work{Approve: &workspace.ApproveWork{Key: key("a"), PlanID: statusOf(t, e, "a").LastPlan.ID}}
		_, err := e.Submit(t.Context(), approve, workspace.Caller{})
		expect(t, errors.Is(err, workspace.ErrBusy), true)
		time.Sleep(time.Second)
		expect(t, summary(drain(t, e, must(e.Submit(t.Context(), approve, workspace.Caller{}))), nil), "a:Applied")
	})
}

func TestReviewBindsARunThatHadBegunToRead(t *testing.T) {
	provider := func(zone string) string { return object("Provider", "p", "spec: {env: {ZONE: "+zone+"}}") }
	for moment, overtook := 1, true; overtook; moment++ {
		w := newWorld(t)
		apply(t, w.engine(), "a:Applied", provider("reviewed"), ws("a", "providers: [{name: p}], refresh: {interval: 1m, mode: apply}"))
		w.advance(time.Hour)
		start := func(locked bool) *process {
			p := &process{Backend: w.backend, writesLeft: -1, isLocked: func(string) bool { return locked }}
			p.engine = w.engineOn(p, func(o *workspace.Options) { p.Executor, o.Executor = o.Executor, p })
			return p
		}
		scheduler, requests := start(false), 0
		scheduler.meanwhile = func(bool) {
			requests++
			if requests == moment {
				nothing := workspace.ApplyOptions{Approvals: map[manifest.Key]workspace.Approval{}}
				must(start(true).engine.Apply(t.Context(), bundle(t, provider("unreviewed")), nothing))
			}
		}
		must(scheduler.engine.Reconcile(t.Context(), key("a"), workspace.Request{}))
		if overtook = requests >= moment; strings.Contains(w.cloud["a"], "unreviewed") {
			t.Fatalf("a change that was stored before request %d is applied", moment)
		}
	}
}

func TestReviewOfAStoredManifestBindsTheChildrenThatItLeavesOut(t *testing.T) {
	for _, queued := range []bool{false, true} {
		e, parent, child := newWorld(t).engine(), ws("a", "vars: {size: 2}"), ws("b", childOf("a"))
		apply(t, e, "a:Applied b:Applied", ws("a", ""), child)
		applyWith(t, e, answering(func() (bool, error) { return false, nil }), "a:Waiting/AwaitingApproval b:Waiting/DependencyNotReady", parent)
		apply(t, e, "b:Waiting/DependencyNotReady", child)
		if queued { // which leaves no terms at all
			parent = ws("a", "vars: {size: 2}, approval: manual")
			apply(t, e, "a:Waiting/AwaitingApproval b:Waiting/DependencyNotReady", parent)
		}

		o := reviewed(t, e, workspace.ApplyOptions{NoDependents: true}, parent)
		if work := (workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, parent), ApplyOptions: o}}); queued {
			expect(t, summary(drain(t, e, must(e.Submit(t.Context(), work, workspace.Caller{Name: "ada"}))), nil), "a:Applied")
		} else {
			expect(t, summary(e.Do(t.Context(), work, workspace.Caller{Name: "ada"})), "a:Applied")
		}
		expectText(t, tick(t, e, "b", "Waiting/PlanChangedSinceApproval").Message, "the review by ada at 2030-01-01T")
		expectText(t, must(e.Plan(t.Context(), bundle(t, parent), workspace.ApplyOptions{}))[1].Warnings[0], "the review by ada")
	}
}

func TestDeletionThatIsCalledOffBringsBackTheTerms(t *testing.T) {
	for _, callOff := range []func(*workspace.Engine, string) error{
		func(e *workspace.Engine, _ string) error {
			return e.Reject(t.Context(), key("a"), statusOf(t, e, "a").LastPlan.ID, workspace.Caller{})
		},
		func(e *workspace.Engine, a string) error { return e.Put(t.Context(), bundle(t, a), workspace.Caller{}) },
	} {
		const guards = "approval: destructive, deletionPolicy: Destroy"
		e, declined := newWorld(t).engine(), ws("a", guards+", vars: {size: 2}")
		apply(t, e, "a:Applied", ws("a", guards))
		applyWith(t, e, answering(func() (bool, error) { return false, nil }), "a:Waiting/AwaitingApproval", declined)
		expect(t, summary(e.Delete(t.Context(), []workspace.Ref{ref("a")}, workspace.Caller{})), "a:Waiting/AwaitingApproval")
		expect(t, callOff(e, declined), nil)
		tick(t, e, "a", "Waiting/AwaitingApproval")
	}
}

func TestOnlyAConfirmedDeletionGoesOnWithoutItsCaller(t *testing.T) {
	for confirmed, want := range map[bool]string{true: "Deleted", false: "Waiting/AwaitingApproval"} {
		e := newWorld(t).engine()
		apply(t, e, "a:Applied b:Applied", ws("a", "deletionPolicy: Destroy"), ws("b", childOf("a")))
		caller := answering(func() (bool, error) { return true, nil }).Caller
		expect(t, summary(e.Do(t.Context(), workspace.Work{Delete: []workspace.Ref{ref("a")}, Confirmed: confirmed}, caller)), "a:Waiting/WaitingForDependents")
		expect(t, summary(e.Delete(t.Context(), []workspace.Ref{ref("b")}, workspace.Caller{})), "b:Deleted a:"+want)
	}
}
