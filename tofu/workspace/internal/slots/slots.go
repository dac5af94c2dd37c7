// Package slots bounds the runs that an engine has in progress.
package slots

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Slots bounds the runs in progress, in all and for each namespace. Of those that wait, the one
// with the most work behind it goes first.
type Slots struct {
	Room fairshare.Slots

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

// Take waits for a slot. If that takes a while, it tells the caller behind what.
func (s *Slots) Take(ctx context.Context, a *deciding.Assessment, place deciding.Position) (free func(), err error) {
	t := &ticket{key: a.Key, maxRuns: a.Rules.MaxRuns, turn: make(chan struct{})}
	free = func() { s.leave(t) }
	if s.takeIfFree(t) {
		return free, nil
	}
	if place.Chain != nil { // it reads the store, so it is asked only now
		t.chain = place.Chain()
	}
	s.wait(t)
	for impatient := time.After(fairshare.Patience); ; {
		select {
		case <-t.turn:
			return free, nil
		case <-impatient:
			a.Request.Tell(model.Event{Key: a.Key, Phase: model.PhaseQueued, Message: s.behind(t)})
		case <-ctx.Done():
			free()
			return nil, context.Cause(ctx)
		}
	}
}

func (s *Slots) takeIfFree(t *ticket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.admits(t) {
		return false
	}
	s.running = append(s.running, t)
	return true
}

func (s *Slots) wait(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, t)
	s.hand()
}

// leave gives up a slot, or the wait for one.
func (s *Slots) leave(t *ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.waiting = dropTicket(s.running, t), dropTicket(s.waiting, t)
	s.hand()
}

// hand gives slots to as many of those that wait as may have one.
func (s *Slots) hand() {
	for t := s.next(); t != nil; t = s.next() {
		s.running, s.waiting = append(s.running, t), dropTicket(s.waiting, t)
		close(t.turn)
	}
}

// next returns the ticket whose turn it is, or nil. Where there are spare slots, the engine serves
// tenants, and one with no run is not kept waiting by the length of another's chains.
func (s *Slots) next() *ticket {
	var first, longest *ticket
	for _, t := range s.waiting {
		if !s.admits(t) {
			continue
		}
		if first == nil && s.Room.Spare > 0 && s.runsIn(t.key.Namespace) == 0 {
			first, longest = t, t
		}
		eligible := first == nil || t.key.Namespace == first.key.Namespace
		if eligible && (longest == nil || t.chain > longest.chain) {
			longest = t
		}
	}
	return longest
}

func (s *Slots) admits(t *ticket) bool {
	own := s.runsIn(t.key.Namespace)
	return s.Room.Admit(len(s.running), own) && !fairshare.AtMaxRuns(own, t.maxRuns)
}

func (s *Slots) runsIn(namespace string) (runs int) {
	for _, t := range s.running {
		if t.key.Namespace == namespace {
			runs++
		}
	}
	return runs
}

func (s *Slots) behind(t *ticket) string {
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
