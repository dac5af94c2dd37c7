// Package upkeep has one of a store's servers prune it every twelve hours.
//
// The store records when that was last done, so neither a restart nor a further replica
// changes how often it is.
package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	interval = 12 * time.Hour
	// retryAfter is how long a prune that has begun is left alone. By then it has failed, or its
	// server is gone. If it is merely slow, a second one does no harm.
	retryAfter = time.Hour
	lookEvery  = 10 * time.Minute

	recordKey = "upkeep/prune"
	partName  = "times"
)

// times is what the record holds.
type times struct {
	Begun    time.Time `json:"begun,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// due also takes a time far in the future for long ago, or one wrong clock would end all pruning.
func (t times) due(now time.Time) bool {
	return now.Sub(t.Finished).Abs() >= interval && now.Sub(t.Begun).Abs() >= retryAfter
}

// Run calls prune whenever it is due and this server is the first to see that, until ctx ends.
func Run(ctx context.Context, store *state.Store, prune func(context.Context) (removed int, err error), logger *slog.Logger) {
	for {
		if err := pruneIfDue(ctx, store, prune, logger); err != nil && ctx.Err() == nil {
			logger.Warn("the store was not pruned", "error", err)
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
	}
}

func pruneIfDue(ctx context.Context, store *state.Store, prune func(context.Context) (removed int, err error), logger *slog.Logger) error {
	last, version, err := read(ctx, store)
	if err != nil || !last.due(time.Now()) {
		return err
	}
	err = write(ctx, store, times{Begun: time.Now().UTC(), Finished: last.Finished}, &version)
	if errors.Is(err, state.ErrConflict) {
		return nil // another server was quicker
	} else if err != nil {
		return err
	}
	removed, err := prune(ctx)
	if err != nil {
		return err
	}
	if err := write(ctx, store, times{Finished: time.Now().UTC()}, nil); err != nil {
		return err
	}
	if err := store.Prune(ctx, recordKey, state.Retention{}); err != nil {
		return err
	}
	logger.Info("pruned the store", "removed", removed)
	return nil
}

func read(ctx context.Context, store *state.Store) (t times, version int64, err error) {
	record, err := store.Get(ctx, recordKey)
	if errors.Is(err, state.ErrNotFound) {
		return times{}, 0, nil
	} else if err != nil {
		return times{}, 0, err
	}
	data, err := record.Part(ctx, partName)
	if err == nil {
		err = json.Unmarshal(data, &t)
	}
	if err != nil {
		return times{}, 0, fmt.Errorf("reading %s: %w", recordKey, err)
	}
	return t, record.Version, nil
}

// write changes the record if it is at a version, or with none in any case.
func write(ctx context.Context, store *state.Store, t times, ifVersion *int64) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	_, err = store.Put(ctx, recordKey, state.Change{Parts: map[string][]byte{partName: data}, IfVersion: ifVersion})
	return err
}
