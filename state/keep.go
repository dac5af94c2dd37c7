package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// watchInterval is how often Keep looks whether a lock with no lease was broken.
const watchInterval = 10 * time.Second

// Keep renews the lease in the background until stop is called or the lock ends. It goes on
// after ctx is cancelled, because work that is stopping gracefully still needs its lock.
//
// The returned context ends with ctx, with stop, and, with a cause that is [ErrLockLost], when
// the lock is lost or could not be renewed before its lease ended. In that last case a
// write is still worth trying: it succeeds unless another has taken over.
//
// Keep measures time by the machine's clock, not by [Options.Now].
func (l *Lock) Keep(ctx context.Context) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	background, quit := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	wg.Go(func() { l.renewUntilEnd(background) })
	// A renewal can hang, so the lease is watched apart from it.
	wg.Go(func() {
		if err := l.watch(background); err != nil {
			cancel(err)
		}
	})
	return held, func() {
		quit()
		wg.Wait()
		cancel(nil)
	}
}

func (l *Lock) renewUntilEnd(ctx context.Context) {
	interval := l.holder.Lease / 3
	if l.holder.Lease == 0 {
		interval = watchInterval
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.ended.Done():
			return
		case <-time.After(max(interval-time.Since(*l.renewed.Load()), interval/4)):
		}
		attempt, cancel := context.WithTimeout(ctx, max(interval, time.Second))
		_ = l.Renew(attempt) // watch reports what comes of failures
		cancel()
	}
}

// watch returns why the lock can no longer be relied on, or nil if it was given up.
func (l *Lock) watch(ctx context.Context) error {
	for {
		var expiry <-chan time.Time
		if lease := l.holder.Lease; lease > 0 {
			left := lease - time.Since(*l.renewed.Load())
			if left <= 0 && l.ended.Err() == nil {
				return fmt.Errorf("%s: %w: it could not be renewed within its lease of %s", l.key, ErrLockLost, lease)
			}
			expiry = time.After(left)
		}
		select {
		case <-expiry:
		case <-ctx.Done():
			return nil
		case <-l.ended.Done():
			if err := context.Cause(l.ended); !errors.Is(err, errReleased) {
				return err
			}
			return nil
		}
	}
}
