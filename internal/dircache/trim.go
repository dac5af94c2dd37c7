package dircache

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"
)

type usage struct {
	id    string
	bytes int64
	last  time.Time
}

// trimDue spaces trims out, since each looks at every entry.
func (c *Cache) trimDue(added int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.added += added
	if c.added < c.maxBytes()/100 && time.Since(c.trimmed) < time.Minute {
		return false
	}
	c.added, c.trimmed = 0, time.Now()
	return true
}

func (c *Cache) maxBytes() int64 { return cmp.Or(c.MaxBytes, 5<<30) }

// trim clears what dead processes left, then evicts the least recently used
// entries until the rest fit. What it cannot remove waits for the next time.
func (c *Cache) trim() {
	abandoned, _ := os.ReadDir(c.path("work"))
	for _, dir := range abandoned {
		if len(dir.Name()) == stripeLength {
			c.ifIdle(dir.Name(), "work", func() { _ = os.RemoveAll(c.path("work", dir.Name())) })
		}
	}

	var entries []usage
	excess := -c.maxBytes()
	dirs, _ := os.ReadDir(c.path("entries"))
	for _, dir := range dirs {
		if len(dir.Name()) == len(hash("")) {
			entry := c.usage(dir.Name())
			entries = append(entries, entry)
			excess += entry.bytes
		}
	}
	slices.SortFunc(entries, func(a, b usage) int { return a.last.Compare(b.last) })
	for _, entry := range entries {
		if excess <= 0 || c.recent(entry) {
			return
		}
		if c.evict(entry.id) {
			excess -= entry.bytes
		}
	}
}

func (c *Cache) evict(id string) (evicted bool) {
	c.ifIdle(id, "work", func() {
		work := c.path("work", id[:stripeLength])
		c.ifIdle(id, "use", func() {
			evicted = !c.recent(c.usage(id)) && os.Rename(c.path("entries", id), work) == nil
		})
		_ = os.RemoveAll(work)
	})
	return evicted
}

func (c *Cache) ifIdle(id, kind string, do func()) {
	lock := c.lock(id, kind)
	if locked, _ := lock.TryLock(); locked {
		defer lock.Close()
		do()
	}
}

func (c *Cache) recent(entry usage) bool {
	return time.Since(entry.last) < cmp.Or(c.Grace, 10*time.Minute)
}

// usage reads an entry's sum. One without a sum counts as the oldest.
func (c *Cache) usage(id string) usage {
	entry := usage{id: id}
	f, err := os.Open(c.path("entries", id, "sum"))
	if err != nil {
		return entry
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil {
		entry.last = info.ModTime()
	}
	_, _ = fmt.Fscan(f, &entry.bytes)
	return entry
}
