package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Rekey puts the whole store, history and blobs included, under a new data key that keeper
// encrypts, and deletes all that was under the old one or plain. So it rotates a key, changes to
// another, or encrypts a plain store. Progress may be nil.
//
// From its first write on, the store opens with keeper alone. If Rekey is interrupted, the store
// works as usual: open it with keeper and call Rekey again to finish. Other processes carry on
// if their Keeper can decrypt what keeper encrypts, and otherwise get [ErrWrongKey]. Because a
// run could then not store its state, Rekey does not begin while a lock is held, and
// returns a [*LockedError].
func (s *Store) Rekey(ctx context.Context, keeper Keeper, progress func(Progress)) error {
	if keeper == nil {
		return fmt.Errorf("%w: a rekey needs a new key", ErrWrongKey)
	}
	ring, err := s.beginRekey(ctx, keeper)
	if err != nil {
		return err
	}
	// Whatever is created after these listings is under the new key, or moves itself there.
	keys, err := allKeys(ctx, s.backend)
	if err != nil {
		return err
	}
	objects, err := list(ctx, s.backend, blobPrefix, "", 0)
	if err != nil {
		return err
	}
	var blobs []string
	for _, o := range objects {
		if name, key, ok := parseBlobObject(o.Name); ok && key < ring.current().Number {
			blobs = append(blobs, name)
		}
	}
	blobs = slices.Compact(blobs)
	t := tally{Progress: Progress{Total: len(keys) + len(blobs)}, report: progress}
	err = t.each(ctx, keys, func(ctx context.Context, key string) error { return s.rekeyRecord(ctx, key, ring.current()) })
	if err == nil {
		err = t.each(ctx, blobs, func(ctx context.Context, name string) error { return s.rekeyBlob(ctx, name, ring) })
	}
	if err == nil {
		_, err = s.replaceMarker(ctx, ring, keeper, []dataKey{ring.current()})
	}
	if err != nil {
		return fmt.Errorf("the rekey is unfinished; run it again with the new key: %w", err)
	}
	return nil
}

// beginRekey adds a data key, unless a rekey to this keeper is under way.
func (s *Store) beginRekey(ctx context.Context, keeper Keeper) (*keyring, error) {
	if err := s.beforeWrite(ctx); err != nil {
		return nil, err
	}
	ring, err := s.refresh(ctx)
	if err != nil {
		return nil, err
	}
	if len(ring.Keys) > 1 {
		m, err := readMarker(ctx, s.backend)
		if err != nil {
			return nil, err
		}
		if resumed, err := m.unwrap(ctx, keeper); err == nil && m.n == ring.marker {
			return resumed, s.dropMarkers(ctx, resumed)
		}
	}
	keys, err := listKeys(ctx, s.backend, "")
	if err != nil {
		return nil, err
	}
	err = each(ctx, len(keys), func(ctx context.Context, i int) error {
		head, err := s.head(ctx, keys[i])
		if err == nil && head.Lock.live(s.now()) {
			return &LockedError{keys[i], head.Lock.info()}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	next := dataKey{Number: ring.current().Number + 1, Secret: random(32)}
	return s.replaceMarker(ctx, ring, keeper, append(slices.Clone(ring.Keys), next))
}

func (s *Store) replaceMarker(ctx context.Context, old *keyring, keeper Keeper, keys []dataKey) (*keyring, error) {
	ring := &keyring{MAC: old.MAC, Keys: keys, id: old.id, marker: old.marker + 1, keeper: keeper}
	err := writeMarker(ctx, s.backend, ring)
	if err != nil && !errors.Is(err, ErrExists) {
		return nil, err
	}
	taken := err != nil
	m, err := readMarker(ctx, s.backend)
	if err != nil {
		return nil, err
	} else if taken || m.n != ring.marker {
		return nil, fmt.Errorf("the store's key was %w: another rekey is running", ErrConflict)
	}
	s.adopt(ring)
	s.markerSeen.Store(&m.numbered)
	return ring, s.dropMarkers(ctx, ring)
}

// dropMarkers deletes the markers before ring's, which the old key could open.
func (s *Store) dropMarkers(ctx context.Context, ring *keyring) error {
	markers, err := listNumbered(ctx, s.backend, markerPrefix, 0)
	for _, m := range slices.Backward(markers) { // oldest first, which isNewest relies on
		if m.n < ring.marker && err == nil {
			err = deleteObject(ctx, s.backend, m.Name)
		}
	}
	return err
}

func (s *Store) rekeyBlob(ctx context.Context, name string, ring *keyring) error {
	for _, old := range ring.Keys[:len(ring.Keys)-1] {
		if err := s.moveBlob(ctx, name, old, ring.current()); err != nil && !errors.Is(err, ErrExists) {
			return fmt.Errorf("blob %s: %w", name, err)
		}
	}
	return nil
}

// rekeyRecord writes the record's bodies anew and commits a prune of all that came before.
// It does so for an empty log too, which fences a first writer that still has the old key.
func (s *Store) rekeyRecord(ctx context.Context, key string, to dataKey) error {
	moved := map[string]body{} // by old object, so that a second attempt is quick
	for attempt := range maxAttempts {
		v, err := s.soundSurvey(ctx, key)
		if err != nil {
			return err
		} else if v.head.Pruned.Key >= to.Number {
			return s.sweep(ctx, key, v, true)
		}
		err = s.rewrite(ctx, key, v, to, moved)
		if err != nil && !errors.Is(err, errOutdated) {
			return err
		}
		if err := pause(ctx, attempt); err != nil {
			return err
		}
	}
	return errBusy(key)
}

func (s *Store) rewrite(ctx context.Context, key string, v *survey, to dataKey, moved map[string]body) error {
	move := func(old body) (body, error) {
		if b := moved[old.Object]; b.usable(v.head) {
			return b, nil
		}
		b, err := s.moveBody(ctx, key, v.head, old)
		if errors.Is(err, errAbsent) {
			return old, nil // lost for good, or else pruned, and then the commit fails
		} else if corrupt := damage(err, key); corrupt != nil {
			return old, corrupt
		} else if err == nil {
			moved[old.Object] = b
		}
		return b, err
	}
	kept, parts := slices.Clone(v.versions), map[string]part{}
	var current *version
	for i := range kept {
		var err error
		if kept[i].body, err = move(kept[i].body); err != nil {
			return err
		}
		if files := kept[i].Files; files != nil {
			b, err := move(*files)
			if err != nil {
				return err
			}
			kept[i].Files = &b
		}
		if v.head.State != nil && v.head.State.Version == kept[i].Version {
			current = &kept[i]
		}
	}
	for name, p := range v.head.Parts {
		if p.Body != nil {
			b, err := move(*p.Body)
			if err != nil {
				return err
			}
			p.Body = &b
		}
		parts[name] = p
	}
	return s.archive(ctx, key, v.head, pruning{Floor: v.head.Seq, Key: to.Number}, kept, func(cur, next *entry) error {
		if cur.Seq != v.head.Seq {
			return errOutdated
		}
		next.State, next.Parts = current, parts
		return nil
	})
}

// moveBody streams a body into a new one under the current key.
func (s *Store) moveBody(ctx context.Context, key string, cur *entry, b body) (body, error) {
	old, err := openObject(ctx, s.backend, dataPrefix(key)+b.Object, s.findKey)
	if err != nil {
		return b, err
	}
	defer old.Close()
	to := s.ring.Load().current()
	h := newHeader(to)
	b.Object = bodyName(cur, h)
	return b, createObject(ctx, s.backend, dataPrefix(key)+b.Object, to, h, old)
}
