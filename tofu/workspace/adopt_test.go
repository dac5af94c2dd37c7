package workspace_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestStateFromIsAdoptedOnceAndMustThenStandStill(t *testing.T) {
	elsewhere, w := newWorld(t), newWorld(t)
	apply(t, elsewhere.engine(), "a:Applied", ws("a", ""))
	doc := must(elsewhere.engine().PullState(t.Context(), key("a"), 0))
	e, a := w.engine(), ws("a", "stateFrom: 's3://old/a.tfstate'")
	w.cloud = elsewhere.cloud

	apply(t, e, "a:Failed/StateSourceUnavailable", a)
	w.objects["s3://old/a.tfstate"] = doc
	expect(t, summary(e.Plan(t.Context(), bundle(t, a), workspace.ApplyOptions{})), "a:NoChanges")
	_, err := e.PullState(t.Context(), key("a"), 0)
	expect(t, errors.Is(err, workspace.ErrNotFound), true)
	apply(t, e, "a:NoChanges", a)
	apply(t, e, "a:Applied", strings.Replace(a, "stateFrom", "vars: {size: 2}, stateFrom", 1))

	w.objects["s3://old/a.tfstate"] = bytes.Replace(doc, []byte(`"serial":1`), []byte(`"serial":2`), 1)
	apply(t, e, "a:Failed/StateSourceAdvanced", a)
	apply(t, e, "a:Applied", ws("a", ""))
}

// failing is a backend whose writes fail once a countdown ends, as if the process had died.
type failing struct {
	state.Backend
	left atomic.Int64
}

func (f *failing) Create(ctx context.Context, name string, content io.Reader) error {
	if f.left.Add(-1) < 0 {
		return errors.New("the process is gone")
	}
	return f.Backend.Create(ctx, name, content)
}

func TestRenameSurvivesAnInterruptionAtEveryWrite(t *testing.T) {
	for writes, finished := int64(0), false; !finished; writes++ {
		w := newWorld(t)
		backend := &failing{Backend: w.backend}
		backend.left.Store(1 << 30)
		w.backend = backend
		e := w.engine()
		apply(t, e, "old:Applied", ws("old", "vars: {size: 1}"))
		apply(t, e, "old:Applied", ws("old", "vars: {size: 2}, deletionPolicy: Destroy"))
		w.cloud["new"] = w.cloud["old"]
		renamed := bundle(t, ws("new", "vars: {size: 2}, movedFrom: {name: old}"))
		expect(t, summary(e.Plan(t.Context(), renamed, workspace.ApplyOptions{})), "new:NoChanges")

		backend.left.Store(writes)
		_, _ = e.Apply(t.Context(), renamed, workspace.ApplyOptions{})
		finished = backend.left.Swap(1<<30) >= 0
		_, _ = e.Reconcile(t.Context(), key("old"), workspace.Request{})
		must(e.Apply(t.Context(), renamed, workspace.ApplyOptions{}))

		_, err := e.Get(t.Context(), key("old"))
		got := fmt.Sprint(errors.Is(err, workspace.ErrNotFound), statusOf(t, e, "new").Is(manifest.Ready), w.applied,
			len(must(e.StateHistory(t.Context(), key("new")))), len(must(e.Runs(t.Context(), key("new"), 0))) > 2)
		if want := "true true [old old] 2 true"; got != want {
			t.Fatalf("interrupted after %d writes: gone, ready, applies, versions and runs are %s, not %s", writes, got, want)
		}
	}
}

func TestPruneDeletesByPolicyAndOnlyAfterSuccess(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	kept := ws("kept", "vars: {size: 2}")
	apply(t, e, "doomed:Applied guarded:Applied kept:Applied", ws("kept", ""), ws("doomed", "deletionPolicy: Destroy"), ws("guarded", "deletionProtection: true"))
	o := workspace.ApplyOptions{Selector: must(manifest.ParseSelector("team=a"))}
	expect(t, summary(e.Plan(t.Context(), bundle(t, kept), o)), "kept:Planned doomed:Unchanged/Leftover guarded:Unchanged/Leftover")

	o.Prune = true
	expect(t, summary(e.Plan(t.Context(), bundle(t, kept), o)), "kept:Planned doomed:Planned guarded:Failed/DeletionRefused")
	w.faults["kept"] = failPlan
	expect(t, summary(e.Apply(t.Context(), bundle(t, kept), o)), "kept:Failed/PlanFailed doomed:Blocked/Leftover guarded:Failed/DeletionRefused")
	op := must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, kept), ApplyOptions: o}}, workspace.Caller{}))
	expect(t, summary(drain(t, e, op), nil), "kept:Applied doomed:Deleted guarded:Failed/DeletionRefused")
	expect(t, w.cloud["doomed"], "")

	_, err := e.Apply(t.Context(), bundle(t, kept), workspace.ApplyOptions{Prune: true})
	expect(t, errors.Is(err, workspace.ErrRefused), true)
}

func TestExportWithholdsSecretsAndSparesAStrangersState(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	const url = "s3://out/a.tfstate"
	foreign := `{"version":4,"serial":1,"lineage":"theirs","outputs":{}}`
	w.objects[url] = []byte(foreign)
	all := ws("a", "outputs: {exportTo: '"+url+"'}, varsFrom: [{secretRef: {name: s, key: secret}}]") + object("Secret", "s", "stringData: {secret: hunter2-hunter2}")
	apply(t, e, "a:Failed/ExportFailed", all)
	expect(t, string(w.objects[url]), foreign)

	delete(w.objects, url)
	apply(t, e, "a:NoChanges", all)
	expect(t, fmt.Sprint(must(outputs.FromState(bytes.NewReader(w.objects[url]))).Outputs.Names()), "[out]")
}

func TestExecRunsUnderTheLockAndLeavesARunDue(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	apply(t, e, "a:Applied b:Applied", ws("a", ""), ws("b", childOf("a")))
	w.faults["a"] = failPlan
	apply(t, e, "a:Failed/PlanFailed b:Blocked/DependencyNotReady", ws("a", "vars: {size: 2}"))

	expect(t, e.Exec(t.Context(), key("b"), workspace.Command{Args: []string{"by hand"}}, workspace.Caller{Name: "ada"}), nil)
	expect(t, must(e.Runs(t.Context(), key("b"), 1))[0].Trigger, "exec")
	apply(t, e, "a:NoChanges b:Applied", ws("a", ""))
}

func TestTwoWorkspacesCannotAdoptOneState(t *testing.T) {
	e := newWorld(t).engine()
	for _, from := range []string{"stateFrom: 's3://old/a.tfstate'", "stateFrom: a.tfstate"} {
		b := bundle(t, ws("a", from), ws("b", from))
		file := workspace.Files{State: []byte(`{"version": 4, "lineage": "l"}`)}
		if !strings.Contains(from, "://") {
			b.Files = map[manifest.Key]workspace.Files{key("a"): file, key("b"): file}
		}
		if err := e.Check(t.Context(), b); err == nil || !strings.Contains(err.Error(), "a adopts the same state") {
			t.Errorf("%s: %v", from, err)
		}
	}
}

func TestFirstRunOverAnOrphanWarnsThatItStartsAfresh(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "a:Applied", ws("a", ""))
	doc := bytes.Replace(must(e.PullState(t.Context(), key("a"), 0)), []byte("{"), []byte(`{"resources":[{}],`), 1)
	expect(t, e.PushState(t.Context(), key("a"), doc, false, workspace.Caller{}), nil)
	must(e.Delete(t.Context(), []workspace.Ref{ref("a")}, workspace.Caller{}))
	warnings := must(e.Plan(t.Context(), bundle(t, ws("a", "")), workspace.ApplyOptions{}))[0].Warnings
	expect(t, strings.Contains(strings.Join(warnings, ""), "restoring version"), true)
}
