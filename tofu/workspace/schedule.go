package workspace

import (
	"context"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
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
	i, record, l, err := e.readWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	uses, err := e.view().uses(ctx, i)
	if err != nil {
		return nil, err
	}
	s := &Schedule{
		Key: key, Uses: uses, Parents: parentsAmong(uses), Pool: i.Workspace.Spec.Pool,
		Requested: len(i.Requests) > 0, Deleting: i.Deleting != nil, Status: status(i, record, l, e.now()),
	}
	if !s.Status.Is(manifest.StateLocked) {
		s.NextRunAt = s.Status.NextRunAt
		s.Due = l.Applying != nil ||
			!i.suspended() && (pendingWork(i, record, l) != "" || l.Blocker == nil && l.Last.unfinished())
	}
	s.Due = s.Due || s.Requested
	return s, nil
}

// Keys lists the objects of a kind, in one namespace or with none in all, without reading
// them. So it also has some that are deleted.
func (e *Engine) Keys(ctx context.Context, kind, namespace string) ([]manifest.Key, error) {
	if kind == manifest.KindNamespace {
		namespace = ""
	}
	return e.keys(ctx, manifest.Plural(kind), namespace)
}

// StateRecord returns the key of the store's record that holds a Workspace's state.
// Whoever writes it from outside the engine should then call [Engine.Touch].
func (e *Engine) StateRecord(key manifest.Key) string { return stateRecord(key) }
