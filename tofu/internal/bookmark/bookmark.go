// Package bookmark lets one process at a time follow an engine's transitions for some purpose.
package bookmark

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

// Bookmark is how far a follower has got, and until when one process has it to itself. It is no
// lock of the store's, since one that is always held would keep the store from being rekeyed.
type Bookmark struct {
	Cursor string    `json:"cursor"`
	Until  time.Time `json:"until"`
	// Lease is how long it stays this process's after each [Bookmark.Save].
	Lease time.Duration `json:"-"`

	store   *state.Store
	key     string
	version int64
	writes  int
}

// Take returns the bookmark in a record, at first if it has no cursor. It returns [state.ErrConflict]
// if another process has it.
func Take(ctx context.Context, e *workspace.Engine, key, first string) (*Bookmark, error) {
	b := &Bookmark{store: e.Store(), key: key, Lease: e.Capacity().Lease}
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
	return b, b.Save(ctx)
}

// Save stores the cursor, and renews the lease.
func (b *Bookmark) Save(ctx context.Context) error { return b.save(ctx, b.Lease) }

// save is not cut short when ctx ends, or the record's version would be unknown to release.
func (b *Bookmark) save(ctx context.Context, lease time.Duration) error {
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

// Release lets another process go on at once. If that fails, the lease runs out.
func (b *Bookmark) Release(ctx context.Context) { _ = b.save(ctx, 0) }

// AwaitKind returns once the store has an object of a kind, with the cursor from which it has. The
// cursor that it is given must be from before the call.
func AwaitKind(ctx context.Context, e *workspace.Engine, kind, cursor string) (string, error) {
	if keys, err := e.Keys(ctx, kind, ""); err != nil || len(keys) > 0 {
		return cursor, err
	}
	for t, err := range e.Watch(ctx, cursor) {
		if err != nil || t.Object.Kind == kind {
			return t.Cursor, err
		}
	}
	return "", ctx.Err()
}
