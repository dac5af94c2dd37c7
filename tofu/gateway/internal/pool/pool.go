// Package pool keeps one configured provider process for each namespace.
//
// A process starts on demand. One that is old, crashed or has outdated credentials
// takes no new work, and ends when the work that it has is done.
package pool

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

// ErrFull means that no process, or no turn at one, came free in time.
var ErrFull = errors.New("the provider is busy")

const maxWait = 30 * time.Second

// Options configure a Pool. All are required.
type Options struct {
	// Start runs a process that is not yet configured.
	Start func(context.Context) (*tofu.Provider, error)
	// Settings returns a namespace's configuration. After an error that wraps
	// [ErrUnreachable], a running process stays as it is.
	Settings func(ctx context.Context, namespace string) (Settings, error)
	// Event hears "started", "failed", and the reason for each stop.
	Event func(string)

	Shared                              bool // one process serves all namespaces
	Parallelism, MaxProcesses, MaxCalls int
	Refresh, Idle, MaxAge               time.Duration
}

// ErrUnreachable marks a failure of [Options.Settings] that says nothing about the namespace.
var ErrUnreachable = errors.New("the credentials cannot be fetched")

// Settings are a provider's configuration, and the texts in it that must not be shown.
type Settings struct {
	Config  cty.Value
	Secrets []string
}

// A Pool is safe for concurrent use.
type Pool struct {
	o    Options
	stop chan struct{}

	mu      sync.Mutex
	slots   map[string]*slot
	live    map[*process]bool // starting, current and draining
	changed chan struct{}     // closed and replaced when room may have come free
	closed  bool
}

// A slot is one namespace. It exists while it has users or a process.
type slot struct {
	name    string
	turns   chan struct{} // bounds the calls at once
	gate    chan struct{} // held to fetch settings and to start
	users   int
	current *process
}

type process struct {
	slot          *slot
	provider      *tofu.Provider // nil while it starts
	settings      Settings
	checked, used time.Time
	leases, stuck int
	reason        string // why it is retired, if it is
	ending        bool
}

// New starts no process. Close the pool when done.
func New(o Options) *Pool {
	p := &Pool{o: o, stop: make(chan struct{}), slots: map[string]*slot{}, live: map[*process]bool{}, changed: make(chan struct{})}
	go p.reap()
	return p
}

func (p *Pool) reap() {
	ticker := time.NewTicker(max(min(p.o.Idle/4, 5*time.Second), time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for _, s := range p.slots {
			if c := p.usable(s); c != nil && s.users == 0 && time.Since(c.used) > p.o.Idle {
				p.retire(c, "idle")
			}
		}
		p.mu.Unlock()
	}
}

// usable returns a slot's process, unless it has to be retired. The caller holds mu.
func (p *Pool) usable(s *slot) *process {
	c := s.current
	if c == nil {
		return nil
	}
	switch stats := c.provider.Stats(); {
	case c.provider.Err() != nil:
		p.retire(c, "crashed")
	case time.Since(stats.Started) > p.o.MaxAge && !c.used.IsZero():
		p.retire(c, "max_age")
	case stats.Calls > int64(p.o.MaxCalls) && !c.used.IsZero():
		p.retire(c, "max_calls")
	}
	return s.current
}

// retire keeps new work from c, and ends it once it has none that can finish. The caller holds mu.
func (p *Pool) retire(c *process, reason string) {
	if c.reason == "" {
		c.reason = reason
	}
	if c.slot.current == c {
		c.slot.current = nil
		p.forget(c.slot)
	}
	if c.leases == c.stuck {
		p.end(c)
	}
}

// end interrupts whatever c still does, and allows it a moment to report. The caller holds mu.
func (p *Pool) end(c *process) {
	if c.ending {
		return
	}
	c.ending = true
	reason, busy := c.reason, c.leases > 0
	go func() {
		if busy {
			now, cancel := context.WithCancel(context.Background())
			cancel()
			_ = c.provider.Shutdown(now) // it only repeats the context's error
		}
		_ = c.provider.Close()
		p.o.Event(reason)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.live, c)
		p.announce()
	}()
}

func (p *Pool) forget(s *slot) {
	if s.users == 0 && s.current == nil && p.slots[s.name] == s {
		delete(p.slots, s.name)
	}
}

func (p *Pool) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// Close interrupts what is in progress, and returns once every process is gone.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.stop)
		p.announce()
	}
	for len(p.live) > 0 {
		for c := range p.live {
			if c.provider != nil {
				p.retire(c, "shutdown")
				p.end(c)
			}
		}
		changed := p.changed
		p.mu.Unlock()
		<-changed
		p.mu.Lock()
	}
}

// Process describes a running process.
type Process struct {
	Namespace string    `json:"namespace,omitempty"` // empty for a shared one
	PID       int       `json:"pid"`
	Started   time.Time `json:"started"`
	Calls     int64     `json:"calls"`
	InFlight  int       `json:"inFlight"`
	Draining  bool      `json:"draining"`
}

// Processes returns those that run, by namespace.
func (p *Pool) Processes() []Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := []Process{}
	for c := range p.live {
		if c.provider != nil && c.provider.Err() == nil {
			stats := c.provider.Stats()
			all = append(all, Process{c.slot.name, stats.PID, stats.Started, stats.Calls, c.leases, c.reason != ""})
		}
	}
	slices.SortFunc(all, func(a, b Process) int { return strings.Compare(a.Namespace, b.Namespace) })
	return all
}
