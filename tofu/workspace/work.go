package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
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
	// Interactive makes [Engine.Submit] put each plan to the submitter; see [Engine.Answer].
	Interactive bool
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

// agenda is work that was checked, and broken down into a request for each Workspace.
// [Engine.Do] carries it out in this process, and [Engine.Submit] leaves that to schedulers.
type agenda struct {
	// fleet's view has the bundle to store first, if there is one.
	fleet *fleet
	// named are the Workspaces that the work names itself.
	named keySet
	// run are reconciled, parents first. If none failed, remove are then deleted, children
	// first. If all those are gone, so go the objects.
	run, remove keySet
	objects     []object
	request     func(manifest.Key) Request
	// notes end the report.
	notes Report
}

// object is one of another kind than Workspace, as it was when its deletion was asked for.
type object struct {
	Ref
	Version string `json:"version"`
}

func (e *Engine) agenda(ctx context.Context, w Work, caller Caller) (*agenda, error) {
	a, err := e.wholeAgenda(ctx, w, caller)
	if err != nil {
		return nil, err
	}
	a.confine(caller)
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
func (a *agenda) confine(caller Caller) {
	beyond := func(key manifest.Key, _ bool) bool {
		return caller.Reaches != nil && !a.named[key] && !caller.Reaches(key.Namespace)
	}
	maps.DeleteFunc(a.run, beyond)
	maps.DeleteFunc(a.remove, beyond)
}

func (e *Engine) wholeAgenda(ctx context.Context, w Work, caller Caller) (*agenda, error) {
	switch {
	case w.Apply != nil:
		return e.applyAgenda(ctx, w.Apply.Bundle, w.Apply.ApplyOptions)
	case w.Delete != nil:
		return e.deleteAgenda(ctx, w.Delete)
	case w.Approve != nil:
		return e.approveAgenda(ctx, w.Approve.Key, w.Approve.PlanID, caller)
	case w.Reconcile != nil:
		key := w.Reconcile.Key
		f, err := e.view().graphOf(ctx, []manifest.Key{key})
		if err == nil && f.intents[key] == nil {
			err = e.missing(ctx, workspaceRef(key))
		}
		return &agenda{fleet: f, named: keySet{key: true}, run: keySet{key: true}, request: func(manifest.Key) Request { return w.Reconcile.Request }}, err
	}
	return e.refreshAgenda(ctx, w.Refresh, w.NoDependents)
}

// Do carries work out in this process. It is the general form of [Engine.Apply],
// [Engine.Refresh], [Engine.Delete] and [Engine.Approve].
func (e *Engine) Do(ctx context.Context, w Work, caller Caller) (Report, error) {
	a, err := e.agenda(ctx, w, caller)
	if err != nil {
		return nil, err
	}
	f := a.fleet
	if f.view.bundle != nil {
		if err := f.view.put(ctx, caller, nil); err != nil {
			return nil, err
		}
	}
	request := func(key manifest.Key) Request {
		req := a.request(key)
		req.Caller = caller
		return req
	}
	report := f.walk(ctx, f.acyclic(), a.run, caller, func(ctx context.Context, key manifest.Key, place position) (Result, error) {
		return f.view.reconcile(ctx, key, request(key), place)
	})
	keys := slices.SortedFunc(maps.Keys(a.remove), compareKeys)
	if report.Failed() {
		for _, key := range keys {
			report = append(report, notPruned(key))
		}
		return append(report, a.notes...), nil
	}
	if err := all(ctx, keys, func(ctx context.Context, key manifest.Key) error { return e.markDeleting(ctx, key, caller) }); err != nil {
		return report, err
	}
	removed := f.walk(ctx, f.teardown(ctx, a.remove), a.remove, caller, func(ctx context.Context, key manifest.Key, place position) (Result, error) {
		return e.view().reconcile(ctx, key, request(key), place)
	})
	return slices.Concat(report, removed, a.notes), e.deleteObjects(ctx, removed, a.objects, caller.Name)
}

func notPruned(key manifest.Key) Result {
	return Result{Key: key, Outcome: Blocked, Reason: manifest.ReasonLeftover, Message: "it is not pruned, since another workspace failed"}
}
