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
	return v.put(ctx, caller, nil)
}

// put stores the view's bundle: what is referred to before what refers to it, and the rules
// first of all. A new Workspace is created with its request from requests, if it has one.
func (v *view) put(ctx context.Context, caller Caller, requests map[manifest.Key]queued) error {
	set, w := v.bundle.Set, &writer{view: v, caller: caller, requests: requests}
	defer func() { v.note(ctx, w.changed.list()...) }()
	for _, stage := range []func() error{
		func() error { return all(ctx, set.Namespaces, w.namespace) },
		func() error { return v.putSnapshots(ctx) },
		func() error { return all(ctx, set.Secrets, w.secret) },
		func() error { return all(ctx, set.Providers, w.provider) },
		func() error { return all(ctx, set.RemoteStates, w.remoteState) },
		func() error { return all(ctx, set.Workspaces, w.workspace) },
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

type writer struct {
	*view
	caller   Caller
	requests map[manifest.Key]queued
	changed  refList
}

// write replaces an object if it meets the bundle's precondition, and notes whether it changed.
func write[T any](ctx context.Context, w *writer, ref Ref, edit func(old *T) (*T, error)) error {
	return update(ctx, w.Engine, ref, w.caller.Name, func(old *T) (*T, error) {
		version := w.versionOf(old)
		if err := w.bundle.precondition(ref, version); err != nil {
			return nil, err
		}
		next, err := edit(old)
		if err == nil && !sameJSON(old, next) {
			w.changed.add(ref)
		}
		return next, err
	})
}

func (w *writer) namespace(ctx context.Context, n *manifest.Namespace) error {
	return write(ctx, w, Ref{manifest.KindNamespace, n.Metadata.Key()}, func(*manifest.Namespace) (*manifest.Namespace, error) { return n, nil })
}

func (w *writer) remoteState(ctx context.Context, r *manifest.RemoteState) error {
	return write(ctx, w, Ref{manifest.KindRemoteState, r.Metadata.Key()}, func(*manifest.RemoteState) (*manifest.RemoteState, error) { return r, nil })
}

func (w *writer) provider(ctx context.Context, p *manifest.Provider) error {
	return write(ctx, w, Ref{manifest.KindProvider, p.Metadata.Key()}, func(old *storedProvider) (*storedProvider, error) {
		if old == nil {
			old = &storedProvider{Provider: &manifest.Provider{}}
		}
		next := &storedProvider{p, old.Edits}
		if !sameJSON(old.Provider.Spec, p.Spec) {
			next.Edits = old.Edits.with(w.caller, w.now())
		}
		return next, nil
	})
}

func (w *writer) secret(ctx context.Context, s *manifest.Secret) error {
	return w.claim(ctx, s.Metadata.Key(), storedSecret{Secret: s})
}

func (w *writer) claim(ctx context.Context, key manifest.Key, s storedSecret) error {
	return write(ctx, w, secretRef(key), func(old *storedSecret) (*storedSecret, error) {
		conflict, err := w.secretConflict(ctx, key, old, s.Owner)
		if conflict != "" {
			err = refused("%s", conflict)
		}
		next := s
		if s.Secret != nil && old != nil && old.Secret != nil {
			next.Edits = old.Edits
		}
		if s.Secret != nil && (old == nil || len(changedKeys(old.Secret, s.Secret)) > 0) {
			next.Edits = next.Edits.with(w.caller, w.now())
		}
		return &next, err
	})
}

func (w *writer) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key := ws.Metadata.Key()
	admitted, err := w.intent(ctx, key)
	if err != nil {
		return err
	}
	// The former Workspace stops before the new one exists, so that both never run.
	if from := admitted.MovingFrom; from != "" {
		if err := w.amend(ctx, sibling(key, from), w.caller.Name, func(i *intent) { i.MovingTo = key.Name }); err != nil {
			return err
		}
	}
	if err := w.claim(ctx, outputsSecret(ws), storedSecret{Owner: key.Name}); err != nil {
		return err
	}
	if err := w.keepStateFile(ctx, admitted); err != nil {
		return err
	}
	return write(ctx, w, workspaceRef(key), func(old *intent) (*intent, error) {
		next := w.bundle.intentOver(old, ws)
		next.Reads, next.MovingFrom = admitted.Reads, admitted.MovingFrom
		if old == nil || next.Spec != old.Spec {
			next.Edits = next.Edits.with(w.caller, w.now())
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
	var object any
	var err error
	switch ref.Kind {
	case manifest.KindWorkspace:
		object, err = v.intent(ctx, ref.Key)
	case manifest.KindSecret:
		object, err = lookup[storedSecret](ctx, v, ref)
	case manifest.KindProvider:
		object, err = lookup[storedProvider](ctx, v, ref)
	case manifest.KindRemoteState:
		object, err = v.remoteState(ctx, ref.Key)
	default:
		object, err = lookup[manifest.Namespace](ctx, v, ref)
	}
	return v.versionOf(object), err
}

func (e *Engine) versionOf(stored any) string {
	object := stored
	switch s := stored.(type) {
	case *intent:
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

func (b *Bundle) precondition(ref Ref, version string) error {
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
	return each(ctx, b.Refs(), func(ctx context.Context, ref Ref) (Difference, error) {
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
