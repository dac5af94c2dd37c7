package records

import (
	"context"
	"errors"
	"fmt"
	"sync"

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
	for err == nil {
		batch, err = db.journal.Read(ctx, number)
		switch {
		case !errors.Is(err, state.ErrNotFound):
			return batch.Entries, err
		case number <= head:
			return nil, model.ErrCursorExpired
		}
		err = async.Pause(ctx)
	}
	return nil, err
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
