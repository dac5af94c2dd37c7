package scheduler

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
	lines  [requested + 1]map[string]*fifo
	shares map[string]share
	turns  int
}

// share is what a namespace has had.
type share struct{ running, lastTurn int }

func (a share) before(b share) bool {
	return a.running < b.running || a.running == b.running && a.lastTurn < b.lastTurn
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

func (q *queue) pop() *node {
	for u := requested; u > idle; u-- {
		for lines := q.lines[u]; len(lines) > 0; {
			next := ""
			for namespace := range lines {
				if next == "" || q.shares[namespace].before(q.shares[next]) {
					next = namespace
				}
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
	if q.shares == nil {
		q.shares = map[string]share{}
	}
	q.turns++
	q.shares[n.key.Namespace] = share{q.shares[n.key.Namespace].running + 1, q.turns}
}

func (q *queue) ended(n *node) {
	had := q.shares[n.key.Namespace]
	had.running--
	q.shares[n.key.Namespace] = had
}
