package dag

import (
	"fmt"
	"strings"
)

// mostListed keeps a message short however large the graph. The fields hold everything.
const mostListed = 20

// CycleError reports nodes that depend on one another.
type CycleError[K comparable] struct {
	// Path ends with the node that it starts with, and repeats no other.
	// Each node depends on the next, which is one of its parents.
	Path []K
}

func (e *CycleError[K]) Error() string {
	var steps []string
	for i, node := range e.Path {
		if left := len(e.Path) - 1 - i; i == mostListed && left > 1 {
			steps = append(steps, fmt.Sprintf("(%d more)", left), fmt.Sprint(e.Path[0]))
			break
		}
		steps = append(steps, fmt.Sprint(node))
	}
	return "dependency cycle: " + strings.Join(steps, " -> ")
}

// WalkError tells which nodes did not succeed, and why. Both lists are in the order of insertion.
type WalkError[K comparable] struct {
	// Failed holds what visit returned, or a [*PanicError].
	Failed []NodeError[K]
	// Skipped holds the nodes that were never visited, each with the first of these that applies:
	// a [*BlockedError], a [*CycleError] for a cycle that the node is on or depends on,
	// or the error and cause of the context.
	Skipped []NodeError[K]

	causes []error
}

func (e *WalkError[K]) Error() string {
	var parts []string
	for _, list := range []struct {
		verb  string
		nodes []NodeError[K]
	}{{"failed", e.Failed}, {"skipped", e.Skipped}} {
		for i, node := range list.nodes {
			if i == mostListed {
				parts = append(parts, fmt.Sprintf("%d more %s", len(list.nodes)-i, list.verb))
				break
			}
			parts = append(parts, fmt.Sprintf("%v %s: %v", node.Node, list.verb, node.Err))
		}
	}
	return strings.Join(parts, "\n")
}

// Unwrap returns the errors of the failed nodes, and the cycles and the cancellation that kept others from running.
func (e *WalkError[K]) Unwrap() []error { return e.causes }

// NodeError is why one node did not succeed.
type NodeError[K comparable] struct {
	Node K
	Err  error
}

// BlockedError is why the descendant of a failed node is skipped.
type BlockedError[K comparable] struct {
	// Failed is the earliest inserted of the ancestors that failed.
	Failed K
}

func (e *BlockedError[K]) Error() string {
	return fmt.Sprintf("it depends on %v, which failed", e.Failed)
}

// PanicError is the failure of a visit that never returned.
type PanicError struct {
	Value any    // what was given to panic, or nil after [runtime.Goexit]
	Stack []byte // of the visit's goroutine
}

func (e *PanicError) Error() string {
	if e.Value == nil {
		return "its goroutine exited"
	}
	return fmt.Sprintf("panic: %v", e.Value)
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
