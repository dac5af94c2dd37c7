package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Operation is work that was queued in the store. Any engine on that store carries it out as
// a scheduler calls [Engine.Reconcile], and any can tell its progress.
type Operation struct {
	// ID is also the ID of each of its runs.
	ID string `json:"id"`
	// Keys are its Workspaces, in the order of its report.
	Keys []manifest.Key `json:"keys"`
	By   string         `json:"by"`
	Time time.Time      `json:"time"`
}

// storedOperation is written last, and none of its requests is served before it is.
type storedOperation struct {
	Operation
	// Runs is how many of Keys are reconciled. The rest are deleted.
	Runs int `json:"runs"`
	// Cleanup tells that other objects are deleted after them.
	Cleanup bool `json:"cleanup,omitempty"`
	// Objects is where format 1 has those objects.
	Objects []object `json:"objects,omitempty"`
	Notes   Report   `json:"notes,omitempty"`
	Remarks remarks  `json:"remarks,omitzero"`
}

func operationBlob(id string) string { return "operations/" + id + "/operation" }

// eventsBlob names one batch of a Workspace's events. The batch with lastChunk has its result.
func eventsBlob(id string, index, n int) string {
	return fmt.Sprintf("%s%d-%08d", eventsFolder(id), index, n)
}
func eventsFolder(id string) string { return "operations/" + id + "/events/" }

// Submit checks work, stores its bundle, and queues a request for each of its Workspaces.
// If one that it names has a request or a run already, it is [ErrBusy], and nothing was done.
func (e *Engine) Submit(ctx context.Context, w Work, caller Caller) (*Operation, error) {
	a, err := e.workList(ctx, w, caller, w.Interactive)
	if err == nil && w.Approve != nil {
		err = e.closeQuestion(ctx, *w.Approve, caller)
	}
	if err != nil {
		return nil, err
	}
	if err := all(ctx, slices.Collect(maps.Keys(a.named)), e.idle); err != nil {
		return nil, err
	}
	f, now := a.fleet, e.now()
	op := &storedOperation{Operation: Operation{ID: a.review.id, Keys: []manifest.Key{}, By: caller.Name, Time: now}}
	op.Cleanup, op.Notes, op.Remarks = len(a.objects) > 0, a.notes, a.remarks
	order := &dag.Graph[manifest.Key]{}
	addChosen(order, f.acyclic(), a.run)
	op.Runs = order.Len()
	runs := order.Nodes()
	addChosen(order, f.teardown(ctx, a.remove), a.remove)
	for key := range a.remove {
		order.Add(key, runs...)
	}

	requests := map[manifest.Key]queued{}
	for i, key := range order.Nodes() {
		op.Keys = append(op.Keys, key)
		req := a.request(key)
		requests[key] = queued{
			Operation: op.ID, Index: i, Since: now, Request: req, Expects: req.expects, Named: a.named[key], Remove: a.remove[key],
			By: caller.person(), CannotApprove: caller.CannotApprove, Interactive: w.Interactive, Confirmed: a.review.confirmed,
			After: order.Parents(key), Next: order.Children(key),
		}
	}
	// Requests go first, so that no scheduler acts on the new manifests by itself.
	err = all(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error {
		return e.enqueue(ctx, key, requests[key], a.review)
	})
	if err == nil {
		// Whoever serves a request knows no graph, so what a run could set off is bound now.
		leftOut := filter(f.graph.Descendants(runs...), func(key manifest.Key) bool { return !a.run[key] && caller.reaches(key) })
		err = a.review.bindInOrder(ctx, leftOut)
	}
	if err == nil {
		err = a.store(ctx, requests)
	}
	if err == nil {
		err = e.cleanUpAfter(ctx, a)
	}
	if err == nil {
		err = e.putJSON(ctx, operationBlob(op.ID), op)
	}
	if err != nil {
		ctx := context.WithoutCancel(ctx)
		err = errors.Join(err, all(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error { return e.dequeue(ctx, key, op.ID) }))
	}
	e.note(ctx, workspaceRefs(op.Keys)...)
	if err != nil {
		return nil, err
	}
	return &op.Operation, nil
}

// addChosen adds the chosen nodes of g in order, each after the nearest chosen ones above it.
func addChosen(to, g *dag.Graph[manifest.Key], chosen keySet) {
	order, _ := g.Order()
	nearest := map[manifest.Key][]manifest.Key{}
	for _, key := range order {
		var above []manifest.Key
		for _, parent := range g.Parents(key) {
			above = append(above, nearest[parent]...)
		}
		slices.SortFunc(above, compareKeys)
		nearest[key] = slices.Compact(above)
		if chosen[key] {
			to.Add(key, nearest[key]...)
			nearest[key] = []manifest.Key{key}
		}
	}
}

func workspaceRefs(keys []manifest.Key) []Ref {
	refs := make([]Ref, len(keys))
	for i, key := range keys {
		refs[i] = workspaceRef(key)
	}
	return refs
}

func (e *Engine) operation(ctx context.Context, id string) (*storedOperation, error) {
	if !isRunID(id) {
		return nil, notFound("there is no operation %q", id)
	}
	op, err := getJSON[storedOperation](ctx, e.store, operationBlob(id))
	if errors.Is(err, state.ErrNotFound) {
		return nil, notFound("there is no operation %q", id)
	}
	return op, err
}

// Progress is what has happened in an operation.
type Progress struct {
	Operation
	// Events are those since the cursor that was given. One with a Review is a question.
	Events []Event `json:"events"`
	Cursor string  `json:"cursor"`
	Done   bool    `json:"done"`
	// Report is set once it is done.
	Report Report `json:"report,omitempty"`
}

// Poll returns an operation's progress since the call that gave the cursor, or with none,
// since its start. Given a cursor, it leaves what is past about 8 MiB to the next call.
func (e *Engine) Poll(ctx context.Context, operationID, cursor string) (*Progress, error) {
	op, err := e.operation(ctx, operationID)
	if err != nil {
		return nil, err
	}
	p := &Progress{Operation: op.Operation, Events: []Event{}}
	// A cursor holds, for each Workspace, the number of the last batch that was read.
	read := make([]int, len(op.Keys))
	for i, field := range strings.SplitN(cursor, ".", len(read)) {
		read[i], _ = strconv.Atoi(field)
		if field == "z" {
			read[i] = lastChunk
		}
	}
	for _, key := range op.Keys {
		if cursor == "" {
			p.Events = append(p.Events, Event{Key: key, Phase: PhaseQueued})
		}
	}
	blobs, err := e.store.Blobs(ctx, eventsFolder(op.ID), "", 0)
	if err != nil {
		return nil, err
	}
	var size int64
	blobs = slices.DeleteFunc(blobs, func(blob state.BlobInfo) bool {
		if cursor != "" && size > maxPoll {
			return true
		}
		var i, n int
		if _, err := fmt.Sscanf(path.Base(blob.Name), "%d-%d", &i, &n); err != nil || i >= len(read) || n <= read[i] {
			return true
		}
		read[i], size = n, size+blob.Size
		return false
	})
	slices.SortStableFunc(blobs, func(a, b state.BlobInfo) int { return cmp.Compare(indexOf(a), indexOf(b)) })
	batches, err := each(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) ([]Event, error) { return e.events(ctx, blob.Name) })
	if err != nil {
		return nil, err
	}
	p.Events = append(p.Events, slices.Concat(batches...)...)

	fields := []string{}
	p.Done = true
	for _, n := range read {
		fields = append(fields, strconv.Itoa(n))
		if n == lastChunk {
			fields[len(fields)-1] = "z"
		} else {
			p.Done = false
		}
	}
	p.Cursor = strings.Join(fields, ".")
	if !p.Done {
		return p, nil
	}
	report, err := e.results(ctx, op, len(op.Keys))
	if err != nil {
		return nil, err
	}
	p.Done, err = e.cleanedUp(ctx, op, report[op.Runs:])
	if p.Done {
		p.Report = op.Remarks.addTo(append(report, op.Notes...))
	}
	return p, err
}

func indexOf(batch state.BlobInfo) int {
	index, _, _ := strings.Cut(path.Base(batch.Name), "-")
	i, _ := strconv.Atoi(index)
	return i
}

func (e *Engine) events(ctx context.Context, name string) ([]Event, error) {
	events, err := getJSON[[]Event](ctx, e.store, name)
	if err != nil {
		return nil, err
	}
	return *events, nil
}

// result returns that of one of an operation's Workspaces, or nil if it has none yet.
func (e *Engine) result(ctx context.Context, id string, index int) (*Result, error) {
	events, err := e.events(ctx, eventsBlob(id, index, lastChunk))
	if errors.Is(err, state.ErrNotFound) || err == nil && len(events) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return events[len(events)-1].Result, nil
}

// results returns those of an operation's first n Workspaces.
func (e *Engine) results(ctx context.Context, op *storedOperation, n int) (Report, error) {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return each(ctx, indexes, func(ctx context.Context, i int) (Result, error) {
		result, err := e.result(ctx, op.ID, i)
		if result == nil {
			return Result{Key: op.Keys[i], Outcome: Interrupted, Reason: manifest.ReasonInterrupted, Message: "it has no result"}, err
		}
		return *result, nil
	})
}

// Answer replies to the question that an interactive operation put about a plan. Only its
// submitter can. A plan that needs an approval which the submitter cannot give (see
// [Caller.CannotApprove]) is not put to them. With no answer in ten minutes, it is a no.
func (e *Engine) Answer(ctx context.Context, key manifest.Key, operationID, planID string, yes bool, caller Caller) error {
	return update(ctx, e, workspaceRef(key), caller.Name, func(i *desired) (*desired, error) {
		q := i.request(operationID)
		if q == nil || !q.Interactive || q.By.Name != caller.Name {
			return nil, refused("workspace %s has no question for %s", key.Name, caller.Name)
		}
		q.Answer = &answer{PlanID: planID, Yes: yes}
		return i, nil
	})
}

// closeQuestion answers no to a question about a plan that somebody now approves, which frees the
// Workspace. Whoever was asked may be gone.
func (e *Engine) closeQuestion(ctx context.Context, approved ApproveWork, caller Caller) error {
	return e.amend(ctx, approved.Key, caller.Name, func(i *desired) {
		for n, q := range i.Requests {
			if q.Interactive && q.Answer == nil {
				i.Requests[n].Answer = &answer{PlanID: approved.PlanID}
			}
		}
	})
}

// Withdraw stops an operation: its runs gracefully, and the rest before they start. What it
// stored stays, but is not applied until someone asks again or an input changes.
func (e *Engine) Withdraw(ctx context.Context, operationID string, caller Caller) error {
	op, err := e.operation(ctx, operationID)
	if err != nil {
		return err
	}
	defer e.note(ctx, workspaceRefs(op.Keys)...)
	return all(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error {
		return update(ctx, e, workspaceRef(key), caller.Name, func(i *desired) (*desired, error) {
			if q := i.request(op.ID); q != nil {
				q.Withdrawn, i.Cancel = true, &cancellation{Run: op.ID, By: caller.Name}
			}
			return i, nil
		})
	})
}
