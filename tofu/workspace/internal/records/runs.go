package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

const (
	// RunLayout is the time at the start of a run's ID.
	RunLayout = "20060102-150405"
	// RunOperation starts the operation of a lock that a run holds; the trigger follows.
	RunOperation = "run: "
	// Notable ends the name of a run that applied or decided something. Retention counts
	// those apart, so that a stream of refreshes does not push them out.
	Notable = ".notable"
)

// NewRunID returns an ID that starts with the time, so that IDs sort in the order of their runs.
func NewRunID(now time.Time) string {
	return fmt.Sprintf("%s-%03d%05x", now.Format(RunLayout), now.Nanosecond()/1e6, rand.N(1<<20))
}

func isRunID(id string) bool {
	return len(id) == len(RunLayout)+9 && strings.Trim(id, "0123456789abcdef-") == ""
}

// RunOf returns the ID of the run that holds a lock.
func RunOf(lock *state.LockInfo) string {
	id, _, _ := strings.Cut(lock.ID, "+")
	return id
}

// FinishedRun returns nil if no such run is on record.
func (db *DB) FinishedRun(ctx context.Context, key manifest.Key, id string) (*model.Run, error) {
	if !isRunID(id) {
		return nil, nil
	}
	blobs, err := db.Store.Blobs(ctx, Under("runs", key, id), "", 1)
	if len(blobs) == 0 {
		return nil, err
	}
	return GetJSON[model.Run](ctx, db.Store, blobs[0].Name)
}

// Run carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Run(ctx context.Context, key manifest.Key, runID string) (*model.Run, error) {
	op, err := db.ReadOperation(ctx, runID)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	// A queued run has ended only once it has its result, since until then the Workspace is busy.
	var result *model.Result
	requested := op != nil && slices.Contains(op.Keys, key)
	if requested {
		if result, err = db.ReadResult(ctx, runID, slices.Index(op.Keys, key)); err != nil {
			return nil, err
		}
	}
	if current, err := db.RunInProgress(ctx, key); err != nil || current != nil && current.ID == runID {
		return current, err
	}
	run, err := db.FinishedRun(ctx, key, runID)
	if run == nil && err == nil {
		var series *model.Run
		series, err = db.openChecks(ctx, key)
		if series != nil && (series.ID == runID || result != nil && result.RunID == series.ID || !requested && covers(series, runID)) {
			run = series
		}
	}
	switch {
	case err != nil:
		return nil, err
	case run != nil && requested && result == nil:
		run.Outcome, run.End = model.Running, time.Time{}
	case run == nil && result != nil:
		run = &model.Run{ID: runID, Trigger: "request", By: op.By, Start: op.Time, End: op.Time, Outcome: result.Outcome, Reason: result.Reason, Message: result.Message, Plan: result.Plan}
	case run == nil && requested:
		run = &model.Run{ID: runID, Trigger: "request", By: op.By, Start: op.Time, Outcome: model.Queued}
	case run == nil:
		return nil, phrase.NotFoundIn(key, manifest.HintListRuns, "workspace %s has no run %q", key.Name, runID)
	}
	return run, nil
}

// openChecks returns the entry of the series of checks that no run has ended yet, or nil.
func (db *DB) openChecks(ctx context.Context, key manifest.Key) (*model.Run, error) {
	_, l, err := db.ReadLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	return l.Checks, nil
}

// PutRun adds a finished run to the history.
func (db *DB) PutRun(ctx context.Context, key manifest.Key, run model.Run, isNotable bool) error {
	name := Under("runs", key, run.ID)
	if isNotable {
		name += Notable
	}
	return db.PutJSON(ctx, name, run)
}

// RunBlobs lists a Workspace's finished runs, newest first.
func (db *DB) RunBlobs(ctx context.Context, key manifest.Key) ([]state.BlobInfo, error) {
	blobs, err := db.Store.Blobs(ctx, Under("runs", key, ""), "", 0)
	slices.Reverse(blobs)
	return blobs, err
}

// RunIDOf returns the ID of the run that a blob of the history holds.
func RunIDOf(blob state.BlobInfo) string { return strings.TrimSuffix(path.Base(blob.Name), Notable) }

// RunInProgress returns the run that holds the Workspace's lock, or nil.
func (db *DB) RunInProgress(ctx context.Context, key manifest.Key) (*model.Run, error) {
	record, err := db.StateOf(ctx, key)
	if record == nil || record.Lock == nil || record.Lock.Lease == 0 {
		return nil, err
	}
	lock := record.Lock
	trigger, ok := strings.CutPrefix(lock.Operation, RunOperation)
	if !ok {
		return nil, nil
	}
	return &model.Run{ID: RunOf(lock), Trigger: trigger, By: lock.Who, Start: lock.Since, Outcome: model.Running}, nil
}

// Runs carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Runs(ctx context.Context, key manifest.Key, limit int) ([]model.Run, error) {
	current, err := db.RunInProgress(ctx, key)
	if err != nil {
		return nil, err
	}
	blobs, err := db.RunBlobs(ctx, key)
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		blobs = blobs[:min(limit, len(blobs))]
	}
	runs, err := async.Each(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) (model.Run, error) {
		run, err := GetJSON[model.Run](ctx, db.Store, blob.Name)
		if err != nil {
			return model.Run{}, err
		}
		return *run, nil
	})
	if err != nil {
		return nil, err
	}
	checks, err := db.openChecks(ctx, key)
	if err != nil {
		return nil, err
	}
	if checks != nil {
		runs = append(slices.DeleteFunc(runs, func(r model.Run) bool { return r.ID == checks.ID }), *checks)
		slices.SortStableFunc(runs, func(a, b model.Run) int { return strings.Compare(b.ID, a.ID) })
	}
	if current != nil && !slices.ContainsFunc(runs, func(r model.Run) bool { return r.ID == current.ID }) {
		runs = slices.Insert(runs, 0, *current)
	}
	if len(runs) == 0 {
		_, _, _, err = db.ReadWorkspace(ctx, key)
	}
	if limit > 0 {
		runs = runs[:min(limit, len(runs))]
	}
	return runs, err
}

// Log carries out the engine's method of that name, whose comment has the contract.
func (db *DB) Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error {
	if runID == "" {
		runs, err := db.Runs(ctx, key, 1)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return phrase.NotFound("workspace %s has not run yet", key.Name)
		}
		runID = runs[0].ID
	}
	for after := ""; ; {
		// Ask first: once a run has ended, all its chunks are there.
		run, err := db.Run(ctx, key, runID)
		if err != nil {
			return err
		}
		chunks, err := db.Store.Blobs(ctx, Under("logs", key, run.ID, ""), after, 0)
		if err != nil {
			return err
		}
		if run.Replayed > 0 && len(chunks) == 0 {
			_, err := fmt.Fprintln(w, "no changes: the providers answered as they did in the last plan")
			return err
		}
		for _, chunk := range chunks {
			if err := copyBlob(ctx, db.Store, w, chunk.Name); err != nil {
				return err
			}
			after = chunk.Name
		}
		if !follow || run.Outcome != model.Running && run.Outcome != model.Queued {
			return nil
		}
		if err := async.Pause(ctx); err != nil {
			return err
		}
	}
}

// RunsSince returns the finished runs that a query asks for, newest first, of the namespaces that reaches allows.
func (db *DB) RunsSince(ctx context.Context, q model.RunQuery, reaches func(manifest.Key) bool) ([]model.Run, error) {
	keys, err := db.Keys(ctx, "states", q.Namespace)
	if err != nil {
		return nil, err
	}
	type entry struct {
		key  manifest.Key
		blob state.BlobInfo
		open *model.Run // which has no blob but in name
	}
	lists, err := async.Each(ctx, sets.Filter(keys, reaches), func(ctx context.Context, key manifest.Key) (entries []entry, _ error) {
		blobs, err := db.Store.Blobs(ctx, Under("runs", key, ""), "", 0)
		for _, blob := range blobs {
			// A run that began earlier and ended since counts, and its blob was written at its end.
			if (q.All || strings.HasSuffix(blob.Name, Notable)) && (!blob.Time.Before(q.Since) || RunIDOf(blob) >= q.Since.UTC().Format(RunLayout)) {
				entries = append(entries, entry{key: key, blob: blob})
			}
		}
		if err != nil || !q.All {
			return entries, err
		}
		open, err := db.openChecks(ctx, key)
		if open != nil && !open.End.Before(q.Since) {
			entries = slices.DeleteFunc(entries, func(e entry) bool { return RunIDOf(e.blob) == open.ID })
			entries = append(entries, entry{key, state.BlobInfo{Name: open.ID, Time: open.End}, open})
		}
		return entries, err
	})
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(lists...)
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(RunIDOf(b.blob), RunIDOf(a.blob)), b.blob.Time.Compare(a.blob.Time))
	})
	runs, err := async.Each(ctx, entries[:min(len(entries), q.Limit)], func(ctx context.Context, e entry) (_ model.Run, err error) {
		run := e.open
		if run == nil {
			run, err = GetJSON[model.Run](ctx, db.Store, e.blob.Name)
		}
		if err != nil {
			return model.Run{}, err
		}
		run.Workspace = e.key
		return *run, nil
	})
	// A store that was copied has new times on all its blobs.
	return sets.Filter(runs, func(run model.Run) bool { return !run.End.Before(q.Since) }), err
}
