package dag_test

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/dag"
)

// model answers by brute force what the graph answers cleverly.
type model struct {
	nodes []int
	edges map[[2]int]bool // child, parent
}

func drawGraph(t *rapid.T) (*dag.Graph[int], model) {
	g, m := new(dag.Graph[int]), model{edges: map[[2]int]bool{}}
	node := rapid.IntRange(0, rapid.IntRange(0, 14).Draw(t, "size"))
	acyclic := rapid.Bool().Draw(t, "acyclic")
	for range rapid.IntRange(0, 20).Draw(t, "calls") {
		child := node.Draw(t, "child")
		parents := slices.DeleteFunc(rapid.SliceOfN(node, 0, 3).Draw(t, "parents"), func(parent int) bool {
			return acyclic && parent >= child
		})
		g.Add(child, parents...)
		for _, n := range append([]int{child}, parents...) {
			if !slices.Contains(m.nodes, n) {
				m.nodes = append(m.nodes, n)
			}
		}
		for _, parent := range parents {
			m.edges[[2]int{child, parent}] = true
		}
	}
	return g, m
}

func (m model) where(holds func(int) bool) (nodes []int) {
	for _, n := range m.nodes {
		if holds(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (m model) parents(n int) []int {
	return m.where(func(parent int) bool { return m.edges[[2]int{n, parent}] })
}

func (m model) dependsOn(n, ancestor int) bool {
	found := m.parents(n)
	for i := 0; i < len(found); i++ {
		found = append(found, slices.DeleteFunc(m.parents(found[i]), func(p int) bool { return slices.Contains(found, p) })...)
	}
	return slices.Contains(found, ancestor)
}

func (m model) onCycles() []int { return m.where(func(n int) bool { return m.dependsOn(n, n) }) }

// order stops short where the graph has cycles.
func (m model) order() (order []int) {
	for {
		ready := m.where(func(n int) bool {
			return !slices.Contains(order, n) && !slices.ContainsFunc(m.parents(n), func(p int) bool { return !slices.Contains(order, p) })
		})
		if ready == nil {
			return order
		}
		order = append(order, ready[0])
	}
}

func (m model) checkCycle(t *rapid.T, through int, path []int) {
	t.Helper()
	if len(path) < 2 || path[0] != through || path[len(path)-1] != through {
		t.Fatalf("%v does not lead from %d to itself", path, through)
	}
	for i := 1; i < len(path); i++ {
		if !m.edges[[2]int{path[i-1], path[i]}] || slices.Contains(path[i+1:], path[i]) {
			t.Fatalf("%v is no simple cycle at step %d", path, i)
		}
	}
}

func same[T comparable](t rapid.TB, what string, want, got []T) {
	t.Helper()
	if !slices.Equal(want, got) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

func TestRelativesAreThoseOfTheEdges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, m := drawGraph(t)
		same(t, "nodes", m.nodes, g.Nodes())
		reversed := g.Reverse()
		for n := range 16 {
			if g.Has(n) != slices.Contains(m.nodes, n) {
				t.Fatalf("Has(%d) = %t", n, g.Has(n))
			}
			children := m.where(func(child int) bool { return m.edges[[2]int{child, n}] })
			same(t, "parents", m.parents(n), g.Parents(n))
			same(t, "children", children, g.Children(n))
			same(t, "reversed parents", children, reversed.Parents(n))
			same(t, "reversed children", m.parents(n), reversed.Children(n))
		}
		from := rapid.SliceOfN(rapid.IntRange(0, 15), 0, 3).Draw(t, "from")
		same(t, "descendants", m.where(func(n int) bool {
			return slices.ContainsFunc(from, func(ancestor int) bool { return m.dependsOn(n, ancestor) })
		}), g.Descendants(from...))
	})
}

func TestOrderTakesTheEarliestReadyNodeOrReportsACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, m := drawGraph(t)
		order, err := g.Order()
		cycle, isCycle := errors.AsType[*dag.CycleError[int]](err)
		switch members := m.onCycles(); {
		case members == nil && err == nil:
			same(t, "order", m.order(), order)
		case members != nil && isCycle:
			m.checkCycle(t, members[0], cycle.Path)
		default:
			t.Fatalf("got %v with %v on cycles", err, members)
		}
	})
}

func TestCyclesGivesEveryMemberItsOwnPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, m := drawGraph(t)
		var members []int
		for n, path := range g.Cycles() {
			m.checkCycle(t, n, path)
			members = append(members, n)
		}
		same(t, "members", slices.Sorted(slices.Values(m.onCycles())), slices.Sorted(slices.Values(members)))
	})
}

func TestReverseIsIndependentOfItsOriginal(t *testing.T) {
	var g dag.Graph[string]
	for _, child := range []string{"a", "b", "c"} {
		g.Add(child, "root")
	}
	reversed := g.Reverse()
	g.Add("d", "root")
	reversed.Add("root", "a")
	reversed.Add("e")
	same(t, "children", []string{"a", "b", "c", "d"}, g.Children("root"))
	same(t, "parents", []string{"a", "b", "c"}, reversed.Parents("root"))
	if g.Has("e") || reversed.Has("d") {
		t.Error("a node leaked from one graph into the other")
	}
}

func TestDepthNeedsNoStackAndARingIsTracedOnce(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
	const size = 30_000
	var g dag.Graph[int]
	for n := 1; n < size; n++ {
		g.Add(n, n-1)
	}
	order, err := g.Order()
	if err != nil || len(order) != size || len(g.Descendants(0)) != size-1 {
		t.Fatalf("got %d nodes in order, error %v", len(order), err)
	}
	err = g.Walk(t.Context(), 2, func(context.Context, int) error { return errBroken })
	if skipped := walkError[int](t, err).Skipped; len(skipped) != size-1 || len(err.Error()) > 2000 {
		t.Errorf("skipped %d, in a message of %d bytes", len(skipped), len(err.Error()))
	}

	g.Add(0, size-1)
	members, memory := 0, map[*int]bool{}
	for _, path := range g.Cycles() {
		members++
		memory[&path[0]], memory[&path[size]] = true, true
		if members > 1 && !memory[&path[size-1]] {
			t.Fatal("the paths of one ring do not share their memory")
		}
	}
	if _, err := g.Order(); members != size || len(err.Error()) > 500 {
		t.Errorf("got %d members, and a message of %d bytes", members, len(err.Error()))
	}
}
