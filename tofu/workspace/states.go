package workspace

import (
	"context"
	"errors"
	"slices"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/running"
)

// The methods here need no manifest, so that a state can be adopted before the first apply,
// and restored after a deletion.

// PullState returns one version of a Workspace's state, or with version 0 the current one.
func (e *Engine) PullState(ctx context.Context, key manifest.Key, version int64) ([]byte, error) {
	if version != 0 {
		doc, err := e.db.Store.ReadVersion(ctx, records.StateRecord(key), version)
		return doc, running.NoVersion(key, version, err)
	}
	record, err := e.db.StateOf(ctx, key)
	if err != nil {
		return nil, err
	}
	if records.StateVersion(record) == 0 {
		return nil, e.db.NoState(ctx, key)
	}
	return record.ReadState(ctx)
}

// StateHistory lists the versions of a Workspace's state, newest first.
func (e *Engine) StateHistory(ctx context.Context, key manifest.Key) ([]state.StateInfo, error) {
	history, err := e.db.Store.History(ctx, records.StateRecord(key))
	if len(history) == 0 && (err == nil || errors.Is(err, state.ErrNotFound)) {
		return nil, e.db.NoState(ctx, key)
	}
	return history, err
}

// PushState makes doc the Workspace's state, under its lock. Unless forced, it refuses
// another lineage and a lower serial. The Workspace is then due for a run.
func (e *Engine) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool, caller Caller) error {
	return e.runner.PushState(ctx, key, doc, force, caller)
}

// RestoreState makes a copy of an old version the newest. No version is lost, and the
// Workspace is then due for a run.
func (e *Engine) RestoreState(ctx context.Context, key manifest.Key, version int64, caller Caller) error {
	history, err := e.StateHistory(ctx, key)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(history, func(v state.StateInfo) bool { return v.Version == version }) {
		return running.NoVersion(key, version, state.ErrNotFound)
	}
	return e.runner.RestoreState(ctx, key, version, caller)
}

// PullFiles returns the files that the module had written when a version of its state was
// stored, or with version 0 the current one. They come as a tar archive, compressed with gzip,
// with paths from the root module's folder. It is empty if there are none.
func (e *Engine) PullFiles(ctx context.Context, key manifest.Key, version int64) ([]byte, error) {
	if version != 0 {
		files, err := e.db.Store.ReadFiles(ctx, records.StateRecord(key), version)
		return files, running.NoVersion(key, version, err)
	}
	record, err := e.db.StateOf(ctx, key)
	if err != nil {
		return nil, err
	}
	if records.StateVersion(record) == 0 {
		return nil, e.db.NoState(ctx, key)
	}
	return record.ReadFiles(ctx)
}
