package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// bundleChanges is how a bundle differs from what is stored.
type bundleChanges struct {
	// given names all its objects, and altered those that storing it would create or change.
	given, altered map[Ref]bool
	// updates tells that one of the altered exists already.
	updates bool
	guards  []GuardChange
}

// changes compares the view's bundle with the store.
func (v *view) changes(ctx context.Context) (*bundleChanges, error) {
	refs := v.bundle.Refs()
	type comparison struct {
		existed, altered bool
		guards           []GuardChange
	}
	compared, err := each(ctx, refs, func(ctx context.Context, ref Ref) (c comparison, err error) {
		if c.existed, c.altered, err = v.alters(ctx, ref); c.altered && err == nil {
			c.guards, err = v.guardChanges(ctx, ref)
		}
		return c, err
	})
	changes := &bundleChanges{given: map[Ref]bool{}, altered: map[Ref]bool{}}
	for i, c := range compared {
		changes.given[refs[i]] = true
		if c.altered {
			changes.altered[refs[i]] = true
			changes.updates = changes.updates || c.existed
			changes.guards = append(changes.guards, c.guards...)
		}
	}
	return changes, err
}

// alters reports whether one of the bundle's objects is stored, and whether the bundle changes it.
func (v *view) alters(ctx context.Context, ref Ref) (existed, altered bool, err error) {
	if ref.Kind == manifest.KindWorkspace {
		stored, err := v.stored.desired(ctx, ref.Key)
		next, _ := v.desired(ctx, ref.Key)
		return stored != nil, stored == nil || stored.digest() != next.digest() || stored.Source != next.Source ||
			stored.MovingFrom != next.MovingFrom || !sameJSON(stored.Workspace.Metadata, next.Workspace.Metadata), err
	}
	before, err := v.stored.version(ctx, ref)
	if err != nil {
		return false, false, err
	}
	after, err := v.version(ctx, ref)
	return before != "", before != after, err
}

// setOffBy returns the Workspaces that may become due when some objects change: the Workspaces
// among them, some others, and all that depend on either.
func (f *fleet) setOffBy(altered map[Ref]bool, others []manifest.Key) keySet {
	keys := slices.Clone(others)
	var formerNames []manifest.Key
	for ref := range altered {
		if ref.Kind != manifest.KindWorkspace {
			continue
		}
		keys = append(keys, ref.Key)
		if from := f.desired[ref.Key].MovingFrom; from != "" {
			formerNames = append(formerNames, sibling(ref.Key, from))
		}
	}
	// A Workspace runs under its former name until the new one is stored, which comes last.
	setOff := f.withDependents(keys)
	for _, key := range formerNames {
		setOff[key] = true
	}
	return setOff
}

// expectations returns, for some Workspaces, the revisions of their own manifest and of those
// among the given objects that they read.
func (f *fleet) expectations(ctx context.Context, keys []manifest.Key, given map[Ref]bool) (map[manifest.Key][]object, error) {
	expects, revisions := map[manifest.Key][]object{}, map[Ref]string{}
	for _, key := range keys {
		read := filter(f.uses[key], func(ref Ref) bool { return given[ref] && ref.Kind != manifest.KindWorkspace })
		for _, ref := range append(read, workspaceRef(key)) {
			if revisions[ref] == "" {
				revision, err := f.view.revision(ctx, ref)
				if err != nil {
					return nil, err
				}
				revisions[ref] = revision
			}
			expects[key] = append(expects[key], object{ref, revisions[ref]})
		}
	}
	return expects, nil
}
