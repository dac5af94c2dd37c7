package running

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// A run whose state is in memory alone tries to store it for rescuePatience, every rescueInterval.
const (
	rescuePatience = time.Minute
	rescueInterval = 2 * time.Second
)

// Unstored carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) Unstored() []*model.UnstoredError {
	rn.unstored.mu.Lock()
	defer rn.unstored.mu.Unlock()
	var all []*model.UnstoredError
	for _, key := range slices.SortedFunc(maps.Keys(rn.unstored.byKey), sets.CompareKeys) {
		held := rn.unstored.byKey[key]
		all = append(all, held.asError(key))
	}
	return all
}

// unstoredStates are the leftovers that would be lost with their sites. A Workspace has one at
// most, since it does not run here again until that is stored.
type unstoredStates struct {
	mu    sync.Mutex
	byKey map[manifest.Key]unstoredState
}

type unstoredState struct {
	left  driver.Leftover
	cause error
}

func (s unstoredState) asError(key manifest.Key) *model.UnstoredError {
	return &model.UnstoredError{Key: key, RunID: s.left.RunID, State: s.left.State, Err: s.cause}
}

func (u *unstoredStates) keep(key manifest.Key, left *driver.Leftover, cause error) *model.UnstoredError {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byKey == nil {
		u.byKey = map[manifest.Key]unstoredState{}
	}
	u.byKey[key] = unstoredState{*left, cause}
	return u.byKey[key].asError(key)
}

// get returns nil if the Workspace has none.
func (u *unstoredStates) get(key manifest.Key) *driver.Leftover {
	u.mu.Lock()
	defer u.mu.Unlock()
	if held, ok := u.byKey[key]; ok {
		return &held.left
	}
	return nil
}

// drop forgets a run's state, now that it is safe elsewhere.
func (u *unstoredStates) drop(key manifest.Key, runID string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byKey[key].left.RunID == runID {
		delete(u.byKey, key)
	}
}

// notStored returns the error for a state that the store refused, which says truly where it is.
func (h *heldLock) notStored(left *driver.Leftover, err error) error {
	if left.InMemory {
		return h.unstored.keep(h.key, left, err)
	}
	h.unstored.drop(h.key, left.RunID)
	return fmt.Errorf("the state of run %s could not be stored; it is kept on this machine, "+
		"and the next command here stores it before anything else runs: %w", left.RunID, err)
}

// insist calls try until the run's state is no longer in memory alone. It gives up after
// rescuePatience, or when ctx ends: whoever stops the run may soon stop the process.
func (r *run) insist(ctx context.Context, try func() error) error {
	err := try()
	if r.heldLock.unstored.get(r.Key) == nil {
		return err
	}
	r.heldLock.db.Logger.Error("a state can be neither stored nor kept on this machine: make room now, while it is tried again",
		"workspace", r.Key, "for", rescuePatience, "error", err.Error()) // as text, which an outage does not silence
	ctx, cancel := context.WithTimeout(ctx, rescuePatience)
	defer cancel()
	for r.heldLock.unstored.get(r.Key) != nil && ctx.Err() == nil {
		select {
		case <-time.After(rescueInterval):
		case <-ctx.Done():
		}
		err = try()
	}
	return err
}
