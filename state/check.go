package state

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// A Report is what [Store.Check] found.
type Report struct {
	Records, States, Blobs int // how many it read
	// Damage is sorted by name. It is empty for a sound store.
	Damage []*CorruptError
	// Rekeying means that a [Store.Rekey] was begun and not finished.
	Rekeying bool
}

// Check reads and verifies every record with its history, and every blob. It changes nothing
// and is safe beside writers. Damage is in the report; an error means that it could not finish.
func (s *Store) Check(ctx context.Context) (Report, error) {
	ring, err := s.refresh(ctx)
	if err != nil {
		return Report{}, err
	}
	keys, err := allKeys(ctx, s.backend)
	if err != nil {
		return Report{}, err
	}
	blobs, err := s.Blobs(ctx, "", "", 0)
	if err != nil {
		return Report{}, err
	}
	found := make([]Report, len(keys)+len(blobs))
	err = each(ctx, len(found), func(ctx context.Context, i int) (err error) {
		if i < len(keys) {
			found[i], err = s.checkRecord(ctx, keys[i])
		} else {
			found[i], err = s.checkBlob(ctx, blobs[i-len(keys)].Name)
		}
		return err
	})
	total := Report{Rekeying: len(ring.Keys) > 1}
	for _, r := range found {
		total.Records += r.Records
		total.States += r.States
		total.Blobs += r.Blobs
		total.Damage = append(total.Damage, r.Damage...)
	}
	slices.SortFunc(total.Damage, func(a, b *CorruptError) int {
		return strings.Compare(a.Name+" "+a.Object, b.Name+" "+b.Object)
	})
	return total, err
}

// allKeys does not rely on the index alone, which may be what is damaged.
func allKeys(ctx context.Context, b Backend) ([]string, error) {
	keys, err := listKeys(ctx, b, "")
	if err != nil {
		return nil, err
	}
	objects, err := list(ctx, b, recordPrefix, "", 0)
	for _, o := range objects {
		if key, _, ok := strings.Cut(o.Name[len(recordPrefix):], ","); ok && checkKey(key) == nil {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), err
}

func (s *Store) checkRecord(ctx context.Context, key string) (Report, error) {
	for range maxAttempts {
		v, err := s.survey(ctx, key)
		if corrupt := damage(err, key); corrupt != nil {
			return Report{Records: 1, Damage: []*CorruptError{corrupt}}, nil //nolint:nilerr // damage goes in the report
		} else if err != nil || v.head.Seq == 0 {
			return Report{}, err
		}
		r, err := s.checkSurveyed(ctx, key, v)
		if err != nil || len(r.Damage) == 0 {
			return r, err
		}
		// What a prune has just removed is no damage.
		if head, err := s.head(ctx, key); err != nil || head.Pruned.At == v.head.Pruned.At {
			return r, err
		}
	}
	return Report{}, errBusy(key)
}

func (s *Store) checkSurveyed(ctx context.Context, key string, v *survey) (Report, error) {
	r := Report{Records: 1, States: len(v.versions), Damage: slices.Concat(v.damaged, v.missing)}
	index, _, err := openRaw(ctx, s.backend, keyPrefix+key+keySuffix)
	if errors.Is(err, errAbsent) {
		r.Damage = append(r.Damage, &CorruptError{Name: key, Object: keyPrefix + key + keySuffix, Reason: "is missing, so the record is not listed"})
	} else if err != nil {
		return r, err
	} else {
		index.Close()
	}
	for _, corrupt := range r.Damage {
		corrupt.LastGood = v.head.Version
	}
	others := maps.Clone(v.parts)
	for _, state := range v.versions {
		if state.Files != nil {
			others[state.Files.Object] = *state.Files
		}
	}
	for _, b := range others {
		err := s.verifyBody(ctx, key, b)
		if corrupt := b.damage(key, err); corrupt != nil {
			r.Damage = append(r.Damage, corrupt)
		} else if err != nil {
			return r, err
		}
	}
	var states []*CorruptError
	var lastGood int64
	for _, state := range v.versions {
		err := s.verifyBody(ctx, key, state.body)
		if corrupt := state.damage(key, err); corrupt != nil {
			states = append(states, corrupt)
		} else if err != nil {
			return r, err
		} else if !state.Side {
			lastGood = max(lastGood, state.Version)
		}
	}
	for _, corrupt := range states {
		corrupt.LastGood = lastGood
	}
	r.Damage = append(r.Damage, states...)
	return r, nil
}

func (s *Store) checkBlob(ctx context.Context, name string) (Report, error) {
	r, err := s.OpenBlob(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return Report{}, nil // deleted meanwhile
	} else if err == nil {
		defer r.Close()
		_, err = io.Copy(io.Discard, r)
	}
	if corrupt := damage(err, name); corrupt != nil {
		return Report{Blobs: 1, Damage: []*CorruptError{corrupt}}, nil
	}
	return Report{Blobs: 1}, err
}
