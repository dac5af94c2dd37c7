package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// snapshotBlob keeps each namespace's snapshots apart, so that a digest opens no other tenant's.
func snapshotBlob(namespace, digest string) string {
	return "modules/" + namespace + "/" + strings.TrimPrefix(digest, "sha256:")
}

// HasSnapshot reports whether a namespace has the snapshot of a local module.
func (e *Engine) HasSnapshot(ctx context.Context, namespace, digest string) (bool, error) {
	return e.hasBlob(ctx, snapshotBlob(namespace, digest))
}

// PutSnapshot stores the snapshot of a local module, if it has that digest and is within
// the limits of a module. Otherwise it is [ErrRefused], and nothing is stored.
func (e *Engine) PutSnapshot(ctx context.Context, namespace, digest string, snapshot io.Reader) error {
	if has, err := e.HasSnapshot(ctx, namespace, digest); has || err != nil {
		return err
	}
	// The blob is created only if its stream ends well, and that waits for the verdict.
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		tee := io.TeeReader(snapshot, w)
		err := e.options.Modules.Verify(tee, digest)
		if err == nil {
			_, err = io.Copy(io.Discard, tee)
		}
		w.CloseWithError(err)
		done <- err
	}()
	err := e.putBlob(ctx, snapshotBlob(namespace, digest), r)
	r.Close()
	if invalid := <-done; invalid != nil && errors.Is(err, invalid) {
		return &failure{errors.Join(ErrRefused, invalid), "the snapshot is refused: " + invalid.Error()}
	}
	return err
}

func (v *view) putSnapshots(ctx context.Context) error {
	open := map[string]func() (io.ReadCloser, error){}
	for _, ws := range v.bundle.Set.Workspaces {
		if snapshot := v.bundle.Snapshots[ws.Spec.Module.Digest]; snapshot != nil {
			open[snapshotBlob(ws.Metadata.Namespace, ws.Spec.Module.Digest)] = snapshot
		}
	}
	return all(ctx, sortedKeys(open), func(ctx context.Context, name string) error {
		if has, err := v.hasBlob(ctx, name); has || err != nil {
			return err
		}
		r, err := open[name]()
		if err != nil {
			return err
		}
		defer r.Close()
		if err := v.putBlob(ctx, name, r); err != nil {
			return fmt.Errorf("storing a module: %w", err)
		}
		return nil
	})
}
