package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// LockInfo describes a lock and its holder. Each text may be up to 16 KiB.
type LockInfo struct {
	ID        string // generated if empty
	Who       string
	Operation string
	Info      string
	Since     time.Time // now, if zero
	// Lease is how long after the holder's last write or renewal another may take the lock over.
	// Zero means never, as suits OpenTofu itself, which does not renew.
	Lease time.Duration
}

type lockEntry struct {
	ID        string        `json:"id"`
	Who       string        `json:"who,omitempty"`
	Operation string        `json:"operation,omitempty"`
	Info      string        `json:"info,omitempty"`
	Since     time.Time     `json:"since"`
	Lease     time.Duration `json:"lease_ns,omitempty"`
	Renewed   time.Time     `json:"renewed"`
	// Token is the entry that took the lock. Unlike an ID, it is never used again.
	Token int64 `json:"token"`
}

func (l *lockEntry) live(now time.Time) bool {
	return l != nil && (l.Lease == 0 || now.Before(l.Renewed.Add(l.Lease)))
}

func (l *lockEntry) info() LockInfo {
	return LockInfo{l.ID, l.Who, l.Operation, l.Info, l.Since, l.Lease}
}

func (l *lockEntry) renewed(now time.Time) *lockEntry {
	next := *l
	next.Renewed = now
	return &next
}

// A Lock is the right to change one record. It is safe for concurrent use.
//
// It stays good, even past its lease, until it is released, broken or taken over.
// From then on its methods return [ErrLockLost] and change nothing.
type Lock struct {
	store  *Store
	key    string
	holder lockEntry

	turn    chan struct{} // a mutex that a context can give up on
	latest  atomic.Pointer[entry]
	renewed atomic.Pointer[time.Time] // when the last good write began, by the machine's own clock
	ended   context.Context           // its cause is errReleased or an ErrLockLost
	end     context.CancelCauseFunc
}

var errReleased = fmt.Errorf("%w: its holder released it", ErrLockLost)

// Lock takes the lock on key, whether or not the record exists. If another holds it, Lock returns a
// [*LockedError] that names the holder. Asking again with the holder's ID renews the same lock.
func (s *Store) Lock(ctx context.Context, key string, info LockInfo) (*Lock, error) {
	err := errors.Join(checkText("lock's ID", info.ID), checkText("lock's holder", info.Who),
		checkText("lock's operation", info.Operation), checkText("lock's description", info.Info))
	if err != nil {
		return nil, err
	} else if info.Lease < 0 {
		return nil, fmt.Errorf("%w lease %s: it is negative", ErrInvalid, info.Lease)
	}
	if info.ID == "" {
		id := random(16)
		info.ID = fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	began := time.Now()
	e, err := s.commit(ctx, key, nil, idempotent, func(cur, next *entry) error {
		switch {
		case cur.Lock != nil && cur.Lock.ID == info.ID && cur.Lock.Lease == 0:
			return errUnchanged
		case cur.Lock != nil && cur.Lock.ID == info.ID:
			next.Lock = cur.Lock.renewed(next.Time)
		case cur.Lock.live(next.Time):
			return &LockedError{key, cur.Lock.info()}
		default:
			since := cmp.Or(info.Since.UTC(), next.Time)
			next.Lock = &lockEntry{info.ID, info.Who, info.Operation, info.Info, since, info.Lease, next.Time, next.Seq}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.newLock(key, e, began), nil
}

// Held returns the lock that was taken on key with this ID, perhaps by another process, or
// [ErrLockLost]. Unlike [Store.Lock] it never takes a lock, and writes nothing.
func (s *Store) Held(ctx context.Context, key, lockID string) (*Lock, error) {
	e, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	} else if e.Lock == nil || e.Lock.ID != lockID {
		return nil, lostTo(key, e)
	}
	return s.newLock(key, e, time.Now().Add(e.Lock.Renewed.Sub(s.now()))), nil
}

func (s *Store) newLock(key string, e *entry, renewed time.Time) *Lock {
	l := &Lock{store: s, key: key, holder: *e.Lock, turn: make(chan struct{}, 1)}
	l.ended, l.end = context.WithCancelCause(context.Background())
	l.latest.Store(e)
	l.renewed.Store(&renewed)
	return l
}

func lostTo(key string, e *entry) error {
	if e.Lock == nil {
		return fmt.Errorf("%s: %w: it was broken, or its lease ended", key, ErrLockLost)
	}
	return fmt.Errorf("%s: %w: %q now holds lock %q", key, ErrLockLost, e.Lock.Who, e.Lock.ID)
}

// Break ends the lock with this ID, whose holder can then no longer write. It returns a
// [*LockedError] if another lock is held, and [ErrNotLocked] if none is.
func (s *Store) Break(ctx context.Context, key, lockID string) error {
	_, err := s.commit(ctx, key, nil, idempotent, func(cur, next *entry) error {
		switch {
		case cur.Lock != nil && cur.Lock.ID == lockID:
			next.Lock = nil
			return nil
		case cur.Lock.live(next.Time):
			return &LockedError{key, cur.Lock.info()}
		}
		return fmt.Errorf("%s is %w", key, ErrNotLocked)
	})
	return err
}

// Info describes the lock.
func (l *Lock) Info() LockInfo { return l.holder.info() }

// Record returns the record as of the lock's latest entry, with no request.
func (l *Lock) Record() *Record { return l.store.record(l.key, l.latest.Load()) }

// Write changes the record and renews the lease.
func (l *Lock) Write(ctx context.Context, c Change) error { return l.write(ctx, c, false) }

// Release changes the record and unlocks it, in one entry. If the change is refused, the lock stays held.
func (l *Lock) Release(ctx context.Context, c Change) error { return l.write(ctx, c, true) }

// Renew starts the lease anew.
func (l *Lock) Renew(ctx context.Context) error {
	return l.commit(ctx, false, func(_, _ *entry) error {
		if l.holder.Lease == 0 {
			return errUnchanged
		}
		return nil
	})
}

// Unlock releases the lock. After an Unlock or a [Lock.Release] it does nothing, so it can be deferred.
func (l *Lock) Unlock(ctx context.Context) error {
	if err := l.commit(ctx, true, func(_, _ *entry) error { return nil }); !errors.Is(err, errReleased) {
		return err
	}
	return nil
}

func (l *Lock) write(ctx context.Context, c Change, release bool) error {
	d, err := l.store.draft(l.key, c)
	if err != nil {
		return err
	} else if err := context.Cause(l.ended); err != nil {
		return err
	}
	// A rehearsal uploads the bodies before it is this call's turn, so renewals go on meanwhile.
	if cur := l.latest.Load(); d.check(cur) == nil {
		err = d.apply(ctx, cur, cur.successor(l.store.now()))
	}
	if err == nil {
		err = l.commit(ctx, release, func(cur, next *entry) error { return d.apply(ctx, cur, next) })
	}
	if err != nil {
		return d.abandon(ctx, err)
	}
	return nil
}

// commit appends what do makes, if the lock is still held.
func (l *Lock) commit(ctx context.Context, release bool, do step) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := context.Cause(l.ended); err != nil {
		return err
	}
	began := time.Now()
	var lost error
	e, err := l.store.commit(ctx, l.key, l.latest.Load(), idempotent, func(cur, next *entry) error {
		if cur.Lock == nil || cur.Lock.Token != l.holder.Token {
			lost = lostTo(l.key, cur)
			return lost
		}
		next.Lock = cur.Lock.renewed(next.Time)
		if release {
			next.Lock = nil
		}
		return do(cur, next)
	})
	if lost != nil {
		l.end(lost)
	}
	if err != nil {
		return err
	}
	l.latest.Store(e)
	l.renewed.Store(&began)
	if release {
		l.end(errReleased)
	}
	return nil
}
