package server

import (
	"cmp"
	"maps"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits bound what clients can take. Zero values have the defaults.
type Limits struct {
	// Rate is the requests a second of one identity, which may send twice that at once. The default is 1,000.
	Rate int
	// InFlight is the requests that one identity may have open. The default is 256.
	InFlight int
	// Connections is those of all clients together. The default is 4,096.
	Connections int
	// Patience is how long a client may send or accept nothing. The default is 20 seconds.
	Patience time.Duration
}

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.Rate, 1000), cmp.Or(l.InFlight, 256), cmp.Or(l.Connections, 4096), cmp.Or(l.Patience, 20*time.Second)}
}

const (
	// refusalRate and refusalBurst bound the 401s of an address and the 403s of an identity.
	refusalRate, refusalBurst = 5, 200
	// maxCallers is when those that are at rest are forgotten.
	maxCallers = 10_000
)

// callers keeps count of each identity, and of each address that has shown none.
type callers struct {
	limits Limits
	mu     sync.Mutex
	usage  map[string]*usage
}

type usage struct {
	requests, refusals *rate.Limiter
	inFlight           int
}

func (c *callers) of(name string) *usage {
	if c.usage[name] == nil {
		if c.usage == nil {
			c.usage = map[string]*usage{}
		} else if len(c.usage) >= maxCallers {
			maps.DeleteFunc(c.usage, func(_ string, u *usage) bool { return u.inFlight == 0 })
		}
		c.usage[name] = &usage{requests: rate.NewLimiter(rate.Limit(c.limits.Rate), 2*c.limits.Rate), refusals: rate.NewLimiter(refusalRate, refusalBurst)}
	}
	return c.usage[name]
}

func (c *callers) enter(name string) (leave func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := c.of(name)
	if u.inFlight >= c.limits.InFlight {
		return nil, tooMany("%s has %d requests open already", name, u.inFlight)
	}
	if !u.requests.Allow() {
		return nil, tooMany("%s may send %d requests a second", name, c.limits.Rate)
	}
	u.inFlight++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		u.inFlight--
	}, nil
}

// mayFail counts a refusal. It never bars a request that is allowed, so that one client's
// bad token cannot shut out the others behind the same proxy.
func (c *callers) mayFail(call *call) bool {
	address, _, _ := net.SplitHostPort(call.r.RemoteAddr)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.of(cmp.Or(call.who.Name, address)).refusals.Allow()
}
