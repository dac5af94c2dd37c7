package records

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
)

// Retention is how long an operation is kept after its deadline.
const Retention = 24 * time.Hour

// settled is past the hour for which the store keeps a deleted record's entries, counted
// from the start of the hour in which the record was touched.
const settled = 3 * time.Hour

// Prune removes old operations, and the history of changed and deleted records.
// Its cost follows recent changes, not the number of objects. Any number of gateways may call it.
func (r *Records) Prune(ctx context.Context, now time.Time) error {
	operations := r.each(ctx, operationsPrefix, func(blob state.BlobInfo) error {
		name, begun := strings.CutSuffix(blob.Name, ".begin")
		if !begun || now.Sub(blob.Time) < Retention {
			return nil
		}
		var op Operation
		if err := r.getJSON(ctx, blob.Name, &op); err != nil || now.Sub(op.Deadline) < Retention {
			return err
		}
		// The result goes first, or a new operation with the same key could take it for its own.
		if err := r.store.DeleteBlob(ctx, name+".end"); err != nil {
			return err
		}
		return r.store.DeleteBlob(ctx, blob.Name)
	})
	return errors.Join(operations, r.each(ctx, touchedPrefix, func(blob state.BlobInfo) error {
		if now.Sub(blob.Time) < settled {
			return nil
		}
		key, err := r.readBlob(ctx, blob.Name)
		if err != nil {
			return err
		}
		if err := r.store.Prune(ctx, string(key), state.Retention{Versions: -1, Days: -1}); err != nil {
			return err
		}
		return r.store.DeleteBlob(ctx, blob.Name)
	}))
}

// each goes on past a blob that fails, and returns the last failure. One that is gone is none.
func (r *Records) each(ctx context.Context, prefix string, visit func(state.BlobInfo) error) (failure error) {
	for after := ""; ; {
		blobs, err := r.store.Blobs(ctx, prefix, after, 1000)
		if err != nil || len(blobs) == 0 {
			return errors.Join(failure, err)
		}
		for _, blob := range blobs {
			if err := visit(blob); err != nil && !errors.Is(err, state.ErrNotFound) {
				failure = err
			}
			after = blob.Name
		}
	}
}
