package workspace

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	runLayout = "20060102-150405"
	// runOperation starts the operation of a lock that a run holds; the trigger follows.
	runOperation = "run: "
	// notable ends the name of a run that applied or decided something. Retention counts
	// those apart, so that a stream of refreshes does not push them out.
	notable = ".notable"
)

func newRunID(now time.Time) string {
	return fmt.Sprintf("%s-%03d%05x", now.Format(runLayout), now.Nanosecond()/1e6, rand.N(1<<20))
}

func isRunID(id string) bool {
	return len(id) == len(runLayout)+9 && strings.Trim(id, "0123456789abcdef-") == ""
}

// runOf returns the ID of the run that holds a lock.
func runOf(lock *state.LockInfo) string {
	id, _, _ := strings.Cut(lock.ID, "+")
	return id
}

// finishedRun returns nil if no such run is on record.
func (e *Engine) finishedRun(ctx context.Context, key manifest.Key, id string) (*Run, error) {
	if !isRunID(id) {
		return nil, nil
	}
	blobs, err := e.store.Blobs(ctx, under("runs", key, id), "", 1)
	if len(blobs) == 0 {
		return nil, err
	}
	return getJSON[Run](ctx, e.store, blobs[0].Name)
}

// Run returns one run: finished, in progress, or queued. For a request that turned out to
// need no run, it has that outcome.
func (e *Engine) Run(ctx context.Context, key manifest.Key, runID string) (*Run, error) {
	op, err := e.operation(ctx, runID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	// A queued run has ended only once it has its result, since until then the Workspace is busy.
	var result *Result
	requested := op != nil && slices.Contains(op.Keys, key)
	if requested {
		if result, err = e.result(ctx, runID, slices.Index(op.Keys, key)); err != nil {
			return nil, err
		}
	}
	if current, err := e.running(ctx, key); err != nil || current != nil && current.ID == runID {
		return current, err
	}
	run, err := e.finishedRun(ctx, key, runID)
	switch {
	case err != nil:
		return nil, err
	case run != nil && requested && result == nil:
		run.Outcome, run.End = Running, time.Time{}
	case run == nil && result != nil:
		run = &Run{ID: runID, Trigger: "request", By: op.By, Start: op.Time, End: op.Time, Outcome: result.Outcome, Reason: result.Reason, Message: result.Message, Plan: result.Plan}
	case run == nil && requested:
		run = &Run{ID: runID, Trigger: "request", By: op.By, Start: op.Time, Outcome: Queued}
	case run == nil:
		return nil, notFound("workspace %s has no run %q; `%s` lists them", key.Name, runID, command("runs", key))
	}
	return run, nil
}

func (e *Engine) putRun(ctx context.Context, key manifest.Key, run Run, isNotable bool) error {
	name := under("runs", key, run.ID)
	if isNotable {
		name += notable
	}
	return e.putJSON(ctx, name, run)
}

// runBlobs lists a Workspace's finished runs, newest first.
func (e *Engine) runBlobs(ctx context.Context, key manifest.Key) ([]state.BlobInfo, error) {
	blobs, err := e.store.Blobs(ctx, under("runs", key, ""), "", 0)
	slices.Reverse(blobs)
	return blobs, err
}

func runIDOf(blob state.BlobInfo) string { return strings.TrimSuffix(path.Base(blob.Name), notable) }

// running returns the run that holds the Workspace's lock, or nil.
func (e *Engine) running(ctx context.Context, key manifest.Key) (*Run, error) {
	record, err := e.stateOf(ctx, key)
	if record == nil || record.Lock == nil || record.Lock.Lease == 0 {
		return nil, err
	}
	lock := record.Lock
	trigger, ok := strings.CutPrefix(lock.Operation, runOperation)
	if !ok {
		return nil, nil
	}
	return &Run{ID: runOf(lock), Trigger: trigger, By: lock.Who, Start: lock.Since, Outcome: Running}, nil
}

// Runs returns up to limit of a Workspace's runs, or with limit 0 all that are kept, newest
// first. Those of a deleted Workspace are kept too.
func (e *Engine) Runs(ctx context.Context, key manifest.Key, limit int) ([]Run, error) {
	current, err := e.running(ctx, key)
	if err != nil {
		return nil, err
	}
	blobs, err := e.runBlobs(ctx, key)
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		blobs = blobs[:min(limit, len(blobs))]
	}
	runs, err := each(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) (Run, error) {
		run, err := getJSON[Run](ctx, e.store, blob.Name)
		if err != nil {
			return Run{}, err
		}
		return *run, nil
	})
	if err != nil {
		return nil, err
	}
	if current != nil && !slices.ContainsFunc(runs, func(r Run) bool { return r.ID == current.ID }) {
		runs = slices.Insert(runs, 0, *current)
	}
	if len(runs) == 0 {
		_, _, _, err = e.readWorkspace(ctx, key)
	}
	if limit > 0 {
		runs = runs[:min(limit, len(runs))]
	}
	return runs, err
}
