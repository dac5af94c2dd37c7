// Package coalesce lets many callers share the answer to one question, without
// giving any of them an answer that is older than it allows.
package coalesce

import (
	"context"
	"sync"
	"time"
)

// maxIdle bounds the answers that are kept while nobody waits for them.
const maxIdle = 4096

// A Group shares answers by key. The zero value is ready.
type Group[K comparable, V any] struct {
	mu    sync.Mutex
	slots map[K]*slot[V]
}

type slot[V any] struct {
	users int           // guarded by Group.mu
	turn  chan struct{} // guards the rest
	asked time.Time
	value V
	err   error
}

// Do returns an answer that ask began to seek at most maxAge before this call.
// With no maxAge a burst of callers costs two calls of ask: one for the first,
// and one for all who came meanwhile. A failure is shared only in that way, and
// not at all if the asker's ctx ended. Calls of ask for one key never overlap.
func (g *Group[K, V]) Do(ctx context.Context, key K, maxAge time.Duration, ask func() (V, error)) (V, error) {
	arrived := time.Now()
	s := g.join(key)
	defer g.leave(key, s, maxAge)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		var zero V
		return zero, context.Cause(ctx)
	}
	if s.asked.After(arrived) || s.err == nil && !s.asked.IsZero() && arrived.Sub(s.asked) < maxAge {
		return s.value, s.err
	}
	asked := time.Now()
	value, err := ask()
	if err == nil || ctx.Err() == nil {
		s.asked, s.value, s.err = asked, value, err
	}
	return value, err
}

// Forget drops the answer for key.
func (g *Group[K, V]) Forget(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.slots, key)
}

func (g *Group[K, V]) join(key K) *slot[V] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.slots == nil {
		g.slots = map[K]*slot[V]{}
	}
	s := g.slots[key]
	if s == nil {
		s = &slot[V]{turn: make(chan struct{}, 1)}
		g.slots[key] = s
	}
	s.users++
	return s
}

func (g *Group[K, V]) leave(key K, s *slot[V], maxAge time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.users--
	if s.users == 0 && maxAge <= 0 && g.slots[key] == s {
		delete(g.slots, key)
	}
	for other, s := range g.slots {
		if len(g.slots) <= maxIdle {
			break
		}
		if s.users == 0 {
			delete(g.slots, other)
		}
	}
}
