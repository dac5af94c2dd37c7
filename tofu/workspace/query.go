package workspace

import (
	"context"
	"io"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Get returns a Workspace with its status.
func (e *Engine) Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error) {
	i, record, l, err := e.db.ReadWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	i.Workspace.Status = records.Status(i, record, l, e.db.Now())
	return i.Workspace, nil
}

// List returns the objects of one kind that match a selector, in one namespace or, with
// none, in all. A Secret comes with its keys and without its values; the outputs secrets
// are among them, with the type "nigari.dev/outputs".
func (e *Engine) List(ctx context.Context, kind, namespace string, selector manifest.Selector) (*manifest.Set, error) {
	set, _, err := e.Page(ctx, kind, namespace, selector, "", 0)
	return set, err
}

// Object returns one object of any kind, as [Engine.List] would, in a set of its own.
func (e *Engine) Object(ctx context.Context, ref Ref) (*manifest.Set, error) {
	objects, err := e.catalog.Read(ctx, ref.Kind, []manifest.Key{ref.Key}, manifest.Selector{})
	if err == nil && len(objects) == 0 {
		return nil, e.db.Missing(ctx, ref)
	}
	set := &manifest.Set{}
	set.Add(objects...)
	return set, err
}

// Outputs returns all the outputs of a Workspace's last successful run, sensitive ones
// included, or those of a RemoteState. A RemoteState that cannot be read is a [*RemoteStateError].
func (e *Engine) Outputs(ctx context.Context, key manifest.Key) (*outputs.State, error) {
	v := e.catalog.View()
	i, err := v.Desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		remote, err := v.RemoteState(ctx, key)
		if err != nil {
			return nil, err
		}
		if remote == nil {
			return nil, e.db.Missing(ctx, records.WorkspaceRef(key))
		}
		return v.RemoteOutputs(ctx, remote)
	}
	record, l, err := e.db.ReadLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	published, err := records.Published(ctx, record, l)
	if published == nil && err == nil {
		err = catalog.Unpublished(key)
	}
	return published, err
}

// Show returns a Workspace's last plan. Required is set if it waits.
func (e *Engine) Show(ctx context.Context, key manifest.Key) (*Review, error) {
	i, record, l, err := e.db.ReadWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	if l.Plan == nil {
		return nil, phrase.NotFound("workspace %s has no plan yet", key.Name)
	}
	diff, err := record.Part(ctx, records.PartDiff)
	if err != nil {
		return nil, err
	}
	changes, err := records.DecodePart[[]cli.Change](ctx, record, records.PartChanges)
	review := new(l.Review(i, string(diff), changes))
	if l.Last.Waiting() {
		review.Required = l.Last.Message
	}
	return review, err
}

// Page is [Engine.List] for up to limit objects, or with 0 all, after the cursor that the
// page before gave as next. The last page has none.
func (e *Engine) Page(ctx context.Context, kind, namespace string, selector manifest.Selector, after string, limit int) (set *manifest.Set, next string, err error) {
	return e.catalog.Page(ctx, kind, namespace, selector, after, limit)
}

// Graph returns the Workspaces of all namespaces, each depending on its parents.
func (e *Engine) Graph(ctx context.Context) (*dag.Graph[manifest.Key], error) {
	f, err := e.catalog.View().Fleet(ctx)
	if err != nil {
		return nil, err
	}
	return f.Graph, nil
}

// SharedOutputs returns what a Workspace or a RemoteState shares with a reader. One that
// shares nothing with it is [ErrNotFound], in the same words as one that does not exist,
// unless the reader is of the same namespace: then it is [ErrNotShared].
func (e *Engine) SharedOutputs(ctx context.Context, key manifest.Key, who auth.Identity) (*Shared, error) {
	return e.catalog.SharedOutputs(ctx, key, who)
}

// Run returns one run: finished, in progress, or queued. For a request that turned out to
// need no run, it has that outcome.
func (e *Engine) Run(ctx context.Context, key manifest.Key, runID string) (*Run, error) {
	return e.db.Run(ctx, key, runID)
}

// Runs returns up to limit of a Workspace's runs, or with limit 0 all that are kept, newest
// first. Those of a deleted Workspace are kept too.
func (e *Engine) Runs(ctx context.Context, key manifest.Key, limit int) ([]Run, error) {
	return e.db.Runs(ctx, key, limit)
}

// Log writes a run's output to w, with secrets masked. An empty runID means the latest run.
// With follow, it goes on until that run has ended.
func (e *Engine) Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error {
	return e.db.Log(ctx, key, runID, w, follow)
}
