// Package state keeps versioned records and their locks in a directory or a bucket.
//
// A record holds an OpenTofu state, small named parts and a lock. It is a log of numbered,
// immutable entries, and every change is "create the next entry unless it exists". So a write
// is fenced: once a lock is lost, its holder can no longer change the record. Clocks decide
// only when a silent holder's lock may be taken over, never whether a write is safe.
//
// docs/store-format.md describes what is stored.
package state

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/internal/outage"
)

// DefaultMaxSize is the default of [Options.MaxSize].
const DefaultMaxSize = 256 << 20

// Options configure [Open].
type Options struct {
	// Create makes a store where there is none. Without it, Open then returns [ErrNoStore].
	Create bool
	// Keeper encrypts a new store and opens an encrypted one. It is called when the store is
	// opened or rekeyed, not for reads and writes.
	Keeper Keeper
	// MaxSize is the size in bytes of the largest state, part or blob that may be written, and
	// of the largest state or part that is read. Zero means [DefaultMaxSize].
	MaxSize int64
	// Now tells the time. Nil means [time.Now].
	Now func() time.Time
}

// A Keeper encrypts the store's 32-byte data key. A *gocloud.dev/secrets.Keeper is one.
type Keeper interface {
	Encrypt(ctx context.Context, plaintext []byte) ([]byte, error)
	Decrypt(ctx context.Context, ciphertext []byte) ([]byte, error)
}

// A Store holds records and blobs. It is safe for concurrent use, and any number of
// processes may share its backend.
//
// The keys of records and the names of blobs are slash paths of up to 640 bytes, such as
// "workspaces/prod/app". A segment is 1 to 128 of a-z, 0-9, "-", "_" and ".", other than
// "." and "..". One may be a prefix of another. Keys and names are not encrypted.
type Store struct {
	backend    Backend
	now        func() time.Time
	maxSize    int64
	ring       atomic.Pointer[keyring]
	markerSeen atomic.Pointer[numbered]
	refreshed  atomic.Int64 // when the marker was last found in order, in Unix seconds
	probed     atomic.Bool
	raised     atomic.Bool // the marker has the present format
	heads      headCache
	watch      outage.Watch
}

// Open opens the store in a backend. It changes nothing in an existing store, and needs no
// permission to write; the first write raises a store of an older format. It returns [ErrNoStore], [ErrWrongKey] or [ErrNewerFormat], and
// refuses a backend that lets an object be created twice.
func Open(ctx context.Context, b Backend, o Options) (*Store, error) {
	m, err := readMarker(ctx, b)
	created := false
	if errors.Is(err, ErrNoStore) {
		if created, err = create(ctx, b, o); err == nil {
			m, err = readMarker(ctx, b)
		}
	}
	if err != nil {
		return nil, err
	}
	ring, err := m.unwrap(ctx, o.Keeper)
	if err != nil {
		return nil, err
	}
	s := &Store{now: o.Now, maxSize: cmp.Or(o.MaxSize, DefaultMaxSize)}
	s.backend = watchedBackend{b, &s.watch}
	if s.now == nil {
		s.now = time.Now
	}
	s.ring.Store(ring)
	s.markerSeen.Store(&m.numbered)
	s.raised.Store(m.format == format)
	// Any other failure may be for want of permission, and comes back with the first write.
	if err := s.writable(ctx); errors.Is(err, errOverwrites) {
		if created {
			err = errors.Join(err, deleteObject(ctx, b, m.Name))
		}
		return nil, err
	}
	return s, nil
}

// create writes the first marker, unless another process is quicker.
func create(ctx context.Context, b Backend, o Options) (created bool, err error) {
	for _, prefix := range []string{copyPrefix, keyPrefix, blobPrefix} {
		found, err := list(ctx, b, prefix, "", 1)
		if err != nil {
			return false, err
		}
		if len(found) == 0 || prefix != copyPrefix && !strings.Contains(found[0].Name, ",") {
			continue
		}
		if _, err := readMarker(ctx, b); !errors.Is(err, ErrNoStore) {
			return false, err
		}
		if prefix == copyPrefix {
			return false, errors.New("the store is an unfinished copy: run the copy again")
		}
		return false, &CorruptError{Name: "the store", Object: numberedName(markerPrefix, 1), Reason: "is missing, but " + found[0].Name + " exists"}
	}
	if !o.Create {
		return false, ErrNoStore
	}
	ring := &keyring{MAC: random(32), Keys: []dataKey{{}}, id: hex.EncodeToString(random(16)), marker: 1, keeper: o.Keeper}
	if o.Keeper != nil {
		ring.Keys[0] = dataKey{Number: 1, Secret: random(32)}
	}
	if err = writeMarker(ctx, b, ring); errors.Is(err, ErrExists) {
		return false, nil
	}
	return err == nil, err
}

var errOverwrites = errors.New("this storage ignores create-if-absent (If-None-Match), so two writers could both win a lock: use one that honours it")

// writable proves, once, that the backend refuses to create an object that exists.
func (s *Store) writable(ctx context.Context) error {
	if s.probed.Load() {
		return nil
	}
	name := s.markerSeen.Load().Name
	data, err := readRaw(ctx, s.backend, name, maxMarker)
	if err == nil {
		err = probe(ctx, s.backend, name, data)
	}
	s.probed.Store(err == nil)
	return err
}

// probe creates an existing object again, with the content that it has, which harms nothing.
func probe(ctx context.Context, b Backend, name string, data []byte) error {
	err := b.Create(ctx, name, bytes.NewReader(data))
	if err == nil {
		if err = b.Create(ctx, name, bytes.NewReader(data)); err == nil {
			return errOverwrites
		} else if errors.Is(err, ErrExists) {
			// A rekey had just removed it.
			return deleteObject(ctx, b, name)
		}
	}
	if errors.Is(err, ErrExists) {
		return nil
	}
	return fmt.Errorf("writing to the store: %w", err)
}

func readRaw(ctx context.Context, b Backend, name string, limit int64) ([]byte, error) {
	r, _, err := openRaw(ctx, b, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, limit))
}

// Through returns the same store, whose requests go through what wrap makes of its backend, such as a
// cache. Unless that keeps all of [Backend]'s promises, it must refuse to create and to delete.
func (s *Store) Through(wrap func(Backend) Backend) *Store {
	other := &Store{backend: wrap(s.backend), now: s.now, maxSize: s.maxSize}
	other.markerSeen.Store(s.markerSeen.Load())
	other.ring.Store(s.ring.Load())
	return other
}

// ID returns the random name that the store got when it was created. A copy has the same.
func (s *Store) ID() string { return s.ring.Load().id }

// MAC returns the HMAC-SHA256 of data under the store's own secret, which
// survives [Copy] and [Store.Rekey].
func (s *Store) MAC(data []byte) []byte { return mac(s.ring.Load().MAC, data) }

// MaxSize returns the limit that [Options.MaxSize] set.
func (s *Store) MaxSize() int64 { return s.maxSize }
