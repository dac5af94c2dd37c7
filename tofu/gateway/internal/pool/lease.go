package pool

import (
	"context"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/tofu"
)

// A Lease is a turn at a process, which runs at least until the lease is released or abandoned.
type Lease struct {
	Provider *tofu.Provider
	Secrets  []string

	pool                *Pool
	process             *process
	released, abandoned bool
}

// A StartError says that a process could not be started or configured.
type StartError struct {
	Err     error
	Secrets []string // which Err may quote
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Acquire waits up to 30 seconds for a turn at a namespace's process, which it starts if need be.
func (p *Pool) Acquire(ctx context.Context, namespace string) (_ *Lease, err error) {
	if p.o.Shared {
		namespace = ""
	}
	p.mu.Lock()
	s := p.slots[namespace]
	if s == nil {
		s = &slot{name: namespace, turns: make(chan struct{}, p.o.Parallelism), gate: make(chan struct{}, 1)}
		p.slots[namespace] = s
	}
	s.users++
	p.mu.Unlock()

	waiting, cancel := context.WithTimeoutCause(ctx, maxWait, ErrFull)
	defer cancel()
	// The turn comes first, so that no request waits in line for a process that then dies.
	if err = take(waiting, s.turns); err == nil {
		var c *process
		if c, err = p.pick(ctx, waiting, s); err == nil {
			return &Lease{Provider: c.provider, Secrets: c.settings.Secrets, pool: p, process: c}, nil
		}
		<-s.turns
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leave(s)
	return nil, err
}

func take(ctx context.Context, from chan struct{}) error {
	select {
	case from <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Pool) leave(s *slot) {
	s.users--
	if s.users == 0 {
		p.forget(s)
		p.announce()
	}
}

func (p *Pool) pick(ctx, waiting context.Context, s *slot) (*process, error) {
	c, due := p.join(s)
	if due && p.outdated(ctx, c) {
		p.mu.Lock()
		p.drop(c)
		p.mu.Unlock()
	} else if c != nil {
		return c, nil
	}
	if err := take(waiting, s.gate); err != nil {
		return nil, err
	}
	defer func() { <-s.gate }()
	if c, _ := p.join(s); c != nil {
		return c, nil
	}
	c, err := p.start(ctx, waiting, s)
	if err != nil {
		p.o.Event("failed")
	}
	return c, err
}

// join leases the slot's process, if any. It tells one caller in each interval to check the settings.
func (p *Pool) join(s *slot) (c *process, due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c = p.usable(s)
	if c == nil {
		return nil, false
	}
	c.leases++
	due = time.Since(c.checked) > p.o.Refresh
	if due {
		c.checked = time.Now()
	}
	return c, due
}

func (p *Pool) drop(c *process) {
	c.leases--
	c.used = time.Now()
	if c.reason != "" {
		p.retire(c, c.reason)
	}
}

// outdated retires c if its settings have changed or were withdrawn.
func (p *Pool) outdated(ctx context.Context, c *process) bool {
	now, err := p.o.Settings(ctx, c.slot.name)
	if errors.Is(err, ErrUnreachable) || err == nil && now.Config.RawEquals(c.settings.Config) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(c, "credentials")
	return true
}

func (p *Pool) start(ctx, waiting context.Context, s *slot) (*process, error) {
	settings, err := p.o.Settings(ctx, s.name)
	if err != nil {
		return nil, err
	}
	c := &process{slot: s, settings: settings, checked: time.Now(), leases: 1}
	if err := p.reserve(waiting, c); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	provider, err := p.o.Start(ctx)
	if err == nil {
		if err = provider.Configure(ctx, settings.Config); err != nil {
			_ = provider.Close()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.announce()
	if err != nil {
		delete(p.live, c)
		return nil, &StartError{Err: err, Secrets: settings.Secrets}
	}
	c.provider, s.current = provider, c
	p.o.Event("started")
	return c, nil
}

// reserve makes room for c by ending the process that has been idle for longest.
func (p *Pool) reserve(ctx context.Context, c *process) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.live) >= p.o.MaxProcesses && !p.closed {
		var oldest *process
		ending := false
		for other := range p.live {
			ending = ending || other.ending
			if other.slot.users == 0 && other.reason == "" && (oldest == nil || other.used.Before(oldest.used)) {
				oldest = other
			}
		}
		if oldest != nil && !ending {
			p.retire(oldest, "evicted")
		}
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		p.mu.Lock()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if p.closed {
		return tofu.ErrClosed
	}
	p.live[c] = true
	return nil
}

// Outdated fetches the settings now, and reports whether the next lease will have others.
func (l *Lease) Outdated(ctx context.Context) bool { return l.pool.outdated(ctx, l.process) }

// Abandon gives up on a call that cannot be cancelled. The process takes no new work,
// and is interrupted once its other calls are done. Release the lease when the call returns.
func (l *Lease) Abandon() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if !l.released && !l.abandoned {
		l.abandoned = true
		l.process.stuck++
		l.pool.retire(l.process, "timeout")
	}
}

// Release ends the turn. Call it once.
func (l *Lease) Release() {
	p, c := l.pool, l.process
	<-c.slot.turns
	p.mu.Lock()
	defer p.mu.Unlock()
	l.released = true
	if l.abandoned {
		c.stuck--
	}
	p.drop(c)
	p.leave(c.slot)
}
