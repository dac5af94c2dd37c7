package records

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Cursor carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Cursor(ctx context.Context) (string, error) {
	head, err := db.journal.Head(ctx)
	return cursorAt(head+1, 0), err
}

// cursorAt names a batch of the journal, and how many of its entries are behind the reader.
func cursorAt(batch int64, seen int) string { return fmt.Sprintf("%d.%d", batch, seen) }

// Watch gives yield each transition after a cursor, until yield returns false or there is an error.
func (db *DB) Watch(ctx context.Context, cursor string, yield func(model.Transition) bool) (err error) {
	var number int64
	var seen int
	if cursor == "" {
		number, err = db.journal.Oldest(ctx)
	} else if _, bad := fmt.Sscanf(cursor, "%d.%d", &number, &seen); bad != nil || number < 1 || seen < 0 || cursor != cursorAt(number, seen) {
		err = fmt.Errorf("%.40q is not a cursor", cursor)
	}
	for ; err == nil; number, seen = number+1, 0 {
		var entries journalEntries
		if entries, err = db.awaitBatch(ctx, number); err != nil {
			break
		}
		for i := seen; i < len(entries); i++ {
			t := entries[i].Value
			t.ID, t.Cursor = entries[i].ID, cursorAt(number, i+1)
			if i == len(entries)-1 {
				t.Cursor = cursorAt(number+1, 0) // which stays good when this batch is pruned
			}
			if !yield(t) {
				return nil
			}
		}
	}
	return err
}

func (db *DB) awaitBatch(ctx context.Context, number int64) (journalEntries, error) {
	batch, err := db.journal.Read(ctx, number)
	if !errors.Is(err, state.ErrNotFound) {
		return batch.Entries, err
	}
	// A batch that is missing although the head has reached it was pruned.
	head, err := db.journal.Head(ctx)
	for err == nil && head < number {
		if err = async.Pause(ctx); err == nil {
			head, err = db.lookFor(ctx, number)
		}
	}
	if err == nil {
		batch, err = db.journal.Read(ctx, number)
	}
	if errors.Is(err, state.ErrNotFound) {
		return nil, model.ErrCursorExpired
	}
	return batch.Entries, err
}

// quietInterval is how often the journal is asked for its next batch while the feed has no news.
const quietInterval = 5 * time.Second

// lookFor returns the newest batch that is known of. Nearly every transition is followed by a note in
// the feed, so it asks the store often just after one, and less and less often from then on.
func (db *DB) lookFor(ctx context.Context, number int64) (head int64, err error) {
	if head = db.journal.Known(); head >= number {
		return head, nil
	}
	if err := db.feed.read(ctx, feedLag); err != nil {
		return 0, err
	}
	_, err = db.awaited.Do(ctx, number, min(db.feed.quietFor()/2, quietInterval), func() (bool, error) {
		_, err := db.journal.Poll(ctx, number)
		if errors.Is(err, state.ErrNotFound) {
			return false, nil
		}
		return err == nil, err
	})
	return db.journal.Known(), err
}

// Listen carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Listen(l model.Listener) (stop func()) {
	db.listeners.set.Store(&l, nil)
	return func() { db.listeners.set.Delete(&l) }
}

type listeners struct{ set sync.Map }

func (ls *listeners) changed(ref model.Ref) {
	for key := range ls.set.Range {
		if l := key.(*model.Listener); l.Changed != nil {
			l.Changed(ref)
		}
	}
}

func (ls *listeners) happened(t model.Transition) {
	for key := range ls.set.Range {
		if l := key.(*model.Listener); l.Happened != nil {
			l.Happened(t)
		}
	}
}
