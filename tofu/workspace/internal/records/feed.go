package records

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/journal"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

const (
	// feedKept is how long a note is kept.
	feedKept = 10 * time.Minute
	// feedRecent is how far back a reader with no cursor starts.
	feedRecent = 20 * time.Second
	// feedLag is how far behind the feed a view or a watcher may be. It is above a scheduler's
	// interval, so that beside a scheduler they make no request of their own.
	feedLag = 1500 * time.Millisecond
	// feedRemembered bounds the batches that are kept in memory.
	feedRemembered = 1000
)

// A note says that an object has changed. One that names no object says that any may have, or, if it
// is minor, that none has and those who follow a view should wake all the same.
type note struct {
	Ref model.Ref `json:"ref"`
	// Minor tells that it matters to views and to a run in progress, and not to schedulers.
	Minor bool `json:"minor,omitempty"`
}

// feed is a numbered log of notes. It is read once for all in a process that follow it, and to find
// that there is no news costs one read of the store.
type feed struct {
	log       *journal.Log[note]
	followers sync.Map // of *func(note)
	moved     atomic.Pointer[time.Time]
	heard     atomic.Int64

	turn    chan struct{} // guards the rest
	next    int64         // the first batch that is not read yet, or 0
	batches map[int64]journal.Batch[note]
	asked   time.Time
	listed  time.Time
	tidied  time.Time // by the engine's clock
}

func newFeed(db *DB) *feed {
	f := &feed{log: journal.New[note](db.Store, "changes/", db.Now, nil), turn: make(chan struct{}, 1), batches: map[int64]journal.Batch[note]{}}
	f.moved.Store(new(time.Now()))
	return f
}

// follow has hear called with each note of this process at once, and with each of any process when it
// is read. hear must not block.
func (f *feed) follow(hear func(note)) (stop func()) {
	f.followers.Store(&hear, nil)
	return func() { f.followers.Delete(&hear) }
}

func (f *feed) tell(n note) {
	if !n.Minor {
		f.heard.Add(1)
	}
	for hear := range f.followers.Range {
		(*hear.(*func(note)))(n)
	}
}

func (f *feed) quietFor() time.Duration { return time.Since(*f.moved.Load()) }

func (f *feed) lock(ctx context.Context) (unlock func(), err error) {
	select {
	case f.turn <- struct{}{}:
		return func() { <-f.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// read tells the followers what is new, unless that was done within lag.
func (f *feed) read(ctx context.Context, lag time.Duration) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if time.Since(f.asked) < lag {
		return nil
	}
	return f.advance(ctx)
}

func (f *feed) advance(ctx context.Context) error {
	began := time.Now()
	// A batch that was pruned looks like one that is yet to come, until a listing tells them apart.
	if began.Sub(f.listed) > feedKept/2 {
		head, err := f.log.Head(ctx)
		if err != nil {
			return err
		}
		f.listed = began
		if f.next == 0 || head-f.next > feedRemembered {
			f.skipTo(head)
		}
	}
	for {
		head := f.log.Known()
		batch, err := f.log.Poll(ctx, f.next)
		switch {
		case errors.Is(err, state.ErrNotFound) && f.next <= head:
			f.skipTo(head)
		case errors.Is(err, state.ErrNotFound):
			f.asked = began
			return nil
		case err != nil:
			return err
		default:
			f.batches[f.next] = batch
			delete(f.batches, f.next-feedRemembered)
			f.next++
			f.moved.Store(&began)
			for _, e := range batch.Entries {
				f.tell(e.Value)
			}
		}
	}
}

func (f *feed) skipTo(head int64) {
	f.next = head + 1
	clear(f.batches)
	f.tell(note{})
}

// Note tells schedulers and views that objects changed. It is a hint: their slow sweep finds what is lost.
func (db *DB) Note(ctx context.Context, refs ...model.Ref) {
	notes := make([]note, len(refs))
	for i, ref := range refs {
		notes[i].Ref = ref
		db.listeners.changed(ref)
	}
	db.addNotes(ctx, notes...)
}

// Touch carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Touch(ctx context.Context, key manifest.Key) { db.Note(ctx, WorkspaceRef(key)) }

// Mention tells views, and the Workspace's run, of a change that gives schedulers nothing to do.
func (db *DB) Mention(ctx context.Context, key manifest.Key) {
	db.addNotes(ctx, note{Ref: WorkspaceRef(key), Minor: true})
}

// WakeFollowers carries out the engine's method of that name, whose comment has the contract.
func (db *DB) WakeFollowers(ctx context.Context) { db.addNotes(ctx, note{Minor: true}) }

func (db *DB) addNotes(ctx context.Context, notes ...note) {
	entries := make([]journal.Entry[note], len(notes))
	for i, n := range notes {
		entries[i].Value = n
		db.feed.tell(n)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.Lease)
	defer cancel()
	if err := db.feed.log.Publish(ctx, entries); err != nil {
		db.Logger.Warn("a change is not in the feed", "error", err)
	}
}

// Heard counts the changes that this process has made or read of, less the minor ones.
func (db *DB) Heard() int64 {
	if db.feed == nil { // as for a view
		return 0
	}
	return db.feed.heard.Load()
}

// Noticing returns a function that reports whether a Workspace may have changed since its last call.
// Its first call says so in any case. All such functions together make about one read a second.
func (db *DB) Noticing(key manifest.Key) (changed func(context.Context) bool, stop func()) {
	var heard atomic.Bool
	heard.Store(true)
	stop = db.feed.follow(func(n note) {
		if n.Ref == WorkspaceRef(key) || n == (note{}) {
			heard.Store(true)
		}
	})
	return func(ctx context.Context) bool {
		err := db.feed.read(ctx, 900*time.Millisecond)
		return heard.Swap(false) || err != nil
	}, stop
}

// ReadFeed returns the objects that were noted since a cursor, and the next cursor. tidy lets a caller
// with no timer do its housekeeping: it is true a minute after a change, and otherwise every ten.
func (db *DB) ReadFeed(ctx context.Context, cursor string) (refs []model.Ref, next string, tidy bool, err error) {
	db.noteChecks(ctx)
	f := db.feed
	unlock, err := f.lock(ctx)
	if err != nil {
		return nil, cursor, false, err
	}
	defer unlock()
	if err := f.advance(ctx); err != nil {
		return nil, cursor, false, err
	}
	now := db.Now()
	first, _ := strconv.ParseInt(cursor, 10, 64) // what is no cursor is like none
	for number := f.next - 1; number >= max(first, 1); number-- {
		batch, known := f.batches[number]
		if !known {
			batch, err = f.log.Read(ctx, number)
		}
		if errors.Is(err, state.ErrNotFound) || err == nil && first == 0 && now.Sub(batch.Time) > feedRecent {
			break
		} else if err != nil {
			return nil, cursor, false, err
		}
		for _, e := range slices.Backward(batch.Entries) {
			if !e.Value.Minor {
				refs = append(refs, e.Value.Ref)
			}
		}
	}
	slices.Reverse(refs)

	if first == 0 {
		f.tidied = now
	}
	untidy := now.Sub(f.tidied).Abs()
	tidy = untidy >= feedKept || untidy >= time.Minute && f.quietFor() < untidy
	if tidy {
		f.tidied = now
	}
	return refs, strconv.FormatInt(f.next, 10), tidy, nil
}

// PruneFeed removes the old notes.
func (db *DB) PruneFeed(ctx context.Context) (removed int, err error) {
	return db.feed.log.Prune(ctx, db.Now().Add(-feedKept))
}
