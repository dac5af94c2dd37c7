package records

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

const (
	// FeedFolder holds a small blob for each change, which tells schedulers where to look.
	FeedFolder = "feed/"
	// feedOverlap is how far behind the reader's clock an entry may appear, and still be seen.
	feedOverlap = 20 * time.Second
	// FeedKept is how long an entry is kept.
	FeedKept = 10 * time.Minute
)

// FeedName starts with digits alone, which lets a bucket begin a listing at it.
func FeedName(t time.Time) string {
	return fmt.Sprintf("%s%s%06d", FeedFolder, t.Format("20060102150405"), t.Nanosecond()/1e3)
}

// Note tells schedulers that objects changed. It is a hint: their slow sweep finds what is lost.
func (db *DB) Note(ctx context.Context, refs ...model.Ref) {
	if len(refs) == 0 {
		return
	}
	for _, ref := range refs {
		db.listeners.changed(ref)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.Lease)
	defer cancel()
	if err := db.PutJSON(ctx, fmt.Sprintf("%s-%08x", FeedName(db.Now()), rand.Uint32()), refs); err != nil {
		db.Logger.Warn("a change is not in the feed", "error", err)
	}
}

// Touch carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Touch(ctx context.Context, key manifest.Key) { db.Note(ctx, WorkspaceRef(key)) }

// ReadFeed returns the objects that were noted since a cursor, and the next cursor. newMinute is
// true about once a minute, which lets a caller with no timer do its housekeeping.
func (db *DB) ReadFeed(ctx context.Context, cursor string) (refs []model.Ref, next string, newMinute bool, err error) {
	now := db.Now()
	from := FeedName(now.Add(-feedOverlap))
	// A cursor is where to list from, and the entries from there on that were seen.
	seen := strings.Fields(cursor)
	if len(seen) == 0 {
		seen = []string{from}
	}
	blobs, err := db.Store.Blobs(ctx, FeedFolder, seen[0], 0)
	if err != nil {
		return nil, cursor, false, err
	}
	var fresh []string
	kept := []string{from}
	for _, blob := range blobs {
		if _, found := slices.BinarySearch(seen, blob.Name); !found {
			fresh = append(fresh, blob.Name)
		}
		if blob.Name > from {
			kept = append(kept, blob.Name)
		}
	}
	entries, err := async.Each(ctx, fresh, func(ctx context.Context, name string) ([]model.Ref, error) {
		entry, err := GetJSON[[]model.Ref](ctx, db.Store, name)
		if errors.Is(err, state.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return *entry, nil
	})
	if err != nil {
		return nil, cursor, false, err
	}
	const toTheMinute = len(FeedFolder + "200601021504")
	newMinute = len(seen[0]) < toTheMinute || seen[0][:toTheMinute] != from[:toTheMinute]
	return slices.Concat(entries...), strings.Join(kept, " "), newMinute, nil
}
