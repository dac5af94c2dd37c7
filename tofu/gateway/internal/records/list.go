package records

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
)

// ErrCursor means that a list never gave this cursor.
var ErrCursor = errors.New("malformed cursor")

var indexName = regexp.MustCompile(`^[0-9a-f]{16}-[0-9a-f]{16}-([0-9a-f]{32})$`)

// List returns up to limit records, oldest first, and the cursor of the next page or "".
func (c Collection) List(ctx context.Context, after string, limit int) (page []*Record, next string, err error) {
	prefix := indexPrefix + c.path
	if after != "" {
		if !indexName.MatchString(after) {
			return nil, "", ErrCursor
		}
		after = prefix + after
	}
	entries, err := c.store.Blobs(ctx, prefix, after, limit+1)
	if err != nil {
		return nil, "", err
	}
	if len(entries) > limit {
		entries, next = entries[:limit], path.Base(entries[limit-1].Name)
	}
	page = make([]*Record, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, entry := range entries {
		group.Go(func() (err error) {
			page[i], err = c.listed(ctx, entry)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, "", err
	}
	return slices.DeleteFunc(page, func(r *Record) bool { return r == nil }), next, nil
}

// listed returns nil for an entry that a crash left behind, or whose record is about to be written.
func (c Collection) listed(ctx context.Context, entry state.BlobInfo) (*Record, error) {
	match := indexName.FindStringSubmatch(path.Base(entry.Name))
	if match == nil {
		return nil, nil
	}
	record, err := c.get(ctx, objectsPrefix+c.path+match[1])
	if err == nil && record.Index == match[0] {
		return record, nil
	} else if err != nil && !errors.Is(err, state.ErrNotFound) {
		return nil, err
	}
	// Only another record under the ID proves the entry dead: "not found" may be a denied read.
	if err == nil && time.Since(entry.Time) > Retention {
		_ = c.store.DeleteBlob(ctx, entry.Name) // the next list tries again
	}
	return nil, nil
}
