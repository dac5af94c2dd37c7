package dag

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
)

// Walk calls visit for each node the moment all its parents have succeeded, in up to limit
// goroutines at once; a limit below 1 sets no bound. Of the nodes that are ready, the
// earliest inserted is started first. What a visit did is visible to its descendants' visits.
//
// A node fails if visit returns an error, panics or calls [runtime.Goexit]. Its descendants
// are then skipped, and all else still runs. So it is with the nodes on a cycle; to refuse
// such a graph as a whole, call [Graph.Order] first. Once ctx is done, no further node is started.
//
// Walk returns only after every visit has: nil if all nodes succeeded, and otherwise a [*WalkError].
func (g *Graph[K]) Walk(ctx context.Context, limit int, visit func(context.Context, K) error) error {
	if limit < 1 {
		limit = g.Len()
	}
	w := &walk[K]{
		graph: g, visit: visit, free: limit, frontier: g.newFrontier(),
		visited: make([]bool, g.Len()), failures: map[id]error{},
	}
	w.mu.Lock()
	w.startReady(ctx)
	w.mu.Unlock()
	w.workers.Wait()
	if w.succeeded == g.Len() {
		return nil
	}
	return w.report(ctx)
}

type walk[K comparable] struct {
	graph   *Graph[K]
	visit   func(context.Context, K) error
	workers sync.WaitGroup

	mu        sync.Mutex
	free      int // how many more may run
	frontier  *frontier
	visited   []bool
	succeeded int
	failures  map[id]error
}

// take returns the node to start next, or none. It needs mu.
func (w *walk[K]) take(ctx context.Context) id {
	if w.free == 0 || len(w.frontier.ready) == 0 || ctx.Err() != nil {
		return none
	}
	w.free--
	return w.frontier.take()
}

// startReady needs mu.
func (w *walk[K]) startReady(ctx context.Context) {
	for {
		n := w.take(ctx)
		if n == none {
			return
		}
		w.workers.Add(1)
		go w.work(ctx, n)
	}
}

// work visits n, and then further nodes for as long as one is ready.
func (w *walk[K]) work(ctx context.Context, n id) {
	defer w.workers.Done()
	defer func() {
		if n == none {
			return
		}
		// This goroutine cannot outlive a Goexit, so another takes over.
		err := &PanicError{Value: recover(), Stack: debug.Stack()}
		if next := w.finish(ctx, n, err); next != none {
			w.workers.Add(1)
			go w.work(ctx, next)
		}
	}()
	for n != none {
		n = w.finish(ctx, n, w.visit(ctx, w.graph.nodes[n]))
	}
}

// finish records how n ended, starts what can start, and returns one such node for the caller.
func (w *walk[K]) finish(ctx context.Context, n id, err error) id {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.free++
	w.visited[n] = true
	if err != nil {
		w.failures[n] = err
	} else {
		w.succeeded++
		w.frontier.finish(n)
	}
	next := w.take(ctx)
	w.startReady(ctx)
	return next
}

func (w *walk[K]) report(ctx context.Context) *WalkError[K] {
	g, report := w.graph, &WalkError[K]{}
	reasons := make([]error, g.Len())
	block := func(from id, reason error) {
		report.causes = append(report.causes, reason)
		if w.visited[from] {
			reason = &BlockedError[K]{Failed: g.nodes[from]}
		}
		g.descend([]id{from}, func(n id) bool {
			if reasons[n] != nil {
				return false
			}
			reasons[n] = reason
			return true
		})
	}
	for n := range id(g.Len()) {
		if err, failed := w.failures[n]; failed {
			report.Failed = append(report.Failed, NodeError[K]{g.nodes[n], err})
			block(n, err)
		}
	}
	var cycles *tracer
	for n := range id(g.Len()) {
		if w.frontier.waiting[n] == 0 || reasons[n] != nil {
			continue
		}
		if cycles == nil {
			cycles = g.newTracer()
		}
		if cycle := cycles.through(n); cycle != nil {
			block(n, &CycleError[K]{Path: g.keys(append(cycle, n))})
		}
	}
	var cancelled error
	for n, reason := range reasons {
		if w.visited[n] {
			continue
		}
		if reason == nil && cancelled == nil {
			cancelled = cancellation(ctx)
			report.causes = append(report.causes, cancelled)
		}
		if reason == nil {
			reason = cancelled
		}
		report.Skipped = append(report.Skipped, NodeError[K]{g.nodes[n], reason})
	}
	return report
}

// cancellation matches both the context's error and its cause.
func cancellation(ctx context.Context) error {
	cause := context.Cause(ctx)
	if errors.Is(cause, ctx.Err()) {
		return cause
	}
	return fmt.Errorf("%w: %w", ctx.Err(), cause)
}
