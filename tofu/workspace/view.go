package workspace

import (
	"context"
	"errors"
	"sync"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// view reads each object once. A bundle that is not stored yet can be laid over it.
type view struct {
	*Engine
	objects sync.Map // Ref or URL to func() (*T, error)
	bundle  *Bundle
	// stored is the view without the bundle, if there is one.
	stored *view
	mode   mode
	// forecasts holds what a dry run has found so far, by manifest.Key, as a *forecast.
	forecasts sync.Map
}

// mode says whether what is assessed through a view is also carried out.
type mode int

const (
	live mode = iota
	// dryRun is the mode of [Engine.Plan], which takes no lock and stores nothing. A parent's planned
	// outputs stand in for its published ones.
	dryRun
)

func (e *Engine) view() *view { return &view{Engine: e} }

func overlay[T any](v *view, ref Ref, object *T) {
	v.objects.Store(ref, func() (*T, error) { return object, nil })
}

func once[T any](v *view, key any, read func() (*T, error)) (*T, error) {
	f, _ := v.objects.LoadOrStore(key, sync.OnceValues(read))
	return f.(func() (*T, error))()
}

// lookup returns nil if there is no such object.
func lookup[T any](ctx context.Context, v *view, ref Ref) (*T, error) {
	return once(v, ref, func() (*T, error) { return load[T](ctx, v.store, ref) })
}

func (v *view) desired(ctx context.Context, key manifest.Key) (*desired, error) {
	return lookup[desired](ctx, v, workspaceRef(key))
}

func (v *view) provider(ctx context.Context, key manifest.Key) (*storedProvider, error) {
	return lookup[storedProvider](ctx, v, Ref{manifest.KindProvider, key})
}

func (v *view) remoteState(ctx context.Context, key manifest.Key) (*manifest.RemoteState, error) {
	return lookup[manifest.RemoteState](ctx, v, Ref{manifest.KindRemoteState, key})
}

func (v *view) rules(ctx context.Context, namespace string) (manifest.NamespaceSpec, error) {
	n, err := lookup[manifest.Namespace](ctx, v, namespaceRef(namespace))
	if n == nil {
		return manifest.NamespaceSpec{}, err
	}
	return n.Spec, nil
}

// secret returns a user's Secret, a claim that its owner still makes, or nil.
func (v *view) secret(ctx context.Context, key manifest.Key) (*storedSecret, error) {
	s, err := lookup[storedSecret](ctx, v, secretRef(key))
	if err == nil {
		s, err = v.standingClaim(ctx, key, s)
	}
	if s != nil || err != nil || v.options.Secrets == nil {
		return s, err
	}
	return once(v, key, func() (*storedSecret, error) {
		data, err := v.options.Secrets.Secret(ctx, key)
		if errors.Is(err, ErrNotFound) {
			return nil, nil
		}
		return &storedSecret{Secret: &manifest.Secret{Data: data}}, err
	})
}

// standingClaim returns s, unless it is the claim of a Workspace that has given it up.
func (v *view) standingClaim(ctx context.Context, key manifest.Key, s *storedSecret) (*storedSecret, error) {
	if s == nil || s.Owner == "" {
		return s, nil
	}
	owner, err := v.desired(ctx, sibling(key, s.Owner))
	if owner == nil || owner.MovingTo != "" || outputsSecret(owner.Workspace) != key {
		return nil, err
	}
	return s, nil
}

func outputsSecret(ws *manifest.Workspace) manifest.Key {
	return sibling(ws.Metadata.Key(), ws.OutputsSecret())
}

// sibling names an object in the same namespace as key.
func sibling(key manifest.Key, name string) manifest.Key {
	return manifest.Key{Namespace: key.Namespace, Name: name}
}
