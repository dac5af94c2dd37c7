package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// position is what a Workspace's place in the graph means for it.
type position struct {
	// cycle is a path from the Workspace back to itself, if there is one.
	cycle []manifest.Key
	// fleet, if it is at hand, spares a deletion reading every manifest to find its children.
	fleet *fleet
	// chain, if set, estimates how long this run and those that wait for it will take.
	chain func() time.Duration
}

// position finds it from the Workspace's ancestors alone.
func (v *view) position(ctx context.Context, key manifest.Key) (position, error) {
	f, err := v.graphOf(ctx, []manifest.Key{key})
	if err != nil {
		return position{}, err
	}
	return position{cycle: f.cycles[key]}, nil
}

// fleet is Workspaces with the edges between them.
type fleet struct {
	view    *view
	graph   *dag.Graph[manifest.Key]
	desired map[manifest.Key]*desired
	uses    map[manifest.Key][]Ref
	cycles  map[manifest.Key][]manifest.Key
	bound   deletionOrder
}

// fleet reads every Workspace of every namespace, since a dependent may be in any.
func (v *view) fleet(ctx context.Context) (*fleet, error) {
	keys, err := v.keys(ctx, manifest.Plural(manifest.KindWorkspace), "")
	if err != nil {
		return nil, err
	}
	if v.bundle != nil {
		for _, ws := range v.bundle.Set.Workspaces {
			keys = append(keys, ws.Metadata.Key())
		}
		slices.SortFunc(keys, compareKeys)
		keys = slices.Compact(keys)
	}
	return v.graphOf(ctx, keys)
}

// graphOf reads some Workspaces and all their ancestors.
func (v *view) graphOf(ctx context.Context, keys []manifest.Key) (*fleet, error) {
	f := &fleet{view: v, graph: &dag.Graph[manifest.Key]{}, desired: map[manifest.Key]*desired{}, uses: map[manifest.Key][]Ref{}}
	type node struct {
		desired *desired
		uses    []Ref
	}
	for len(keys) > 0 {
		nodes, err := each(ctx, keys, func(ctx context.Context, key manifest.Key) (n node, err error) {
			n.desired, err = v.desired(ctx, key)
			if n.desired != nil {
				n.uses, err = v.uses(ctx, n.desired)
			}
			return n, err
		})
		if err != nil {
			return nil, err
		}
		for i, n := range nodes {
			if n.desired != nil {
				f.desired[keys[i]], f.uses[keys[i]] = n.desired, n.uses
				f.graph.Add(keys[i])
			}
		}
		unread := map[manifest.Key]bool{}
		for i, n := range nodes {
			for _, parent := range parentsAmong(n.uses) {
				f.graph.Add(keys[i], parent)
				if f.desired[parent] == nil {
					unread[parent] = true
				}
			}
		}
		keys = slices.SortedFunc(maps.Keys(unread), compareKeys)
	}
	f.cycles = maps.Collect(f.graph.Cycles())
	return f, nil
}

// Graph returns the Workspaces of all namespaces, each depending on its parents.
func (e *Engine) Graph(ctx context.Context) (*dag.Graph[manifest.Key], error) {
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	return f.graph, nil
}

func compareKeys(a, b manifest.Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

type keySet map[manifest.Key]bool

func setOf(keys []manifest.Key) keySet {
	set := keySet{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func (s keySet) sorted() []manifest.Key { return slices.SortedFunc(maps.Keys(s), compareKeys) }

func (f *fleet) withDependents(keys []manifest.Key) keySet {
	return setOf(append(f.graph.Descendants(keys...), keys...))
}

// acyclic returns the graph without the edges from one member of a cycle to another.
func (f *fleet) acyclic() *dag.Graph[manifest.Key] {
	if len(f.cycles) == 0 {
		return f.graph
	}
	g := &dag.Graph[manifest.Key]{}
	for _, key := range f.graph.Nodes() {
		g.Add(key, slices.DeleteFunc(f.graph.Parents(key), func(parent manifest.Key) bool {
			return f.cycles[key] != nil && f.cycles[parent] != nil
		})...)
	}
	return g
}

// walk visits the chosen Workspaces in the order of an acyclic graph. It goes on below one
// that failed, so that each descendant can record why it does not run.
func (f *fleet) walk(ctx context.Context, g *dag.Graph[manifest.Key], chosen keySet, caller Caller,
	visit func(context.Context, manifest.Key, position) (Result, error),
) Report {
	if len(chosen) == 0 {
		return nil
	}
	order, _ := g.Order()
	order = slices.DeleteFunc(order, func(key manifest.Key) bool { return !chosen[key] })
	for _, key := range order {
		caller.tell(Event{Key: key, Phase: PhaseQueued})
	}
	var mu sync.Mutex
	results := map[manifest.Key]Result{}
	finish := func(key manifest.Key, result Result, err error) {
		result = result.after(key, err)
		if blocked, ok := errors.AsType[*dag.BlockedError[manifest.Key]](err); ok {
			result.Outcome, result.Reason = Blocked, manifest.ReasonDependencyNotReady
			result.Message = nameFrom(key.Namespace, blocked.Failed) + " did not finish"
		} else if err != nil && ctx.Err() != nil && result.RunID == "" {
			result = withdrawn(key)
		}
		mu.Lock()
		results[key] = result
		mu.Unlock()
		caller.tell(Event{Key: key, Phase: PhaseDone, Result: &result})
	}

	chain := f.view.chains(ctx, g, chosen)
	err := g.Walk(ctx, 2*readers+f.view.options.Parallelism, func(ctx context.Context, key manifest.Key) error {
		if !chosen[key] {
			return nil
		}
		result, err := visit(ctx, key, position{f.cycles[key], f, func() time.Duration { return chain(key) }})
		finish(key, result, err)
		if ctx.Err() == nil {
			return err
		}
		return nil // so that its descendants count as interrupted, not as blocked
	})
	if unfinished, ok := errors.AsType[*dag.WalkError[manifest.Key]](err); ok {
		for _, node := range slices.Concat(unfinished.Failed, unfinished.Skipped) {
			if _, done := results[node.Node]; chosen[node.Node] && !done {
				finish(node.Node, Result{}, node.Err)
			}
		}
	}
	report := make(Report, len(order))
	for i, key := range order {
		report[i] = results[key]
	}
	return report
}
