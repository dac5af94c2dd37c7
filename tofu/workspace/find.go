package workspace

import (
	"cmp"
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
)

// Find answers from the index of all states, which holds no sensitive value. Of the caller it uses
// Reaches. An engine's first call reads every Workspace's record, and builds what is not indexed yet.
// Later calls make one listing, and read no state. A malformed query is [ErrRefused].
func (e *Engine) Find(ctx context.Context, q Query, caller Caller) (*Found, error) {
	q.Limit = cmp.Or(max(q.Limit, 0), 1000)
	if q.Namespace != "" && q.Workspace != "" {
		if _, err := e.Get(ctx, manifest.Key{Namespace: q.Namespace, Name: q.Workspace}); err != nil {
			return nil, err
		}
	}
	return e.index.Find(ctx, e.db.Store, q, func(key manifest.Key) bool { return catalog.Reaches(caller, key) })
}

// RunsSince returns the finished runs of many Workspaces, deleted ones too, newest first: by default
// those that applied something or rejected a plan. Of the caller it uses Reaches.
func (e *Engine) RunsSince(ctx context.Context, q RunQuery, caller Caller) ([]Run, error) {
	q.Limit = cmp.Or(max(q.Limit, 0), 1000)
	return e.db.RunsSince(ctx, q, func(key manifest.Key) bool { return catalog.Reaches(caller, key) })
}

// Receiver returns where a Notification's messages go. An address that its Namespace does not allow is [ErrRefused].
func (e *Engine) Receiver(ctx context.Context, n *manifest.Notification) (*Receiver, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	return e.catalog.View().Receiver(ctx, n)
}
