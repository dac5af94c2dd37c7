package queue

import (
	"container/heap"
	"math/rand/v2"
	"time"
)

// alarm is when a node is next looked at. It is in the heap unless at is zero.
type alarm struct {
	at    time.Time
	index int
}

// alarms is a heap of nodes, the earliest first.
type alarms []*node

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].alarm.at.Before(a[j].alarm.at) }

func (a alarms) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].alarm.index, a[j].alarm.index = i, j
}

func (a *alarms) Push(n any) {
	n.(*node).alarm.index = len(*a)
	*a = append(*a, n.(*node))
}

func (a *alarms) Pop() any {
	n := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return n
}

// set replaces n's alarm. The zero time is none.
func (a *alarms) set(n *node, at time.Time) {
	if !n.alarm.at.IsZero() {
		heap.Remove(a, n.alarm.index)
	}
	n.alarm.at = at
	if !at.IsZero() {
		heap.Push(a, n)
	}
}

// ring acts on the alarms that are due, and returns how long it is until the next.
func (s *Scheduler) ring(now time.Time) time.Duration {
	for len(s.alarms) > 0 {
		n := s.alarms[0]
		if n.alarm.at.After(now) {
			// A timer stands still while the machine sleeps, and NextRunAt does not.
			return min(n.alarm.at.Sub(now), time.Minute)
		}
		s.alarms.set(n, time.Time{})
		if n.quiet && !n.dueAt.After(now) { // Reconcile reads it anyway
			s.enqueue(n, periodic)
			continue
		}
		if !n.sweepAt.IsZero() && !n.sweepAt.After(now) {
			n.sweepAt = time.Time{}
			s.enqueue(n, sweep)
		}
		s.doubt(n, false)
	}
	return s.options.Sweep
}

// jittered delays a time by up to a tenth of the wait for it, and at most five minutes, so
// that Workspaces that were applied together do not refresh together for ever.
func jittered(at, now time.Time) time.Time {
	if at.IsZero() {
		return at
	}
	return at.Add(upTo(min(at.Sub(now)/10, 5*time.Minute)))
}

func upTo(d time.Duration) time.Duration { return rand.N(max(d, 1)) }

// earliest passes over a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
