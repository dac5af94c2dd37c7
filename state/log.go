package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxAttempts = 200 // against other writers
	maxFaults   = 3   // against a failing backend
	// settleTime is how long a write that is under way may go on after its context ends,
	// so that an interrupt does not leave its caller guessing.
	settleTime = 5 * time.Second
)

// head returns a record's newest entry, or entry 0 if it has none.
func (s *Store) head(ctx context.Context, key string) (*entry, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	var read *entry
	var absent int64
	for range maxAttempts {
		newest, err := listNumbered(ctx, s.backend, logPrefix(key), 1)
		switch {
		case err != nil:
			return nil, err
		case len(newest) == 0 && absent == 0:
			return new(entry), nil
		case len(newest) == 0 || newest[0].n == absent:
			return nil, fmt.Errorf("%s: entry %d is listed but cannot be read: check the permission to read", key, absent)
		case read != nil && read.Seq == newest[0].n:
			return read, nil
		}
		if e := s.heads.get(key, newest[0].Object); e != nil {
			return e, nil
		}
		var o Object
		read, o, err = s.readEntry(ctx, key, newest[0].n)
		if errors.Is(err, errAbsent) {
			absent = newest[0].n
		} else if corrupt := damage(err, key); corrupt != nil {
			corrupt.LastGood = s.lastGoodEntry(ctx, key, newest[0].n)
			return nil, corrupt
		} else if err != nil {
			return nil, err
		} else if o.same(newest[0].Object) {
			s.heads.put(key, o, read)
			return read, nil
		}
		// Since the listing the entry was pruned, and perhaps created anew by a stalled writer.
	}
	return nil, errBusy(key)
}

// find is head for a reader: it makes sure that an empty log is not a vanished store.
func (s *Store) find(ctx context.Context, key string) (*entry, error) {
	e, err := s.head(ctx, key)
	if err == nil && e.Seq == 0 {
		_, err = s.refresh(ctx)
	}
	return e, err
}

func errBusy(key string) error {
	return fmt.Errorf("%s: gave up after %d attempts: too many writers at once", key, maxAttempts)
}

// A step turns next, which starts as a copy of the record's newest entry cur, into the entry
// to append. It runs again whenever another writer was quicker.
type step func(cur, next *entry) error

// errUnchanged is a step's way to succeed with no entry.
var errUnchanged = errors.New("unchanged")

// A repetition says whether a step may run again when it is not known whether it took effect.
type repetition bool

const (
	once       repetition = false
	idempotent repetition = true
)

// commit appends the entry that do makes and returns it. Known is the entry that is
// probably the newest, or nil.
func (s *Store) commit(ctx context.Context, key string, known *entry, repeat repetition, do step) (_ *entry, err error) {
	uncertain := false
	var lost int64 // the number that the last attempt found taken
	defer func() {
		if err != nil && (uncertain || lost > 0) && !errors.Is(err, ErrUncertain) {
			err = fmt.Errorf("%w; %w", err, ErrUncertain)
		}
	}()
	for attempt := range maxAttempts {
		cur, fresh := known, known == nil
		known = nil
		if fresh {
			if cur, err = s.head(ctx, key); err != nil {
				return nil, err
			}
		}
		if lost > 0 && lost <= cur.Pruned.Floor {
			// The entry that held the number may have been a successor of our own, since pruned.
			uncertain = true
			if repeat == once {
				return nil, errOvertaken(key)
			}
		}
		lost = 0
		next := cur.successor(s.now())
		if err := do(cur, next); err != nil && !fresh {
			continue
		} else if err != nil {
			return s.decline(ctx, cur, err)
		}
		switch err := s.append(ctx, key, cur, next); {
		case err == nil:
			return next, nil
		case errors.Is(err, ErrExists):
			lost = next.Seq
		case errors.Is(err, errPruned) && repeat == idempotent:
			uncertain = true
		default:
			return nil, err
		}
		if err := pause(ctx, attempt); err != nil {
			return nil, err
		}
	}
	return nil, errBusy(key)
}

// decline ends a commit whose step appends nothing to cur.
func (s *Store) decline(ctx context.Context, cur *entry, why error) (*entry, error) {
	if cur.Seq == 0 {
		if _, err := s.refresh(ctx); err != nil {
			return nil, err
		}
	}
	if errors.Is(why, errUnchanged) {
		return cur, nil
	}
	return nil, why
}

var errPruned = errors.New("the record moved on and was pruned while this write was stalled")

func errOvertaken(key string) error {
	return fmt.Errorf("%s: %w; %w", key, errPruned, ErrUncertain)
}

// append stores next, or returns ErrExists if another writer has its number. This is the fence.
func (s *Store) append(ctx context.Context, key string, cur, next *entry) error {
	data, err := json.Marshal(next)
	if err != nil {
		return err
	} else if len(data) > maxEntry {
		return fmt.Errorf("%s: the record's entry is %w", key, ErrTooLarge)
	}
	if err := s.prepare(ctx, key, cur); err != nil {
		return err
	}
	if cur.deleted() && !next.deleted() {
		if err := createFlag(ctx, s.backend, markName(key, backMark, cur.Seq)); err != nil {
			return err
		}
	}
	ctx, cancel := linger(ctx)
	defer cancel()

	name, dataKey := numberedName(logPrefix(key), next.Seq), s.ring.Load().current()
	h := newHeader(dataKey)
	err = retry(ctx, func() error {
		return createObject(ctx, s.backend, name, dataKey, h, bytes.NewReader(data))
	})
	if errors.Is(err, ErrExists) {
		return err
	} else if err == nil {
		err = retry(ctx, func() error { return s.confirm(ctx, key, next) })
	}
	if errors.Is(err, errPruned) {
		return errOvertaken(key)
	} else if err != nil {
		return fmt.Errorf("%s: %w; %w", key, err, ErrUncertain)
	}
	if next.deleted() && !cur.deleted() {
		_ = createFlag(ctx, s.backend, markName(key, goneMark, next.Seq)) // else a prune will
	}
	return nil
}

// confirm makes sure that a created entry counts. Its number may have been free only because
// the entry that first had it was pruned. The newest entry is never pruned, and tells which may be.
func (s *Store) confirm(ctx context.Context, key string, e *entry) error {
	newest, err := listNumbered(ctx, s.backend, logPrefix(key), 2)
	if err != nil {
		return err
	}
	if len(newest) > 0 && newest[0].n > e.Seq {
		head, err := s.head(ctx, key)
		if err == nil && e.Seq <= head.Pruned.Floor {
			return errPruned
		}
		return err
	}
	if len(newest) == 0 || newest[0].n < e.Seq {
		return errors.New("the storage does not list what was just written: it must be strongly consistent")
	}
	if e.Seq-1 > e.Pruned.Floor && (len(newest) < 2 || newest[1].n != e.Seq-1) {
		if _, err := s.refresh(ctx); err != nil {
			return errors.Join(err, deleteObject(ctx, s.backend, newest[0].Name))
		}
	}
	s.heads.put(key, newest[0].Object, e)
	return nil
}

// prepare comes before anything of a record is written. It enters a new key in the index and then
// looks at the marker, while a rekey does the reverse: one of the two sees the other.
func (s *Store) prepare(ctx context.Context, key string, cur *entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.beforeWrite(ctx); err != nil || cur.Seq > 0 || cur.registered {
		return err
	}
	if err := createFlag(ctx, s.backend, keyPrefix+key+keySuffix); err != nil {
		return err
	}
	_, err := s.refresh(ctx)
	cur.registered = err == nil
	return err
}

// retry repeats a request that is safe to repeat until it gets an answer.
func retry(ctx context.Context, request func() error) error {
	for fault := 1; ; fault++ {
		err := request()
		answered := err == nil || errors.Is(err, ErrExists) || errors.Is(err, errPruned) || errors.Is(err, ErrNoStore)
		if answered || fault == maxFaults || pause(ctx, 4+fault) != nil {
			return err
		}
	}
}

// pause waits a random time that grows with the attempt, from none to a quarter of a second.
func pause(ctx context.Context, attempt int) error {
	if attempt > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(rand.N(time.Millisecond << min(attempt, 8))):
		}
	}
	return ctx.Err()
}

// linger returns a context that ends settleTime after ctx does.
func linger(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-longer.Done():
		case <-time.After(settleTime):
			cancel()
		}
	})
	return longer, func() { stop(); cancel() }
}
