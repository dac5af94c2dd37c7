package dag_test

import (
	"context"
	"testing"

	"github.com/nigari-dev/nigari/dag"
)

const million = 1_000_000

// B/op counts all that was ever allocated, and so bounds the peak from above.
func BenchmarkBuildAndWalkMillion(b *testing.B) {
	for _, shape := range []struct {
		name string
		add  func(g *dag.Graph[int], n int)
	}{
		{"chain", func(g *dag.Graph[int], n int) { g.Add(n, n-1) }},
		{"star", func(g *dag.Graph[int], n int) { g.Add(n, 0) }},
		{"mesh", func(g *dag.Graph[int], n int) { g.Add(n, n/2, n/3, max(0, n-1000)) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var g dag.Graph[int]
				for n := 1; n < million; n++ {
					shape.add(&g, n)
				}
				if err := g.Walk(b.Context(), 8, func(context.Context, int) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCyclesMillion(b *testing.B) {
	for _, shape := range []struct {
		name string
		add  func(g *dag.Graph[int], n int)
	}{
		{"ring", func(g *dag.Graph[int], n int) { g.Add(n, (n+1)%million) }},
		{"star", func(g *dag.Graph[int], n int) { g.Add(n, 0); g.Add(0, n) }},
		{"two-way-chain", func(g *dag.Graph[int], n int) { g.Add(n, max(0, n-1), min(million-1, n+1)) }},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var g dag.Graph[int]
			for n := range million {
				shape.add(&g, n)
			}
			b.ReportAllocs()
			for b.Loop() {
				members := 0
				for range g.Cycles() {
					members++
				}
				if members != million {
					b.Fatalf("got %d members", members)
				}
			}
		})
	}
}
