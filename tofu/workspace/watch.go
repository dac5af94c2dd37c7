package workspace

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// Cursor returns the cursor from which [Engine.Watch] yields only what happens from now on.
func (e *Engine) Cursor(ctx context.Context) (string, error) {
	return e.db.Cursor(ctx)
}

// Watch yields the transitions that follow a cursor, made by any process, each once and in the same
// order for every reader. With no cursor it starts at the oldest that is kept. It waits for more
// until the loop is left or it has yielded an error, as it does when ctx ends. To go on after that,
// watch again from the last transition's Cursor.
//
// It yields those of every namespace, so the caller decides who may see which.
func (e *Engine) Watch(ctx context.Context, cursor string) iter.Seq2[Transition, error] {
	return func(yield func(Transition, error) bool) {
		if err := e.db.Watch(ctx, cursor, func(t Transition) bool { return yield(t, nil) }); err != nil {
			yield(Transition{}, err)
		}
	}
}

// Wait returns a Workspace once it has dealt with its present manifest and requests, and one of
// the conditions is true; by default, Ready. If it fails instead, the error has its message. Wait
// runs nothing: a scheduler must, in this process or another.
func (e *Engine) Wait(ctx context.Context, key manifest.Key, conditions ...manifest.ConditionType) (*manifest.Workspace, error) {
	if len(conditions) == 0 {
		conditions = []manifest.ConditionType{manifest.Ready}
	}
	for {
		i, record, l, err := e.db.ReadWorkspace(ctx, key)
		if err != nil {
			return nil, err
		}
		ws := *i.Workspace
		ws.Status = records.Status(i, record, l, e.db.Now())
		if len(i.Requests) == 0 && records.PendingWork(i, record, l) == "" && (ws.Status.Lock == nil || ws.Status.Is(manifest.StateLocked)) {
			if slices.ContainsFunc(conditions, ws.Status.Is) {
				return &ws, nil
			}
			if failure := l.Health(e.db.Now()).Failure; failure.Reason != "" {
				return &ws, fmt.Errorf("workspace %s: %s: %s", key.Name, failure.Reason, failure.Message)
			}
		}
		if err := async.Pause(ctx); err != nil {
			return &ws, fmt.Errorf("waiting for workspace %s, which is %s: %w", key.Name, ws.Status.Condition(manifest.Ready).Reason, err)
		}
	}
}

// Listen adds a listener, until stop is called. [Engine.Watch] also tells what other engines do.
func (e *Engine) Listen(l Listener) (stop func()) {
	return e.db.Listen(l)
}
