package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Writer stores the bundle of its view.
type Writer struct {
	View   *View
	Caller model.Caller
	// Requests holds those with which new Workspaces are created.
	Requests map[manifest.Key]records.QueuedRequest
	// Applying tells that the bundle is being applied, and not merely stored.
	Applying bool
	// Review is set if the apply is reviewed. Then alters names the objects that it changes, and
	// setsOff the Workspaces which that may make due.
	Review  *Review
	Alters  map[model.Ref]bool
	SetsOff []manifest.Key

	changed refList
}

// Put stores what is referred to before what refers to it, and the rules before either. The
// terms of a review come before all that they bind.
func (w *Writer) Put(ctx context.Context) error {
	put := func(ctx context.Context, k kind, o manifest.Object) error { return k.put(ctx, w, o) }
	defer func() { w.View.DB.Note(ctx, w.changed.list()...) }()
	unwritten := slices.DeleteFunc(slices.Clone(w.SetsOff), func(key manifest.Key) bool { return w.Alters[records.WorkspaceRef(key)] })
	for _, stage := range []func() error{
		func() error { return w.View.putSnapshots(ctx) },
		func() error { return w.Review.bindAll(ctx, w.SetsOff, true) },
		func() error { return inKindOrder(ctx, w.View.Bundle.Set, put) },
		func() error { return w.Review.bindAll(ctx, unwritten, false) },
		func() error { return w.View.Catalog.keepObjects(ctx, w.View.Bundle.Refs(), w.Caller.Name) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// unaltered reports whether a reviewed apply found an object as it should be. If another has
// changed it since, to change it back would be what nobody reviewed.
func (w *Writer) unaltered(ref model.Ref) bool { return w.Review != nil && !w.Alters[ref] }

// write replaces an object if it meets the bundle's precondition, and notes whether it changed.
func write[T any](ctx context.Context, w *Writer, ref model.Ref, edit func(old *T) (*T, error)) error {
	return records.Update(ctx, w.View.DB, ref, w.Caller.Name, func(old *T) (*T, error) {
		version := w.View.DB.VersionOf(old)
		if err := precondition(w.View.Bundle, ref, version); err != nil {
			return nil, err
		}
		next, err := edit(old)
		if err == nil && !digest.SameJSON(old, next) {
			w.changed.add(ref)
		}
		return next, err
	})
}

// replace is write for one of the bundle's own objects.
func replace[T any](ctx context.Context, w *Writer, ref model.Ref, edit func(old *T) (*T, error)) error {
	if w.unaltered(ref) {
		return nil
	}
	return write(ctx, w, ref, edit)
}

func (w *Writer) claim(ctx context.Context, key manifest.Key, s records.Secret) error {
	return write(ctx, w, records.SecretRef(key), func(old *records.Secret) (*records.Secret, error) {
		conflict, err := w.View.secretConflict(ctx, key, old, s.Owner)
		if conflict != "" {
			err = phrase.Refused("%s", conflict)
		}
		if err != nil {
			return nil, err
		}
		if s.Secret == nil {
			return w.claimed(ctx, key, s.Owner, old)
		}
		next := &records.Secret{Secret: old.Filling(s.Secret)}
		if old == nil || old.Secret == nil {
			former, err := w.View.DB.FormerEdits(ctx, records.SecretRef(key))
			next.Edits = former.With(w.Caller, w.View.DB.Now())
			return next, err
		}
		next.Edits = old.Edits
		if len(changedKeys(old.Secret, next.Secret)) > 0 {
			next.Edits = old.Edits.With(w.Caller, w.View.DB.Now())
		}
		return next, nil
	})
}

// claimed returns a Workspace's claim on a secret's name. If that was a Secret's, then whoever
// edited or replaced it is an author of what its readers now get.
func (w *Writer) claimed(ctx context.Context, key manifest.Key, owner string, old *records.Secret) (*records.Secret, error) {
	if old != nil {
		return &records.Secret{Owner: owner, Edits: old.Edits}, nil
	}
	former, err := w.View.DB.FormerEdits(ctx, records.SecretRef(key))
	if len(former) > 0 {
		former = former.With(w.Caller, w.View.DB.Now())
	}
	return &records.Secret{Owner: owner, Edits: former}, err
}

func precondition(b *model.Bundle, ref model.Ref, version string) error {
	switch want, given := b.IfMatch[ref]; {
	case !given || want == version || want == "*" && version != "":
		return nil
	case want == "":
		return &model.Error{Kind: model.ErrConflict, Message: fmt.Sprintf("%s exists already", ref)}
	}
	return &model.Error{Kind: model.ErrConflict, Message: fmt.Sprintf("%s has changed, or is gone, since it was read", ref)}
}

// refList is a list that goroutines add to.
type refList struct {
	mu   sync.Mutex
	refs []model.Ref
}

func (l *refList) add(ref model.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refs = append(l.refs, ref)
}

func (l *refList) list() []model.Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.refs)
}
