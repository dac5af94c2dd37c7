package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.opentelemetry.io/otel/propagation"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Submit checks work, stores its bundle, and queues a request for each of its Workspaces.
// If one that it names has a request or a run already, it is [ErrBusy], and nothing was done.
func (e *Engine) Submit(ctx context.Context, w Work, caller Caller) (*Operation, error) {
	a, err := e.workList(ctx, w, caller, w.Interactive)
	if err == nil && w.Approve != nil {
		err = e.queue.CloseQuestion(ctx, w.Approve.Key, w.Approve.PlanID, caller)
	}
	if err != nil {
		return nil, err
	}
	if err := async.All(ctx, slices.Collect(maps.Keys(a.named)), e.queue.Idle); err != nil {
		return nil, err
	}
	f, now := a.fleet, e.db.Now()
	op := &records.Operation{Operation: Operation{ID: a.review.ID, Keys: []manifest.Key{}, By: caller.Name, Time: now}}
	op.Cleanup, op.Notes, op.Remarks = len(a.objects) > 0, a.notes, a.remarks
	order := &dag.Graph[manifest.Key]{}
	addChosen(order, f.Acyclic(), a.run)
	op.Runs = order.Len()
	runs := order.Nodes()
	addChosen(order, f.Teardown(ctx, a.remove), a.remove)
	for key := range a.remove {
		order.Add(key, runs...)
	}

	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	requests := map[manifest.Key]records.QueuedRequest{}
	for i, key := range order.Nodes() {
		op.Keys = append(op.Keys, key)
		req := a.request(key)
		requests[key] = records.QueuedRequest{
			Operation: op.ID, Index: i, Since: now, Request: req, Expects: a.expects[key], Named: a.named[key], Remove: a.remove[key],
			By: records.PersonOf(caller), CannotApprove: records.CallerIn(caller, key.Namespace).CannotApprove, Interactive: w.Interactive, Confirmed: a.review.Confirmed,
			After: order.Parents(key), Next: order.Children(key), Trace: trace,
		}
	}
	// Requests go first, so that no scheduler acts on the new manifests by itself.
	err = async.All(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error {
		return e.queue.Enqueue(ctx, key, requests[key], a.review)
	})
	if err == nil {
		// Whoever serves a request knows no graph, so what a run could set off is bound now.
		leftOut := sets.Filter(f.Graph.Descendants(runs...), func(key manifest.Key) bool { return !a.run[key] && catalog.Reaches(caller, key) })
		err = a.review.BindInOrder(ctx, leftOut)
	}
	if err == nil {
		err = a.store(ctx, requests)
	}
	if err == nil {
		err = e.cleanUpAfter(ctx, a)
	}
	if err == nil {
		err = e.db.PutJSON(ctx, records.OperationBlob(op.ID), op)
	}
	if err != nil {
		ctx := context.WithoutCancel(ctx)
		err = errors.Join(err, async.All(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error { return e.queue.Dequeue(ctx, key, op.ID) }))
	}
	e.db.Note(ctx, records.WorkspaceRefs(op.Keys)...)
	if err != nil {
		return nil, err
	}
	return &op.Operation, nil
}

// addChosen adds the chosen nodes of g in order, each after the nearest chosen ones above it.
func addChosen(to, g *dag.Graph[manifest.Key], chosen sets.Keys) {
	order, _ := g.Order()
	nearest := map[manifest.Key][]manifest.Key{}
	for _, key := range order {
		var above []manifest.Key
		for _, parent := range g.Parents(key) {
			above = append(above, nearest[parent]...)
		}
		slices.SortFunc(above, sets.CompareKeys)
		nearest[key] = slices.Compact(above)
		if chosen[key] {
			to.Add(key, nearest[key]...)
			nearest[key] = []manifest.Key{key}
		}
	}
}

// Poll returns an operation's progress since the call that gave the cursor, or with none,
// since its start. Given a cursor, it leaves what is past about 8 MiB to the next call.
func (e *Engine) Poll(ctx context.Context, operationID, cursor string) (*Progress, error) {
	return e.queue.Poll(ctx, operationID, cursor)
}

// Answer replies to the question that an interactive operation put about a plan. Only its
// submitter can. A plan that needs an approval which the submitter cannot give (see
// [Caller.CannotApprove]) is not put to them. With no answer in ten minutes, it is a no.
func (e *Engine) Answer(ctx context.Context, key manifest.Key, operationID, planID string, yes bool, caller Caller) error {
	return e.queue.Answer(ctx, key, operationID, planID, yes, caller)
}

// Withdraw stops an operation: its runs gracefully, and the rest before they start. What it
// stored stays, but is not applied until someone asks again or an input changes.
func (e *Engine) Withdraw(ctx context.Context, operationID string, caller Caller) error {
	return e.queue.Withdraw(ctx, operationID, caller)
}

// ReportQueued lets a scheduler say what a Workspace waits for. The message becomes the first
// event of each request that [Engine.Submit] queued for it. A request that already has an event
// is left alone, so several schedulers may all report, and a late report does no harm.
func (e *Engine) ReportQueued(ctx context.Context, key manifest.Key, message string) error {
	return e.queue.ReportQueued(ctx, key, message)
}
