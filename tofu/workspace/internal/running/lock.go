package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/index"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// heldLock is the right to change one Workspace's record: its site on this machine, then its
// lock in the store.
type heldLock struct {
	db *records.DB
	// unstored is the engine's, and outlasts the lock.
	unstored *unstoredStates
	// indexed is the stamp of the record as the lock found it.
	index   *index.Index
	indexed string

	key    manifest.Key
	id, by string
	site   driver.Site
	lock   *state.Lock
	ledger *records.Ledger
	// leased ends when the lock is lost. The caller's cancellation does not end it, so a
	// run that is stopping keeps its lock until its state is saved.
	leased   context.Context
	stop     func()
	released bool
	// ran tells that a run was made under it, and quiet that this changed nothing but the times in the ledger.
	ran, quiet bool
	// warnings tell what recovery found, and hints what to do about it.
	warnings []string
	hints    []manifest.Hint
	// health is that of the ledger when the lock was taken, and happened holds the transitions that
	// the next commit takes with it.
	health   records.Health
	happened []model.Transition
	// read is the state as Read last returned it.
	read atomic.Pointer[readState]
	// files is the archive that was last stored under this lock, if one was.
	files atomic.Pointer[[]byte]
}

// take waits for other runs, and recovers what an earlier one left. A third party's lock
// is a [*state.LockedError].
func (rn *Runner) take(ctx context.Context, key manifest.Key, caller model.Caller, operation, runID string) (*heldLock, error) {
	if !key.Valid() {
		return nil, rn.DB.Missing(ctx, records.WorkspaceRef(key))
	}
	slow := time.AfterFunc(async.PollInterval, func() {
		deciding.Tell(caller, model.Event{Key: key, Phase: model.PhaseLocking, Message: "waiting for another run to end"})
	})
	defer slow.Stop()

	site, err := rn.claim(ctx, key)
	if err != nil {
		return nil, err
	}
	h := &heldLock{db: rn.DB, unstored: &rn.unstored, index: rn.Index, key: key, id: runID, by: caller.Name, site: site}
	if err := h.acquire(ctx, operation); err != nil {
		site.Release()
		return nil, err
	}
	h.leased, h.stop = h.lock.Keep(context.WithoutCancel(ctx))
	if h.ledger, err = records.LoadLedger(ctx, h.lock.Record()); err == nil {
		h.health = h.ledger.Health(h.db.Now())
		if h.ledger.Applying == nil { // or else a run died, perhaps after it wrote a state
			h.indexed = index.Stamp(h.lock.Record(), h.ledger)
		}
		err = h.recover()
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (rn *Runner) claim(ctx context.Context, key manifest.Key) (driver.Site, error) {
	return rn.Executor.Claim(ctx, records.Under(rn.DB.Store.ID(), key))
}

func (h *heldLock) acquire(ctx context.Context, operation string) error {
	given := h.id
	for {
		var err error
		// Two workers may try one queued run, and asking twice with one ID would give both the lock.
		lockID := records.NewRunID(h.db.Now())
		h.id = cmp.Or(given, lockID)
		if given != "" {
			lockID = fmt.Sprintf("%s+%08x", given, rand.Uint32())
		}
		h.lock, err = h.db.Store.Lock(ctx, records.StateRecord(h.key), state.LockInfo{
			ID: lockID, Who: h.by, Operation: operation, Info: h.site.Token(), Lease: h.db.Lease,
		})
		locked, ok := errors.AsType[*state.LockedError](err)
		if !ok || locked.Holder.Lease == 0 {
			return err
		}
		// Its holder has died on this machine, so there is no need to sit out its lease.
		if h.site.Outlived(locked.Holder.Info) {
			err := h.db.Store.Break(ctx, records.StateRecord(h.key), locked.Holder.ID)
			if _, retaken := errors.AsType[*state.LockedError](err); err == nil || retaken || errors.Is(err, state.ErrNotLocked) {
				continue
			}
			return err
		}
		if err := async.Pause(ctx); err != nil {
			return fmt.Errorf("waiting for run %s of %s: %w", locked.Holder.ID, locked.Holder.Who, err)
		}
	}
}

// writing returns a context for a write that no cancellation may cut short.
func (h *heldLock) writing() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(h.leased), async.WriteTimeout)
}

// save commits the ledger together with a change.
func (h *heldLock) save(change state.Change) error { return h.commit(h.lock.Write, change) }

// release is save, and gives up the lock in the same step.
func (h *heldLock) release(change state.Change) error {
	for _, t := range records.HealthTransitions(h.health, h.ledger.Health(h.db.Now())) {
		if h.ran {
			t.RunID = h.id
		}
		h.announce(t)
	}
	err := h.commit(h.lock.Release, change)
	h.released = err == nil
	return err
}

// announce has the next commit carry a transition.
func (h *heldLock) announce(t model.Transition) { h.happened = append(h.happened, t) }

func (h *heldLock) commit(write func(context.Context, state.Change) error, change state.Change) error {
	data, err := h.ledger.Encode(h.db.Now())
	if err != nil {
		return err
	}
	parts := map[string][]byte{records.PartLedger: data}
	maps.Copy(parts, change.Parts)
	change.Parts = parts
	return h.commitParts(write, change)
}

// commitParts commits a change with the transitions that were announced.
func (h *heldLock) commitParts(write func(context.Context, state.Change) error, change state.Change) error {
	change.Author = h.by
	ctx, cancel := h.writing()
	defer cancel()
	transitions := h.happened
	h.happened = nil
	return h.db.CommitWith(ctx, h.lock.Record(), change, records.WorkspaceRef(h.key), transitions, func(change state.Change) error { return write(ctx, change) })
}

// close gives up all that is still held. A lock that cannot be given up expires.
func (h *heldLock) close() {
	h.stop()
	if !h.released {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(h.leased), h.db.Lease)
		defer cancel()
		if err := h.lock.Unlock(ctx); err != nil && !errors.Is(err, state.ErrLockLost) {
			h.db.Logger.Warn("the lock is left to expire", "workspace", h.key, "error", err)
		}
	}
	h.site.Release()
	tell := h.db.Touch
	if h.quiet && h.released {
		tell = h.db.MentionCheck
	}
	defer tell(h.leased, h.key) // last, or a view would remember the index as it was
	if h.ledger != nil && index.Stamp(h.lock.Record(), h.ledger) != h.indexed {
		ctx, cancel := h.writing()
		defer cancel()
		if err := h.index.Update(ctx, h.key); err != nil {
			h.db.Logger.Warn("the index is behind the state", "workspace", h.key, "error", err)
		}
	}
}

// holding runs edit under the Workspace's lock, which it then gives up.
func (rn *Runner) holding(ctx context.Context, key manifest.Key, caller model.Caller, operation string, edit func(*heldLock) error) error {
	h, err := rn.take(ctx, key, caller, operation, "")
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		message, details := phrase.Locked(locked.Holder)
		return &model.Error{Kind: locked, Message: fmt.Sprintf("workspace %s: %s", key.Name, message), Key: key, Details: details}
	}
	if err != nil {
		return err
	}
	defer h.close()
	return edit(h)
}

// Read and Write make the held state a [driver.State]. A run reads it before each of its commands, and
// only the first of them asks the store.
func (h *heldLock) Read(ctx context.Context) ([]byte, error) {
	record := h.lock.Record()
	if read := h.read.Load(); read != nil && read.version == records.StateVersion(record) {
		return read.doc, nil
	}
	doc, err := record.ReadState(ctx)
	if err == nil {
		h.read.Store(&readState{records.StateVersion(record), doc})
	}
	return doc, err
}

func (h *heldLock) Write(ctx context.Context, doc []byte) error {
	return h.writeState(ctx, state.Change{State: doc, Run: h.id})
}

type readState struct {
	version int64
	doc     []byte
}

// keepAuthors keeps those whose changes to a Workspace that is about to go were not applied.
func (h *heldLock) keepAuthors(ctx context.Context, i *records.Desired) error {
	pending := i.Edits.After(h.ledger.Applied[records.OwnEdits])
	for _, author := range h.ledger.Authors {
		pending = pending.Merged(records.Edits{{Person: author, Time: i.Deleting.Time}})
	}
	return h.db.KeepEdits(ctx, records.WorkspaceRef(h.key), h.by, func(former records.Edits) records.Edits {
		// Earlier ones came into the manifest when it was stored. Only those of an earlier try count.
		return pending.Merged(former.After(i.Deleting.Time.Add(-1)))
	})
}

// edited notes the caller as an author of the Workspace's next plan.
func (h *heldLock) edited(ctx context.Context, caller model.Caller) {
	err := h.db.Amend(ctx, h.key, h.by, func(i *records.Desired) { i.Edits = i.Edits.With(caller, h.db.Now()) })
	if errors.Is(err, model.ErrNotFound) {
		err = h.db.KeepEdits(ctx, records.WorkspaceRef(h.key), h.by, func(former records.Edits) records.Edits { return former.With(caller, h.db.Now()) })
	}
	if err != nil {
		h.db.Logger.Warn("the author of a change is not recorded", "workspace", h.key, "error", err)
	}
}
