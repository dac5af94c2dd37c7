package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// View reads each object once. A bundle that is not stored yet can be laid over it.
type View struct {
	DB      *records.DB
	Catalog *Catalog
	objects sync.Map // Ref or URL to func() (*T, error)
	Bundle  *model.Bundle
	// Stored is the view without the bundle, if there is one.
	Stored *View

	made  time.Time
	heard int64 // [records.DB.Heard] at that time
}

// recentTime bounds how late a process that does not follow the feed learns of another's change.
const recentTime = time.Minute

// IsRecent reports whether the view is young, and this process has heard of no change since it was made.
func (v *View) IsRecent() bool {
	return v.DB.Now().Sub(v.made).Abs() < recentTime && v.heard == v.DB.Heard()
}

// View returns a view that has read nothing yet.
func (c *Catalog) View() *View {
	return &View{DB: c.DB, Catalog: c, made: c.DB.Now(), heard: c.DB.Heard()}
}

func overlay[T any](v *View, ref model.Ref, object *T) {
	v.objects.Store(ref, func() (*T, error) { return object, nil })
}

// Once calls read the first time that a view is asked for a key, and gives that answer from then on.
func Once[T any](v *View, key any, read func() (*T, error)) (*T, error) {
	f, _ := v.objects.LoadOrStore(key, sync.OnceValues(read))
	return f.(func() (*T, error))()
}

// lookup returns nil if there is no such object.
func lookup[T any](ctx context.Context, v *View, ref model.Ref) (*T, error) {
	return Once(v, ref, func() (*T, error) { return records.Load[T](ctx, v.DB.Store, ref) })
}

// Desired returns nil if there is no such Workspace.
func (v *View) Desired(ctx context.Context, key manifest.Key) (*records.Desired, error) {
	return lookup[records.Desired](ctx, v, records.WorkspaceRef(key))
}

// Provider returns nil if there is no such Provider.
func (v *View) Provider(ctx context.Context, key manifest.Key) (*records.Provider, error) {
	return lookup[records.Provider](ctx, v, model.Ref{Kind: manifest.KindProvider, Key: key})
}

// RemoteState returns nil if there is no such RemoteState.
func (v *View) RemoteState(ctx context.Context, key manifest.Key) (*manifest.RemoteState, error) {
	return lookup[manifest.RemoteState](ctx, v, model.Ref{Kind: manifest.KindRemoteState, Key: key})
}

// Rules returns those of a namespace. One with no Namespace has none.
func (v *View) Rules(ctx context.Context, namespace string) (manifest.NamespaceSpec, error) {
	n, err := lookup[manifest.Namespace](ctx, v, records.NamespaceRef(namespace))
	if n == nil {
		return manifest.NamespaceSpec{}, err
	}
	return n.Spec, nil
}

// Secret returns a user's Secret, a claim that its owner still makes, or nil.
func (v *View) Secret(ctx context.Context, key manifest.Key) (*records.Secret, error) {
	s, err := lookup[records.Secret](ctx, v, records.SecretRef(key))
	if err == nil {
		s, err = v.standingClaim(ctx, key, s)
	}
	if s != nil || err != nil || v.Catalog.Secrets == nil {
		return s, err
	}
	return Once(v, key, func() (*records.Secret, error) {
		data, err := v.Catalog.Secrets.Secret(ctx, key)
		if errors.Is(err, model.ErrNotFound) {
			return nil, nil
		}
		return &records.Secret{Secret: &manifest.Secret{Data: data}}, err
	})
}

// standingClaim returns s, unless it is the claim of a Workspace that has given it up.
func (v *View) standingClaim(ctx context.Context, key manifest.Key, s *records.Secret) (*records.Secret, error) {
	if s == nil || s.Owner == "" {
		return s, nil
	}
	owner, err := v.Desired(ctx, records.Sibling(key, s.Owner))
	if owner == nil || owner.MovingTo != "" || records.OutputsSecret(owner.Workspace) != key {
		return nil, err
	}
	return s, nil
}

// Missing is the error for an object that does not exist, with the nearest in the store or the bundle.
func (v *View) Missing(ctx context.Context, ref model.Ref) error {
	names, _ := Once(v, records.ObjectRecord(model.Ref{Kind: ref.Kind, Key: records.Sibling(ref.Key, "")})+"/", func() (*[]string, error) {
		var names []string
		for _, given := range v.Bundle.Refs() {
			if given.Kind == ref.Kind && given.Key.Namespace == ref.Key.Namespace {
				names = append(names, given.Key.Name)
			}
		}
		return new(append(names, v.DB.NamesBeside(ctx, ref)...)), nil
	})
	return phrase.MissingAmong(ref, *names)
}

// Version is empty if there is no such object.
func (v *View) Version(ctx context.Context, ref model.Ref) (string, error) {
	k, err := kindNamed(ref.Kind)
	if err != nil {
		return "", err
	}
	stored, err := k.stored(ctx, v, ref)
	return v.DB.VersionOf(stored), err
}

// Revision identifies all of an object that bears on a run.
func (v *View) Revision(ctx context.Context, ref model.Ref) (string, error) {
	if ref.Kind != manifest.KindWorkspace {
		return v.Version(ctx, ref)
	}
	i, err := v.Desired(ctx, ref.Key)
	if i == nil {
		return "", err
	}
	return i.Digest(), nil
}
