package state

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"
)

const maxEntry = 4 << 20

// An entry is a whole record at one moment. Once stored or read, it is never changed.
type entry struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`

	State *version        `json:"state,omitempty"`
	Parts map[string]part `json:"parts,omitempty"`
	Lock  *lockEntry      `json:"lock,omitempty"`

	Version   int64     `json:"version,omitempty"` // 0 if there is no content
	Changed   time.Time `json:"changed,omitzero"`
	MaxSerial uint64    `json:"max_serial,omitempty"`
	Pruned    pruning   `json:"pruned,omitzero"`

	// Retired is a state that this entry puts in the history without its being current:
	// a side version, or the last before a deletion.
	Retired *version `json:"retired,omitempty"`

	registered bool // of entry 0, which stands for an empty log: the key is in the index
}

// A pruning says what the last prune allows to be deleted.
type pruning struct {
	// At is that prune's entry. No later entry introduces a body that was written before it.
	At int64 `json:"at"`
	// Floor is the highest entry that may be gone, or be a stalled writer's and not count.
	Floor int64 `json:"floor"`
	// Archive lists the states that are kept of those up to entry Archived.
	Archived int64 `json:"archived"`
	Archive  *body `json:"archive,omitempty"`
	// Key is the data key that a rekey has put the whole record under.
	Key int `json:"key,omitempty"`
}

// A version is one state in a record's history.
type version struct {
	body
	Version int64     `json:"version"`
	Serial  uint64    `json:"serial"`
	Lineage string    `json:"lineage"`
	Time    time.Time `json:"time"`
	Author  string    `json:"author,omitempty"`
	Run     string    `json:"run,omitempty"`
	Side    bool      `json:"side,omitempty"`
	Final   bool      `json:"final,omitempty"` // current when the record was deleted
	Files   *body     `json:"files,omitempty"`
}

func (v *version) info() StateInfo {
	return StateInfo{
		Version: v.Version, Serial: v.Serial, Lineage: v.Lineage, Size: v.Size, SHA256: v.SHA256,
		Time: v.Time, Author: v.Author, Run: v.Run, Side: v.Side,
	}
}

// A part lies in the entry if it is small, and else in a body.
type part struct {
	Data []byte `json:"data,omitempty"`
	Body *body  `json:"body,omitempty"`
}

func (e *entry) successor(now time.Time) *entry {
	next := *e
	next.Seq, next.Time, next.Retired = e.Seq+1, now.UTC(), nil
	next.Parts = maps.Clone(e.Parts)
	return &next
}

func (s *Store) readEntry(ctx context.Context, key string, seq int64) (*entry, Object, error) {
	name := numberedName(logPrefix(key), seq)
	data, o, err := readObject(ctx, s.backend, name, s.findKey, maxEntry)
	if err != nil {
		return nil, o, err
	}
	e := new(entry)
	if json.Unmarshal(data, e) != nil || e.Seq != seq || e.Pruned.Floor >= seq {
		return nil, o, &CorruptError{Object: name, Reason: "is not a log entry"}
	}
	return e, o, nil
}

// A headCache remembers each record's newest entry. It saves reading
// the entry again, and never the listing that says whether it still is the newest.
type headCache struct {
	mu    sync.Mutex
	heads map[string]cachedHead
	size  int64
}

type cachedHead struct {
	object Object
	entry  *entry
}

const maxCached = 16 << 20

func (c *headCache) get(key string, o Object) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if h := c.heads[key]; h.object.same(o) {
		return h.entry
	}
	return nil
}

func (c *headCache) put(key string, o Object, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.heads == nil {
		c.heads = map[string]cachedHead{}
	}
	c.size += o.Size - c.heads[key].object.Size
	c.heads[key] = cachedHead{o, e}
	for key, h := range c.heads {
		if c.size <= maxCached {
			break
		}
		c.size -= h.object.Size
		delete(c.heads, key)
	}
}
