package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// PutSnapshot carries out the engine's method of that name, whose comment has the contract.
func (c *Catalog) PutSnapshot(ctx context.Context, namespace, digest string, snapshot io.Reader) error {
	if has, err := c.DB.HasBlob(ctx, records.SnapshotBlob(namespace, digest)); has || err != nil {
		return err
	}
	// The blob is created only if its stream ends well, and that waits for the verdict.
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		tee := io.TeeReader(snapshot, w)
		err := c.Modules.Verify(tee, digest)
		if err == nil {
			_, err = io.Copy(io.Discard, tee)
		}
		w.CloseWithError(err)
		done <- err
	}()
	err := c.DB.PutBlob(ctx, records.SnapshotBlob(namespace, digest), r)
	r.Close()
	if invalid := <-done; invalid != nil && errors.Is(err, invalid) {
		return &model.Error{Kind: errors.Join(model.ErrRefused, invalid), Message: "the snapshot is refused: " + invalid.Error()}
	}
	return err
}

func (v *View) putSnapshots(ctx context.Context) error {
	open := map[string]func() (io.ReadCloser, error){}
	for _, ws := range v.Bundle.Set.Workspaces {
		if snapshot := v.Bundle.Snapshots[ws.Spec.Module.Digest]; snapshot != nil {
			open[records.SnapshotBlob(ws.Metadata.Namespace, ws.Spec.Module.Digest)] = snapshot
		}
	}
	return async.All(ctx, sets.SortedKeys(open), func(ctx context.Context, name string) error {
		if has, err := v.DB.HasBlob(ctx, name); has || err != nil {
			return err
		}
		r, err := open[name]()
		if err != nil {
			return err
		}
		defer r.Close()
		if err := v.DB.PutBlob(ctx, name, r); err != nil {
			return fmt.Errorf("storing a module: %w", err)
		}
		return nil
	})
}
