package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// A Record is what a key held at one moment.
type Record struct {
	Key string
	// Version names the last change of content. It only rises, in steps of any size, also across
	// a deletion. Locks and side versions do not move it. It is 0 while there is no content.
	Version int64
	Time    time.Time  // of that change
	Lock    *LockInfo  // the live holder, or nil
	State   *StateInfo // nil if there is no state

	store *Store
	entry *entry
}

// StateInfo describes one version of a record's state.
type StateInfo struct { //nolint:revive // it is to a state what LockInfo is to a lock
	Version int64
	Serial  uint64
	Lineage string
	Size    int64
	SHA256  string // in hexadecimal
	Time    time.Time
	Author  string
	Run     string
	Side    bool // kept by [Store.PutSide]; it was never current
}

// Get returns the record under key, in at most two requests. It returns [ErrNotFound] if the
// record was never written or is deleted, unless it is locked: then it is found, and empty.
func (s *Store) Get(ctx context.Context, key string) (*Record, error) {
	e, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	}
	r := s.record(key, e)
	if r.Version == 0 && r.Lock == nil {
		return nil, fmt.Errorf("%s: %w", key, ErrNotFound)
	}
	return r, nil
}

func (s *Store) record(key string, e *entry) *Record {
	r := &Record{Key: key, Version: e.Version, Time: e.Changed, store: s, entry: e}
	if e.Lock.live(s.now()) {
		r.Lock = new(e.Lock.info())
	}
	if e.State != nil {
		r.State = new(e.State.info())
	}
	return r
}

// Parts returns the names of the record's parts, sorted.
func (r *Record) Parts() []string { return slices.Sorted(maps.Keys(r.entry.Parts)) }

// Part returns a part, or nil if there is none of that name. A small part costs no request.
func (r *Record) Part(ctx context.Context, name string) ([]byte, error) {
	p, ok := r.entry.Parts[name]
	if !ok {
		return nil, nil
	} else if p.Body == nil {
		return append([]byte{}, p.Data...), nil
	}
	data, err := r.store.readBody(ctx, r.Key, *p.Body)
	if err != nil {
		return nil, r.explain(ctx, *p.Body, err)
	}
	return data, nil
}

// ReadState returns the state, verified, or nil if there is none. It costs one request.
func (r *Record) ReadState(ctx context.Context) ([]byte, error) {
	if r.entry.State == nil {
		return nil, nil
	}
	return r.readState(ctx, r.entry.State)
}

func (r *Record) readState(ctx context.Context, v *version) ([]byte, error) {
	data, err := r.store.readBody(ctx, r.Key, v.body)
	if err == nil {
		return data, nil
	}
	err = r.explain(ctx, v.body, err)
	if corrupt := damage(err, r.Key); corrupt != nil {
		corrupt.LastGood = r.store.lastGoodState(ctx, r.Key)
	}
	return nil, err
}

// explain tells a body that is damaged from one that was pruned since the record was read.
func (r *Record) explain(ctx context.Context, b body, err error) error {
	if errors.Is(err, errAbsent) {
		head, err := r.store.find(ctx, r.Key)
		if err != nil {
			return err
		} else if head.Pruned.At != r.entry.Pruned.At {
			return fmt.Errorf("%s was %w and pruned since it was read: read it again", r.Key, ErrConflict)
		}
	}
	if corrupt := b.damage(r.Key, err); corrupt != nil {
		return corrupt
	}
	return err
}
