package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	partBookmark = "bookmark"
	// pruneEvery is after how many writes the record's past is removed.
	pruneEvery = 100
)

// bookmark is how far a receiver has got, and until when one process has it to itself. It is no
// lock of the store's, since one that is always held would keep the store from being rekeyed.
type bookmark struct {
	Cursor string    `json:"cursor"`
	Until  time.Time `json:"until"`

	store   *state.Store
	key     string
	lease   time.Duration
	version int64
	writes  int
}

// takeBookmark returns [state.ErrConflict] if another process has it.
func takeBookmark(ctx context.Context, e *workspace.Engine, name, first string) (*bookmark, error) {
	key := "webhooks/" + name
	b := &bookmark{store: e.Store(), key: key, lease: e.Capacity().Lease}
	record, err := b.store.Get(ctx, key)
	if err == nil {
		var data []byte
		if data, err = record.Part(ctx, partBookmark); err == nil {
			b.version, err = record.Version, json.Unmarshal(data, b)
		}
	}
	if err != nil && !errors.Is(err, state.ErrNotFound) {
		return nil, err
	}
	if time.Now().Before(b.Until) {
		return nil, state.ErrConflict
	}
	b.Cursor = cmp.Or(b.Cursor, first)
	return b, b.save(ctx, b.lease)
}

// save is not cut short when ctx ends, or the record's version would be unknown to release.
func (b *bookmark) save(ctx context.Context, lease time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	b.Until = time.Now().Add(lease).UTC()
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	record, err := b.store.Put(ctx, b.key, state.Change{Parts: map[string][]byte{partBookmark: data}, IfVersion: &b.version})
	if err != nil {
		return err
	}
	b.version = record.Version
	b.writes++
	if b.writes%pruneEvery == 0 {
		return b.store.Prune(ctx, b.key, state.Retention{})
	}
	return nil
}

// release lets another process go on at once. If that fails, the lease runs out.
func (b *bookmark) release(ctx context.Context) { _ = b.save(ctx, 0) }
