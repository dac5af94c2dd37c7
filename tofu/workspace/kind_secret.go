package workspace

import (
	"context"
	"sync"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// secretKind shares its records with the claims that Workspaces make on names for their outputs.
type secretKind struct {
	plain[manifest.Secret, *manifest.Secret]
}

func (secretKind) stored(ctx context.Context, v *view, ref Ref) (any, error) {
	return lookup[storedSecret](ctx, v, ref)
}

func (secretKind) shown(ctx context.Context, v *view, ref Ref, selector manifest.Selector) (manifest.Object, error) {
	s, err := v.secretKeys(ctx, ref.Key)
	if s == nil {
		return nil, err
	}
	return ifMatches(s, selector), nil
}

func (secretKind) overlay(ctx context.Context, v *view, o manifest.Object) error {
	ref := RefOf(o)
	v.objects.Store(ref, sync.OnceValues(func() (*storedSecret, error) {
		stored, err := lookup[storedSecret](ctx, v.stored, ref)
		return &storedSecret{Secret: stored.filling(o.(*manifest.Secret))}, err
	}))
	return nil
}

func (secretKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	return c.secret(ctx, o.(*manifest.Secret))
}

func (secretKind) put(ctx context.Context, w *writer, o manifest.Object) error {
	ref := RefOf(o)
	if w.unaltered(ref) {
		return nil
	}
	return w.claim(ctx, ref.Key, storedSecret{Secret: o.(*manifest.Secret)})
}

func (secretKind) refuseDeletion(ctx context.Context, f *fleet, ref Ref, _ []Ref) error {
	s, err := f.view.secret(ctx, ref.Key)
	if s != nil && s.Owner != "" {
		return refused("%s holds the outputs of workspace %s, and goes with it", ref, s.Owner)
	}
	return err
}
