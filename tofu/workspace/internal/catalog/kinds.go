package catalog

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// A kind is how the catalog treats the objects of one kind. [plain] is the usual way, and each kind
// embeds it and replaces what it must.
type kind interface {
	name() string
	// stored returns the content of an object's record, as a pointer that is nil if it has none.
	stored(ctx context.Context, v *View, ref model.Ref) (any, error)
	// shown returns an object as callers get it, or nil if there is none with matching labels.
	shown(ctx context.Context, v *View, ref model.Ref, selector manifest.Selector) (manifest.Object, error)
	// guards returns an object's settings that protect something, by field. It is nil if there is no
	// such object, or if its kind has none.
	guards(ctx context.Context, v *View, ref model.Ref) (map[string]string, error)
	// references returns the other objects that an object names.
	references(o manifest.Object) []reference
	// overlay makes a view show an object as it would be stored.
	overlay(ctx context.Context, v *View, o manifest.Object) error
	// check finds the faults of an object that only the store can show, but for its references.
	check(ctx context.Context, c *checker, o manifest.Object) error
	put(ctx context.Context, w *Writer, o manifest.Object) error
	// refuseDeletion says why an object cannot be deleted together with the others, if it cannot.
	refuseDeletion(ctx context.Context, f *Fleet, ref model.Ref, others []model.Ref) error
}

// kinds returns every kind in the order of storing: the rules first, and then what is referred to
// before what refers to it.
func kinds() []kind {
	return []kind{namespaceKind{}, secretKind{}, providerKind{}, remoteStateKind{}, notificationKind{}, repositoryKind{}, workspaceKind{}}
}

func kindNamed(name string) (kind, error) {
	for _, k := range kinds() {
		if k.name() == name {
			return k, nil
		}
	}
	return nil, phrase.NotFound("there is no kind %q", name)
}

func kindOf(o manifest.Object) kind {
	k, _ := kindNamed(model.RefOf(o).Kind) // a test holds that every kind is listed
	return k
}

// plain is a kind whose record holds its manifest, a T, and nothing else.
type plain[T any, P interface {
	*T
	manifest.Object
}] struct{}

func (plain[T, P]) name() string { return manifest.HeaderOf(P(new(T))).Kind }

func (plain[T, P]) stored(ctx context.Context, v *View, ref model.Ref) (any, error) {
	return lookup[T](ctx, v, ref)
}

func (plain[T, P]) shown(ctx context.Context, v *View, ref model.Ref, selector manifest.Selector) (manifest.Object, error) {
	o, err := lookup[T](ctx, v, ref)
	if o == nil {
		return nil, err
	}
	return ifMatches(P(o), selector), nil
}

func ifMatches(o manifest.Object, selector manifest.Selector) manifest.Object {
	if !selector.Matches(manifest.HeaderOf(o).Metadata.Labels) {
		return nil
	}
	return o
}

func (plain[T, P]) guards(context.Context, *View, model.Ref) (map[string]string, error) {
	return nil, nil
}

func (plain[T, P]) references(manifest.Object) []reference { return nil }

func (plain[T, P]) overlay(_ context.Context, v *View, o manifest.Object) error {
	overlay[T](v, model.RefOf(o), o.(P))
	return nil
}

func (plain[T, P]) check(context.Context, *checker, manifest.Object) error { return nil }

func (plain[T, P]) put(ctx context.Context, w *Writer, o manifest.Object) error {
	return replace(ctx, w, model.RefOf(o), func(*T) (*T, error) { return o.(P), nil })
}

func (plain[T, P]) refuseDeletion(context.Context, *Fleet, model.Ref, []model.Ref) error { return nil }

// inKindOrder calls do for all the objects of one kind at once, and for one kind after another.
func inKindOrder(ctx context.Context, set *manifest.Set, do func(context.Context, kind, manifest.Object) error) error {
	objects := set.Objects()
	for _, k := range kinds() {
		ofKind := sets.Filter(objects, func(o manifest.Object) bool { return model.RefOf(o).Kind == k.name() })
		if err := async.All(ctx, ofKind, func(ctx context.Context, o manifest.Object) error { return do(ctx, k, o) }); err != nil {
			return err
		}
	}
	return nil
}
