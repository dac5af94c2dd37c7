package workspace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

var (
	errCancelled = errors.New("cancelled")
	errTimeout   = errors.New("it reached its timeout")
)

// cancelInterval is how often a run looks for a request to cancel it.
const cancelInterval = 2 * pollInterval

// supervise returns a context that also ends when the lock is lost, the timeout passes or
// somebody cancels the run.
func (r *run) supervise(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if timeout := r.spec.Timeout; timeout > 0 {
		r.deadline = &deadline{left: time.Duration(timeout), expire: func() { cancel(fmt.Errorf("%w of %s", errTimeout, timeout)) }}
		r.deadline.resume()
	}
	h, done := r.hold, make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(cancelInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if i, _ := load[intent](ctx, h.store, workspaceRef(h.key)); i != nil && i.Cancel != nil && i.Cancel.Run == h.id {
					cancel(fmt.Errorf("%w by %s", errCancelled, i.Cancel.By))
				}
			}
		}
	}()
	unwatch := context.AfterFunc(h.leased, func() { cancel(context.Cause(h.leased)) })
	return ctx, func() {
		unwatch()
		r.deadline.pause()
		cancel(nil)
		<-done
	}
}

// interruption words the cause, and sets when the run is tried again: after the backoff
// for a timeout, at once for a shutdown, and never by itself if a person cancelled it.
func (r *run) interruption(cause error) string {
	switch {
	case errors.Is(cause, errTimeout):
	case errors.Is(cause, errCancelled) && r.inStep() && !r.applied:
		r.ledger.backoff = backoff{}
	case errors.Is(cause, errCancelled):
		r.ledger.RetryAt = time.Time{}
	case r.inStep() && !r.applied:
		r.ledger.backoff = backoff{}
	default:
		r.ledger.RetryAt = r.view.now()
	}
	if errors.Is(cause, context.Canceled) {
		return fmt.Sprintf("stopped while %s", r.phase)
	}
	return fmt.Sprintf("stopped while %s: %v", r.phase, cause)
}

// deadline is a timeout that does not count the time that a person takes to answer.
// A nil deadline never expires.
type deadline struct {
	left   time.Duration
	expire func()
	since  time.Time
	timer  *time.Timer
}

func (d *deadline) resume() {
	if d != nil {
		d.since, d.timer = time.Now(), time.AfterFunc(d.left, d.expire)
	}
}

func (d *deadline) pause() {
	if d != nil && d.timer.Stop() {
		d.left -= time.Since(d.since)
	}
}

// Cancel stops the Workspace's run gracefully, on whichever machine it is, and returns once
// it has stopped. With no run in progress it is [ErrRefused].
func (e *Engine) Cancel(ctx context.Context, key manifest.Key, caller Caller) error {
	run, err := e.running(ctx, key)
	if err != nil {
		return err
	}
	if run == nil {
		if _, err := e.Get(ctx, key); err != nil {
			return err
		}
		return refused("workspace %s has no run in progress", key.Name)
	}
	err = e.amend(ctx, key, caller.Name, func(i *intent) { i.Cancel = &cancellation{Run: run.ID, By: caller.Name} })
	for id := run.ID; err == nil && run != nil && run.ID == id; {
		if err = pause(ctx); err == nil {
			run, err = e.running(ctx, key)
		}
	}
	return err
}

// Unlock breaks the lock with that ID, and no other. A run that held it stops, and can no
// longer write.
func (e *Engine) Unlock(ctx context.Context, key manifest.Key, lockID string) error {
	record, err := getRecord(ctx, e.store, stateRecord(key))
	switch {
	case err != nil:
		return err
	case record == nil || record.Lock == nil:
		return refused("workspace %s is not locked", key.Name)
	case record.Lock.ID != lockID:
		return &failure{&state.LockedError{Holder: *record.Lock},
			fmt.Sprintf("workspace %s: its lock is %q, held by %q, not %q", key.Name, record.Lock.ID, record.Lock.Who, lockID)}
	}
	return e.store.Break(ctx, stateRecord(key), lockID)
}

// Suspend keeps any new run of the Workspace from starting, until [Engine.Resume].
// Storing its manifest again does not lift it.
func (e *Engine) Suspend(ctx context.Context, key manifest.Key, reason string, caller Caller) error {
	return e.amend(ctx, key, caller.Name, func(i *intent) {
		i.Suspended = &manifest.Decision{By: caller.Name, Time: e.now(), Reason: reason}
	})
}

// Resume lifts [Engine.Suspend]. It leaves the manifest's own suspend alone.
func (e *Engine) Resume(ctx context.Context, key manifest.Key) error {
	return e.amend(ctx, key, "", func(i *intent) { i.Suspended = nil })
}
