package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Bundle is manifests together with all that they need from the caller's machine.
type Bundle struct {
	// Set holds the objects. Each local module has the digest of its snapshot.
	Set *manifest.Set
	// Snapshots opens the snapshot with each digest, unless the store has it already.
	Snapshots map[string]func() (io.ReadCloser, error)
	// Faults were found while reading. A bundle that has any is refused.
	Faults manifest.Errors
}

// Refs names the bundle's objects.
func (b *Bundle) Refs() []Ref {
	var refs []Ref
	for _, o := range b.Set.Workspaces {
		refs = append(refs, workspaceRef(o.Metadata.Key()))
	}
	for _, o := range b.Set.Providers {
		refs = append(refs, Ref{manifest.KindProvider, o.Metadata.Key()})
	}
	for _, o := range b.Set.Secrets {
		refs = append(refs, secretRef(o.Metadata.Key()))
	}
	for _, o := range b.Set.RemoteStates {
		refs = append(refs, Ref{manifest.KindRemoteState, o.Metadata.Key()})
	}
	for _, o := range b.Set.Namespaces {
		refs = append(refs, Ref{manifest.KindNamespace, o.Metadata.Key()})
	}
	return refs
}

// Put checks and stores a bundle, and runs nothing.
func (e *Engine) Put(ctx context.Context, b *Bundle, caller Caller) error {
	if err := e.Check(ctx, b); err != nil {
		return err
	}
	return e.put(ctx, b, caller.Name)
}

// put stores what is referred to before what refers to it, and the rules first of all.
func (e *Engine) put(ctx context.Context, b *Bundle, by string) error {
	v := e.viewWith(b)
	for _, stage := range []func() error{
		func() error {
			return all(ctx, b.Set.Namespaces, func(ctx context.Context, n *manifest.Namespace) error {
				return replace(ctx, e, Ref{manifest.KindNamespace, n.Metadata.Key()}, by, n)
			})
		},
		func() error { return e.putSnapshots(ctx, b) },
		func() error {
			return all(ctx, b.Set.Secrets, func(ctx context.Context, s *manifest.Secret) error {
				return v.putSecret(ctx, s.Metadata.Key(), &storedSecret{Secret: s}, by)
			})
		},
		func() error {
			return all(ctx, b.Set.Providers, func(ctx context.Context, p *manifest.Provider) error {
				return replace(ctx, e, Ref{manifest.KindProvider, p.Metadata.Key()}, by, p)
			})
		},
		func() error {
			return all(ctx, b.Set.RemoteStates, func(ctx context.Context, r *manifest.RemoteState) error {
				return replace(ctx, e, Ref{manifest.KindRemoteState, r.Metadata.Key()}, by, r)
			})
		},
		func() error {
			return all(ctx, b.Set.Workspaces, func(ctx context.Context, ws *manifest.Workspace) error {
				return v.putWorkspace(ctx, ws, by)
			})
		},
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

func replace[T any](ctx context.Context, e *Engine, ref Ref, by string, object *T) error {
	return update(ctx, e, ref, by, func(*T) (*T, error) { return object, nil })
}

func (v *view) putSecret(ctx context.Context, key manifest.Key, s *storedSecret, by string) error {
	return update(ctx, v.Engine, secretRef(key), by, func(old *storedSecret) (*storedSecret, error) {
		conflict, err := v.secretConflict(ctx, key, old, s.Owner)
		if conflict != "" {
			err = refused("%s", conflict)
		}
		return s, err
	})
}

// putWorkspace also calls off a deletion that has not taken place yet.
func (v *view) putWorkspace(ctx context.Context, ws *manifest.Workspace, by string) error {
	key := ws.Metadata.Key()
	if err := v.putSecret(ctx, outputsSecret(ws), &storedSecret{Owner: key.Name}, by); err != nil {
		return err
	}
	return update(ctx, v.Engine, workspaceRef(key), by, func(i *intent) (*intent, error) {
		stored := *ws
		stored.Status, stored.Metadata.Generation = manifest.Status{}, 1
		digest := specDigest(ws)
		if i == nil {
			return &intent{Workspace: &stored, Spec: digest}, nil
		}
		stored.Metadata.Generation = i.Workspace.Metadata.Generation
		if digest != i.Spec || ws.Spec.Suspend != i.Workspace.Spec.Suspend {
			stored.Metadata.Generation++
		}
		i.Workspace, i.Spec, i.Deleting = &stored, digest, nil
		return i, nil
	})
}

// snapshotBlob keeps each namespace's snapshots apart, so that a digest opens no other tenant's.
func snapshotBlob(namespace, digest string) string {
	return "modules/" + namespace + "/" + strings.TrimPrefix(digest, "sha256:")
}

func (e *Engine) hasBlob(ctx context.Context, name string) (bool, error) {
	blobs, err := e.store.Blobs(ctx, name, "", 1)
	return len(blobs) > 0 && blobs[0].Name == name, err
}

func (e *Engine) putSnapshots(ctx context.Context, b *Bundle) error {
	open := map[string]func() (io.ReadCloser, error){}
	for _, ws := range b.Set.Workspaces {
		if snapshot := b.Snapshots[ws.Spec.Module.Digest]; snapshot != nil {
			open[snapshotBlob(ws.Metadata.Namespace, ws.Spec.Module.Digest)] = snapshot
		}
	}
	return all(ctx, slices.Collect(maps.Keys(open)), func(ctx context.Context, name string) error {
		if has, err := e.hasBlob(ctx, name); has || err != nil {
			return err
		}
		r, err := open[name]()
		if err != nil {
			return err
		}
		defer r.Close()
		if err := e.store.PutBlob(ctx, name, r); err != nil && !errors.Is(err, state.ErrExists) {
			return fmt.Errorf("storing a module: %w", err)
		}
		return nil
	})
}
