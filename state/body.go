package state

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A body is an object that entries refer to: a state, a large part or an archive.
type body struct {
	// Object is its name under the record's data prefix: the number of the newest entry
	// that its writer knew, a dash, and a nonce.
	Object string `json:"object"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

func bodyName(cur *entry, h header) string { return fmt.Sprintf("%012d-%s", cur.Seq, h.nonce) }

// writtenAfter returns the entry number in a body's name.
func writtenAfter(object string) (seq int64, ok bool) {
	digits, nonce, _ := strings.Cut(object, "-")
	seq, err := strconv.ParseInt(digits, 10, 64)
	return seq, err == nil && len(nonce) == 2*nonceSize
}

// usable reports whether the successor of cur may introduce the body. If a prune
// came between, it may have taken the body for a crashed writer's.
func (b *body) usable(cur *entry) bool {
	seq, ok := writtenAfter(b.Object)
	return ok && seq >= cur.Pruned.At
}

func describe(data []byte) body {
	sum := sha256.Sum256(data)
	return body{Size: int64(len(data)), SHA256: hex.EncodeToString(sum[:])}
}

// writeBody stores data, which b describes, and names it in b, unless b is usable already.
func (s *Store) writeBody(ctx context.Context, key string, cur *entry, b *body, data []byte) error {
	if b.usable(cur) {
		return nil
	}
	if err := s.prepare(ctx, key, cur); err != nil {
		return err
	}
	dataKey := s.ring.Load().current()
	h := newHeader(dataKey)
	object := bodyName(cur, h)
	err := retry(ctx, func() error {
		return createObject(ctx, s.backend, dataPrefix(key)+object, dataKey, h, bytes.NewReader(data))
	})
	if err == nil {
		b.Object = object
	}
	return err
}

func (s *Store) readBody(ctx context.Context, key string, b body) ([]byte, error) {
	if b.Size > s.maxSize {
		return nil, s.tooLarge(key, b.Size)
	}
	return s.loadBody(ctx, key, b)
}

// loadBody is readBody with no limit but the body's recorded size.
func (s *Store) loadBody(ctx context.Context, key string, b body) ([]byte, error) {
	data, _, err := readObject(ctx, s.backend, dataPrefix(key)+b.Object, s.findKey, b.Size)
	if err == nil && describe(data).SHA256 != b.SHA256 {
		return nil, b.mismatch(key)
	}
	return data, err
}

// verifyBody is loadBody with no memory to speak of.
func (s *Store) verifyBody(ctx context.Context, key string, b body) error {
	o, err := openObject(ctx, s.backend, dataPrefix(key)+b.Object, s.findKey)
	if err != nil {
		return err
	}
	defer o.Close()
	sum := sha256.New()
	if _, err = io.Copy(sum, o); err == nil && hex.EncodeToString(sum.Sum(nil)) != b.SHA256 {
		return b.mismatch(key)
	}
	return err
}

func (b *body) mismatch(key string) error {
	return &CorruptError{Object: dataPrefix(key) + b.Object, Reason: "is not what was written"}
}

// damage returns the damage that an error from reading the body means, if any. It takes a
// missing body for damage, so the caller must know that no prune has removed it.
func (b *body) damage(key string, err error) *CorruptError {
	if errors.Is(err, errAbsent) {
		return &CorruptError{Name: key, Object: dataPrefix(key) + b.Object, Reason: "is missing or may not be read"}
	}
	return damage(err, key)
}

func (s *Store) tooLarge(what string, size int64) error {
	return fmt.Errorf("%s is %w: %d bytes, and the limit is %d", what, ErrTooLarge, size, s.maxSize)
}
