package workspace

import (
	"context"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Schedule is what a scheduler needs to know of a Workspace.
type Schedule struct {
	Key manifest.Key
	// Uses names the objects whose change may make it due, and Parents the Workspaces among them.
	Uses    []Ref
	Parents []manifest.Key
	// Due tells that there is work: a request, a changed manifest or state, or an apply to
	// recover. A changed secret or output is seen only by [Engine.Reconcile].
	Due bool
	// Requested tells that a person waits for it.
	Requested bool
	Deleting  bool
	// NextRunAt is when time alone makes it due, or zero.
	NextRunAt time.Time
	Pool      string
	Status    manifest.Status
}

// Schedule reads a Workspace's schedule, and fetches nothing.
func (e *Engine) Schedule(ctx context.Context, key manifest.Key) (*Schedule, error) {
	i, record, l, err := e.db.ReadWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	uses, err := e.catalog.View().Uses(ctx, i)
	if err != nil {
		return nil, err
	}
	s := &Schedule{
		Key: key, Uses: uses, Parents: catalog.ParentsAmong(uses), Pool: i.Workspace.Spec.Pool,
		Requested: len(i.Requests) > 0, Deleting: i.Deleting != nil, Status: records.Status(i, record, l, e.db.Now()),
	}
	if !s.Status.Is(manifest.StateLocked) {
		s.NextRunAt = s.Status.NextRunAt
		s.Due = l.Applying != nil ||
			!i.IsSuspended() && (records.PendingWork(i, record, l) != "" || l.Blocker == nil && l.Last.Unfinished())
	}
	s.Due = s.Due || s.Requested
	return s, nil
}

// Keys lists the objects of a kind, in one namespace or with none in all, without reading
// them. So it may also have some that are deleted.
func (e *Engine) Keys(ctx context.Context, kind, namespace string) ([]manifest.Key, error) {
	if kind == manifest.KindNamespace {
		namespace = ""
	}
	return e.db.Keys(ctx, manifest.Plural(kind), namespace)
}

// StateRecord returns the key of the store's record that holds a Workspace's state.
// Whoever writes it from outside the engine should then call [Engine.Touch].
func (e *Engine) StateRecord(key manifest.Key) string { return records.StateRecord(key) }

// Touch tells schedulers and the index that something else wrote or unlocked a Workspace's state.
func (e *Engine) Touch(ctx context.Context, key manifest.Key) {
	defer e.db.Touch(ctx, key) // last, or a view would remember the index as it was
	if err := e.index.Update(context.WithoutCancel(ctx), key); err != nil {
		e.db.Logger.Warn("the index is behind the state", "workspace", key, "error", err)
	}
}

// Changes returns the objects that any writer of the store changed since the call that gave
// the cursor, or with none, in the last seconds. A Workspace also counts as changed when its
// status does, in more than the times of its checks. Changes can repeat one and miss another, so a
// scheduler also sweeps.
func (e *Engine) Changes(ctx context.Context, cursor string) (refs []Ref, next string, err error) {
	refs, next, tidy, err := e.db.ReadFeed(ctx, cursor)
	if tidy {
		if _, err := e.pruner.PruneNews(ctx); err != nil {
			e.db.Logger.Warn("the feed is not pruned", "error", err)
		}
		e.catalog.FinishCleanups(ctx) // of a process that ended just after a Workspace went
	}
	return refs, next, err
}

// Prune applies the retention to the whole store, and returns how many runs, pieces of logs,
// plans and snapshots it removed. Old states go too, uncounted.
func (e *Engine) Prune(ctx context.Context) (removed int, err error) {
	return e.pruner.Prune(ctx)
}

// CatchUp brings into the journal and the audit log every transition whose process died just after
// it was committed. The next change to the same object does that too, and so do [Engine.Prune] and
// a scheduler. It reads every object, and also indexes each state that [Engine.Find] would miss.
func (e *Engine) CatchUp(ctx context.Context) error {
	return errors.Join(e.db.CatchUp(ctx), e.index.Repair(ctx))
}
