package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	// backlog bounds the deliveries that are pending for one receiver. The rest wait in the store.
	backlog = 1000
	// standBy is how often a sender looks whether a receiver has been left to it.
	standBy = 5 * time.Second
)

// receiver follows the transitions for one URL.
type receiver struct {
	*Sender
	engine *workspace.Engine
	url    *url.URL
	busy   chan struct{}
}

// run starts at first, unless the store has a cursor.
func (r *receiver) run(ctx context.Context, first string) {
	for going := true; going; going = sleep.For(ctx, standBy) == nil {
		err := r.lead(ctx, first)
		if !errors.Is(err, state.ErrConflict) && ctx.Err() == nil {
			r.options.Logger.Warn("webhooks are held up", "host", r.url.Host, "error", err)
		}
	}
}

// lead delivers for as long as no other process does, which is [state.ErrConflict].
func (r *receiver) lead(ctx context.Context, first string) error {
	place, err := takeBookmark(ctx, r.engine, r.url, first)
	if err != nil {
		return err
	}
	defer place.release(ctx)
	pending, from := make(chan delivery, backlog), place.Cursor
	group, following := errgroup.WithContext(ctx)
	group.Go(func() error { return r.send(following, group, from, pending) })
	group.Go(func() error { return advance(following, pending, place) })
	if err = group.Wait(); errors.Is(err, workspace.ErrCursorExpired) {
		if now, err := r.engine.Cursor(ctx); err == nil {
			place.Cursor = now
		}
		return errors.New("nothing was delivered for over a week, and what happened meanwhile is left out")
	}
	return err
}

// A delivery has ended, well or not, when done is closed. One that only moves the cursor has no done.
type delivery struct {
	cursor string
	done   chan struct{}
}

// send starts a delivery for each transition that is news to a receiver.
func (r *receiver) send(ctx context.Context, group *errgroup.Group, cursor string, pending chan<- delivery) error {
	for t, err := range r.engine.Watch(ctx, cursor) {
		if err != nil {
			return err
		}
		d := delivery{cursor: t.Cursor}
		if t.Type == workspace.WorkspaceFailed || t.Type == workspace.WorkspaceDrifted || t.Type == workspace.WorkspaceAwaitingApproval {
			d.done = make(chan struct{})
			group.Go(func() error { return r.tell(ctx, t, d.done) })
		}
		select {
		case pending <- d:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (r *receiver) tell(ctx context.Context, t workspace.Transition, done chan<- struct{}) error {
	event := Event{ID: t.ID, Type: t.Type, Timestamp: t.Time, Workspace: t.Object.Key, Reason: t.Reason, Message: t.Message, RunID: t.RunID, Plan: t.Plan}
	if ws, err := r.engine.Get(ctx, t.Object.Key); err == nil {
		event.Labels = ws.Metadata.Labels
	} else if !errors.Is(err, workspace.ErrNotFound) {
		return err
	}
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	if err = r.deliver(ctx, t.ID, body); err != nil && ctx.Err() != nil {
		return ctx.Err() // whoever leads next tries again
	}
	if err != nil {
		r.options.Logger.Error("a webhook was not delivered", "host", r.url.Host, "type", t.Type, "workspace", t.Object.Key, "error", err)
	}
	close(done)
	r.deliveries.WithLabelValues(strconv.FormatBool(err == nil)).Inc()
	return nil
}

// advance moves the bookmark to where every delivery has ended, and keeps its lease.
func advance(ctx context.Context, pending <-chan delivery, place *bookmark) (err error) {
	renew := time.NewTicker(place.lease / 3)
	defer renew.Stop()
	var oldest delivery // that has not ended, if it has a done
	for err == nil {
		next := pending
		if oldest.done != nil {
			next = nil
		}
		select {
		case oldest = <-next:
			if oldest.done == nil {
				place.Cursor = oldest.cursor
			}
		case <-oldest.done:
			place.Cursor, oldest = oldest.cursor, delivery{}
			err = place.save(ctx, place.lease)
		case <-renew.C:
			err = place.save(ctx, place.lease)
		case <-ctx.Done():
			skipEnded(oldest, pending, place)
			err = ctx.Err()
		}
	}
	return err
}

// skipEnded moves the bookmark past the deliveries that have ended by now, so that a clean stop repeats none.
func skipEnded(oldest delivery, pending <-chan delivery, place *bookmark) {
	for d := oldest; ; d = <-pending {
		if d.done != nil {
			select {
			case <-d.done:
			default:
				return
			}
		}
		place.Cursor = cmp.Or(d.cursor, place.Cursor)
		if len(pending) == 0 {
			return
		}
	}
}
