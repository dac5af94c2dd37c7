package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Fleet is Workspaces with the edges between them.
type Fleet struct {
	View    *View
	Graph   *dag.Graph[manifest.Key]
	Desired map[manifest.Key]*records.Desired
	uses    map[manifest.Key][]model.Ref
	Cycles  map[manifest.Key][]manifest.Key
	bound   DeletionOrder
}

// Fleet reads every Workspace of every namespace, since a dependent may be in any.
func (v *View) Fleet(ctx context.Context) (*Fleet, error) {
	keys, err := v.DB.Keys(ctx, manifest.Plural(manifest.KindWorkspace), "")
	if err != nil {
		return nil, err
	}
	if v.Bundle != nil {
		for _, ws := range v.Bundle.Set.Workspaces {
			keys = append(keys, ws.Metadata.Key())
		}
		slices.SortFunc(keys, sets.CompareKeys)
		keys = slices.Compact(keys)
	}
	return v.GraphOf(ctx, keys)
}

// GraphOf reads some Workspaces and all their ancestors.
func (v *View) GraphOf(ctx context.Context, keys []manifest.Key) (*Fleet, error) {
	f := &Fleet{View: v, Graph: &dag.Graph[manifest.Key]{}, Desired: map[manifest.Key]*records.Desired{}, uses: map[manifest.Key][]model.Ref{}}
	type node struct {
		desired *records.Desired
		uses    []model.Ref
	}
	for len(keys) > 0 {
		nodes, err := async.Each(ctx, keys, func(ctx context.Context, key manifest.Key) (n node, err error) {
			n.desired, err = v.Desired(ctx, key)
			if n.desired != nil {
				n.uses, err = v.Uses(ctx, n.desired)
			}
			return n, err
		})
		if err != nil {
			return nil, err
		}
		for i, n := range nodes {
			if n.desired != nil {
				f.Desired[keys[i]], f.uses[keys[i]] = n.desired, n.uses
				f.Graph.Add(keys[i])
			}
		}
		unread := map[manifest.Key]bool{}
		for i, n := range nodes {
			for _, parent := range ParentsAmong(n.uses) {
				f.Graph.Add(keys[i], parent)
				if f.Desired[parent] == nil {
					unread[parent] = true
				}
			}
		}
		keys = slices.SortedFunc(maps.Keys(unread), sets.CompareKeys)
	}
	f.Cycles = maps.Collect(f.Graph.Cycles())
	return f, nil
}

// WithDependents returns some Workspaces and all that depend on them, at any depth.
func (f *Fleet) WithDependents(keys []manifest.Key) sets.Keys {
	return sets.KeysOf(append(f.Graph.Descendants(keys...), keys...))
}

// Acyclic returns the graph without the edges from one member of a cycle to another.
func (f *Fleet) Acyclic() *dag.Graph[manifest.Key] {
	if len(f.Cycles) == 0 {
		return f.Graph
	}
	g := &dag.Graph[manifest.Key]{}
	for _, key := range f.Graph.Nodes() {
		g.Add(key, slices.DeleteFunc(f.Graph.Parents(key), func(parent manifest.Key) bool {
			return f.Cycles[key] != nil && f.Cycles[parent] != nil
		})...)
	}
	return g
}

// UsersOf returns the Workspaces with matching labels that read, or are ruled by, any of the
// objects that are no Workspaces.
func (f *Fleet) UsersOf(objects map[model.Ref]bool, selector manifest.Selector) []manifest.Key {
	var keys []manifest.Key
	for key, used := range f.uses {
		ruled := objects[records.NamespaceRef(key.Namespace)]
		uses := ruled || slices.ContainsFunc(used, func(ref model.Ref) bool { return objects[ref] && ref.Kind != manifest.KindWorkspace })
		if uses && selector.Matches(f.Desired[key].Workspace.Metadata.Labels) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Leftovers returns the stored Workspaces, of the files' namespaces, that the files no
// longer hold: those that the selector matches or, with none, that came from the same place.
func (f *Fleet) Leftovers(files *model.Bundle, selector manifest.Selector) []manifest.Key {
	given, namespaces := sets.Keys{}, map[string]bool{}
	for _, ws := range files.Set.Workspaces {
		key := ws.Metadata.Key()
		given[key], namespaces[key.Namespace] = true, true
		if from := ws.Spec.MovedFrom; from != nil {
			given[records.Sibling(key, from.Name)] = true
		}
	}
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(f.Desired), sets.CompareKeys), func(key manifest.Key) bool {
		i := f.Desired[key]
		if selector.Empty() && (files.Source == "" || i.Source != files.Source) {
			return true
		}
		return given[key] || !namespaces[key.Namespace] || !selector.Matches(i.Workspace.Metadata.Labels)
	})
}

// Deletable returns the version of an object other than a Workspace, if it exists and may
// go with the others.
func (f *Fleet) Deletable(ctx context.Context, ref model.Ref, others []model.Ref) (string, error) {
	k, err := kindNamed(ref.Kind)
	if err == nil {
		err = k.refuseDeletion(ctx, f, ref, others)
	}
	if err != nil {
		return "", err
	}
	return f.View.Version(ctx, ref)
}
