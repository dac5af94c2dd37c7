package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/internal/bookmark"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// standBy is how often a sender looks whether a bookmark has been left to it.
const standBy = 5 * time.Second

// errNoReceiver ends a follower, and makes its bookmark forget how far it had got.
var errNoReceiver = errors.New("there is nobody to tell")

// follower takes the transitions from a bookmark on, in one process at a time.
type follower struct {
	engine *workspace.Engine
	logger *slog.Logger
	name   string
	// backlog bounds the deliveries that are pending. The rest wait in the store.
	backlog int
	// send puts a delivery in pending for each transition after the cursor, and does its work in the group.
	send func(ctx context.Context, group *errgroup.Group, cursor string, pending chan<- delivery) error
}

// run starts at first, unless the store has a cursor.
func (f follower) run(ctx context.Context, first string) {
	for going := true; going; going = sleep.For(ctx, standBy) == nil {
		err := f.lead(ctx, first)
		if errors.Is(err, errNoReceiver) {
			return
		} else if !errors.Is(err, state.ErrConflict) && ctx.Err() == nil {
			f.logger.Warn("webhooks are held up", "error", err)
		}
	}
}

// lead delivers for as long as no other process does, which is [state.ErrConflict].
func (f follower) lead(ctx context.Context, first string) error {
	place, err := bookmark.Take(ctx, f.engine, "webhooks/"+f.name, first)
	if err != nil {
		return err
	}
	defer place.Release(ctx)
	pending, from := make(chan delivery, f.backlog), place.Cursor
	group, following := errgroup.WithContext(ctx)
	group.Go(func() error { return f.send(following, group, from, pending) })
	group.Go(func() error { return advance(following, pending, place) })
	switch err = group.Wait(); {
	case errors.Is(err, errNoReceiver):
		place.Cursor = ""
	case errors.Is(err, workspace.ErrCursorExpired):
		if now, err := f.engine.Cursor(ctx); err == nil {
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

func (d delivery) join(ctx context.Context, pending chan<- delivery) error {
	select {
	case pending <- d:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// advance moves the bookmark to where every delivery has ended, and keeps its lease.
func advance(ctx context.Context, pending <-chan delivery, place *bookmark.Bookmark) (err error) {
	renew := time.NewTicker(place.Lease / 3)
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
			place.Cursor, oldest = cmp.Or(oldest.cursor, place.Cursor), delivery{}
			if len(pending) > 0 { // so that what has ended behind it is not sent again after a crash
				oldest = skipEnded(<-pending, pending, place)
			}
			err = place.Save(ctx)
		case <-renew.C:
			err = place.Save(ctx)
		case <-ctx.Done():
			skipEnded(oldest, pending, place) // so that a clean stop repeats none
			err = ctx.Err()
		}
	}
	return err
}

// skipEnded moves the bookmark past the deliveries that have ended by now, and returns the first that has not.
func skipEnded(oldest delivery, pending <-chan delivery, place *bookmark.Bookmark) delivery {
	for d := oldest; ; d = <-pending {
		if d.done != nil {
			select {
			case <-d.done:
			default:
				return d
			}
		}
		place.Cursor = cmp.Or(d.cursor, place.Cursor)
		if len(pending) == 0 {
			return delivery{}
		}
	}
}
