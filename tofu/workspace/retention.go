package workspace

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Retention says how much of the past a store keeps. The zero Retention has safe defaults.
// Nothing that a current record, a destroy or an orphan's restore needs is ever removed.
type Retention struct {
	// Runs is how many of a Workspace's runs are kept with their logs: that many that
	// applied or decided something, and that many others. The default is 100.
	Runs int
	// Snapshots is how long a module's snapshot is kept even if nothing uses it.
	// The default is a week.
	Snapshots time.Duration
	States    state.Retention
}

func (r Retention) withDefaults() Retention {
	r.Runs = cmp.Or(max(r.Runs, 0), 100)
	r.Snapshots = cmp.Or(r.Snapshots, 7*24*time.Hour)
	return r
}

// tidyEvery spreads the cost of listing a Workspace's past over that many runs.
const tidyEvery = 20

// tidy prunes now and then after a run, so that a store stays small with no one's care.
func (e *Engine) tidy(ctx context.Context, key manifest.Key, l *ledger) {
	if l.Runs == 0 || l.Runs%tidyEvery != 0 {
		return
	}
	_, err := e.pruneWorkspace(ctx, key)
	if err == nil {
		_, err = e.pruneNews(ctx)
	}
	if err == nil && l.Module != nil && l.Module.Named.IsLocal() && l.Runs%(5*tidyEvery) == 0 {
		_, err = e.pruneSnapshots(ctx, key.Namespace)
	}
	if err != nil {
		e.options.Logger.Warn("old records are not removed", "workspace", key, "error", err)
	}
}

// Prune applies the retention to the whole store, and returns how many runs, pieces of logs,
// plans and snapshots it removed. Old states go too, uncounted.
func (e *Engine) Prune(ctx context.Context) (removed int, err error) {
	keys, err := e.keys(ctx, "states", "")
	if err != nil {
		return 0, err
	}
	counts, err := each(ctx, keys, e.pruneWorkspace)
	if err != nil {
		return sum(counts), err
	}
	for _, kind := range filter(manifest.Kinds(), func(kind string) bool { return kind != manifest.KindWorkspace }) {
		records, err := e.store.Keys(ctx, manifest.Plural(kind)+"/", "", 0)
		if err != nil {
			return sum(counts), err
		}
		if err := all(ctx, records, e.pruneRecord); err != nil {
			return sum(counts), err
		}
	}
	snapshots, err := e.pruneSnapshots(ctx, "")
	if err != nil {
		return sum(counts), err
	}
	news, err := e.pruneNews(ctx)
	transitions, journalErr := e.pruneJournal(ctx)
	return sum(counts) + snapshots + news + transitions, errors.Join(err, journalErr)
}

// operationsKept is how long the progress of an operation can be asked for, and how long its
// requests wait for a scheduler.
const operationsKept = 7 * 24 * time.Hour

// pruneNews removes the old entries of the feed, and old operations. Their names start with the time.
func (e *Engine) pruneNews(ctx context.Context) (removed int, err error) {
	for folder, limit := range map[string]string{
		feedFolder:    feedName(e.now().Add(-feedKept)),
		"operations/": "operations/" + e.now().Add(-operationsKept).Format(runLayout),
	} {
		for page, full := 1, true; full; page = 1000 {
			blobs, err := e.store.Blobs(ctx, folder, "", page)
			blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return b.Name >= limit })
			if err := cmp.Or(err, e.deleteBlobs(ctx, blobs)); err != nil {
				return removed, err
			}
			removed, full = removed+len(blobs), len(blobs) == page
		}
	}
	return removed, nil
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (e *Engine) pruneRecord(ctx context.Context, key string) error {
	return e.store.Prune(ctx, key, e.options.Retention.States)
}

func (e *Engine) pruneWorkspace(ctx context.Context, key manifest.Key) (int, error) {
	// List the logs first, so that each belongs to a run that has begun by the time of the rest.
	logs, err := e.store.Blobs(ctx, under("logs", key, ""), "", 0)
	if err != nil {
		return 0, err
	}
	record, l, err := e.readLedger(ctx, key)
	if err != nil {
		return 0, err
	}
	runs, err := e.runBlobs(ctx, key)
	if err != nil {
		return 0, err
	}
	plans, err := e.store.Blobs(ctx, under("plans", key, ""), "", 0)
	if err != nil {
		return 0, err
	}

	kept := map[string]bool{}
	if record != nil && record.Lock != nil {
		kept[runOf(record.Lock)] = true
	}
	for _, open := range []*openApply{l.Applying, l.Uncertain} {
		if open != nil {
			kept[open.Run.ID] = true
		}
	}
	limit, seen := e.options.Retention.Runs, map[bool]int{}
	old := slices.DeleteFunc(runs, func(run state.BlobInfo) bool {
		class, id := strings.HasSuffix(run.Name, notable), runIDOf(run)
		seen[class]++
		kept[id] = kept[id] || seen[class] <= limit
		return kept[id]
	})
	old = append(old, slices.DeleteFunc(logs, func(chunk state.BlobInfo) bool { return kept[path.Base(path.Dir(chunk.Name))] })...)
	slices.SortFunc(plans, func(a, b state.BlobInfo) int { return b.Time.Compare(a.Time) })
	old = append(old, slices.DeleteFunc(plans[min(limit, len(plans)):], func(plan state.BlobInfo) bool {
		return l.Plan != nil && path.Base(plan.Name) == l.Plan.ID
	})...)
	if stateVersion(record) != 0 {
		adopted, err := e.store.Blobs(ctx, under("adoptions", key, ""), "", 0)
		if err != nil {
			return 0, err
		}
		old = append(old, adopted...)
	}
	if err := e.deleteBlobs(ctx, old); err != nil {
		return 0, err
	}
	return len(old), all(ctx, []string{stateRecord(key), objectRecord(workspaceRef(key))}, e.pruneRecord)
}

func (e *Engine) deleteBlobs(ctx context.Context, blobs []state.BlobInfo) error {
	return all(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) error {
		if err := e.store.DeleteBlob(ctx, blob.Name); !errors.Is(err, state.ErrNotFound) {
			return err
		}
		return nil
	})
}

// pruneSnapshots removes the old snapshots, of one namespace or of all, that neither a
// manifest nor a last apply names.
func (e *Engine) pruneSnapshots(ctx context.Context, namespace string) (int, error) {
	blobs, err := e.store.Blobs(ctx, path.Join("modules", namespace)+"/", "", 0)
	blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return e.now().Sub(b.Time) < e.options.Retention.Snapshots })
	if err != nil || len(blobs) == 0 {
		return 0, err
	}
	keys, err := e.keys(ctx, manifest.Plural(manifest.KindWorkspace), namespace)
	if err != nil {
		return 0, err
	}
	used, err := each(ctx, keys, e.snapshotsInUse)
	if err != nil {
		return 0, err
	}
	needed := map[string]bool{}
	for _, name := range slices.Concat(used...) {
		needed[name] = true
	}
	blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return needed[b.Name] })
	return len(blobs), e.deleteBlobs(ctx, blobs)
}

func (e *Engine) snapshotsInUse(ctx context.Context, key manifest.Key) ([]string, error) {
	i, err := load[desired](ctx, e.store, workspaceRef(key))
	if i == nil {
		return nil, err
	}
	record, l, err := e.readLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	names := []string{snapshotBlob(key.Namespace, i.Workspace.Spec.Module.Digest)}
	if l.Module != nil {
		names = append(names, snapshotBlob(key.Namespace, l.Module.Pinned.Digest))
	}
	last, err := decodePart[inputs](ctx, record, partAttempt)
	if last != nil {
		names = append(names, snapshotBlob(key.Namespace, last.Module.Digest))
	}
	return names, err
}
