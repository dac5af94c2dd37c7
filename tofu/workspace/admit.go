package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// admit narrows a bundle as the options ask, checks it, and returns a view of the store as
// it would be with it.
func (e *Engine) admit(ctx context.Context, b *Bundle, o ApplyOptions) (*view, error) {
	b = orEmpty(b)
	if len(b.Faults) > 0 {
		return nil, e.Check(ctx, b)
	}
	if slices.Contains(b.Set.Objects(), nil) {
		return nil, errNilObject
	}
	narrowed, err := e.Select(ctx, b, o.Selector)
	if err != nil {
		return nil, err
	}
	set := narrowed.Set
	switch n := len(set.Workspaces); {
	case o.Prune && (o.Selector.Empty() || len(b.Set.Workspaces) == 0):
		return nil, refused("pruning needs a selector, and files that hold a Workspace, so that a slip cannot delete everything")
	case n == 0 && len(b.Set.Workspaces) > 0 && !o.Prune:
		return nil, refused("the selector matches none of the %d workspaces", len(b.Set.Workspaces))
	case n != 1 && len(o.Targets)+len(o.Replace) > 0:
		return nil, refused("an address to target or replace belongs to one workspace, and %d are given; narrow them with a file or a selector", n)
	}
	v, err := e.check(ctx, narrowed)
	if err != nil {
		return nil, err
	}
	return v, all(ctx, set.Workspaces, v.inferReads)
}

var errNilObject = refused("a bundle's object is nil")

// viewWith shows the store as it would be once b is stored.
func (e *Engine) viewWith(ctx context.Context, b *Bundle) (*view, error) {
	b = orEmpty(b)
	if slices.Contains(b.Set.Objects(), nil) {
		return nil, errNilObject
	}
	v := &view{Engine: e, bundle: b, stored: e.view()}
	// The view keeps ctx for what it reads later, so it must not be that of the group.
	return v, inKindOrder(ctx, b.Set, func(_ context.Context, k kind, o manifest.Object) error { return k.overlay(ctx, v, o) })
}

// inKindOrder calls do for all the objects of one kind at once, and for one kind after another.
func inKindOrder(ctx context.Context, set *manifest.Set, do func(context.Context, kind, manifest.Object) error) error {
	objects := set.Objects()
	for _, k := range kinds() {
		ofKind := filter(objects, func(o manifest.Object) bool { return RefOf(o).Kind == k.name() })
		if err := all(ctx, ofKind, func(ctx context.Context, o manifest.Object) error { return do(ctx, k, o) }); err != nil {
			return err
		}
	}
	return nil
}

// desiredOver returns what storing ws makes of a desired state, which may be nil. It calls off a
// deletion that has not taken place, and lifts no suspension.
func desiredOver(b *Bundle, old *desired, ws *manifest.Workspace) *desired {
	next, stored := desired{}, *ws
	stored.Status, stored.Metadata.Generation = manifest.Status{}, 0
	if old != nil {
		next, stored.Metadata.Generation = *old, old.Workspace.Metadata.Generation
	}
	if files, given := b.Files[ws.Metadata.Key()]; given || old == nil || !sameFiles(old.Workspace.Spec, ws.Spec) {
		next.Files, next.StateFile = Files{Vars: files.Vars, Spellings: files.Spellings, LockFile: files.LockFile}, sourceOf(files.State)
		next.LocalStates = files.LocalStates
	}
	d := newDigester()
	d.text(specDigest(ws))
	d.json(next.Files)
	d.json(next.StateFile)
	next.Workspace, next.Spec, next.Source = &stored, d.plain(), b.Source
	next.callOffDeletion()
	if old == nil || next.Spec != old.Spec || ws.Spec.Suspend != old.Workspace.Spec.Suspend {
		stored.Metadata.Generation++
	}
	return &next
}

func sameFiles(a, b manifest.WorkspaceSpec) bool {
	return slices.Equal(a.VarFiles, b.VarFiles) && a.LockFile == b.LockFile && a.StateFrom == b.StateFrom
}

// leftovers returns the stored Workspaces, of the files' namespaces, that the files no
// longer hold: those that the selector matches or, with none, that came from the same place.
func (f *fleet) leftovers(files *Bundle, selector manifest.Selector) []manifest.Key {
	given, namespaces := keySet{}, map[string]bool{}
	for _, ws := range files.Set.Workspaces {
		key := ws.Metadata.Key()
		given[key], namespaces[key.Namespace] = true, true
		if from := ws.Spec.MovedFrom; from != nil {
			given[sibling(key, from.Name)] = true
		}
	}
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(f.desired), compareKeys), func(key manifest.Key) bool {
		i := f.desired[key]
		if selector.Empty() && (files.Source == "" || i.Source != files.Source) {
			return true
		}
		return given[key] || !namespaces[key.Namespace] || !selector.Matches(i.Workspace.Metadata.Labels)
	})
}
