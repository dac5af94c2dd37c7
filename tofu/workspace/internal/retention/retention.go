package retention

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
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Pruner removes what the retention no longer keeps.
type Pruner struct {
	DB        *records.DB
	Retention model.Retention
}

// tidyEvery spreads the cost of listing a Workspace's past over that many runs.
const tidyEvery = 20

// Tidy prunes now and then after a run, so that a store stays small with no one's care.
func (p *Pruner) Tidy(ctx context.Context, key manifest.Key, l *records.Ledger) {
	if l.Runs == 0 || l.Runs%tidyEvery != 0 {
		return
	}
	_, err := p.pruneWorkspace(ctx, key)
	if err == nil {
		_, err = p.PruneNews(ctx)
	}
	if err == nil && l.Module != nil && l.Module.Named.IsLocal() && l.Runs%(5*tidyEvery) == 0 {
		_, err = p.pruneSnapshots(ctx, key.Namespace)
	}
	if err != nil {
		p.DB.Logger.Warn("old records are not removed", "workspace", key, "error", err)
	}
}

// checksTidyEvery is how many entries a record's log gains from one prune after a check to the next.
const checksTidyEvery = 128

// TidyAfterCheck prunes, now and then, the little that a check leaves if it changes only the times in the
// ledger. It took the record from one version to another.
func (p *Pruner) TidyAfterCheck(ctx context.Context, key manifest.Key, from, to int64) {
	if from/checksTidyEvery == to/checksTidyEvery {
		return
	}
	_, err := p.DB.PruneFeed(ctx)
	if err := errors.Join(err, p.pruneRecord(ctx, records.StateRecord(key))); err != nil {
		p.DB.Logger.Warn("old records are not removed", "workspace", key, "error", err)
	}
}

// Prune carries out the engine's method of that name, whose comment has the contract.
func (p *Pruner) Prune(ctx context.Context) (removed int, err error) {
	keys, err := p.DB.Keys(ctx, "states", "")
	if err != nil {
		return 0, err
	}
	counts, err := async.Each(ctx, keys, p.pruneWorkspace)
	if err != nil {
		return sum(counts), err
	}
	pruned := map[string]bool{}
	for _, key := range keys {
		pruned[records.ObjectRecord(records.WorkspaceRef(key))] = true
	}
	for _, kind := range manifest.Kinds() {
		records, err := p.DB.Store.Keys(ctx, manifest.Plural(kind)+"/", "", 0)
		if err != nil {
			return sum(counts), err
		}
		records = sets.Filter(records, func(key string) bool { return !pruned[key] })
		if err := async.All(ctx, records, p.pruneRecord); err != nil {
			return sum(counts), err
		}
	}
	snapshots, err := p.pruneSnapshots(ctx, "")
	if err != nil {
		return sum(counts), err
	}
	news, err := p.PruneNews(ctx)
	former, formerErr := p.pruneBefore(ctx, "feed/", "~") // the feed of format 2
	transitions, journalErr := p.DB.PruneJournal(ctx)
	return sum(counts) + snapshots + news + former + transitions, errors.Join(err, formerErr, journalErr)
}

// operationsKept is how long the progress of an operation can be asked for, and how long its
// requests wait for a scheduler.
const operationsKept = 7 * 24 * time.Hour

// PruneNews removes the old notes of the feed, and old operations, whose names start with the time.
func (p *Pruner) PruneNews(ctx context.Context) (removed int, err error) {
	if removed, err = p.DB.PruneFeed(ctx); err != nil {
		return removed, err
	}
	operations, err := p.pruneBefore(ctx, "operations/", p.DB.Now().Add(-operationsKept).Format(records.RunLayout))
	return removed + operations, err
}

// pruneBefore removes the blobs of a folder whose names there sort before limit.
func (p *Pruner) pruneBefore(ctx context.Context, folder, limit string) (removed int, err error) {
	for page, full := 1, true; full; page = 1000 {
		blobs, err := p.DB.Store.Blobs(ctx, folder, "", page)
		blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return b.Name >= folder+limit })
		if err := cmp.Or(err, p.deleteBlobs(ctx, blobs)); err != nil {
			return removed, err
		}
		removed, full = removed+len(blobs), len(blobs) == page
	}
	return removed, nil
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (p *Pruner) pruneRecord(ctx context.Context, key string) error {
	return p.DB.Store.Prune(ctx, key, p.Retention.States)
}

func (p *Pruner) pruneWorkspace(ctx context.Context, key manifest.Key) (int, error) {
	// List the logs first, so that each belongs to a run that has begun by the time of the rest.
	logs, err := p.DB.Store.Blobs(ctx, records.Under("logs", key, ""), "", 0)
	if err != nil {
		return 0, err
	}
	record, l, err := p.DB.ReadLedger(ctx, key)
	if err != nil {
		return 0, err
	}
	runs, err := p.DB.RunBlobs(ctx, key)
	if err != nil {
		return 0, err
	}
	plans, err := p.DB.Store.Blobs(ctx, records.Under("plans", key, ""), "", 0)
	if err != nil {
		return 0, err
	}

	kept := map[string]bool{}
	if record != nil && record.Lock != nil {
		kept[records.RunOf(record.Lock)] = true
	}
	if l.Checks != nil {
		kept[l.Checks.ID] = true
	}
	for _, open := range []*records.OpenApply{l.Applying, l.Uncertain} {
		if open != nil {
			kept[open.Run.ID] = true
		}
	}
	limit, seen := p.Retention.Runs, map[bool]int{}
	old := slices.DeleteFunc(runs, func(run state.BlobInfo) bool {
		class, id := strings.HasSuffix(run.Name, records.Notable), records.RunIDOf(run)
		seen[class]++
		kept[id] = kept[id] || seen[class] <= limit
		return kept[id]
	})
	old = append(old, slices.DeleteFunc(logs, func(chunk state.BlobInfo) bool { return kept[path.Base(path.Dir(chunk.Name))] })...)
	slices.SortFunc(plans, func(a, b state.BlobInfo) int { return b.Time.Compare(a.Time) })
	old = append(old, slices.DeleteFunc(plans[min(limit, len(plans)):], func(plan state.BlobInfo) bool {
		return l.Plan != nil && path.Base(plan.Name) == l.Plan.ID
	})...)
	if records.StateVersion(record) != 0 {
		adopted, err := p.DB.Store.Blobs(ctx, records.Under("adoptions", key, ""), "", 0)
		if err != nil {
			return 0, err
		}
		old = append(old, adopted...)
	}
	if err := p.deleteBlobs(ctx, old); err != nil {
		return 0, err
	}
	return len(old), async.All(ctx, []string{records.StateRecord(key), records.ObjectRecord(records.WorkspaceRef(key))}, p.pruneRecord)
}

func (p *Pruner) deleteBlobs(ctx context.Context, blobs []state.BlobInfo) error {
	return async.All(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) error {
		if err := p.DB.Store.DeleteBlob(ctx, blob.Name); !errors.Is(err, state.ErrNotFound) {
			return err
		}
		return nil
	})
}

// pruneSnapshots removes the old snapshots, of one namespace or of all, that neither a
// manifest nor a last apply names.
func (p *Pruner) pruneSnapshots(ctx context.Context, namespace string) (int, error) {
	blobs, err := p.DB.Store.Blobs(ctx, path.Join("modules", namespace)+"/", "", 0)
	blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return p.DB.Now().Sub(b.Time) < p.Retention.Snapshots })
	if err != nil || len(blobs) == 0 {
		return 0, err
	}
	keys, err := p.DB.Keys(ctx, manifest.Plural(manifest.KindWorkspace), namespace)
	if err != nil {
		return 0, err
	}
	used, err := async.Each(ctx, keys, p.snapshotsInUse)
	if err != nil {
		return 0, err
	}
	needed := map[string]bool{}
	for _, name := range slices.Concat(used...) {
		needed[name] = true
	}
	blobs = slices.DeleteFunc(blobs, func(b state.BlobInfo) bool { return needed[b.Name] })
	return len(blobs), p.deleteBlobs(ctx, blobs)
}

func (p *Pruner) snapshotsInUse(ctx context.Context, key manifest.Key) ([]string, error) {
	i, err := p.DB.LoadDesired(ctx, key)
	if i == nil {
		return nil, err
	}
	record, l, err := p.DB.ReadLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	names := []string{records.SnapshotBlob(key.Namespace, i.Workspace.Spec.Module.Digest)}
	if l.Module != nil {
		names = append(names, records.SnapshotBlob(key.Namespace, l.Module.Pinned.Digest))
	}
	last, err := records.DecodePart[records.Inputs](ctx, record, records.PartAttempt)
	if last != nil {
		names = append(names, records.SnapshotBlob(key.Namespace, last.Module.Digest))
	}
	return names, err
}
