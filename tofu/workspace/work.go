package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Work is something that a person asks of some Workspaces. At most one of its first five
// fields is set.
type Work struct {
	Apply     *ApplyWork
	Refresh   []manifest.Key
	Delete    []Ref
	Approve   *ApproveWork
	Reconcile *ReconcileWork
	// NoDependents keeps a Refresh to the Workspaces that it names.
	NoDependents bool
	// Full has a Refresh make whole plans, and replay none.
	Full bool
	// Interactive makes [Engine.Submit] put each plan to the submitter; see [Engine.Answer].
	Interactive bool
	// Confirmed tells that the caller has agreed to a Delete as a whole. They are then asked only
	// about a destroy that needs approval, and a scheduler may finish the others.
	Confirmed bool
}

// ApplyWork is as for [Engine.Apply].
type ApplyWork struct {
	Bundle *Bundle
	ApplyOptions
}

// ApproveWork is as for [Engine.Approve].
type ApproveWork struct {
	Key    manifest.Key
	PlanID string
}

// ReconcileWork is as for [Engine.Reconcile].
type ReconcileWork struct {
	Key manifest.Key
	Request
}

// workList is work that was checked, and broken down into a request for each Workspace.
// [Engine.Do] carries it out in this process, and [Engine.Submit] leaves that to schedulers.
type workList struct {
	// fleet's view has the bundle to store first, if there is one.
	fleet *catalog.Fleet
	// named are the Workspaces that the work names itself.
	named sets.Keys
	// run are reconciled, parents first. If none failed, remove are then deleted, children
	// first. If all those are gone, so go the objects.
	run, remove sets.Keys
	objects     []records.ObjectVersion
	request     func(manifest.Key) Request
	// expects holds, for each Workspace of an apply, the manifests that it stores for that one.
	expects map[manifest.Key][]records.ObjectVersion
	// notes end the report, and remarks are added to it.
	notes   Report
	remarks records.Remarks

	// review has the terms on which the work is done.
	review *catalog.Review
	// reviewed tells that an apply has any.
	reviewed bool
	// alters names the objects that the bundle changes, and setsOff the Workspaces which that may
	// make due, whether the work runs them or not.
	alters  map[Ref]bool
	setsOff sets.Keys
}

// workList checks work. With asks, each of its plans is put to the caller.
func (e *Engine) workList(ctx context.Context, w Work, caller Caller, asks bool) (*workList, error) {
	a, err := e.wholeList(ctx, w, caller, asks)
	if err != nil {
		return nil, err
	}
	a.confine(caller)
	a.review = &catalog.Review{
		DB: e.db, ID: records.NewRunID(e.db.Now()), Caller: caller, Asks: asks, Confirmed: w.Confirmed && w.Delete != nil, Graph: a.fleet.Acyclic(),
		Approval: func(key manifest.Key) *Approval { return a.request(key).Approval },
	}
	if caller.MayDelete != nil {
		for _, deletion := range a.deletions(ctx) {
			if err := caller.MayDelete(deletion); err != nil {
				return nil, err
			}
		}
	}
	return a, nil
}

// confine drops the Workspaces that a caller did not name and does not reach.
func (a *workList) confine(caller Caller) {
	beyond := func(key manifest.Key, _ bool) bool { return !a.named[key] && !catalog.Reaches(caller, key) }
	maps.DeleteFunc(a.run, beyond)
	maps.DeleteFunc(a.remove, beyond)
	maps.DeleteFunc(a.setsOff, beyond)
}

// store stores the bundle of an apply. A new Workspace is created with its request, if it has one.
func (a *workList) store(ctx context.Context, requests map[manifest.Key]records.QueuedRequest) error {
	if a.fleet.View.Bundle == nil {
		return nil
	}
	w := &catalog.Writer{View: a.fleet.View, Caller: a.review.Caller, Requests: requests, Applying: true}
	if a.reviewed {
		w.Review, w.Alters, w.SetsOff = a.review, a.alters, a.setsOff.Sorted()
	}
	return w.Put(ctx)
}

func (e *Engine) wholeList(ctx context.Context, w Work, caller Caller, asks bool) (*workList, error) {
	switch {
	case w.Apply != nil:
		o := w.Apply.ApplyOptions
		o.Caller = caller
		return e.applyList(ctx, w.Apply.Bundle, o, asks || o.Approvals != nil)
	case w.Delete != nil:
		return e.deleteList(ctx, w.Delete)
	case w.Approve != nil:
		return e.approveList(ctx, w.Approve.Key, w.Approve.PlanID, caller)
	case w.Reconcile != nil:
		key := w.Reconcile.Key
		f, err := e.catalog.View().GraphOf(ctx, []manifest.Key{key})
		if err == nil && f.Desired[key] == nil {
			err = e.db.Missing(ctx, records.WorkspaceRef(key))
		}
		return &workList{fleet: f, named: sets.Keys{key: true}, run: sets.Keys{key: true}, request: func(manifest.Key) Request { return w.Reconcile.Request }}, err
	}
	return e.refreshList(ctx, w)
}

// Do carries work out in this process. It is the general form of [Engine.Apply],
// [Engine.Refresh], [Engine.Delete] and [Engine.Approve].
func (e *Engine) Do(ctx context.Context, w Work, caller Caller) (Report, error) {
	a, err := e.workList(ctx, w, caller, caller.Confirm != nil)
	if err != nil {
		return nil, err
	}
	f := a.fleet
	if err := a.store(ctx, nil); err != nil {
		return nil, err
	}
	if confirm := caller.Confirm; confirm != nil {
		caller.Confirm = func(ctx context.Context, r Review) (bool, error) {
			a.remarks.ShowIn(&r)
			return confirm(ctx, r)
		}
	}
	request := func(key manifest.Key) deciding.Request {
		req := deciding.Request{Request: a.request(key), Review: a.review, Expects: a.expects[key]}
		req.Caller = caller
		return req
	}
	report := e.walk(ctx, f, f.Acyclic(), a.run, caller, func(ctx context.Context, key manifest.Key, place deciding.Position) (Result, error) {
		return e.runner.Reconcile(ctx, f.View, key, request(key), place)
	})
	keys := a.remove.Sorted()
	if report.Failed() {
		for _, key := range keys {
			report = append(report, queue.NotPruned(key))
		}
		return a.remarks.AddTo(append(report, a.notes...)), nil
	}
	err = async.All(ctx, keys, func(ctx context.Context, key manifest.Key) error {
		return a.review.MarkDeleting(ctx, key, a.named[key])
	})
	if err == nil {
		err = e.cleanUpAfter(ctx, a)
	}
	if err != nil {
		return a.remarks.AddTo(report), err
	}
	removed := e.walk(ctx, f, f.Teardown(ctx, a.remove), a.remove, caller, func(ctx context.Context, key manifest.Key, place deciding.Position) (Result, error) {
		return e.runner.Reconcile(ctx, e.catalog.View(), key, request(key), place)
	})
	return a.remarks.AddTo(slices.Concat(report, removed, a.notes)), nil
}
