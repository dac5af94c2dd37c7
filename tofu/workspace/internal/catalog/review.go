package catalog

import (
	"context"
	"sync"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Review puts one command's terms on Workspaces.
type Review struct {
	DB     *records.DB
	ID     string
	Caller model.Caller
	// Asks tells that plans are put to the caller.
	Asks bool
	// Confirmed tells that they have agreed to the work as a whole. Then it has no terms, and
	// they are asked only for the approvals that the rules require.
	Confirmed bool
	// Approval returns the caller's approval for a Workspace, or nil.
	Approval func(manifest.Key) *model.Approval
	// Graph leads to the dependents, and has no cycle. It is nil for a single request.
	Graph *dag.Graph[manifest.Key]
	bound sync.Map // of the keys that got terms
}

// ReviewOf returns the review of a request that belongs to no larger work.
func ReviewOf(db *records.DB, req model.Request, id string) *Review {
	return &Review{DB: db, ID: id, Caller: req.Caller, Asks: req.Confirm != nil, Approval: func(manifest.Key) *model.Approval { return req.Approval }}
}

// termsFor returns nil if the command does not review that Workspace. The review may be nil.
func (r *Review) termsFor(key manifest.Key) *records.Terms {
	if r == nil || r.Confirmed {
		return nil
	}
	return r.ConsentFor(key)
}

// ConsentFor returns the way in which the caller can let a plan through, or nil.
func (r *Review) ConsentFor(key manifest.Key) *records.Terms {
	if !r.Asks && r.Approval(key) == nil {
		return nil
	}
	caller := records.CallerIn(r.Caller, key.Namespace)
	return &records.Terms{ID: r.ID, Time: r.DB.Now(), By: records.PersonOf(caller), CannotApprove: caller.CannotApprove, Approval: r.Approval(key)}
}

// Stamp puts the terms on a desired state that is being written.
func (r *Review) Stamp(i *records.Desired) {
	key := i.Workspace.Metadata.Key()
	if t := r.termsFor(key); t != nil {
		i.Terms = t.Replacing(i.Terms)
		r.bound.Store(key, true)
	}
}

// HasBound reports whether the review has put its terms on a Workspace.
func (r *Review) HasBound(key manifest.Key) bool {
	_, bound := r.bound.Load(key)
	return bound
}

// bind stores the terms of a Workspace, if it exists. It reports whether it had them already.
func (r *Review) bind(ctx context.Context, key manifest.Key, storing bool) (had bool, err error) {
	if r.termsFor(key) == nil {
		return false, nil
	}
	err = records.Update(ctx, r.DB, records.WorkspaceRef(key), r.Caller.Name, func(i *records.Desired) (*records.Desired, error) {
		if i != nil {
			had = i.Terms != nil && i.Terms.ID == r.ID
			r.Stamp(i)
			i.Terms.Storing = storing
		}
		return i, nil
	})
	return had, err
}

func (r *Review) bindAll(ctx context.Context, keys []manifest.Key, storing bool) error {
	return async.All(ctx, keys, func(ctx context.Context, key manifest.Key) error {
		_, err := r.bind(ctx, key, storing)
		return err
	})
}

// BindForRun binds a Workspace whose lock is held, and all that its run could set off. If it has
// these terms already, then its dependents got them at the same time.
func (r *Review) BindForRun(ctx context.Context, key manifest.Key) error {
	had, err := r.bind(ctx, key, false)
	if had || err != nil || r.Graph == nil || r.termsFor(key) == nil {
		return err
	}
	return r.BindInOrder(ctx, sets.Filter(r.Graph.Descendants(key), func(key manifest.Key) bool { return Reaches(r.Caller, key) }))
}

// BindInOrder binds parents before their children, whose terms last only while a parent has some.
func (r *Review) BindInOrder(ctx context.Context, keys []manifest.Key) error {
	among, order := sets.KeysOf(keys), &dag.Graph[manifest.Key]{}
	for _, key := range keys {
		order.Add(key, sets.Filter(r.Graph.Parents(key), func(parent manifest.Key) bool { return among[parent] })...)
	}
	return order.Walk(ctx, async.Width, func(ctx context.Context, key manifest.Key) error {
		_, err := r.bind(ctx, key, false)
		return err
	})
}

// MarkDeleting asks for a deletion, on the terms of a review if that has any. A deletion that was
// asked for earlier, and is not named now, keeps the terms that it has.
func (r *Review) MarkDeleting(ctx context.Context, key manifest.Key, named bool) error {
	return r.DB.Amend(ctx, key, r.Caller.Name, func(i *records.Desired) {
		if i.Deleting == nil {
			i.ManifestTerms = i.Terms
		}
		if r.termsFor(key) == nil && (named || i.Deleting == nil) {
			i.Terms = nil
		}
		r.Stamp(i)
		if i.Deleting == nil {
			i.Deleting, i.Edits = &manifest.Decision{By: r.Caller.Name, Time: r.DB.Now()}, i.Edits.With(r.Caller, r.DB.Now())
		}
	})
}

// Reaches reports whether a caller's work may touch a Workspace.
func Reaches(c model.Caller, key manifest.Key) bool {
	return c.Reaches == nil || c.Reaches(key.Namespace)
}
