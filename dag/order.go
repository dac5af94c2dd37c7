package dag

// Order returns all nodes, each after its parents, and otherwise the earliest inserted first.
// If the graph has cycles, it returns a [*CycleError] through the earliest node that lies on one.
func (g *Graph[K]) Order() ([]K, error) {
	order := make([]K, 0, g.Len())
	for f := g.newFrontier(); len(f.ready) > 0; {
		n := f.take()
		order = append(order, g.nodes[n])
		f.finish(n)
	}
	if len(order) < g.Len() {
		for _, path := range g.Cycles() {
			return nil, &CycleError[K]{Path: path}
		}
	}
	return order, nil
}

// frontier hands out the nodes whose parents have all finished, earliest first.
type frontier struct {
	children [][]id
	waiting  []int32 // for how many edges
	ready    []id    // a binary min-heap; container/heap would allocate for each node
}

func (g *Graph[K]) newFrontier() *frontier {
	f := &frontier{children: g.children, waiting: make([]int32, g.Len())}
	for n, parents := range g.parents {
		f.waiting[n] = int32(len(parents))
		if len(parents) == 0 {
			f.add(id(n))
		}
	}
	return f
}

func (f *frontier) finish(n id) {
	for _, child := range f.children[n] {
		f.waiting[child]--
		if f.waiting[child] == 0 {
			f.add(child)
		}
	}
}

func (f *frontier) add(n id) {
	f.ready = append(f.ready, n)
	heap := f.ready
	for i := len(heap) - 1; i > 0 && heap[i] < heap[(i-1)/2]; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (f *frontier) take() id {
	first, last := f.ready[0], len(f.ready)-1
	f.ready[0] = f.ready[last]
	f.ready = f.ready[:last]
	heap := f.ready
	for i, below := 0, 1; below < last; i, below = below, 2*below+1 {
		if below+1 < last && heap[below+1] < heap[below] {
			below++
		}
		if heap[i] < heap[below] {
			break
		}
		heap[i], heap[below] = heap[below], heap[i]
	}
	return first
}
