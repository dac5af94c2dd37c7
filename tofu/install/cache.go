package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"

	"github.com/apparentlymart/go-versions/versions"

	"github.com/nigari-dev/nigari/internal/dircache"
)

// cache holds verified packages. Beside them, served/SHELF/VERSION holds the key
// of what a set of sources last served, so that it can be found without them.
type cache struct {
	packages *dircache.Cache

	mu   sync.Mutex
	held map[string]*dircache.Entry
}

func newCache(dir string, maxBytes int64) *cache {
	return &cache{packages: &dircache.Cache{Dir: dir, MaxBytes: maxBytes}, held: map[string]*dircache.Entry{}}
}

// get holds the entry until release.
func (c *cache) get(ctx context.Context, key string, fill func(e *dircache.Entry, scratch string) error) (*dircache.Entry, error) {
	entry, err := c.packages.Get(ctx, key, fill)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier := c.held[key]; earlier != nil {
		earlier.Release()
	}
	c.held[key] = entry
	return entry, nil
}

func (c *cache) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.held {
		entry.Release()
	}
	clear(c.held)
}

func (c *cache) shelfDir(shelf string) string {
	return filepath.Join(c.packages.Dir, "served", fmt.Sprintf("%.20x", sha256.Sum256([]byte(shelf))))
}

// remember may fail: the sources are then asked again.
func (c *cache) remember(shelf, version, key string) {
	dir := c.shelfDir(shelf)
	path := filepath.Join(dir, version)
	if known, _ := os.ReadFile(path); string(known) == key || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	draft, err := os.CreateTemp(dir, ".draft")
	if err != nil {
		return
	}
	_, err = draft.WriteString(key)
	if errors.Join(err, draft.Close()) != nil || os.Rename(draft.Name(), path) != nil {
		_ = os.Remove(draft.Name())
	}
}

// recall yields the allowed versions of a shelf that are still cached, newest first.
func (c *cache) recall(ctx context.Context, shelf string, allowed func(versions.Version) bool) iter.Seq2[string, *dircache.Entry] {
	return func(yield func(string, *dircache.Entry) bool) {
		if c.packages.Dir == "" {
			return
		}
		dir := c.shelfDir(shelf)
		names, _ := namesIn(dir)
		for _, v := range parseVersions(names) {
			key, err := os.ReadFile(filepath.Join(dir, v.String()))
			if err != nil || !allowed(v) {
				continue
			}
			if entry, err := c.get(ctx, string(key), nil); err == nil && !yield(v.String(), entry) {
				return
			}
		}
	}
}

func namesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for n, entry := range entries {
		names[n] = entry.Name()
	}
	return names, err
}
