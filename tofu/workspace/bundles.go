package workspace

import (
	"cmp"
	"context"
	"io"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Check returns all the faults of a bundle as [manifest.Errors]: its own, and those that
// only the store can show, such as a reference to nothing, which is [ErrNotFound].
// It writes nothing.
func (e *Engine) Check(ctx context.Context, b *Bundle) error {
	_, err := e.catalog.Check(ctx, b)
	return err
}

// CheckModule fetches the module of a Workspace, stored or in b, as its next run would, and
// returns why it cannot. The bundle may be nil, and must have no faults. It writes nothing.
func (e *Engine) CheckModule(ctx context.Context, b *Bundle, key manifest.Key) error {
	v, err := e.catalog.ViewWith(ctx, b)
	if err != nil {
		return err
	}
	i, err := v.Desired(ctx, key)
	if i == nil {
		return cmp.Or(err, v.Missing(ctx, records.WorkspaceRef(key)))
	}
	_, err = e.machine.Assessor(v, deciding.Live).NamedModule(ctx, i.Workspace)
	return err
}

// Put checks and stores a bundle, and runs nothing.
func (e *Engine) Put(ctx context.Context, b *Bundle, caller Caller) error {
	v, err := e.admit(ctx, b, ApplyOptions{})
	if err != nil {
		return err
	}
	return (&catalog.Writer{View: v, Caller: caller}).Put(ctx)
}

// Compare checks a bundle, and returns what [Engine.Put] would do to each of its objects.
func (e *Engine) Compare(ctx context.Context, b *Bundle) ([]Difference, error) {
	return e.catalog.Compare(ctx, b)
}

// Version identifies an object's manifest as it is stored, and not its status. It tells
// nothing of a Secret's values.
func (e *Engine) Version(ctx context.Context, ref Ref) (string, error) {
	version, err := e.catalog.View().Version(ctx, ref)
	if err == nil && version == "" {
		err = e.db.Missing(ctx, ref)
	}
	return version, err
}

// HasSnapshot reports whether a namespace has the snapshot of a local module.
func (e *Engine) HasSnapshot(ctx context.Context, namespace, digest string) (bool, error) {
	return e.db.HasBlob(ctx, records.SnapshotBlob(namespace, digest))
}

// PutSnapshot stores the snapshot of a local module, if it has that digest and is within
// the limits of a module. Otherwise it is [ErrRefused], and nothing is stored.
func (e *Engine) PutSnapshot(ctx context.Context, namespace, digest string, snapshot io.Reader) error {
	return e.catalog.PutSnapshot(ctx, namespace, digest, snapshot)
}

// Select returns the part of a bundle that an apply with that selector stores: the Workspaces
// with matching labels, the objects that those use, and the rules of their namespaces. Another
// object is part of it if its own labels match and no Workspace that is left out uses it.
func (e *Engine) Select(ctx context.Context, b *Bundle, selector manifest.Selector) (*Bundle, error) {
	b = catalog.OrEmpty(b)
	if selector.Empty() {
		return b, nil
	}
	v, err := e.catalog.ViewWith(ctx, b)
	if err != nil {
		return nil, err
	}
	return v.Select(ctx, selector, e.machine.Assessor(v, deciding.Live).InferReads)
}
