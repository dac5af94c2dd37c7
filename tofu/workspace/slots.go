package workspace

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// slots bounds the runs in progress, in all and for each namespace. Of those that wait, the one
// with the most work behind it goes first.
type slots struct {
	room fairshare.Slots

	mu      sync.Mutex
	running []*ticket
	waiting []*ticket // in the order in which they came
}

// A ticket is one run's claim to a slot.
type ticket struct {
	key     manifest.Key
	maxRuns int
	chain   time.Duration
	turn    chan struct{} // closed when it has its slot
}

// takeSlot waits for a slot. If that takes a while, it tells the caller behind what.
func (e *Engine) takeSlot(ctx context.Context, a *assessment, place position) (free func(), err error) {
	s := &e.slots
	t := &ticket{key: a.key, maxRuns: a.rules.MaxRuns, turn: make(chan struct{})}
	free = func() { s.leave(t) }
	if s.takeIfFree(t) {
		return free, nil
	}
	if place.chain != nil { // it reads the store, so it is asked only now
		t.chain = place.chain()
	}
	s.wait(t)
	for impatient := time.After(fairshare.Patience); ; {
		select {
		case <-t.turn:
			return free, nil
		case <-impatient:
			a.request.tell(Event{Key: a.key, Phase: PhaseQueued, Message: s.behind(t)})
		case <-ctx.Done():
			free()
			return nil, context.Cause(ctx)
		}
	}
}

func (s *slots) takeIfFree(t *ticket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.admits(t) {
		return false
	}
	s.running = append(s.running, t)
	return true
}

func (s *slots) wait(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, t)
	s.hand()
}

// leave gives up a slot, or the wait for one.
func (s *slots) leave(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.waiting = dropTicket(s.running, t), dropTicket(s.waiting, t)
	s.hand()
}

// hand gives slots to as many of those that wait as may have one.
func (s *slots) hand() {
	for t := s.next(); t != nil; t = s.next() {
		s.running, s.waiting = append(s.running, t), dropTicket(s.waiting, t)
		close(t.turn)
	}
}

// next returns the ticket whose turn it is, or nil. Where there are spare slots, the engine serves
// tenants, and one with no run is not kept waiting by the length of another's chains.
func (s *slots) next() *ticket {
	var first, longest *ticket
	for _, t := range s.waiting {
		if !s.admits(t) {
			continue
		}
		if first == nil && s.room.Spare > 0 && s.runsIn(t.key.Namespace) == 0 {
			first, longest = t, t
		}
		eligible := first == nil || t.key.Namespace == first.key.Namespace
		if eligible && (longest == nil || t.chain > longest.chain) {
			longest = t
		}
	}
	return longest
}

func (s *slots) admits(t *ticket) bool {
	own := s.runsIn(t.key.Namespace)
	return s.room.Admit(len(s.running), own) && !fairshare.AtMaxRuns(own, t.maxRuns)
}

func (s *slots) runsIn(namespace string) (runs int) {
	for _, t := range s.running {
		if t.key.Namespace == namespace {
			runs++
		}
	}
	return runs
}

func (s *slots) behind(t *ticket) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ahead []manifest.Key
	for _, other := range s.running {
		if other != t {
			ahead = append(ahead, other.key)
		}
	}
	return fairshare.Behind(t.key.Namespace, t.maxRuns, ahead)
}

func dropTicket(tickets []*ticket, t *ticket) []*ticket {
	return slices.DeleteFunc(tickets, func(other *ticket) bool { return other == t })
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
