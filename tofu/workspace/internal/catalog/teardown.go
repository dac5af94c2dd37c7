package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// DeletionOrder says who must go before whom. A manifest that drops a parent does not free it: the
// child's resources rest on it until that manifest is applied.
type DeletionOrder struct {
	once sync.Once
	Err  error
	// Graph has no cycle.
	Graph *dag.Graph[manifest.Key]
	// Declared has the edges of the manifests alone.
	Declared *dag.Graph[manifest.Key]
	// Applied holds each Workspace's [records.Ledger.Parents].
	Applied map[manifest.Key][]manifest.Key
}

// DeletionOrder reads every ledger, once. If that fails, the graph is that of the manifests.
func (f *Fleet) DeletionOrder(ctx context.Context) *DeletionOrder {
	b := &f.bound
	b.once.Do(func() {
		keys := f.Graph.Nodes()
		ledgers, err := async.Each(ctx, keys, func(ctx context.Context, key manifest.Key) (*records.Ledger, error) {
			_, l, err := f.View.DB.ReadLedger(ctx, key)
			return l, err
		})
		declared, declaredErr := f.resting(ctx, f.Graph)
		b.Graph, _ = f.resting(ctx, f.Acyclic())
		if b.Err = cmp.Or(err, declaredErr); b.Err != nil {
			return
		}
		b.Declared, b.Applied = declared, map[manifest.Key][]manifest.Key{}
		renamed := map[manifest.Key]manifest.Key{}
		for i, key := range keys {
			b.Applied[key], renamed[records.Sibling(key, ledgers[i].MovedFrom)] = ledgers[i].Parents, key
		}
		applied := &dag.Graph[manifest.Key]{}
		for _, key := range keys {
			applied.Add(key)
			for _, parent := range b.Applied[key] {
				if f.Desired[parent] == nil {
					parent = renamed[parent]
				}
				if i := f.Desired[parent]; i != nil && visible(i.Workspace.Sharing(), Identity(key)) {
					applied.Add(key, parent)
				}
			}
		}
		if g := united(declared, applied); !cyclic(g) {
			b.Graph = g
		}
	})
	return b
}

// resting returns a graph without the edges that only spec.after makes, since nothing rests on those.
func (f *Fleet) resting(ctx context.Context, whole *dag.Graph[manifest.Key]) (*dag.Graph[manifest.Key], error) {
	g := &dag.Graph[manifest.Key]{}
	for _, key := range whole.Nodes() {
		parents := whole.Parents(key)
		if i := f.Desired[key]; i != nil && len(i.Workspace.Spec.After) > 0 {
			used, err := f.View.uses(ctx, i, false)
			if err != nil {
				return whole, err
			}
			parents = sets.Filter(parents, func(parent manifest.Key) bool { return slices.Contains(used, records.WorkspaceRef(parent)) })
		}
		g.Add(key, parents...)
	}
	return g, nil
}

// united has the edges of both graphs. Members of a cycle would wait for one another for
// ever, so among them only what was applied counts.
func united(declared, applied *dag.Graph[manifest.Key]) *dag.Graph[manifest.Key] {
	both, g := &dag.Graph[manifest.Key]{}, &dag.Graph[manifest.Key]{}
	for _, key := range declared.Nodes() {
		both.Add(key, slices.Concat(declared.Parents(key), applied.Parents(key))...)
	}
	cycles := maps.Collect(both.Cycles())
	for _, key := range declared.Nodes() {
		g.Add(key, slices.DeleteFunc(declared.Parents(key), func(parent manifest.Key) bool {
			return cycles[key] != nil && cycles[parent] != nil
		})...)
		g.Add(key, applied.Parents(key)...)
	}
	return g
}

func cyclic(g *dag.Graph[manifest.Key]) bool {
	_, err := g.Order()
	return err != nil
}

// Teardown returns a graph in which each chosen Workspace comes after its children.
func (f *Fleet) Teardown(ctx context.Context, chosen sets.Keys) *dag.Graph[manifest.Key] {
	if len(chosen) == 0 {
		return &dag.Graph[manifest.Key]{}
	}
	return f.DeletionOrder(ctx).Graph.Reverse()
}

// WithWaitingParents adds the ancestors whose own deletion waits for these.
func (f *Fleet) WithWaitingParents(ctx context.Context, keys []manifest.Key) sets.Keys {
	chosen := sets.KeysOf(keys)
	for todo := slices.Clone(keys); len(todo) > 0; todo = todo[1:] {
		for _, parent := range f.DeletionOrder(ctx).Graph.Parents(todo[0]) {
			if !chosen[parent] && f.Desired[parent].Deleting != nil {
				chosen[parent], todo = true, append(todo, parent)
			}
		}
	}
	return chosen
}
