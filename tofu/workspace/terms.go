package workspace

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// terms are what a review allows: a Workspace's change may be applied only as one plan, or only
// after a person's answer. They stand beside the manifest, so they bind whoever runs it.
//
// Three rules keep a scheduler from ever seeing a reviewed change without its terms:
//
//  1. Before a command stores or runs anything, it puts terms on all that this could set off.
//  2. The gate reads the terms after the run has read its inputs.
//  3. Terms are lifted only when their change is applied, and those of all parents are lifted.
//
// An apply with no review lifts the terms of the Workspaces that it names.
type terms struct {
	// ID is the same for all the terms of one command.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// By is the reviewer.
	By            person `json:"by"`
	CannotApprove bool   `json:"cannotApprove,omitempty"`
	// Approval is the one plan that may be applied; with no PlanID, none may. If it is nil,
	// the reviewer is to be asked.
	Approval *Approval `json:"approval,omitempty"`
	// Storing tells that the command has not stored all its objects yet. Until it has, a
	// Workspace with nothing to do has not seen the change.
	Storing bool `json:"storing,omitempty"`
	// KeepUntil stands in for the Storing of another command's terms that these replaced.
	KeepUntil time.Time `json:"keepUntil,omitzero"`
}

// String names the review in a message.
func (t *terms) String() string {
	return "the review by " + cmp.Or(t.By.Name, "an earlier caller") + " at " + t.Time.Format(time.RFC3339)
}

func (t *terms) reviewer() Caller {
	return Caller{Name: t.By.Name, Issuers: t.By.Issuers, CannotApprove: t.CannotApprove}
}

// replacing returns t as it is stored in the place of old. Either may be nil.
func (t *terms) replacing(old *terms) *terms {
	if t == nil || old == nil {
		return t
	}
	next := *t
	next.KeepUntil = old.KeepUntil
	if old.Storing && old.ID != t.ID {
		next.KeepUntil = old.Time.Add(abandonedAfter)
	}
	return &next
}

// review puts one command's terms on Workspaces.
type review struct {
	engine *Engine
	id     string
	caller Caller
	// asks tells that plans are put to the caller.
	asks bool
	// confirmed tells that they have agreed to the work as a whole. Then it has no terms, and
	// they are asked only for the approvals that the rules require.
	confirmed bool
	// approval returns the caller's approval for a Workspace, or nil.
	approval func(manifest.Key) *Approval
	// graph leads to the dependents, and has no cycle. It is nil for a single request.
	graph *dag.Graph[manifest.Key]
	bound sync.Map // of the keys that got terms
}

// reviewOf returns the review of a request that belongs to no larger work.
func (e *Engine) reviewOf(req Request, id string) *review {
	return &review{engine: e, id: id, caller: req.Caller, asks: req.Confirm != nil, approval: func(manifest.Key) *Approval { return req.Approval }}
}

// termsFor returns nil if the command does not review that Workspace. The review may be nil.
func (r *review) termsFor(key manifest.Key) *terms {
	if r == nil || r.confirmed {
		return nil
	}
	return r.consentFor(key)
}

// consentFor returns the way in which the caller can let a plan through, or nil.
func (r *review) consentFor(key manifest.Key) *terms {
	if !r.asks && r.approval(key) == nil {
		return nil
	}
	return &terms{ID: r.id, Time: r.engine.now(), By: r.caller.person(), CannotApprove: r.caller.CannotApprove, Approval: r.approval(key)}
}

// stamp puts the terms on a desired state that is being written.
func (r *review) stamp(i *desired) {
	key := i.Workspace.Metadata.Key()
	if t := r.termsFor(key); t != nil {
		i.Terms = t.replacing(i.Terms)
		r.bound.Store(key, true)
	}
}

func (r *review) hasBound(key manifest.Key) bool {
	_, bound := r.bound.Load(key)
	return bound
}

// bind stores the terms of a Workspace, if it exists. It reports whether it had them already.
func (r *review) bind(ctx context.Context, key manifest.Key, storing bool) (had bool, err error) {
	if r.termsFor(key) == nil {
		return false, nil
	}
	err = update(ctx, r.engine, workspaceRef(key), r.caller.Name, func(i *desired) (*desired, error) {
		if i != nil {
			had = i.Terms != nil && i.Terms.ID == r.id
			r.stamp(i)
			i.Terms.Storing = storing
		}
		return i, nil
	})
	return had, err
}

func (r *review) bindAll(ctx context.Context, keys []manifest.Key, storing bool) error {
	return all(ctx, keys, func(ctx context.Context, key manifest.Key) error {
		_, err := r.bind(ctx, key, storing)
		return err
	})
}

// bindForRun binds a Workspace whose lock is held, and all that its run could set off. If it has
// these terms already, then its dependents got them at the same time.
func (r *review) bindForRun(ctx context.Context, key manifest.Key) error {
	had, err := r.bind(ctx, key, false)
	if had || err != nil || r.graph == nil || r.termsFor(key) == nil {
		return err
	}
	return r.bindInOrder(ctx, filter(r.graph.Descendants(key), r.caller.reaches))
}

// bindInOrder binds parents before their children, whose terms last only while a parent has some.
func (r *review) bindInOrder(ctx context.Context, keys []manifest.Key) error {
	among, order := setOf(keys), &dag.Graph[manifest.Key]{}
	for _, key := range keys {
		order.Add(key, filter(r.graph.Parents(key), func(parent manifest.Key) bool { return among[parent] })...)
	}
	return order.Walk(ctx, readers, func(ctx context.Context, key manifest.Key) error {
		_, err := r.bind(ctx, key, false)
		return err
	})
}

// liftTerms removes a Workspace's terms if their change is applied. The request of the operation
// that is named, if any, has been served. Terms that stay only make a later plan wait.
func (e *Engine) liftTerms(ctx context.Context, key manifest.Key, operation string) {
	requested := func(i *desired) bool {
		return slices.ContainsFunc(i.Requests, func(q queued) bool { return q.Operation != operation })
	}
	met, err := e.view().metTerms(ctx, key)
	lifted := false
	if met != nil {
		err = update(ctx, e, workspaceRef(key), met.By.Name, func(i *desired) (*desired, error) {
			lifted = i != nil && sameJSON(i.Terms, met) && !requested(i)
			if lifted {
				i.Terms = nil
			}
			return i, nil
		})
	}
	if err != nil && ctx.Err() == nil {
		e.options.Logger.Warn("the terms of a finished review are not lifted", "workspace", key, "error", err)
	} else if lifted {
		e.Touch(ctx, key) // its children's may now go too
	}
}

// metTerms returns a Workspace's terms if nothing is left for them to bind. The view must be
// new, so that all else is read after the terms.
func (v *view) metTerms(ctx context.Context, key manifest.Key) (*terms, error) {
	i, err := v.desired(ctx, key)
	if i == nil || i.Terms == nil || i.Terms.Storing || v.now().Before(i.Terms.KeepUntil) {
		return nil, err
	}
	record, l, err := v.readLedger(ctx, key)
	if err != nil || record == nil || record.Lock != nil || l.Applying != nil || !l.Last.settled() {
		return nil, err
	}
	a, err := v.assess(ctx, key, record, l, Request{}, position{}, nil)
	if err != nil || a.blocker != nil || !a.inStep() {
		return nil, err
	}
	for _, parent := range a.inputs.parents {
		if p, err := v.desired(ctx, parent); err != nil || p != nil && p.Terms != nil {
			return nil, err
		}
	}
	return i.Terms, nil
}
