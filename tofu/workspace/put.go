package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Put checks and stores a bundle, and runs nothing.
func (e *Engine) Put(ctx context.Context, b *Bundle, caller Caller) error {
	v, err := e.admit(ctx, b, ApplyOptions{})
	if err != nil {
		return err
	}
	return (&writer{view: v, caller: caller}).put(ctx)
}

// writer stores the bundle of its view.
type writer struct {
	*view
	caller Caller
	// requests holds those with which new Workspaces are created.
	requests map[manifest.Key]queued
	// applying tells that the bundle is being applied, and not merely stored.
	applying bool
	// review is set if the apply is reviewed. Then alters names the objects that it changes, and
	// setsOff the Workspaces which that may make due.
	review  *review
	alters  map[Ref]bool
	setsOff []manifest.Key

	changed refList
}

// put stores what is referred to before what refers to it, and the rules before either. The
// terms of a review come before all that they bind.
func (w *writer) put(ctx context.Context) error {
	put := func(ctx context.Context, k kind, o manifest.Object) error { return k.put(ctx, w, o) }
	defer func() { w.note(ctx, w.changed.list()...) }()
	unwritten := slices.DeleteFunc(slices.Clone(w.setsOff), func(key manifest.Key) bool { return w.alters[workspaceRef(key)] })
	for _, stage := range []func() error{
		func() error { return w.putSnapshots(ctx) },
		func() error { return w.review.bindAll(ctx, w.setsOff, true) },
		func() error { return inKindOrder(ctx, w.bundle.Set, put) },
		func() error { return w.review.bindAll(ctx, unwritten, false) },
		func() error { return w.keepObjects(ctx, w.bundle.Refs(), w.caller.Name) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// unaltered reports whether a reviewed apply found an object as it should be. If another has
// changed it since, to change it back would be what nobody reviewed.
func (w *writer) unaltered(ref Ref) bool { return w.review != nil && !w.alters[ref] }

// write replaces an object if it meets the bundle's precondition, and notes whether it changed.
func write[T any](ctx context.Context, w *writer, ref Ref, edit func(old *T) (*T, error)) error {
	return update(ctx, w.Engine, ref, w.caller.Name, func(old *T) (*T, error) {
		version := w.versionOf(old)
		if err := precondition(w.bundle, ref, version); err != nil {
			return nil, err
		}
		next, err := edit(old)
		if err == nil && !sameJSON(old, next) {
			w.changed.add(ref)
		}
		return next, err
	})
}

// replace is write for one of the bundle's own objects.
func replace[T any](ctx context.Context, w *writer, ref Ref, edit func(old *T) (*T, error)) error {
	if w.unaltered(ref) {
		return nil
	}
	return write(ctx, w, ref, edit)
}

func (w *writer) claim(ctx context.Context, key manifest.Key, s storedSecret) error {
	return write(ctx, w, secretRef(key), func(old *storedSecret) (*storedSecret, error) {
		conflict, err := w.secretConflict(ctx, key, old, s.Owner)
		if conflict != "" {
			err = refused("%s", conflict)
		}
		if err != nil {
			return nil, err
		}
		if s.Secret == nil {
			return w.claimed(ctx, key, s.Owner, old)
		}
		next := &storedSecret{Secret: old.filling(s.Secret)}
		if old == nil || old.Secret == nil {
			former, err := w.formerEdits(ctx, secretRef(key))
			next.Edits = former.with(w.caller, w.now())
			return next, err
		}
		next.Edits = old.Edits
		if len(changedKeys(old.Secret, next.Secret)) > 0 {
			next.Edits = old.Edits.with(w.caller, w.now())
		}
		return next, nil
	})
}

// claimed returns a Workspace's claim on a secret's name. If that was a Secret's, then whoever
// edited or replaced it is an author of what its readers now get.
func (w *writer) claimed(ctx context.Context, key manifest.Key, owner string, old *storedSecret) (*storedSecret, error) {
	if old != nil {
		return &storedSecret{Owner: owner, Edits: old.Edits}, nil
	}
	former, err := w.formerEdits(ctx, secretRef(key))
	if len(former) > 0 {
		former = former.with(w.caller, w.now())
	}
	return &storedSecret{Owner: owner, Edits: former}, err
}

func (w *writer) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key := ws.Metadata.Key()
	admitted, err := w.desired(ctx, key)
	if err != nil {
		return err
	}
	// The former Workspace stops before the new one exists, so that both never run.
	var inherited edits
	if from := admitted.MovingFrom; from != "" {
		if err := w.amend(ctx, sibling(key, from), w.caller.Name, func(i *desired) { i.MovingTo, inherited = key.Name, i.Edits }); err != nil {
			return err
		}
	}
	if err := w.claim(ctx, outputsSecret(ws), storedSecret{Owner: key.Name}); err != nil {
		return err
	}
	if err := w.keepStateFile(ctx, admitted); err != nil {
		return err
	}
	return replace(ctx, w, workspaceRef(key), func(old *desired) (*desired, error) {
		next := desiredOver(w.bundle, old, ws)
		next.Reads, next.MovingFrom = admitted.Reads, admitted.MovingFrom
		if old == nil {
			if next.Edits, err = w.formerEdits(ctx, workspaceRef(key)); err != nil {
				return nil, err
			}
		}
		if inherited != nil {
			next.Edits = next.Edits.merged(inherited)
		}
		edited := old == nil || next.Spec != old.Spec
		if edited {
			next.Edits = next.Edits.with(w.caller, w.now())
		}
		if w.review != nil {
			w.review.stamp(next)
		} else if edited || w.applying {
			next.Terms = nil
		}
		if request, ok := w.requests[key]; ok && old == nil {
			next.Requests = []queued{request}
		}
		return next, nil
	})
}

func sameJSON(a, b any) bool {
	x, _ := json.Marshal(a)
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// changedKeys names the keys that differ between two secrets, of which the old may be nil.
func changedKeys(old, next *manifest.Secret) []string {
	values := func(s *manifest.Secret) map[string]string {
		m := map[string]string{}
		if s != nil {
			for key, value := range s.Data {
				m[key] = "data " + string(value)
			}
			for key, from := range s.From {
				m[key] = "from " + from.URL
			}
		}
		return m
	}
	return differingKeys(values(old), values(next), func(a, b string) bool { return a == b })
}

// Version identifies an object's manifest as it is stored, and not its status. It tells
// nothing of a Secret's values.
func (e *Engine) Version(ctx context.Context, ref Ref) (string, error) {
	version, err := e.view().version(ctx, ref)
	if err == nil && version == "" {
		err = e.missing(ctx, ref)
	}
	return version, err
}

// version is empty if there is no such object.
func (v *view) version(ctx context.Context, ref Ref) (string, error) {
	k, err := kindNamed(ref.Kind)
	if err != nil {
		return "", err
	}
	stored, err := k.stored(ctx, v, ref)
	return v.versionOf(stored), err
}

func (e *Engine) versionOf(stored any) string {
	object := stored
	switch s := stored.(type) {
	case *desired:
		if s != nil {
			object = s.Workspace
		}
	case *storedSecret:
		if s != nil {
			object = s.Secret
		}
	case *storedProvider:
		if s != nil {
			object = s.Provider
		}
	}
	if sameJSON(object, nil) {
		return ""
	}
	d := newDigester()
	d.json(object)
	return d.sum(e.store)[:idLength]
}

func precondition(b *Bundle, ref Ref, version string) error {
	switch want, given := b.IfMatch[ref]; {
	case !given || want == version || want == "*" && version != "":
		return nil
	case want == "":
		return &failure{ErrConflict, fmt.Sprintf("%s exists already", ref)}
	}
	return &failure{ErrConflict, fmt.Sprintf("%s has changed, or is gone, since it was read", ref)}
}

// Action is what storing an object would do.
type Action string

// The values of [Action].
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionNone   Action = "none"
)

// Difference is what storing a bundle would do to one object.
type Difference struct {
	Ref
	Action Action `json:"action"`
	// Keys names a Secret's keys that would be added, changed or removed.
	Keys []string `json:"keys,omitempty"`
}

// Compare checks a bundle, and returns what [Engine.Put] would do to each of its objects.
func (e *Engine) Compare(ctx context.Context, b *Bundle) ([]Difference, error) {
	v, err := e.check(ctx, b)
	if err != nil {
		return nil, err
	}
	return each(ctx, v.bundle.Refs(), func(ctx context.Context, ref Ref) (Difference, error) {
		d := Difference{Ref: ref, Action: ActionUpdate}
		before, err := v.stored.version(ctx, ref)
		if after, _ := v.version(ctx, ref); before == "" {
			d.Action = ActionCreate
		} else if before == after {
			d.Action = ActionNone
		}
		if ref.Kind == manifest.KindSecret && err == nil {
			old, _ := lookup[storedSecret](ctx, v.stored, ref)
			next, _ := lookup[storedSecret](ctx, v, ref)
			if old == nil {
				old = &storedSecret{}
			}
			d.Keys = changedKeys(old.Secret, next.Secret)
		}
		return d, err
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
