// Package dag orders and runs the nodes of a dependency graph.
//
// Every answer is deterministic: where dependencies leave a choice, the node
// that the graph met first comes first. Nothing recurses, so depth is no limit.
// A graph may hold cycles, which are reported with their path.
package dag

import (
	"maps"
	"slices"
)

// id is a node's place in the order of insertion.
type id = int32

const none id = -1

// Graph is a directed graph in which each node depends on its parents.
//
// The zero Graph is empty and ready to use. Any number of goroutines may read
// or walk a Graph while none adds to it. It holds up to 2^31-1 nodes.
type Graph[K comparable] struct {
	ids   map[K]id
	nodes []K

	// An edge that is added twice is kept twice, which spares Add a search.
	parents, children [][]id
}

// Add inserts node and then its parents, those that are new, and makes node depend on each.
// Calls for the same node add up, and a repeated edge changes nothing.
func (g *Graph[K]) Add(node K, parents ...K) {
	child := g.insert(node)
	g.parents[child] = slices.Grow(g.parents[child], len(parents))
	for _, key := range parents {
		parent := g.insert(key)
		g.parents[child] = append(g.parents[child], parent)
		g.children[parent] = append(g.children[parent], child)
	}
}

func (g *Graph[K]) insert(node K) id {
	if n, ok := g.ids[node]; ok {
		return n
	}
	if g.ids == nil {
		g.ids = map[K]id{}
	}
	n := id(len(g.nodes))
	g.ids[node] = n
	g.nodes = push(g.nodes, node)
	g.parents = push(g.parents, nil)
	g.children = push(g.children, nil)
	return n
}

// push doubles a full slice. Append grows a large one by a quarter, and so copies five times its size.
func push[T any](s []T, element T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, element)
}

// Len returns the number of nodes.
func (g *Graph[K]) Len() int { return len(g.nodes) }

// Has reports whether node is in the graph.
func (g *Graph[K]) Has(node K) bool {
	_, ok := g.ids[node]
	return ok
}

// Nodes returns all nodes in the order of insertion.
func (g *Graph[K]) Nodes() []K { return slices.Clone(g.nodes) }

// Parents returns what node depends on directly, in the order of insertion. An unknown node has none.
func (g *Graph[K]) Parents(node K) []K { return g.neighbours(g.parents, node) }

// Children returns what depends on node directly, in the order of insertion. An unknown node has none.
func (g *Graph[K]) Children(node K) []K { return g.neighbours(g.children, node) }

func (g *Graph[K]) neighbours(edges [][]id, node K) []K {
	n, ok := g.ids[node]
	if !ok {
		return nil
	}
	return g.keys(slices.Compact(slices.Sorted(slices.Values(edges[n]))))
}

// Descendants returns all that depends on any of nodes, directly or not, in the order of
// insertion. One of nodes is among them only if it descends from one of nodes.
func (g *Graph[K]) Descendants(nodes ...K) []K {
	var pending []id
	for _, node := range nodes {
		if n, ok := g.ids[node]; ok {
			pending = append(pending, n)
		}
	}
	found := map[id]bool{}
	g.descend(pending, func(n id) bool {
		fresh := !found[n]
		found[n] = true
		return fresh
	})
	return g.keys(slices.Sorted(maps.Keys(found)))
}

// descend offers the children of the pending nodes to enter, and goes on below those that it accepts.
func (g *Graph[K]) descend(pending []id, enter func(id) bool) {
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, child := range g.children[n] {
			if enter(child) {
				pending = append(pending, child)
			}
		}
	}
}

// Reverse returns a copy with every edge turned round, and the same order of insertion.
// Its Order and Walk take children before their parents, as tearing down does.
func (g *Graph[K]) Reverse() *Graph[K] {
	return &Graph[K]{
		ids:      maps.Clone(g.ids),
		nodes:    slices.Clone(g.nodes),
		parents:  share(g.children),
		children: share(g.parents),
	}
}

// share relies on edges only ever being appended: without spare capacity, the copy's appends move.
func share(edges [][]id) [][]id {
	shared := make([][]id, len(edges))
	for n, list := range edges {
		shared[n] = slices.Clip(list)
	}
	return shared
}

func (g *Graph[K]) keys(ids []id) []K {
	keys := slices.Grow([]K(nil), len(ids))
	for _, n := range ids {
		keys = append(keys, g.nodes[n])
	}
	return keys
}
