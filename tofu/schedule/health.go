package schedule

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
)

const (
	checkInterval = 2 * time.Second
	checkTimeout  = 10 * time.Second
)

// health is the outcome of the latest check of a broker.
type health struct {
	mu      sync.Mutex
	checked bool
	fault   error
}

func (h *health) err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.checked {
		return errors.New("the connection to Temporal is not made yet")
	}
	return h.fault
}

// watch checks until ctx ends, and logs each turn for better or worse.
func (h *health) watch(ctx context.Context, b Broker, logger *slog.Logger) {
	for {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		err := b.Check(attempt)
		cancel()
		if ctx.Err() != nil {
			return
		}
		h.mu.Lock()
		turned := !h.checked || (err == nil) != (h.fault == nil)
		h.checked, h.fault = true, err
		h.mu.Unlock()
		if turned && err != nil {
			logger.Error("no run starts until Temporal answers", "error", err, "cause", errors.Unwrap(err))
		} else if turned {
			logger.Info("connected to Temporal")
		}
		if sleep.For(ctx, checkInterval) != nil {
			return
		}
	}
}
