package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	// pollInterval paces all that waits on another process through the store.
	pollInterval = 500 * time.Millisecond
	// writeTimeout bounds a write that must be tried even after its caller gave up.
	writeTimeout = 5 * time.Minute
)

// heldLock is the right to change one Workspace's record: its site on this machine, then its
// lock in the store.
type heldLock struct {
	*Engine
	key    manifest.Key
	id, by string
	site   Site
	lock   *state.Lock
	ledger *ledger
	// leased ends when the lock is lost. The caller's cancellation does not end it, so a
	// run that is stopping keeps its lock until its state is saved.
	leased   context.Context
	stop     func()
	released bool
	// ran tells that a run was made under it.
	ran bool
	// warnings tell what recovery found.
	warnings []string
	// health is that of the ledger when the lock was taken, and happened holds the transitions that
	// the next commit takes with it.
	health   health
	happened []Transition
	// read is the state as Read last returned it.
	read atomic.Pointer[readState]
	// files is the archive that was last stored under this lock, if one was.
	files atomic.Pointer[[]byte]
}

// take waits for other runs, and recovers what an earlier one left. A third party's lock
// is a [*state.LockedError].
func (e *Engine) take(ctx context.Context, key manifest.Key, caller Caller, operation, runID string) (*heldLock, error) {
	if !key.Valid() {
		return nil, e.missing(ctx, workspaceRef(key))
	}
	slow := time.AfterFunc(pollInterval, func() {
		caller.tell(Event{Key: key, Phase: PhaseLocking, Message: "waiting for another run to end"})
	})
	defer slow.Stop()

	site, err := e.claim(ctx, key)
	if err != nil {
		return nil, err
	}
	h := &heldLock{Engine: e, key: key, id: runID, by: caller.Name, site: site}
	if err := h.acquire(ctx, operation); err != nil {
		site.Release()
		return nil, err
	}
	h.leased, h.stop = h.lock.Keep(context.WithoutCancel(ctx))
	if h.ledger, err = loadLedger(ctx, h.lock.Record()); err == nil {
		h.health = h.ledger.health(h.now())
		err = h.recover()
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (e *Engine) claim(ctx context.Context, key manifest.Key) (Site, error) {
	return e.options.Executor.Claim(ctx, under(e.store.ID(), key))
}

func (h *heldLock) acquire(ctx context.Context, operation string) error {
	given := h.id
	for {
		var err error
		// Two workers may try one queued run, and asking twice with one ID would give both the lock.
		lockID := newRunID(h.now())
		h.id = cmp.Or(given, lockID)
		if given != "" {
			lockID = fmt.Sprintf("%s+%08x", given, rand.Uint32())
		}
		h.lock, err = h.store.Lock(ctx, stateRecord(h.key), state.LockInfo{
			ID: lockID, Who: h.by, Operation: operation, Info: h.site.Token(), Lease: h.options.Lease,
		})
		locked, ok := errors.AsType[*state.LockedError](err)
		if !ok || locked.Holder.Lease == 0 {
			return err
		}
		// Its holder has died on this machine, so there is no need to sit out its lease.
		if h.site.Outlived(locked.Holder.Info) {
			err := h.store.Break(ctx, stateRecord(h.key), locked.Holder.ID)
			if _, retaken := errors.AsType[*state.LockedError](err); err == nil || retaken || errors.Is(err, state.ErrNotLocked) {
				continue
			}
			return err
		}
		if err := pause(ctx); err != nil {
			return fmt.Errorf("waiting for run %s of %s: %w", locked.Holder.ID, locked.Holder.Who, err)
		}
	}
}

func pause(ctx context.Context) error { return sleep.For(ctx, pollInterval) }

// writing returns a context for a write that no cancellation may cut short.
func (h *heldLock) writing() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(h.leased), writeTimeout)
}

// save commits the ledger together with a change.
func (h *heldLock) save(change state.Change) error { return h.commit(h.lock.Write, change) }

// release is save, and gives up the lock in the same step.
func (h *heldLock) release(change state.Change) error {
	for _, t := range healthTransitions(h.health, h.ledger.health(h.now())) {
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
func (h *heldLock) announce(t Transition) { h.happened = append(h.happened, t) }

func (h *heldLock) commit(write func(context.Context, state.Change) error, change state.Change) error {
	data, err := h.ledger.encode(h.now())
	if err != nil {
		return err
	}
	parts := map[string][]byte{partLedger: data}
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
	return h.commitWith(ctx, h.lock.Record(), change, workspaceRef(h.key), transitions, func(change state.Change) error { return write(ctx, change) })
}

// close gives up all that is still held. A lock that cannot be given up expires.
func (h *heldLock) close() {
	h.stop()
	if !h.released {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(h.leased), h.options.Lease)
		defer cancel()
		if err := h.lock.Unlock(ctx); err != nil && !errors.Is(err, state.ErrLockLost) {
			h.options.Logger.Warn("the lock is left to expire", "workspace", h.key, "error", err)
		}
	}
	h.site.Release()
	h.Touch(h.leased, h.key)
}

// holding runs edit under the Workspace's lock, which it then gives up.
func (e *Engine) holding(ctx context.Context, key manifest.Key, caller Caller, operation string, edit func(*heldLock) error) error {
	h, err := e.take(ctx, key, caller, operation, "")
	if locked, ok := errors.AsType[*state.LockedError](err); ok {
		return &failure{locked, fmt.Sprintf("workspace %s: %s", key.Name, lockedMessage(key, locked.Holder))}
	}
	if err != nil {
		return err
	}
	defer h.close()
	return edit(h)
}

// Read and Write make the held state a [State]. A run reads it before each of its commands, and
// only the first of them asks the store.
func (h *heldLock) Read(ctx context.Context) ([]byte, error) {
	record := h.lock.Record()
	if read := h.read.Load(); read != nil && read.version == stateVersion(record) {
		return read.doc, nil
	}
	doc, err := record.ReadState(ctx)
	if err == nil {
		h.read.Store(&readState{stateVersion(record), doc})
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
