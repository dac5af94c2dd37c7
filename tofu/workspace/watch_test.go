package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// since returns the transitions that the journal has after a cursor.
func since(t *testing.T, e *workspace.Engine, cursor string) (transitions []workspace.Transition) {
	t.Helper()
	end := must(e.Cursor(t.Context()))
	if end == cursor || end == "1.0" {
		return nil
	}
	for transition, err := range e.Watch(t.Context(), cursor) {
		if err != nil {
			t.Fatal(err)
		}
		if transitions = append(transitions, transition); transition.Cursor == end {
			break
		}
	}
	return transitions
}

func typesOf(transitions []workspace.Transition) string {
	var types []string
	for _, transition := range transitions {
		types = append(types, string(transition.Type))
	}
	return strings.Join(types, " ")
}

func audited(t *testing.T, e *workspace.Engine) (lines []string) {
	for _, entry := range slices.Backward(must(access.NewAudit(e.Store(), access.Options{}).List(t.Context(), access.Query{Limit: 1000})).Entries) {
		lines = append(lines, fmt.Sprint(entry.Who, " ", entry.Action, " ", entry.Object, " ", entry.Outcome))
	}
	return lines
}

func TestTransitionsTellAWorkspacesLife(t *testing.T) {
	w, ctx, ann := newWorld(t), t.Context(), workspace.Caller{Name: "ann"}
	e, cursor := w.engine(), ""
	happened := func(want string) {
		t.Helper()
		expect(t, typesOf(since(t, w.engine(), cursor)), want)
		cursor = must(e.Cursor(ctx))
	}
	const rest = "deletionPolicy: Destroy, refresh: {interval: 1m, mode: plan}"
	apply(t, e, "app:Applied", ws("app", rest))
	happened("object.stored apply.started run.ended workspace.ready")
	apply(t, e, "app:Unchanged", ws("app", rest))
	w.advance(time.Hour)
	tick(t, e, "app", "NoChanges")
	happened("")

	w.cloud["app"] += " by hand"
	for range 2 {
		w.advance(time.Hour)
		tick(t, e, "app", "Drifted/DriftDetected")
	}
	happened("run.ended workspace.drifted")

	w.faults["app"] = failPlan
	apply(t, e, "app:Failed/PlanFailed", ws("app", rest+", vars: {size: 1}"))
	w.faults["app"] = failPlan
	w.advance(time.Hour)
	tick(t, e, "app", "Failed/PlanFailed")
	happened("object.stored run.ended workspace.failed")
	w.advance(time.Hour)
	tick(t, e, "app", "Applied")
	happened("apply.started run.ended workspace.recovered workspace.ready")

	plan := apply(t, e, "app:Waiting/AwaitingApproval", ws("app", rest+", approval: manual"))[0].Plan
	expect(t, e.Reject(ctx, key("app"), plan.ID, ann), nil)
	expect(t, errors.Join(e.Suspend(ctx, key("app"), "", ann), e.Resume(ctx, key("app"), ann)), nil)
	happened("object.stored run.ended workspace.awaiting_approval plan.rejected workspace.suspended workspace.resumed")

	apply(t, e, "app:NoChanges", ws("app", rest+", vars: {size: 1}"))
	cursor = must(e.Cursor(ctx))
	expect(t, summary(e.Delete(ctx, []workspace.Ref{ref("app")}, ann)), "app:Deleted")
	happened("workspace.deleting apply.started run.ended object.deleted")
}

func TestTheSchedulersOwnAppliesAreAudited(t *testing.T) {
	e := newWorld(t).engine()
	expect(t, e.Put(t.Context(), bundle(t, ws("app", "")), workspace.Caller{Name: "ann"}), nil)
	must(e.Reconcile(t.Context(), key("app"), workspace.Request{Caller: workspace.Caller{Name: "scheduler"}}))
	expect(t, strings.Join(audited(t, e), "\n"), "ann object.stored workspaces/app succeeded\n"+
		"scheduler apply.started workspaces/app succeeded\nscheduler run.ended workspaces/app succeeded")
}

// dying is a backend whose process ends after some writes.
type dying struct {
	state.Backend
	writes atomic.Int64
}

func (d *dying) Create(ctx context.Context, name string, content io.Reader) error {
	if d.writes.Add(-1) < 0 {
		return errors.New("the process has died")
	}
	return d.Backend.Create(ctx, name, content)
}

func TestNoCrashPartsAChangeFromItsAuditEntry(t *testing.T) {
	ctx, ann := t.Context(), workspace.Caller{Name: "ann"}
	namespace := workspace.Ref{Kind: manifest.KindNamespace, Key: manifest.Key{Name: "shop"}}
	for name, recoverWith := range map[string]func(*workspace.Engine) error{
		"pruning": func(e *workspace.Engine) error { _, err := e.Prune(ctx); return err },
		"the next change": func(e *workspace.Engine) error {
			return e.Put(ctx, bundle(t, object("Namespace", "shop", "spec: {maxRuns: 2}")), workspace.Caller{Name: "bob"})
		},
	} {
		for writes, finished := int64(0), false; !finished; writes++ {
			w := newWorld(t)
			survivor, backend := w.engine(), &dying{Backend: w.backend}
			backend.writes.Store(1000)
			e := w.engineOn(backend)
			backend.writes.Store(writes)
			exists := func() bool { _, err := survivor.Version(ctx, namespace); return err == nil }

			var want []string
			_ = e.Put(ctx, bundle(t, object("Namespace", "shop", "spec: {}")), ann)
			if exists() {
				want = append(want, "ann object.stored namespaces/shop succeeded")
				_, _ = e.Delete(ctx, []workspace.Ref{namespace}, ann)
				if !exists() {
					want = append(want, "ann object.deleted namespaces/shop succeeded")
				}
			}
			finished = backend.writes.Load() >= 0
			expect(t, recoverWith(survivor), nil)
			got := slices.DeleteFunc(audited(t, survivor), func(line string) bool { return strings.HasPrefix(line, "bob") })
			if !slices.Equal(got, want) || finished && len(want) != 2 {
				t.Errorf("after %d writes and %s, the audit log has %q, want %q", writes, name, got, want)
			}
		}
	}
}

func TestEnginesThatRaceAddEachTransitionOnce(t *testing.T) {
	w := newWorld(t)
	var writers sync.WaitGroup
	for i := range 4 {
		e := w.engine()
		for j := range 10 {
			b := bundle(t, ws(fmt.Sprintf("app-%d-%d", i, j), ""))
			writers.Go(func() {
				if err := errors.Join(e.Put(t.Context(), b, workspace.Caller{}), e.CatchUp(t.Context())); err != nil {
					t.Error(err)
				}
			})
		}
	}
	writers.Wait()
	e := w.engine()
	all := since(t, e, "")
	expect(t, len(all), 40)
	expect(t, len(audited(t, e)), 40)
	for i, transition := range all[:39] {
		expect(t, since(t, e, transition.Cursor)[0].ID, all[i+1].ID)
	}
}

func TestACursorExpiresAfterAWeek(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	old := must(e.Cursor(t.Context()))
	apply(t, e, "app:Applied", ws("app", ""))
	upToDate := must(e.Cursor(t.Context()))
	w.advance(8 * 24 * time.Hour)
	expect(t, e.Suspend(t.Context(), key("app"), "", workspace.Caller{}), nil)
	for range 2 { // the second finds the records' own transitions pruned
		must(e.Prune(t.Context()))
	}
	expect(t, typesOf(since(t, e, "")), "workspace.suspended")
	expect(t, typesOf(since(t, e, upToDate)), "workspace.suspended")
	for cursor, want := range map[string]string{old: workspace.ErrCursorExpired.Error(), "1.x": `"1.x" is not a cursor`} {
		for _, err := range e.Watch(t.Context(), cursor) {
			expect(t, fmt.Sprint(err), want)
		}
	}
}

func TestWaitEndsWithThePresentManifest(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	e := w.engine()
	apply(t, e, "app:Applied", ws("app", ""))
	expect(t, must(e.Wait(ctx, key("app"))).Status.Is(manifest.Ready), true)

	expect(t, e.Put(ctx, bundle(t, ws("app", "vars: {size: 2}")), workspace.Caller{}), nil)
	short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	_, err := e.Wait(short, key("app"))
	expect(t, errors.Is(err, context.DeadlineExceeded), true)

	w.faults["app"] = failPlan
	tick(t, e, "app", "Failed/PlanFailed")
	_, err = e.Wait(ctx, key("app"))
	expect(t, fmt.Sprint(err), "workspace app: PlanFailed: the plan failed")
}
