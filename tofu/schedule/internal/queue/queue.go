package queue

// fifo is a line of nodes.
type fifo []*node

func (f *fifo) push(n *node) { *f = append(*f, n) }

func (f *fifo) pop() *node {
	if len(*f) == 0 {
		*f = nil
		return nil
	}
	n := (*f)[0]
	*f = (*f)[1:]
	return n
}

// queue holds the nodes that wait for a slot. The most urgent goes first; among those, the
// namespace with the fewest runs, and then the one that was served longest ago.
//
// Nothing is ever removed from the middle: pop skips the entries that no longer hold.
type queue struct {
	lines [requested + 1]map[string]*fifo
	usage map[string]usage
	turns int
}

// usage is what a namespace has had.
type usage struct{ taken, lastTurn int }

func (a usage) before(b usage) bool {
	return a.taken < b.taken || a.taken == b.taken && a.lastTurn < b.lastTurn
}

func (q *queue) push(n *node) {
	if q.lines[n.want] == nil {
		q.lines[n.want] = map[string]*fifo{}
	}
	lines, namespace := q.lines[n.want], n.key.Namespace
	if lines[namespace] == nil {
		lines[namespace] = &fifo{}
	}
	lines[namespace].push(n)
}

// pop passes over the namespaces that may not start a run now.
func (q *queue) pop(admits func(namespace string) bool) *node {
	for u := requested; u > idle; u-- {
		for lines := q.lines[u]; len(lines) > 0; {
			next := ""
			for namespace := range lines {
				if admits(namespace) && (next == "" || q.usage[namespace].before(q.usage[next])) {
					next = namespace
				}
			}
			if next == "" {
				break
			}
			n := lines[next].pop()
			if len(*lines[next]) == 0 {
				delete(lines, next)
			}
			if n.want == u && !n.running && !n.unknown() && n.behind == nil {
				return n
			}
		}
	}
	return nil
}

func (q *queue) started(n *node) {
	if q.usage == nil {
		q.usage = map[string]usage{}
	}
	q.turns++
	q.usage[n.key.Namespace] = usage{q.usage[n.key.Namespace].taken + 1, q.turns}
}

func (q *queue) ended(n *node) {
	had := q.usage[n.key.Namespace]
	had.taken--
	q.usage[n.key.Namespace] = had
}
