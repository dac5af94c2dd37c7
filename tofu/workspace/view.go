package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
)

// View answers as its engine does, but from memory: it reads an object again only once that has changed.
// It is for showing, and never for deciding.
//
// It has the engine's own changes at once, and those of other processes within two seconds. If a process
// dies between a change and its note of it, the view is wrong until the next [Engine.CatchUp], and for
// two hours at most.
type View struct{ reader *Engine }

// View returns the engine's view, which is as current as its type promises at the time of this call.
// So call it for each question. All calls together make less than one request a second.
func (e *Engine) View(ctx context.Context) (*View, error) {
	if err := e.db.RefreshView(ctx); err != nil {
		return nil, err
	}
	db, o := e.db.View(), e.options
	c := &catalog.Catalog{DB: db, Secrets: o.Secrets, Outside: o.Objects, Modules: o.Modules, Restrict: o.Restrict}
	return &View{&Engine{db: db, catalog: c, index: e.index}}, nil
}

// FollowView calls changed once it has begun to follow, and then whenever the view of a namespace that
// the caller reaches may have changed, at most twice a second. It returns with the first error, as when
// ctx ends. Of the caller it uses Reaches, which must not block.
func (e *Engine) FollowView(ctx context.Context, caller Caller, changed func() error) error {
	return e.db.FollowView(ctx, func(namespace string) bool { return catalog.Reaches(caller, manifest.Key{Namespace: namespace}) }, changed)
}

// WakeFollowers has every [Engine.FollowView] on the store call its function, in any process. Call it after
// revoking somebody's access, so that servers look at once at whom they are still telling of changes.
func (e *Engine) WakeFollowers(ctx context.Context) { e.db.WakeFollowers(ctx) }

// Keys is [Engine.Keys].
func (v *View) Keys(ctx context.Context, kind, namespace string) ([]manifest.Key, error) {
	return v.reader.Keys(ctx, kind, namespace)
}

// Page is [Engine.Page].
func (v *View) Page(ctx context.Context, kind, namespace string, selector manifest.Selector, after string, limit int) (set *manifest.Set, next string, err error) {
	return v.reader.Page(ctx, kind, namespace, selector, after, limit)
}

// Graph is [Engine.Graph].
func (v *View) Graph(ctx context.Context) (*dag.Graph[manifest.Key], error) {
	return v.reader.Graph(ctx)
}

// Find is [Engine.Find].
func (v *View) Find(ctx context.Context, q Query, caller Caller) (*Found, error) {
	return v.reader.Find(ctx, q, caller)
}

// RunsSince is [Engine.RunsSince].
func (v *View) RunsSince(ctx context.Context, q RunQuery, caller Caller) ([]Run, error) {
	return v.reader.RunsSince(ctx, q, caller)
}
