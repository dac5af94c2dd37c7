// Package dircache keeps directories that are costly to make, for any number of processes.
//
// An entry appears whole or not at all, is made once however many ask for it,
// and is never evicted while it is held. A killed process leaves nothing that
// the next one to fill an entry does not clear away.
//
//	entries/ID/tree     the content
//	entries/ID/sum      its size and outline; its mtime is the last use
//	entries/ID/notes/   small facts that go when the entry goes
//	work/STRIPE/        an entry being made, or being removed
//	locks/STRIPE.work   exclusive, for work/STRIPE and for adding and removing entries
//	locks/STRIPE.use    shared by holders, exclusive for eviction
//
// Locks go by the first characters of the ID. So lock files are few and never
// need removing, which cannot be done safely.
package dircache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	stripeLength = 3
	lockPoll     = 10 * time.Millisecond
)

// A Cache is a directory of entries. Set its fields before first use, and do not copy it.
type Cache struct {
	Dir      string
	MaxBytes int64         // what eviction aims for; 0 means 5 GiB
	Grace    time.Duration // how long an entry is safe after its last use; 0 means 10 minutes

	mu      sync.Mutex
	holds   map[string]*hold
	trimmed time.Time
	added   int64 // bytes, since trimmed
}

// hold is this process's claim on one entry, shared so that it takes one descriptor.
type hold struct {
	users int           // guarded by Cache.mu
	turn  chan struct{} // guards the rest
	lock  *flock.Flock
	sound bool // the entry was checked, or made, under this hold
}

// An Entry is a held directory.
type Entry struct {
	// Path is the content. Treat it as read-only.
	Path string

	dir     string
	release func()
}

// Release lets the entry be evicted. It may be called more than once.
func (e *Entry) Release() { e.release() }

// ErrMissing is what [Cache.Get] returns for an absent entry when it has no way to fill it.
var ErrMissing = errors.New("not in the cache")

// Get holds the entry for key. If it is absent or damaged, fill is called to
// put the content into the empty directory e.Path; it may keep temporary files
// in scratch, and must not use the cache. fill may be nil.
func (c *Cache) Get(ctx context.Context, key string, fill func(e *Entry, scratch string) error) (*Entry, error) {
	if c.Dir == "" {
		return nil, errors.New("no cache directory is set")
	}
	id := hash(key)
	h := c.join(id)
	entry := entryAt(c.path("entries", id))
	entry.release = sync.OnceFunc(func() { c.leave(id, h) })
	filled, err := c.acquire(ctx, id, h, fill)
	if err != nil {
		entry.Release()
		return nil, err
	}
	c.touch(id)
	if filled && c.trimDue(c.usage(id).bytes) {
		c.trim()
	}
	return entry, nil
}

func (c *Cache) acquire(ctx context.Context, id string, h *hold, fill func(*Entry, string) error) (filled bool, err error) {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	if h.sound {
		if _, err := os.Stat(c.path("entries", id, "tree")); err == nil {
			return false, nil
		}
	}
	for _, dir := range []string{"entries", "work", "locks"} {
		if err := os.MkdirAll(c.path(dir), 0o700); err != nil {
			return false, fmt.Errorf("making the cache: %w", err)
		}
	}
	if _, err := h.lock.TryRLockContext(ctx, lockPoll); err != nil {
		return false, fmt.Errorf("locking the cache: %w", err)
	}
	h.sound = c.intact(id)
	if h.sound {
		return false, nil
	}
	if fill == nil {
		return false, ErrMissing
	}
	work := c.lock(id, "work")
	if _, err := work.TryLockContext(ctx, lockPoll); err != nil {
		return false, fmt.Errorf("locking the cache: %w", err)
	}
	defer work.Close()
	h.sound = c.intact(id)
	if h.sound {
		return false, nil
	}
	err = c.fill(id, fill)
	h.sound = err == nil
	return h.sound, err
}

// fill makes an entry, under its stripe's work lock.
func (c *Cache) fill(id string, fill func(*Entry, string) error) error {
	work := c.path("work", id[:stripeLength])
	defer os.RemoveAll(work)
	draft, scratch := entryAt(filepath.Join(work, "entry")), filepath.Join(work, "scratch")
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(draft.Path, 0o755), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	if err := fill(draft, scratch); err != nil {
		return err
	}
	sum, err := outline(draft.Path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft.dir, "sum"), []byte(sum), 0o600); err != nil {
		return err
	}
	final := c.path("entries", id)
	if err := os.Rename(final, filepath.Join(work, "damaged")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.Rename(draft.dir, final)
}

func (c *Cache) join(id string) *hold {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds == nil {
		c.holds = map[string]*hold{}
	}
	h := c.holds[id]
	if h == nil {
		h = &hold{turn: make(chan struct{}, 1), lock: c.lock(id, "use")}
		c.holds[id] = h
	}
	h.users++
	return h
}

func (c *Cache) leave(id string, h *hold) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h.users--
	if h.users == 0 {
		c.touch(id)
		_ = h.lock.Close()
		delete(c.holds, id)
	}
}

// touch records a use. If that fails, the entry merely goes sooner.
func (c *Cache) touch(id string) {
	now := time.Now()
	_ = os.Chtimes(c.path("entries", id, "sum"), now, now)
}

func (c *Cache) lock(id, kind string) *flock.Flock {
	return flock.New(c.path("locks", id[:stripeLength]+"."+kind))
}

func (c *Cache) path(segments ...string) string {
	dir, _ := filepath.Abs(c.Dir)
	return filepath.Join(cmp.Or(dir, c.Dir), filepath.Join(segments...))
}

func entryAt(dir string) *Entry {
	return &Entry{Path: filepath.Join(dir, "tree"), dir: dir, release: func() {}}
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:20])
}
