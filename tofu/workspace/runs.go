package workspace

import (
	"context"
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
	// runOperation starts the operation of a lock that a run holds; the trigger follows.
	runOperation = "run: "
	// notable ends the name of a run that applied or decided something. Retention counts
	// those apart, so that a stream of refreshes does not push them out.
	notable = ".notable"
)

func newRunID(now time.Time) string {
	return fmt.Sprintf("%s-%03d%03x", now.Format("20060102-150405"), now.Nanosecond()/1e6, rand.N(1<<12))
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
	record, err := getRecord(ctx, e.store, stateRecord(key))
	if record == nil || record.Lock == nil || record.Lock.Lease == 0 {
		return nil, err
	}
	lock := record.Lock
	trigger, ok := strings.CutPrefix(lock.Operation, runOperation)
	if !ok {
		return nil, nil
	}
	return &Run{ID: lock.ID, Trigger: trigger, By: lock.Who, Start: lock.Since, Outcome: Running}, nil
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
