package workspace

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	feedFolder = "feed/"
	// feedOverlap is how far behind the reader's clock an entry may appear, and still be seen.
	feedOverlap = 20 * time.Second
	feedKept    = 10 * time.Minute
)

// feedName starts with digits alone, which lets a bucket begin a listing at it.
func feedName(t time.Time) string {
	return fmt.Sprintf("%s%s%06d", feedFolder, t.Format("20060102150405"), t.Nanosecond()/1e3)
}

// note tells schedulers that objects changed. It is a hint: their slow sweep finds what is lost.
func (e *Engine) note(ctx context.Context, refs ...Ref) {
	if len(refs) == 0 {
		return
	}
	for _, ref := range refs {
		e.listeners.changed(ref)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.options.Lease)
	defer cancel()
	if err := e.putJSON(ctx, fmt.Sprintf("%s-%08x", feedName(e.now()), rand.Uint32()), refs); err != nil {
		e.options.Logger.Warn("a change is not in the feed", "error", err)
	}
}

// Touch tells schedulers that something else wrote or unlocked a Workspace's state.
func (e *Engine) Touch(ctx context.Context, key manifest.Key) { e.note(ctx, workspaceRef(key)) }

// Changes returns the objects that any writer of the store changed since the call that gave
// the cursor, or with none, in the last seconds. A Workspace also counts as changed when its
// status does. Changes can repeat one and miss another, so a scheduler also sweeps.
func (e *Engine) Changes(ctx context.Context, cursor string) (refs []Ref, next string, err error) {
	now := e.now()
	from := feedName(now.Add(-feedOverlap))
	// A cursor is where to list from, and the entries from there on that were seen.
	seen := strings.Fields(cursor)
	if len(seen) == 0 {
		seen = []string{from}
	}
	blobs, err := e.store.Blobs(ctx, feedFolder, seen[0], 0)
	if err != nil {
		return nil, cursor, err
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
	entries, err := each(ctx, fresh, func(ctx context.Context, name string) ([]Ref, error) {
		entry, err := getJSON[[]Ref](ctx, e.store, name)
		if errors.Is(err, state.ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return *entry, nil
	})
	if err != nil {
		return nil, cursor, err
	}
	const toTheMinute = len(feedFolder + "200601021504")
	if len(seen[0]) < toTheMinute || seen[0][:toTheMinute] != from[:toTheMinute] {
		if _, err := e.pruneNews(ctx); err != nil {
			e.options.Logger.Warn("the feed is not pruned", "error", err)
		}
		e.finishCleanups(ctx) // of a process that ended just after a Workspace went
	}
	return slices.Concat(entries...), strings.Join(kept, " "), nil
}

// refList is a list that goroutines add to.
type refList struct {
	mu   sync.Mutex
	refs []Ref
}

func (l *refList) add(ref Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refs = append(l.refs, ref)
}

func (l *refList) list() []Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.refs)
}
