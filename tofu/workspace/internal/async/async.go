package async

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
)

// Width bounds the requests that one call has under way, enough to hide a bucket's latency.
const Width = 64

// Each calls do for all items at once, within the bound on readers, and returns their
// results in order.
func Each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Width)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// All is [Each] with no results.
func All[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	_, err := Each(ctx, items, func(ctx context.Context, item T) (struct{}, error) { return struct{}{}, do(ctx, item) })
	return err
}

const (
	// PollInterval paces all that waits on another process through the store.
	PollInterval = 500 * time.Millisecond
	// WriteTimeout bounds a write that must be tried even after its caller gave up.
	WriteTimeout = 5 * time.Minute
)

// Pause waits for one [PollInterval], or until ctx ends.
func Pause(ctx context.Context) error { return sleep.For(ctx, PollInterval) }

// Every calls do at an interval, until stop is called.
func Every(interval time.Duration, do func()) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				do()
			case <-quit:
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}
