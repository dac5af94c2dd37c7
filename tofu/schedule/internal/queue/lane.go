package queue

import "github.com/nigari-dev/nigari/tofu/internal/fairshare"

// lane is a line of nodes with slots of its own.
type lane struct {
	queue
	// taken counts the nodes that run, or have run and are yet to be read again.
	taken int
}

// laneOf returns the lane in which n waits: its pool's, or without [Options.Slots] the only one.
func (s *Scheduler) laneOf(n *node) *lane {
	pool := n.pool
	if s.options.Slots == nil {
		pool = ""
	}
	if s.lanes[pool] == nil {
		s.lanes[pool] = &lane{}
	}
	return s.lanes[pool]
}

// nextInLine returns a node for which its lane has a slot, or nil.
func (s *Scheduler) nextInLine() *node {
	for pool, l := range s.lanes {
		slots := fairshare.Slots{Common: s.options.Parallelism, Spare: s.options.SpareSlots}
		if s.options.Slots != nil {
			slots = s.options.Slots(pool)
		}
		admits := func(namespace string) bool {
			return slots.Admit(l.taken, l.usage[namespace].taken) && !s.atMaxRuns(namespace)
		}
		for slots.Admit(l.taken, 0) {
			n := l.pop(admits)
			if n == nil {
				break
			}
			if s.laneOf(n) == l { // or else it has moved, and stands in that line too
				return n
			}
		}
	}
	return nil
}

// Resized tells the scheduler that [Options.Slots] has other answers.
func (s *Scheduler) Resized() { s.update(func() {}) }
