package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

var (
	errCancelled = errors.New("cancelled")
	errTimeout   = errors.New("it reached its timeout")
)

const (
	// cancelInterval is how often a run asks the feed whether it may have been cancelled.
	cancelInterval = 2 * async.PollInterval
	// rereadInterval is how often it reads its own records whatever the feed says, since a note can be lost.
	rereadInterval = 15 * time.Second
)

// timeout is zero if there is none.
func (p *planner) timeout() time.Duration {
	return time.Duration(cmp.Or(p.Spec.Timeout, p.Rules.Timeout))
}

// supervise returns a context that also ends when the lock is lost, the timeout passes or
// somebody cancels the run.
func (r *run) supervise(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if timeout := r.timeout(); timeout > 0 {
		r.deadline = &deadline{left: timeout, expire: func() { cancel(fmt.Errorf("%w of %s", errTimeout, manifest.Duration(timeout))) }}
		r.deadline.resume()
	}
	h := r.heldLock
	changed, stopNoticing := h.db.Noticing(h.key)
	var read time.Time
	stop := async.Every(cancelInterval, func() {
		if read.IsZero() { // a run that is over sooner is not worth showing in other processes' views
			h.db.Mention(ctx, h.key)
		}
		if !changed(ctx) && time.Since(read) < rereadInterval {
			return
		}
		read = time.Now()
		// A renewal would notice a broken lock too, but only much later.
		if _, err := h.db.Store.Held(ctx, records.StateRecord(h.key), h.lock.Info().ID); errors.Is(err, state.ErrLockLost) {
			cancel(err)
		}
		if i, _ := h.db.LoadDesired(ctx, h.key); i != nil && i.Cancel != nil && i.Cancel.Run == h.id {
			cancel(fmt.Errorf("%w by %s", errCancelled, i.Cancel.By))
		}
	})
	unwatch := context.AfterFunc(h.leased, func() { cancel(context.Cause(h.leased)) })
	return ctx, func() {
		unwatch()
		r.deadline.pause()
		cancel(nil)
		stop()
		stopNoticing()
	}
}

// interruption words the cause, and sets when the run is tried again: after the backoff
// for a timeout, at once for a shutdown, and never by itself if a person cancelled it.
func (r *run) interruption(cause error) string {
	switch {
	case errors.Is(cause, errTimeout):
	case errors.Is(cause, errCancelled) && r.InStep() && !r.applied:
		r.Ledger.Backoff = records.Backoff{}
	case errors.Is(cause, errCancelled):
		r.Ledger.RetryAt = time.Time{}
	case r.InStep() && !r.applied:
		r.Ledger.Backoff = records.Backoff{}
	default:
		r.Ledger.RetryAt = r.db.Now()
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
