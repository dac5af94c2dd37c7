package workspace

import (
	"context"
	"path"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// readWorkspace returns all that is stored of a Workspace that must exist.
func (e *Engine) readWorkspace(ctx context.Context, key manifest.Key) (*desired, *state.Record, *ledger, error) {
	i, err := load[desired](ctx, e.store, workspaceRef(key))
	if err != nil {
		return nil, nil, nil, err
	}
	if i == nil {
		return nil, nil, nil, e.missing(ctx, workspaceRef(key))
	}
	record, l, err := e.readLedger(ctx, key)
	return i, record, l, err
}

// Get returns a Workspace with its status.
func (e *Engine) Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error) {
	i, record, l, err := e.readWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	i.Workspace.Status = status(i, record, l, e.now())
	return i.Workspace, nil
}

// List returns the objects of one kind that match a selector, in one namespace or, with
// none, in all. A Secret comes with its keys and without its values; the outputs secrets
// are among them, with the type "nigari.dev/outputs".
func (e *Engine) List(ctx context.Context, kind, namespace string, selector manifest.Selector) (*manifest.Set, error) {
	set, _, err := e.Page(ctx, kind, namespace, selector, "", 0)
	return set, err
}

// Page is [Engine.List] for up to limit objects, or with 0 all, after the cursor that the
// page before gave as next. The last page has none.
func (e *Engine) Page(ctx context.Context, kind, namespace string, selector manifest.Selector, after string, limit int) (set *manifest.Set, next string, err error) {
	if kind == manifest.KindNamespace {
		namespace = ""
	}
	set, next = &manifest.Set{}, after
	var keys []manifest.Key // listed, and not yet read
	for found, more := 0, true; ; {
		if len(keys) == 0 && more {
			// One more than a page tells whether another follows.
			most := max(limit, 0) + min(max(limit, 0), 1)
			if keys, err = e.keysAfter(ctx, manifest.Plural(kind), namespace, next, most); err != nil {
				return nil, "", err
			}
			more = most > 0 && len(keys) == most
		}
		n := len(keys)
		if limit > 0 {
			n = min(n, limit-found)
		}
		batch, err := e.read(ctx, kind, keys[:n], selector)
		switch {
		case err != nil:
			return nil, "", err
		case len(keys) == 0:
			return set, "", nil
		case n == 0:
			return set, next, nil
		}
		set.Add(batch...)
		found, next, keys = found+len(batch), path.Join(keys[n-1].Namespace, keys[n-1].Name), keys[n:]
	}
}

// Object returns one object of any kind, as [Engine.List] would, in a set of its own.
func (e *Engine) Object(ctx context.Context, ref Ref) (*manifest.Set, error) {
	objects, err := e.read(ctx, ref.Kind, []manifest.Key{ref.Key}, manifest.Selector{})
	if err == nil && len(objects) == 0 {
		return nil, e.missing(ctx, ref)
	}
	set := &manifest.Set{}
	set.Add(objects...)
	return set, err
}

// read returns those of some objects that exist and match the selector.
func (e *Engine) read(ctx context.Context, kindName string, keys []manifest.Key, selector manifest.Selector) ([]manifest.Object, error) {
	k, err := kindNamed(kindName)
	if err != nil {
		return nil, err
	}
	v := e.view()
	objects, err := each(ctx, keys, func(ctx context.Context, key manifest.Key) (manifest.Object, error) {
		return k.shown(ctx, v, Ref{kindName, key}, selector)
	})
	return filter(objects, func(o manifest.Object) bool { return o != nil }), err
}

// secretKeys returns a secret without its values, or nil.
func (v *view) secretKeys(ctx context.Context, key manifest.Key) (*manifest.Secret, error) {
	stored, err := v.secret(ctx, key)
	if stored == nil {
		return nil, err
	}
	keys := map[string][]byte{}
	if stored.Secret != nil {
		s := *stored.Secret
		for name := range s.Data {
			keys[name] = nil
		}
		s.Data = keys
		return &s, nil
	}
	record, l, err := v.readLedger(ctx, sibling(key, stored.Owner))
	if err != nil {
		return nil, err
	}
	published, err := published(ctx, record, l)
	if published == nil {
		return nil, err
	}
	for name := range published.Outputs {
		keys[name] = nil
	}
	return &manifest.Secret{
		APIVersion: manifest.SecretAPIVersion, Kind: manifest.KindSecret, Type: "nigari.dev/outputs",
		Metadata: manifest.Metadata{Namespace: key.Namespace, Name: key.Name}, Data: keys,
	}, nil
}

// Outputs returns all the outputs of a Workspace's last successful run, sensitive ones
// included, or those of a RemoteState. A RemoteState that cannot be read is a [*RemoteStateError].
func (e *Engine) Outputs(ctx context.Context, key manifest.Key) (*outputs.State, error) {
	v := e.view()
	i, err := v.desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		remote, err := v.remoteState(ctx, key)
		if err != nil {
			return nil, err
		}
		if remote == nil {
			return nil, e.missing(ctx, workspaceRef(key))
		}
		return v.remoteOutputs(ctx, remote)
	}
	record, l, err := e.readLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	published, err := published(ctx, record, l)
	if published == nil && err == nil {
		err = unpublished(key)
	}
	return published, err
}

// Show returns a Workspace's last plan. Required is set if it waits.
func (e *Engine) Show(ctx context.Context, key manifest.Key) (*Review, error) {
	_, record, l, err := e.readWorkspace(ctx, key)
	if err != nil {
		return nil, err
	}
	if l.Plan == nil {
		return nil, notFound("workspace %s has no plan yet", key.Name)
	}
	diff, err := record.Part(ctx, partDiff)
	review := &Review{Key: key, Plan: l.Plan.PlanStatus, Diff: string(diff)}
	if l.Last.waiting() {
		review.Required = l.Last.Message
	}
	return review, err
}
