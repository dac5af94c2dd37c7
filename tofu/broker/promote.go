package broker

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Trim ends the processes behind the proxies once their command has, and reports whether it
// has kept any for [Session.Promote].
//
// It keeps only that of a provider that takes no configuration. Any other may hold on to its
// first client, with the plan's endpoint and credentials, when it is configured again.
func (s *Session) Trim() (kept bool) {
	var keep []*process
	for _, x := range s.proxies {
		x.mu.Lock()
		spare, latest := x.spare, x.latest
		x.spare = nil
		x.mu.Unlock()
		if spare != nil {
			_, _ = spare.get() // once it has started, it is among those that end
		}
		if known := x.schema.Load(); known != nil && known.bare && x.configurations.Load() == 1 {
			x.kept, _ = latest.get()
			keep = append(keep, x.kept)
		}
	}
	s.mu.Lock()
	all := s.processes
	s.processes = slices.DeleteFunc(slices.Clone(all), func(p *process) bool { return !slices.Contains(keep, p) })
	s.mu.Unlock()
	_ = closeAll(slices.DeleteFunc(all, func(p *process) bool { return slices.Contains(keep, p) })) // their work is done
	return len(keep) > 0
}

// Promote makes a session of [Broker.Proxy] one of [Broker.Direct], for its last command. A
// provider gets the process that [Session.Trim] kept, or else a new one. One that has had several
// configurations is left to OpenTofu. ctx bounds the start alone.
func (s *Session) Promote(ctx context.Context) {
	s.direct = true
	var wg sync.WaitGroup
	for address, x := range s.proxies {
		wg.Go(func() {
			p, err := x.kept, error(nil)
			if x.configurations.Load() > 1 {
				err = errors.New("it has more than one configuration")
			} else if p == nil || p.ended() {
				p, err = s.start(ctx, x.program)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.attached, address)
			if err != nil {
				s.declined[address] = err
			} else {
				s.attached[address] = s.handOver(x, p)
			}
		})
	}
	wg.Wait()
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
