package catalog

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// BundleChanges is how a bundle differs from what is stored.
type BundleChanges struct {
	// Given names all its objects, and Altered those that storing it would create or change.
	Given, Altered map[model.Ref]bool
	// Updates tells that one of the altered exists already.
	Updates bool
	Guards  []model.GuardChange
}

// Changes compares the view's bundle with the store.
func (v *View) Changes(ctx context.Context) (*BundleChanges, error) {
	refs := v.Bundle.Refs()
	type comparison struct {
		existed, altered bool
		guards           []model.GuardChange
	}
	compared, err := async.Each(ctx, refs, func(ctx context.Context, ref model.Ref) (c comparison, err error) {
		if c.existed, c.altered, err = v.alters(ctx, ref); c.altered && err == nil {
			c.guards, err = v.guardChanges(ctx, ref)
		}
		return c, err
	})
	changes := &BundleChanges{Given: map[model.Ref]bool{}, Altered: map[model.Ref]bool{}}
	for i, c := range compared {
		changes.Given[refs[i]] = true
		if c.altered {
			changes.Altered[refs[i]] = true
			changes.Updates = changes.Updates || c.existed
			changes.Guards = append(changes.Guards, c.guards...)
		}
	}
	return changes, err
}

// alters reports whether one of the bundle's objects is stored, and whether the bundle changes it.
func (v *View) alters(ctx context.Context, ref model.Ref) (existed, altered bool, err error) {
	if ref.Kind == manifest.KindWorkspace {
		stored, err := v.Stored.Desired(ctx, ref.Key)
		next, _ := v.Desired(ctx, ref.Key)
		return stored != nil, stored == nil || stored.Digest() != next.Digest() || stored.Source != next.Source ||
			stored.MovingFrom != next.MovingFrom || !digest.SameJSON(stored.Workspace.Metadata, next.Workspace.Metadata), err
	}
	before, err := v.Stored.Version(ctx, ref)
	if err != nil {
		return false, false, err
	}
	after, err := v.Version(ctx, ref)
	return before != "", before != after, err
}

// SetOffBy returns the Workspaces that may become due when some objects change: the Workspaces
// among them, some others, and all that depend on either.
func (f *Fleet) SetOffBy(altered map[model.Ref]bool, others []manifest.Key) sets.Keys {
	keys := slices.Clone(others)
	var formerNames []manifest.Key
	for ref := range altered {
		if ref.Kind != manifest.KindWorkspace {
			continue
		}
		keys = append(keys, ref.Key)
		if from := f.Desired[ref.Key].MovingFrom; from != "" {
			formerNames = append(formerNames, records.Sibling(ref.Key, from))
		}
	}
	// A Workspace runs under its former name until the new one is stored, which comes last.
	setOff := f.WithDependents(keys)
	for _, key := range formerNames {
		setOff[key] = true
	}
	return setOff
}

// Expectations returns, for some Workspaces, the revisions of their own manifest and of those
// among the given objects that they read.
func (f *Fleet) Expectations(ctx context.Context, keys []manifest.Key, given map[model.Ref]bool) (map[manifest.Key][]records.ObjectVersion, error) {
	expects, revisions := map[manifest.Key][]records.ObjectVersion{}, map[model.Ref]string{}
	for _, key := range keys {
		read := sets.Filter(f.uses[key], func(ref model.Ref) bool { return given[ref] && ref.Kind != manifest.KindWorkspace })
		for _, ref := range append(read, records.WorkspaceRef(key)) {
			if revisions[ref] == "" {
				revision, err := f.View.Revision(ctx, ref)
				if err != nil {
					return nil, err
				}
				revisions[ref] = revision
			}
			expects[key] = append(expects[key], records.ObjectVersion{Ref: ref, Version: revisions[ref]})
		}
	}
	return expects, nil
}

// Compare carries out the engine's method of that name, whose comment has the contract.
func (c *Catalog) Compare(ctx context.Context, b *model.Bundle) ([]model.Difference, error) {
	v, err := c.Check(ctx, b)
	if err != nil {
		return nil, err
	}
	return async.Each(ctx, v.Bundle.Refs(), func(ctx context.Context, ref model.Ref) (model.Difference, error) {
		d := model.Difference{Ref: ref, Action: model.ActionUpdate}
		before, err := v.Stored.Version(ctx, ref)
		if after, _ := v.Version(ctx, ref); before == "" {
			d.Action = model.ActionCreate
		} else if before == after {
			d.Action = model.ActionNone
		}
		if ref.Kind == manifest.KindSecret && err == nil {
			old, _ := lookup[records.Secret](ctx, v.Stored, ref)
			next, _ := lookup[records.Secret](ctx, v, ref)
			if old == nil {
				old = &records.Secret{}
			}
			d.Keys = changedKeys(old.Secret, next.Secret)
		}
		return d, err
	})
}
