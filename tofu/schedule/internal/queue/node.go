package queue

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// urgency is why a Workspace is queued. The higher goes first.
type urgency int

const (
	idle urgency = iota
	sweep
	periodic
	changed
	requested
)

// node is what the scheduler knows of a Workspace.
type node struct {
	key manifest.Key

	// As last read:
	uses      []workspace.Ref
	parents   []manifest.Key
	pool      string
	deleting  bool
	nextRunAt time.Time
	holds     []manifest.ConditionType
	standing  manifest.Reason

	stale   bool // the above must be read again
	hurried bool // and it is among the first to be
	reading bool
	noticed bool // it was written since it was read
	gone    bool
	quiet   bool // nothing has been heard of it since a check that found nothing

	want    urgency
	running bool
	slot    *lane  // where it has a slot, from its start until it is read again
	stalled string // what it waits for although it is running; see [Scheduler.Stalled]
	// behind is the node that it waits for, and waiting are those that wait for it.
	behind  *node
	waiting []*node

	// futile counts the Reconciles in a row that left it due. The next is not before retryAt.
	futile  int
	retryAt time.Time
	dueAt   time.Time // nextRunAt, with jitter
	sweepAt time.Time
	alarm   alarm
}

func (n *node) unknown() bool { return n.stale || n.reading }
func (n *node) busy() bool    { return n.running || n.want != idle || n.unknown() }

func (s *Scheduler) node(key manifest.Key) *node {
	n := s.nodes[key]
	if n == nil {
		n = &node{key: key}
		s.nodes[key] = n
	}
	return n
}

// enqueue has n reconciled, after the present run if there is one.
func (s *Scheduler) enqueue(n *node, u urgency) {
	if u <= n.want {
		return
	}
	n.want = u
	if u == requested {
		s.untold[n] = time.Now()
	}
	// It is looked at again even if it waits, to pass its new urgency on.
	n.behind = nil
	s.offer(n)
}

// offer puts n in line if nothing about n itself keeps it from running.
func (s *Scheduler) offer(n *node) {
	switch {
	case n.want == idle || n.running || n.behind != nil:
	case n.unknown():
		s.hurry(n, n.want)
	default:
		s.laneOf(n).push(n)
	}
}

// release lets those that waited for n look again.
func (s *Scheduler) release(n *node) {
	waiting := n.waiting
	n.waiting = nil
	for _, w := range waiting {
		if w.behind == n {
			w.behind = nil
			s.offer(w)
		}
	}
}

// wakeUsers queues the Workspaces that use an object. Their parents may have changed with it.
func (s *Scheduler) wakeUsers(ref workspace.Ref) {
	for user := range s.users[ref] {
		if ref.Kind != manifest.KindWorkspace {
			s.doubt(user, true)
		}
		s.enqueue(user, changed)
	}
}

// wakeRelatives queues those for whom a change of n may be a change of input.
func (s *Scheduler) wakeRelatives(n *node) {
	s.wakeUsers(workspace.Ref{Kind: manifest.KindWorkspace, Key: n.key})
	// A reference to a Workspace that was missing, or shared nothing, has this kind.
	s.wakeUsers(workspace.Ref{Kind: manifest.KindRemoteState, Key: n.key})
	s.wakeDeletingParents(n)
}

func (s *Scheduler) wakeDeletingParents(n *node) {
	for _, key := range n.parents {
		if parent := s.nodes[key]; parent != nil && parent.deleting {
			s.enqueue(parent, changed)
		}
	}
}

func (s *Scheduler) setUses(n *node, uses []workspace.Ref) {
	for _, ref := range n.uses {
		delete(s.users[ref], n)
		if len(s.users[ref]) == 0 {
			delete(s.users, ref)
		}
	}
	n.uses = uses
	for _, ref := range uses {
		if s.users[ref] == nil {
			s.users[ref] = map[*node]bool{}
		}
		s.users[ref][n] = true
	}
}

// forget drops a Workspace that does not exist.
func (s *Scheduler) forget(n *node) {
	s.wakeDeletingParents(n)
	s.setUses(n, nil)
	s.alarms.set(n, time.Time{})
	n.want, n.gone = idle, true
	delete(s.nodes, n.key)
}
