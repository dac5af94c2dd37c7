package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/outage"
)

const maxMarker = 1 << 20

// A marker says that a place is a store, and holds its keys. The newest one counts.
type marker struct {
	ID       string `json:"id"`
	Key      int    `json:"key"`
	Wrapped  []byte `json:"wrapped_key,omitempty"` // data key number Key, as the Keeper encrypted it
	KeyName  string `json:"key_name,omitempty"`    // of that Keeper, if it is a namedKeeper
	Rekeying bool   `json:"rekeying,omitempty"`
	Keyring  []byte `json:"keyring"` // sealed under that data key

	numbered `json:"-"`
	format   int
}

// A namedKeeper has a name that may come to stand for another key, as an alias does. The marker
// records it, so that the name that encrypted a store goes on opening it, and no other name of
// some other key does.
type namedKeeper interface {
	KeyName() string
	// DecryptRecorded is Decrypt, given the KeyName that encrypted, or "" if none was recorded.
	DecryptRecorded(ctx context.Context, ciphertext []byte, recorded string) ([]byte, error)
}

// A keyring holds the store's secrets.
type keyring struct {
	MAC []byte `json:"mac"`
	// Keys are those that objects may be under, oldest first: one, unless a rekey is unfinished.
	Keys []dataKey `json:"keys"`

	id     string
	marker int64
	keeper Keeper
}

func (k *keyring) current() dataKey { return k.Keys[len(k.Keys)-1] }

func (k *keyring) find(_ context.Context, number int, object string) (dataKey, error) {
	if i := slices.IndexFunc(k.Keys, func(d dataKey) bool { return d.Number == number }); i >= 0 {
		return k.Keys[i], nil
	}
	return dataKey{}, &CorruptError{Object: object, Reason: "is not under the store's key"}
}

func plainOnly(ctx context.Context, number int, object string) (dataKey, error) {
	return (&keyring{Keys: []dataKey{{}}}).find(ctx, number, object)
}

// readMarker returns the newest marker, or ErrNoStore.
func readMarker(ctx context.Context, b Backend) (m *marker, err error) {
	for range 3 { // a rekey may replace the marker between the listing and the read
		var newest []numbered
		if newest, err = listNumbered(ctx, b, markerPrefix, 1); err != nil {
			return nil, err
		} else if len(newest) == 0 {
			return nil, ErrNoStore
		}
		var o *opened
		if o, err = openObject(ctx, b, newest[0].Name, plainOnly); errors.Is(err, errAbsent) {
			continue
		} else if err != nil {
			return nil, err
		}
		data, err := o.all(maxMarker)
		o.Close()
		if err != nil {
			return nil, err
		}
		m = &marker{numbered: newest[0], format: o.format}
		if json.Unmarshal(data, m) != nil || m.ID == "" {
			return nil, &CorruptError{Object: newest[0].Name, Reason: "is not a store's marker"}
		}
		return m, nil
	}
	return nil, err
}

// unwrap opens the marker's keyring, with one call of the Keeper.
func (m *marker) unwrap(ctx context.Context, keeper Keeper) (*keyring, error) {
	key, hint := dataKey{Number: m.Key}, ""
	if m.Rekeying {
		hint = " (a rekey is unfinished: give the new key)"
	}
	switch {
	case m.Key == 0 && keeper != nil:
		return nil, fmt.Errorf("%w: the store is not encrypted; leave the key out, or encrypt it with a rekey", ErrWrongKey)
	case m.Key != 0 && keeper == nil:
		return nil, fmt.Errorf("%w: the store is encrypted and no key was given%s", ErrWrongKey, hint)
	case keeper != nil:
		var err error
		if key.Secret, err = m.decryptKey(ctx, keeper); err != nil {
			return nil, fmt.Errorf("%w: the given key does not open the store%s: %w", ErrWrongKey, hint, err)
		}
	}
	ring := &keyring{id: m.ID, marker: m.n, keeper: keeper}
	data, err := unsealBytes(key, m.ID, m.Keyring)
	if err != nil && keeper != nil {
		return nil, fmt.Errorf("%w: the given key does not open the store%s", ErrWrongKey, hint)
	}
	if err != nil || json.Unmarshal(data, ring) != nil || len(ring.Keys) == 0 {
		return nil, &CorruptError{Object: m.Name, Reason: "has no valid keyring"}
	}
	return ring, nil
}

func (m *marker) decryptKey(ctx context.Context, keeper Keeper) ([]byte, error) {
	if named, ok := keeper.(namedKeeper); ok {
		return named.DecryptRecorded(ctx, m.Wrapped, m.KeyName)
	}
	return keeper.Decrypt(ctx, m.Wrapped)
}

func unsealBytes(key dataKey, name string, sealed []byte) ([]byte, error) {
	r, o := bytes.NewReader(sealed), Object{Name: name, Size: int64(len(sealed))}
	h, err := readHeader(r, o)
	if err != nil {
		return nil, err
	}
	if h.key != key.Number {
		return nil, ErrWrongKey
	}
	u, err := unseal(key, h, o, r)
	if err != nil {
		return nil, err
	}
	return u.all(o.Size)
}

// writeMarker stores the keyring as marker number ring.marker, or returns ErrExists.
func writeMarker(ctx context.Context, b Backend, ring *keyring) error {
	key := ring.current()
	m := marker{ID: ring.id, Key: key.Number, Rekeying: len(ring.Keys) > 1}
	secrets, err := json.Marshal(ring)
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	if _, err := sealed.ReadFrom(seal(key, newHeader(key), m.ID, bytes.NewReader(secrets))); err != nil {
		return err
	}
	m.Keyring = sealed.Bytes()
	if named, ok := ring.keeper.(namedKeeper); ok {
		m.KeyName = named.KeyName()
	}
	if ring.keeper != nil {
		if m.Wrapped, err = ring.keeper.Encrypt(ctx, key.Secret); err != nil {
			return fmt.Errorf("encrypting with the given key: %w", err)
		}
		// A key that may only encrypt would lock everyone out for good.
		if _, err := m.unwrap(ctx, ring.keeper); err != nil {
			return err
		}
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return createObject(ctx, b, numberedName(markerPrefix, ring.marker), dataKey{}, newHeader(dataKey{}), bytes.NewReader(data))
}

// refresh makes sure that the store is still there, and takes up the keys of a rekey.
func (s *Store) refresh(ctx context.Context) (*keyring, error) {
	ring, err := s.followMarker(ctx)
	switch {
	case err == nil:
		s.watch.Answered(outage.Identity)
		s.refreshed.Store(time.Now().Unix())
	case errors.Is(err, ErrNoStore) || errors.Is(err, ErrWrongKey) || errors.Is(err, ErrNewerFormat):
		err = s.watch.Failed(outage.Identity, err)
	}
	return ring, err
}

func (s *Store) followMarker(ctx context.Context) (*keyring, error) {
	seen, ring := s.markerSeen.Load(), s.ring.Load()
	if newest, err := s.isNewest(ctx, seen); err != nil || newest {
		return ring, err
	}
	m, err := readMarker(ctx, s.backend)
	if errors.Is(err, ErrNoStore) || err == nil && m.ID != ring.id {
		return nil, fmt.Errorf("%w: it was removed or replaced while in use", ErrNoStore)
	} else if err != nil {
		return nil, err
	}
	if m.n > ring.marker {
		if ring, err = m.unwrap(ctx, ring.keeper); err != nil {
			return nil, fmt.Errorf("the store was rekeyed while in use: %w", err)
		}
		s.adopt(ring)
	}
	s.markerSeen.Store(&m.numbered)
	return s.ring.Load(), nil
}

// isNewest makes two reads, which cost a bucket far less than a listing. Markers are removed oldest
// first, so one that is still there after its successor was found absent had no successor then.
func (s *Store) isNewest(ctx context.Context, m *numbered) (bool, error) {
	r, _, err := openRaw(ctx, s.backend, numberedName(markerPrefix, m.n+1))
	var found Object
	if errors.Is(err, errAbsent) {
		r, found, err = openRaw(ctx, s.backend, m.Name)
	}
	if errors.Is(err, errAbsent) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer r.Close()
	_, _ = io.CopyN(io.Discard, r, maxMarker) // so that the connection can be used again
	return found.same(m.Object), nil
}

// adopt moves to a newer keyring, and never back.
func (s *Store) adopt(ring *keyring) {
	for old := s.ring.Load(); old.marker < ring.marker && !s.ring.CompareAndSwap(old, ring); {
		old = s.ring.Load()
	}
}

// findKey is the [keyFinder] of an open store.
func (s *Store) findKey(ctx context.Context, number int, object string) (dataKey, error) {
	ring := s.ring.Load()
	if number > ring.current().Number {
		var err error
		if ring, err = s.refresh(ctx); err != nil {
			return dataKey{}, err
		}
	}
	return ring.find(ctx, number, object)
}
