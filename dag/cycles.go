package dag

import (
	"iter"
	"slices"
)

// Cycles yields every node that lies on a cycle, once, with a path through it in the
// form of [CycleError.Path]. The earliest such node comes first, and the rest in a fixed order.
//
// Nodes of one cycle share the memory of their paths, which must not be modified.
// So the cost is the size of the graph plus the length of each different cycle
// yielded: a ring of a million nodes is traced once.
func (g *Graph[K]) Cycles() iter.Seq2[K, []K] {
	return func(yield func(K, []K) bool) {
		t := g.newTracer()
		yielded := make([]bool, g.Len())
		for n := range id(g.Len()) {
			if yielded[n] {
				continue
			}
			cycle := t.through(n)
			twice := g.keys(append(cycle, cycle...))
			for i, member := range cycle {
				if yielded[member] {
					continue
				}
				yielded[member] = true
				if !yield(g.nodes[member], slices.Clip(twice[i:i+len(cycle)+1])) {
					return
				}
			}
		}
	}
}

// tracer finds a cycle through a node in time proportional to that cycle's length.
//
// In each strongly connected component it keeps shortest paths from every member
// to the earliest member, its root, and from the root to every member.
type tracer struct {
	parents   [][]id
	component []id
	next      []id // a parent, on the way to the root
	previous  []id // a child, on the way from the root
	seen      []id // by which call of through
}

func (g *Graph[K]) newTracer() *tracer {
	size := g.Len()
	t := &tracer{g.parents, components(g.parents, g.children), unset(size), unset(size), unset(size)}
	for n := range id(size) {
		if t.next[n] == none {
			t.span(n, g.children, t.next)
			t.span(n, g.parents, t.previous)
		}
	}
	return t
}

// span searches root's component breadth first, and notes whence it reached each
// member. That includes root itself if, and only if, it lies on a cycle.
func (t *tracer) span(root id, edges [][]id, whence []id) {
	for queue := []id{root}; len(queue) > 0; queue = queue[1:] {
		for _, n := range edges[queue[0]] {
			if whence[n] == none && t.component[n] == t.component[root] {
				whence[n] = queue[0]
				queue = append(queue, n)
			}
		}
	}
}

// through returns a cycle that starts at n and repeats no node, or nil. Call it once for each n.
func (t *tracer) through(n id) []id {
	if t.next[n] == none {
		return nil
	}
	if slices.Contains(t.parents[n], n) {
		return []id{n}
	}
	// Go forwards and backwards in turns until the ways meet, as they must, since both
	// pass the root. A way that runs into itself has passed it, and waits for the other.
	ways := [2][]id{{n}, {n}}
	steps := [2][]id{t.next, t.previous}
	var stopped [2]bool
	for turn := 0; ; turn = 1 - turn {
		if stopped[turn] {
			continue
		}
		way := ways[turn]
		step := steps[turn][way[len(way)-1]]
		if step != n && t.seen[step] != n {
			t.seen[step] = n
			ways[turn] = append(way, step)
			continue
		}
		other := ways[1-turn]
		met := slices.Index(other, step)
		if met < 0 {
			stopped[turn] = true
			continue
		}
		ways[1-turn] = other[:met+1]
		slices.Reverse(ways[1][1:])
		return append(ways[0], ways[1][1:]...)
	}
}

// components labels each node with a member of its strongly connected component, by Kosaraju's method.
func components(parents, children [][]id) []id {
	finished := make([]id, 0, len(parents))
	entered := make([]bool, len(parents))
	followed := make([]int32, len(parents))
	var stack []id
	for start := range id(len(parents)) {
		if !entered[start] {
			entered[start], stack = true, append(stack, start)
		}
		for len(stack) > 0 {
			n := stack[len(stack)-1]
			if int(followed[n]) == len(parents[n]) {
				finished, stack = append(finished, n), stack[:len(stack)-1]
				continue
			}
			if parent := parents[n][followed[n]]; !entered[parent] {
				entered[parent], stack = true, append(stack, parent)
			}
			followed[n]++
		}
	}
	component := unset(len(parents))
	for _, start := range slices.Backward(finished) {
		if component[start] == none {
			component[start], stack = start, append(stack, start)
		}
		for len(stack) > 0 {
			n := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for _, child := range children[n] {
				if component[child] == none {
					component[child], stack = start, append(stack, child)
				}
			}
		}
	}
	return component
}

func unset(size int) []id { return slices.Repeat([]id{none}, size) }
