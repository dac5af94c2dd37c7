package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// BlobInfo describes a blob.
type BlobInfo struct {
	Name string
	Size int64
	Time time.Time // when it was stored, copied or rekeyed, by the backend's clock
}

// A blob's object is named for its key too, so that a rekey can write the new before it removes the old.
func blobObject(name string, key dataKey) string {
	return blobPrefix + name + "," + strconv.Itoa(key.Number)
}

func parseBlobObject(object string) (name string, key int, ok bool) {
	name, digits, _ := strings.Cut(object[len(blobPrefix):], ",")
	key, err := strconv.Atoi(digits)
	return name, key, err == nil && checkKey(name) == nil
}

// PutBlob streams content into a new, immutable blob, all or nothing. It returns [ErrExists]
// if the name is taken, and [ErrTooLarge] past [Options.MaxSize].
func (s *Store) PutBlob(ctx context.Context, name string, content io.Reader) error {
	if err := checkKey(name); err != nil {
		return err
	}
	if err := s.beforeWrite(ctx); err != nil {
		return err
	}
	ring := s.ring.Load()
	key := ring.current()
	for _, old := range ring.Keys[:len(ring.Keys)-1] {
		if r, _, err := openRaw(ctx, s.backend, blobObject(name, old)); err == nil {
			r.Close()
			return fmt.Errorf("blob %s: %w", name, ErrExists)
		} else if !errors.Is(err, errAbsent) {
			return err
		}
	}
	err := createObject(ctx, s.backend, blobObject(name, key), key, newHeader(key), &capped{content, s.maxSize, s.maxSize})
	if err == nil {
		err = s.followRekey(ctx, name, ring)
	}
	if err != nil {
		return fmt.Errorf("blob %s: %w", name, err)
	}
	return nil
}

// followRekey leaves no blob behind that was written with ring after a rekey passed by.
func (s *Store) followRekey(ctx context.Context, name string, ring *keyring) error {
	now, err := s.refresh(ctx)
	if errors.Is(err, ErrWrongKey) || errors.Is(err, ErrNoStore) || errors.Is(err, ErrNewerFormat) {
		return errors.Join(err, deleteObject(ctx, s.backend, blobObject(name, ring.current())))
	} else if err != nil || now.current().Number == ring.current().Number {
		return err
	}
	return s.moveBlob(ctx, name, ring.current(), now.current())
}

// moveBlob puts a blob under another key. It returns ErrExists if it is there already.
func (s *Store) moveBlob(ctx context.Context, name string, from, to dataKey) error {
	old, err := openObject(ctx, s.backend, blobObject(name, from), (&keyring{Keys: []dataKey{from}}).find)
	if errors.Is(err, errAbsent) {
		return nil
	} else if err != nil {
		return err
	}
	err = createObject(ctx, s.backend, blobObject(name, to), to, newHeader(to), old)
	old.Close()
	if err != nil && !errors.Is(err, ErrExists) {
		return err
	}
	if err := deleteObject(ctx, s.backend, old.Name); err != nil {
		return err
	}
	return err
}

type capped struct {
	io.Reader
	left, limit int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.left -= int64(n)
	if c.left < 0 {
		return 0, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, c.limit)
	}
	return n, err
}

// OpenBlob reads a blob, or returns [ErrNotFound]. Reading a damaged one fails with a
// [*CorruptError] before its last bytes, so trust only what was read to the end.
func (s *Store) OpenBlob(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.openBlob(ctx, name, false)
}

// PollBlob is [Store.OpenBlob] for one who asks again and again for a blob that is yet to come. A miss
// costs one request, not three. In return it may miss for up to a minute after another process's rekey.
func (s *Store) PollBlob(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.openBlob(ctx, name, time.Since(time.Unix(s.refreshed.Load(), 0)).Abs() < time.Minute)
}

func (s *Store) openBlob(ctx context.Context, name string, trustKeys bool) (io.ReadCloser, error) {
	if err := checkKey(name); err != nil {
		return nil, err
	}
	for ring := s.ring.Load(); ; {
		for _, key := range ring.Keys {
			o, err := openObject(ctx, s.backend, blobObject(name, key), ring.find)
			if err == nil {
				return o, nil
			} else if !errors.Is(err, errAbsent) {
				return nil, fmt.Errorf("blob %s: %w", name, err)
			}
		}
		if trustKeys {
			return nil, fmt.Errorf("blob %s: %w", name, ErrNotFound)
		}
		now, err := s.refresh(ctx)
		if err != nil {
			return nil, err
		} else if now.marker == ring.marker {
			return nil, fmt.Errorf("blob %s: %w", name, ErrNotFound)
		}
		ring = now
	}
}

// Blobs returns, sorted, the first limit blobs whose names start with prefix and sort after
// after, at any depth. A limit of 0 means all.
func (s *Store) Blobs(ctx context.Context, prefix, after string, limit int) ([]BlobInfo, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	var blobs []BlobInfo
	if after != "" {
		after = blobPrefix + after + ",~"
	}
	for {
		want := max(0, limit-len(blobs))
		objects, err := list(ctx, s.backend, blobPrefix+prefix, after, want)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			after = o.Name
			if name, key, ok := parseBlobObject(o.Name); ok && (len(blobs) == 0 || blobs[len(blobs)-1].Name != name) {
				blobs = append(blobs, BlobInfo{name, max(0, payloadSize(key, o.Size)), o.Time})
			}
		}
		if want == 0 || len(objects) < want || len(blobs) == limit {
			return blobs, nil
		}
	}
}

// DeleteBlob removes a blob. It is no error if there is none.
func (s *Store) DeleteBlob(ctx context.Context, name string) error {
	if err := checkKey(name); err != nil {
		return err
	}
	ring, err := s.refresh(ctx)
	if err != nil {
		return err
	}
	for _, key := range ring.Keys {
		if err := deleteObject(ctx, s.backend, blobObject(name, key)); err != nil {
			return err
		}
	}
	return nil
}
