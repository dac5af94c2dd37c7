package queue

import (
	"context"
	"errors"

	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// tenant is what the scheduler knows of a namespace, over all lanes.
type tenant struct {
	maxRuns int // as last read
	taken   int // the slots that its nodes have
}

func (s *Scheduler) atMaxRuns(namespace string) bool {
	t := s.tenants[namespace]
	return fairshare.AtMaxRuns(t.taken, t.maxRuns)
}

// MaxRuns reads a namespace's maxRuns, which is 0 if it has none.
func MaxRuns(ctx context.Context, e Engine, namespace string) (int, error) {
	set, err := e.Object(ctx, workspace.Ref{Kind: manifest.KindNamespace, Key: manifest.Key{Name: namespace}})
	if errors.Is(err, workspace.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return set.Namespaces[0].Spec.MaxRuns, nil
}

// cachedMaxRuns reads once for all of a namespace's Workspaces, and again after a change or a sweep.
func (s *Scheduler) cachedMaxRuns(ctx context.Context, e Engine, namespace string) (int, error) {
	return s.maxRuns.Do(ctx, namespace, s.options.Sweep, func() (int, error) { return MaxRuns(ctx, e, namespace) })
}

// occupy gives n a slot in its lane.
func (s *Scheduler) occupy(n *node) {
	n.slot, s.slotted[n] = s.laneOf(n), true
	n.slot.taken++
	n.slot.started(n)
	t := s.tenants[n.key.Namespace]
	t.taken++
	s.tenants[n.key.Namespace] = t
}

// vacate frees n's slot, if it has one.
func (s *Scheduler) vacate(n *node) {
	if n.slot == nil {
		return
	}
	n.slot.taken--
	n.slot.ended(n)
	t := s.tenants[n.key.Namespace]
	t.taken--
	s.tenants[n.key.Namespace] = t
	n.slot = nil
	delete(s.slotted, n)
}
