package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// readers bounds the schedules that are being read, enough to hide a bucket's latency.
const readers = 32

// unread holds the stale nodes, some more than once.
type unread struct{ first, rest fifo }

// doubt has n's schedule read again: first, or after those that are.
func (s *Scheduler) doubt(n *node, first bool) {
	if first && !n.hurried {
		n.hurried = true
		s.unread.first.push(n)
	} else if !n.stale {
		s.unread.rest.push(n)
	}
	n.stale, n.quiet = true, false
}

// hurry has a stale node read first if something more than the sweep waits for it.
func (s *Scheduler) hurry(n *node, u urgency) {
	if n.stale && u > sweep {
		s.doubt(n, true)
	}
}

func (s *Scheduler) nextToRead() *node {
	for s.reading < readers {
		n := s.unread.first.pop()
		if n == nil {
			n = s.unread.rest.pop()
		}
		if n == nil {
			break
		}
		// One that is running or being read comes back when that ends.
		n.hurried = false
		if n.stale && !n.reading && !n.running && !n.gone {
			n.stale, n.reading = false, true
			s.reading++
			return n
		}
	}
	return nil
}

func (s *Scheduler) read(ctx context.Context, e Engine, n *node) {
	schedule, err := e.Schedule(ctx, n.key)
	gone := errors.Is(err, workspace.ErrNotFound)
	maxRuns := 0
	if err == nil {
		maxRuns, err = s.cachedMaxRuns(ctx, e, n.key.Namespace)
	}
	if err == nil && maxRuns == 0 && !schedule.NextRunAt.IsZero() {
		schedule.NextRunAt = schedule.NextRunAt.Add(s.options.Grace)
	}
	if err != nil && !gone && ctx.Err() == nil {
		s.options.Logger.Error("a workspace cannot be read", "workspace", n.key, "error", err)
	}
	s.update(func() {
		s.reading--
		s.vacate(n)
		n.reading = false
		noticed := n.noticed
		switch {
		case n.stale: // what was read is out of date already
			s.doubt(n, true)
			return
		case gone:
			s.wakeRelatives(n)
			s.forget(n)
		case err != nil:
			n.postpone()
			s.alarms.set(n, n.retryAt)
		default:
			n.noticed = false
			s.tenants[n.key.Namespace] = tenant{maxRuns, s.tenants[n.key.Namespace].taken}
			s.learn(n, schedule, noticed)
		}
		s.offer(n)
		s.release(n)
	})
}

// learn takes in a schedule, and queues n and its relatives as it calls for.
func (s *Scheduler) learn(n *node, schedule *workspace.Schedule, noticed bool) {
	standing := schedule.Status.Condition(manifest.Ready).Reason
	spreads := noticed || n.standing != "" && n.standing != standing
	if spreads {
		s.wakeDeletingParents(n) // as it may be their child no longer
	}
	s.setUses(n, schedule.Uses)
	n.pool = schedule.Pool
	n.parents, n.deleting, n.standing, n.holds = schedule.Parents, schedule.Deleting, standing, nil
	for _, c := range schedule.Status.Conditions {
		if c.Status == manifest.ConditionTrue {
			n.holds = append(n.holds, c.Type)
		}
	}
	if spreads {
		s.wakeRelatives(n)
	}

	now := time.Now()
	s.setTimes(n, schedule.NextRunAt, now)
	overdue := !n.dueAt.IsZero() && !n.dueAt.After(now)
	wake := earliest(n.sweepAt, n.dueAt)
	switch {
	case !schedule.Due && !overdue:
		n.futile, n.retryAt = 0, time.Time{}
	case now.Before(n.retryAt) && (!noticed || !schedule.Due):
		wake = earliest(n.sweepAt, n.retryAt)
	default:
		s.enqueue(n, urgencyOf(schedule))
		wake = n.sweepAt
	}
	s.alarms.set(n, wake)
}

// setTimes sets when n is due, and when it is swept.
func (s *Scheduler) setTimes(n *node, nextRunAt, now time.Time) {
	if !nextRunAt.Equal(n.nextRunAt) {
		n.nextRunAt, n.dueAt = nextRunAt, jittered(nextRunAt, now)
	}
	interval := s.options.Sweep
	if slices.ContainsFunc(n.uses, func(ref workspace.Ref) bool { return ref.Kind == manifest.KindRemoteState }) {
		interval = s.options.RemoteSweep
	}
	if n.sweepAt.IsZero() || n.sweepAt.Sub(now) > interval {
		n.sweepAt = now.Add(interval/2 + upTo(interval/2))
	}
}

func urgencyOf(schedule *workspace.Schedule) urgency {
	switch {
	case schedule.Requested:
		return requested
	case schedule.Due:
		return changed
	}
	return periodic
}

// postpone keeps a Workspace that stays due, or cannot be read, from being tried in a tight loop.
func (n *node) postpone() {
	pause := min(time.Second<<min(n.futile, 6), time.Minute)
	n.futile++
	n.retryAt = time.Now().Add(pause + upTo(pause/4))
}
