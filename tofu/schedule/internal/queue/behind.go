package queue

import (
	"context"
	"time"

	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Behind says what a Workspace is queued behind, or is empty if it is not queued for more than
// the sweep. It names no Workspace of another namespace, and reads nothing from the store.
func (s *Scheduler) Behind(key manifest.Key) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.nodes[key]; n != nil {
		return s.behind(n)
	}
	return ""
}

// Stalled says that a call of [Options.Reconcile] is itself queued, until it is told otherwise
// with an empty message, or the call returns.
func (s *Scheduler) Stalled(key manifest.Key, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.nodes[key]; n != nil && n.running {
		n.stalled = message
	}
}

func (s *Scheduler) behind(n *node) string {
	switch {
	case n.running:
		return n.stalled
	case n.want <= sweep || n.unknown():
		return ""
	}
	if first := s.blocker(n); first != nil {
		name := first.key.Name
		if first.key.Namespace != n.key.Namespace {
			name = "a Workspace of another namespace"
		}
		return "queued behind " + name + ", which must go first"
	}
	// A namespace's maxRuns counts its runs in every lane.
	namespace, capped := n.key.Namespace, s.atMaxRuns(n.key.Namespace)
	var ahead []manifest.Key
	for other := range s.slotted {
		if capped && other.key.Namespace == namespace || !capped && other.slot == s.laneOf(n) {
			ahead = append(ahead, other.key)
		}
	}
	return fairshare.Behind(namespace, s.tenants[namespace].maxRuns, ahead)
}

// report tells each person whose request has waited for a while what it waits for, until ctx ends.
func (s *Scheduler) report(ctx context.Context, e Engine) {
	for {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
		for _, key := range s.overdue() {
			message := s.Behind(key)
			if message == "" {
				continue
			}
			if err := e.ReportQueued(ctx, key, message); err != nil && ctx.Err() == nil {
				s.options.Logger.Warn("a request is not told what it waits for", "workspace", key, "error", err)
			}
		}
	}
}

// overdue returns, once each, the Workspaces whose requests have waited long enough to be told.
func (s *Scheduler) overdue() []manifest.Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	var keys []manifest.Key
	for n, since := range s.untold {
		switch {
		case n.want != requested:
			delete(s.untold, n)
		case time.Since(since) >= fairshare.Patience && !n.unknown():
			delete(s.untold, n)
			keys = append(keys, n.key)
		}
	}
	return keys
}
