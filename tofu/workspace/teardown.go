package workspace

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// deletionOrder says who must go before whom. A manifest that drops a parent does not free it: the
// child's resources rest on it until that manifest is applied.
type deletionOrder struct {
	once sync.Once
	err  error
	// graph has no cycle.
	graph *dag.Graph[manifest.Key]
	// applied holds each Workspace's [ledger.Parents].
	applied map[manifest.Key][]manifest.Key
}

// deletionOrder reads every ledger, once. If that fails, the graph is that of the manifests.
func (f *fleet) deletionOrder(ctx context.Context) *deletionOrder {
	b := &f.bound
	b.once.Do(func() {
		keys := f.graph.Nodes()
		ledgers, err := each(ctx, keys, func(ctx context.Context, key manifest.Key) (*ledger, error) {
			_, l, err := f.view.readLedger(ctx, key)
			return l, err
		})
		b.graph, b.err = f.acyclic(), err
		if err != nil {
			return
		}
		b.applied = map[manifest.Key][]manifest.Key{}
		renamed := map[manifest.Key]manifest.Key{}
		for i, key := range keys {
			b.applied[key], renamed[sibling(key, ledgers[i].MovedFrom)] = ledgers[i].Parents, key
		}
		applied := &dag.Graph[manifest.Key]{}
		for _, key := range keys {
			applied.Add(key)
			for _, parent := range b.applied[key] {
				if f.desired[parent] == nil {
					parent = renamed[parent]
				}
				if i := f.desired[parent]; i != nil && visible(i.Workspace.Sharing(), identity(key)) {
					applied.Add(key, parent)
				}
			}
		}
		if g := united(f.graph, applied); !cyclic(g) {
			b.graph = g
		}
	})
	return b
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

// teardown returns a graph in which each chosen Workspace comes after its children.
func (f *fleet) teardown(ctx context.Context, chosen keySet) *dag.Graph[manifest.Key] {
	if len(chosen) == 0 {
		return &dag.Graph[manifest.Key]{}
	}
	return f.deletionOrder(ctx).graph.Reverse()
}

// withWaitingParents adds the ancestors whose own deletion waits for these.
func (f *fleet) withWaitingParents(ctx context.Context, keys []manifest.Key) keySet {
	chosen := setOf(keys)
	for todo := slices.Clone(keys); len(todo) > 0; todo = todo[1:] {
		for _, parent := range f.deletionOrder(ctx).graph.Parents(todo[0]) {
			if !chosen[parent] && f.desired[parent].Deleting != nil {
				chosen[parent], todo = true, append(todo, parent)
			}
		}
	}
	return chosen
}

// childrenGone returns a blocker that names the Workspaces that still depend on key.
// The fleet, if there is one, says who they were.
func (v *view) childrenGone(ctx context.Context, key manifest.Key, f *fleet) (err error) {
	if f == nil {
		if f, err = v.fleet(ctx); err != nil {
			return err
		}
	}
	b := f.deletionOrder(ctx)
	if b.err != nil {
		return b.err
	}
	var names []string
	for _, child := range b.graph.Children(key) {
		i, err := v.desired(ctx, child)
		if v.mode == live {
			i, err = load[desired](ctx, v.store, workspaceRef(child))
		} else if i != nil && i.Deleting != nil {
			continue
		}
		if err != nil {
			return err
		}
		if i == nil || i.MovingTo != "" {
			continue
		}
		name := nameFrom(key.Namespace, child)
		if !slices.Contains(f.graph.Parents(child), key) {
			if freed, err := v.freed(ctx, key, child, b.applied[child]); err != nil {
				return err
			} else if freed {
				continue
			}
			name += " (until it is applied without it)"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil
	}
	s := blockerf(manifest.ReasonWaitingForDependents, "its deletion waits for those that depend on it: %s; "+
		"delete them, or apply its manifest again to keep it", listOf(names))
	s.Waits = true
	return s
}

// freed reports whether a child has been applied without a parent since it had those parents,
// or in a plan, whether it would be.
func (v *view) freed(ctx context.Context, parent, child manifest.Key, had []manifest.Key) (bool, error) {
	if v.mode == dryRun {
		_, planned := v.forecasts.Load(child)
		return planned, nil
	}
	_, l, err := v.readLedger(ctx, child)
	return err == nil && !slices.Equal(l.Parents, had) && !slices.Contains(l.Parents, parent), err
}

// without returns the keys that are not among the others.
func without(keys, others []manifest.Key) []manifest.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key manifest.Key) bool { return slices.Contains(others, key) })
}
