// Package journal is an ordered log in a store, to which any number of processes add.
//
// The log is a series of numbered batches, each one blob. A batch is created only if its number is
// free, so the numbers have no gaps, and a reader finds the next batch in one request.
//
// A store commits one record at a time, so a change and its entry cannot be written together. The
// writer therefore commits an [Entry] inside the record that it changes, and then publishes it. If
// it dies in between, anyone who finds the entry in the record can publish it. An entry says where
// the log ended when it was made, so it is cheap to see whether that has been done: each entry is
// in the log exactly once.
package journal

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/state"
)

const (
	// countdown is what a batch's number is taken from for its name, so that the newest is listed first.
	countdown = 999_999_999_999_999
	// headTrusted is how long the end of the log is believed. It is far below any retention, so no
	// batch takes the number of one that was pruned.
	headTrusted = time.Minute
	// remembered bounds the batches whose IDs are kept in memory.
	remembered = 1000
)

// Entry is a value on its way into the log, or in it.
type Entry[T any] struct {
	// ID is empty for an entry that no record holds, and that is therefore published only once.
	ID string `json:"id"`
	// After is a batch that existed before the entry did.
	After int64 `json:"after"`
	Value T     `json:"value"`
}

// Batch is the entries that were added together.
type Batch[T any] struct {
	Number  int64      `json:"-"`
	Time    time.Time  `json:"time"`
	Entries []Entry[T] `json:"entries"`
}

// Log is one process's access to the log. It is safe for concurrent use.
type Log[T any] struct {
	store  *state.Store
	folder string
	now    func() time.Time
	mirror func(context.Context, Batch[T]) error

	// pruned is a number below which no batch is left.
	pruned atomic.Int64

	mu       sync.Mutex
	waiting  []*request[T]
	head     int64
	headTime time.Time

	// turn is held while a batch is added, and guards the rest.
	turn     sync.Mutex
	ids      map[int64][]string
	mirrored int64
}

type request[T any] struct {
	entries []Entry[T]
	done    bool
	err     error
}

// New makes no request. The folder ends with a slash. mirror, if not nil, is given each batch at least
// once, and succeeds for it before the next batch is added. It must do no harm when it is repeated.
func New[T any](store *state.Store, folder string, now func() time.Time, mirror func(context.Context, Batch[T]) error) *Log[T] {
	return &Log[T]{store: store, folder: folder, now: now, mirror: mirror, ids: map[int64][]string{}}
}

func (l *Log[T]) name(number int64) string {
	digits := fmt.Sprintf("%015d", countdown-number)
	return l.folder + digits[:9] + "/" + digits[9:12] + "/" + digits[12:]
}

// Head returns the number of the newest batch, or 0.
func (l *Log[T]) Head(ctx context.Context) (int64, error) {
	newest, err := l.store.Blobs(ctx, l.folder, "", 1)
	if err != nil {
		return 0, err
	}
	var head int64
	if len(newest) > 0 {
		left, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimPrefix(newest[0].Name, l.folder), "/", ""), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("%s is no part of the journal", newest[0].Name)
		}
		head = countdown - left
	}
	l.saw(head)
	return head, nil
}

func (l *Log[T]) saw(head int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head, l.headTime = max(l.head, head), l.now()
}

// Known returns the newest batch that this process has heard of, with no request.
func (l *Log[T]) Known() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.head
}

// recentHead is Head, but may lag.
func (l *Log[T]) recentHead(ctx context.Context) (int64, error) {
	l.mu.Lock()
	head, age := l.head, l.now().Sub(l.headTime)
	l.mu.Unlock()
	if age.Abs() < headTrusted {
		return head, nil
	}
	return l.Head(ctx)
}

// Prepare returns the entries for some values, to be committed and then published.
func (l *Log[T]) Prepare(ctx context.Context, values []T) ([]Entry[T], error) {
	head, err := l.recentHead(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry[T], len(values))
	for i, value := range values {
		entries[i] = Entry[T]{ID: strings.ToLower(rand.Text()), After: head, Value: value}
	}
	return entries, nil
}

// Publish adds those of the entries that the log lacks. Calls that arrive during a write share the
// next one, which has the context of one of them: so ctx should end only by a timeout.
func (l *Log[T]) Publish(ctx context.Context, entries []Entry[T]) error {
	if len(entries) == 0 {
		return nil
	}
	mine := &request[T]{entries: entries}
	l.mu.Lock()
	l.waiting = append(l.waiting, mine)
	l.mu.Unlock()

	l.turn.Lock()
	defer l.turn.Unlock()
	if mine.done {
		return mine.err
	}
	l.mu.Lock()
	requests := l.waiting
	l.waiting = nil
	l.mu.Unlock()
	var all []Entry[T]
	for _, r := range requests {
		all = append(all, r.entries...)
	}
	err := l.add(ctx, all)
	for _, r := range requests {
		r.done, r.err = true, err
	}
	return err
}

func (l *Log[T]) add(ctx context.Context, entries []Entry[T]) error {
	head, err := l.recentHead(ctx)
	for err == nil {
		for _, e := range entries {
			head = max(head, e.After)
		}
		if entries, err = l.unpublished(ctx, entries, head); err != nil || len(entries) == 0 {
			return err
		}
		if err = l.mirrorBatch(ctx, head); err != nil {
			return err
		}
		if err = l.create(ctx, Batch[T]{head + 1, l.now(), entries}); !errors.Is(err, state.ErrExists) {
			return err
		}
		head, err = l.Head(ctx)
	}
	return err
}

// unpublished returns the entries that are in no batch up to head.
func (l *Log[T]) unpublished(ctx context.Context, entries []Entry[T], head int64) (missing []Entry[T], err error) {
	asked := map[string]bool{}
	for _, e := range entries {
		if e.ID == "" {
			missing = append(missing, e)
			continue
		}
		found := asked[e.ID]
		asked[e.ID] = true
		for number := e.After + 1; !found && number <= head; number++ {
			ids, err := l.idsOf(ctx, number)
			if err != nil && !errors.Is(err, state.ErrNotFound) {
				return nil, err
			}
			// A batch is pruned only when all that is older has been published.
			found = err != nil || slices.Contains(ids, e.ID)
		}
		if !found {
			missing = append(missing, e)
		}
	}
	return missing, nil
}

func (l *Log[T]) idsOf(ctx context.Context, number int64) ([]string, error) {
	if ids, known := l.ids[number]; known {
		return ids, nil
	}
	batch, err := l.Read(ctx, number)
	if err != nil {
		return nil, err
	}
	return l.remember(batch), nil
}

func (l *Log[T]) remember(batch Batch[T]) (ids []string) {
	if len(l.ids) >= remembered {
		clear(l.ids)
	}
	for _, e := range batch.Entries {
		ids = append(ids, e.ID)
	}
	l.ids[batch.Number] = ids
	return ids
}

func (l *Log[T]) create(ctx context.Context, batch Batch[T]) error {
	data, err := json.Marshal(batch)
	if err != nil {
		return err
	}
	if err := l.store.PutBlob(ctx, l.name(batch.Number), bytes.NewReader(data)); err != nil {
		return err
	}
	l.saw(batch.Number)
	if l.mirror == nil {
		return nil
	}
	l.remember(batch)
	if err := l.mirror(ctx, batch); err != nil {
		return err
	}
	l.mirrored = batch.Number
	return nil
}

// mirrorBatch makes up for a writer that may have died between a batch and its mirror.
func (l *Log[T]) mirrorBatch(ctx context.Context, number int64) error {
	if number <= l.mirrored || l.mirror == nil {
		return nil
	}
	batch, err := l.Read(ctx, number)
	if err == nil {
		err = l.mirror(ctx, batch)
	}
	if err == nil {
		l.mirrored = number
	}
	return err
}

// MirrorHead makes sure that the newest batch has been mirrored.
func (l *Log[T]) MirrorHead(ctx context.Context) error {
	head, err := l.Head(ctx)
	if err != nil {
		return err
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	return l.mirrorBatch(ctx, head)
}

// Read returns a batch, or [state.ErrNotFound] for one that is pruned or is yet to come. A damaged
// batch reads as empty, so that it stops no writer; the store's check reports it.
func (l *Log[T]) Read(ctx context.Context, number int64) (Batch[T], error) {
	return l.read(ctx, number, l.store.OpenBlob)
}

// Poll is [Log.Read] for a batch that is probably yet to come, and then costs one read.
func (l *Log[T]) Poll(ctx context.Context, number int64) (Batch[T], error) {
	batch, err := l.read(ctx, number, l.store.PollBlob)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.head = max(l.head, number)
	}
	return batch, err
}

func (l *Log[T]) read(ctx context.Context, number int64, open func(context.Context, string) (io.ReadCloser, error)) (Batch[T], error) {
	batch := Batch[T]{Number: number}
	var data []byte
	r, err := open(ctx, l.name(number))
	if err == nil {
		defer r.Close()
		data, err = io.ReadAll(r)
	}
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged {
		return batch, nil
	} else if err != nil {
		return batch, err
	}
	return batch, json.Unmarshal(data, &batch)
}

// Oldest returns the number of the oldest batch that is kept, or 1 if there is none.
func (l *Log[T]) Oldest(ctx context.Context) (int64, error) {
	head, err := l.Head(ctx)
	if err != nil {
		return 1, err
	}
	return l.oldest(ctx, head)
}

func (l *Log[T]) oldest(ctx context.Context, high int64) (low int64, err error) {
	low = max(l.pruned.Load(), 1)
	for err == nil && low < high {
		middle := (low + high) / 2
		if _, err = l.Read(ctx, middle); errors.Is(err, state.ErrNotFound) {
			low, err = middle+1, nil
		} else {
			high = middle
		}
	}
	return low, err
}

// Prune removes the batches from before a time, oldest first, and never the newest. The caller
// must first have published every entry that a record holds.
func (l *Log[T]) Prune(ctx context.Context, before time.Time) (removed int, err error) {
	head, err := l.Head(ctx)
	if err != nil {
		return 0, err
	}
	number, err := l.oldest(ctx, head)
	defer func() { l.pruned.Store(min(number, head)) }()
	for ; err == nil && number < head; number++ {
		batch, err := l.Read(ctx, number)
		if errors.Is(err, state.ErrNotFound) { // another prune is ahead
			continue
		} else if err != nil || !batch.Time.Before(before) {
			return removed, err
		}
		if err := l.store.DeleteBlob(ctx, l.name(number)); err != nil {
			return removed, err
		}
		removed++
	}
	return removed, err
}
