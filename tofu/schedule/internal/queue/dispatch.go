package queue

import (
	"context"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// nextToRun returns a node that is to start now, marked as running, or nil.
func (s *Scheduler) nextToRun() *node {
	for n := s.nextInLine(); n != nil; n = s.nextInLine() {
		if first := s.blocker(n); first != nil {
			n.behind, first.waiting = first, append(first.waiting, n)
			s.hurry(first, n.want)
			if first.want != idle {
				s.enqueue(first, n.want)
			}
			continue
		}
		n.want, n.running = idle, true
		s.running++
		s.occupy(n)
		delete(s.untold, n)
		return n
	}
	return nil
}

// blocker returns a node that must have its turn before n, or nil. That is an ancestor or,
// since deletion goes the other way, the child of one that is being deleted.
func (s *Scheduler) blocker(n *node) *node {
	if n.deleting {
		for child := range s.users[workspace.Ref{Kind: manifest.KindWorkspace, Key: n.key}] {
			if child.busy() && !child.waitsFor(n) {
				return child
			}
		}
	}
	seen := map[*node]bool{n: true}
	for todo := []*node{n}; len(todo) > 0; todo = todo[1:] {
		for _, key := range todo[0].parents {
			p := s.nodes[key]
			if p == nil || seen[p] {
				continue
			}
			if p.running || p.busy() && !p.deleting && !p.waitsFor(n) {
				return p
			}
			seen[p], todo = true, append(todo, p)
		}
	}
	return nil
}

// waitsFor is what keeps the members of a cycle from waiting for one another for ever.
func (n *node) waitsFor(other *node) bool {
	for ; n != nil; n = n.behind {
		if n == other {
			return true
		}
	}
	return false
}

func (s *Scheduler) reconcile(ctx context.Context, n *node) {
	result, err := s.options.Reconcile(ctx, n.key)
	if err != nil && !errors.Is(err, workspace.ErrNotFound) && ctx.Err() == nil {
		s.options.Logger.Error("a workspace cannot be reconciled", "workspace", n.key, "error", err)
	}
	s.update(func() {
		s.running--
		n.running, n.stalled, n.sweepAt = false, "", time.Time{}
		if result.RunID != "" {
			n.futile, n.noticed = 0, true
		}
		if err == nil && !result.NextCheck.IsZero() && !n.stale {
			s.checked(n, result.NextCheck)
			return
		}
		n.postpone()
		if err != nil {
			n.sweepAt = n.retryAt // what it was woken for may not make it due
		}
		// Until it is read again it holds back its descendants, and its slot, for which
		// they may then be the most urgent.
		s.doubt(n, true)
	})
}

// checked follows a drift check that changed only when the next is due, which spares reading n again.
func (s *Scheduler) checked(n *node, next time.Time) {
	n.quiet, n.noticed, n.retryAt = true, false, time.Time{}
	s.setTimes(n, next, time.Now())
	s.alarms.set(n, earliest(n.sweepAt, n.dueAt))
	s.vacate(n)
	s.offer(n)
	s.release(n)
}
