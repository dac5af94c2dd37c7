package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
)

// Reconcile does what one Workspace needs, and returns when that is done. If another run
// holds its lock, it waits. When ctx ends, a run stops gracefully, with its state saved.
//
// With the zero Request it first serves what [Engine.Submit] queued. While such a request
// waits for its turn, it does nothing, and the outcome is [Queued].
//
// What went wrong with the Workspace is in the Result and in its status. The error is for
// a Workspace that does not exist ([ErrNotFound]), a store that fails, or a ctx that
// ended before a run began.
func (e *Engine) Reconcile(ctx context.Context, key manifest.Key, req Request) (Result, error) {
	v := e.catalog.View()
	f, err := v.GraphOf(ctx, []manifest.Key{key})
	if err != nil {
		return Result{}, err
	}
	full, place := deciding.Request{Request: req}, deciding.Position{Cycle: f.Cycles[key]}
	if i := f.Desired[key]; i != nil && len(i.Requests) > 0 && full.Scheduled() {
		return e.queue.Serve(ctx, key, i, req.Caller, place)
	}
	full.Yields = full.Scheduled()
	return e.runner.Reconcile(ctx, v, key, full, place)
}

// Exec runs a command in a Workspace's prepared directory, with its variables, providers
// and state, under its lock. It passes no gate, and what it prints is not masked. Where the
// present inputs cannot be had, or the Workspace is being deleted, those of the last apply
// serve. It works on a suspended Workspace. If the command fails, the error wraps its own.
func (e *Engine) Exec(ctx context.Context, key manifest.Key, cmd Command, caller Caller) error {
	return e.runner.Exec(ctx, key, cmd, caller)
}

// Rescue stores what interrupted applies left on this machine or in this engine, and returns the Workspaces
// for which it did, also with an error. A run does the same for its own Workspace, so this
// is for a machine that may not be given that run.
//
// Beside [Engine.Unstored], it finds nothing unless the [Executor] has the method Unsettled(pattern string) ([]string, error),
// which returns the names that match a [path.Match] pattern, of free sites with a [Leftover].
func (e *Engine) Rescue(ctx context.Context, caller Caller) ([]manifest.Key, error) {
	return e.runner.Rescue(ctx, caller)
}

// Unstored returns the states that are in this engine's memory and nowhere else, by Workspace.
// It also works once the store is closed.
func (e *Engine) Unstored() []*UnstoredError {
	return e.runner.Unstored()
}
