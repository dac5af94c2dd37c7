package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
)

// beforeWrite readies the store for this process's first write.
func (s *Store) beforeWrite(ctx context.Context) error {
	if err := s.writable(ctx); err != nil {
		return err
	}
	return s.raiseFormat(ctx)
}

// raiseFormat gives a store of an older format a marker of the present one, with the same keys.
// Older releases, which would misread what is written from now on, then refuse the store.
// Nothing else is rewritten: each object says which format it has.
func (s *Store) raiseFormat(ctx context.Context) error {
	for !s.raised.Load() {
		m, err := readMarker(ctx, s.backend)
		if err != nil {
			return err
		}
		if m.format == format {
			s.raised.Store(true)
			break
		}
		data, err := json.Marshal(m)
		if err != nil {
			return err
		}
		name := numberedName(markerPrefix, m.n+1)
		if err := createObject(ctx, s.backend, name, dataKey{}, newHeader(dataKey{}), bytes.NewReader(data)); errors.Is(err, ErrExists) {
			continue
		} else if err != nil {
			return err
		}
		// The number may have been free only because a whole rekey came between, and then this
		// marker must not stay for the old key to open.
		if newest, err := readMarker(ctx, s.backend); err == nil && !bytes.Equal(newest.Keyring, m.Keyring) {
			return deleteObject(ctx, s.backend, name)
		}
	}
	return nil
}
