package workspace

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// slots bounds the runs in progress. Of those that wait, the one with the most work behind it goes first.
type slots struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter // the next to go is first
}

type waiter struct {
	chain time.Duration
	turn  chan struct{}
}

// take waits for a slot. chain, which may be nil, is asked only if none is free.
func (s *slots) take(ctx context.Context, chain func() time.Duration) (free func(), err error) {
	if s.takeOrWait(nil) {
		return s.give, nil
	}
	w := &waiter{turn: make(chan struct{})}
	if chain != nil {
		w.chain = chain()
	}
	if s.takeOrWait(w) {
		return s.give, nil
	}
	select {
	case <-w.turn:
		return s.give, nil
	case <-ctx.Done():
		if !s.leave(w) {
			s.give()
		}
		return nil, context.Cause(ctx)
	}
}

func (s *slots) takeOrWait(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free > 0 {
		s.free--
		return true
	}
	if w != nil {
		i := len(s.waiting)
		for i > 0 && s.waiting[i-1].chain < w.chain {
			i--
		}
		s.waiting = slices.Insert(s.waiting, i, w)
	}
	return false
}

// leave reports whether w was still waiting.
func (s *slots) leave(w *waiter) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.waiting, w)
	if i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
	return i >= 0
}

func (s *slots) give() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		s.free++
		return
	}
	close(s.waiting[0].turn)
	s.waiting = s.waiting[1:]
}

// chains returns a function that estimates, from recorded durations, the longest chain of
// runs that starts at a Workspace. It reads them only when it is first asked.
func (e *Engine) chains(ctx context.Context, g *dag.Graph[manifest.Key], chosen keySet) func(manifest.Key) time.Duration {
	estimate := sync.OnceValue(func() map[manifest.Key]time.Duration {
		order, _ := g.Order()
		// An estimate only orders the work, so one that cannot be read is left at the least.
		durations, _ := each(ctx, order, func(ctx context.Context, key manifest.Key) (time.Duration, error) {
			if !chosen[key] {
				return 0, nil
			}
			if _, l, err := e.readLedger(ctx, key); err == nil && l.Duration > 0 {
				return l.Duration, nil
			}
			return time.Second, nil
		})
		chains := map[manifest.Key]time.Duration{}
		for i, key := range slices.Backward(order) {
			for _, child := range g.Children(key) {
				chains[key] = max(chains[key], chains[child])
			}
			chains[key] += durations[i]
		}
		return chains
	})
	return func(key manifest.Key) time.Duration { return estimate()[key] }
}
