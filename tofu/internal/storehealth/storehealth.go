// Package storehealth tells whether a long-lived process can still use its store.
package storehealth

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	// The store is asked this often, and sooner when somebody wants to know.
	healthInterval, healthSoonest = 10 * time.Second, time.Second
	healthTimeout                 = 10 * time.Second
	// healthKey is never written. To read a blob that is missing, a store makes sure that it
	// is itself still there, and under a key that this process has.
	healthKey = "health"
)

// Health says whether a long-lived process can still use its store.
type Health struct {
	store  *state.Store
	logger *slog.Logger
	wanted chan struct{}

	mu      sync.Mutex
	verdict error
}

// New takes a store that has just been opened for healthy, until [Health.Watch] finds otherwise.
func New(store *state.Store, logger *slog.Logger) *Health {
	return &Health{store: store, logger: logger, wanted: make(chan struct{}, 1)}
}

// Err returns why the store could not be used when it was last asked, or nil. Anyone may call it
// and read its text: it does not wait for the store, and leaves the store's own words to the log.
func (h *Health) Err() error {
	select {
	case h.wanted <- struct{}{}:
	default:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.verdict
}

// Watch asks the store until ctx ends.
func (h *Health) Watch(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(healthInterval):
		case <-h.wanted:
		case <-ctx.Done():
			return
		}
		h.ask(ctx)
		select {
		case <-time.After(healthSoonest):
		case <-ctx.Done():
		}
	}
}

func (h *Health) ask(ctx context.Context) {
	attempt, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	r, err := h.store.OpenBlob(attempt, healthKey)
	if err == nil {
		r.Close()
	}
	var verdict error
	switch {
	case ctx.Err() != nil:
		return
	case errors.Is(err, state.ErrWrongKey):
		verdict = errors.New("the store was rekeyed, and this process cannot open the new key; start it again with that key")
	case err != nil && !errors.Is(err, state.ErrNotFound):
		verdict = errors.New("the store cannot be read; the log says why")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if verdict != nil && h.verdict == nil {
		h.logger.Error("this process is not ready", "error", err)
	}
	h.verdict = verdict
}
