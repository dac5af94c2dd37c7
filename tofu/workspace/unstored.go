package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// A run whose state is in memory alone tries to store it for rescuePatience, every rescueInterval.
const (
	rescuePatience = time.Minute
	rescueInterval = 2 * time.Second
)

// UnstoredError carries a state that neither the store nor this machine's disk would take.
// Its text never holds the state.
//
// The engine keeps the state in memory. [Engine.Rescue], and any later run of that Workspace
// by this engine, store it first. Before your program ends, save what [Engine.Unstored] returns.
type UnstoredError struct {
	Key   manifest.Key
	RunID string
	// State is as [Engine.PushState] takes it. It holds secrets.
	State []byte `json:"-"`

	cause error
}

func (e *UnstoredError) Error() string {
	return fmt.Sprintf("the state of run %s could be neither stored nor kept on this machine's disk; "+
		"it is only in the memory of the process that made the run: %v", e.RunID, e.cause)
}

// Unwrap returns the store's error.
func (e *UnstoredError) Unwrap() error { return e.cause }

// Unstored returns the states that are in this engine's memory and nowhere else, by Workspace.
// It also works once the store is closed.
func (e *Engine) Unstored() []*UnstoredError {
	e.unstored.mu.Lock()
	defer e.unstored.mu.Unlock()
	var all []*UnstoredError
	for _, key := range slices.SortedFunc(maps.Keys(e.unstored.byKey), compareKeys) {
		held := e.unstored.byKey[key]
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
	left  Leftover
	cause error
}

func (s unstoredState) asError(key manifest.Key) *UnstoredError {
	return &UnstoredError{Key: key, RunID: s.left.RunID, State: s.left.State, cause: s.cause}
}

func (u *unstoredStates) keep(key manifest.Key, left *Leftover, cause error) *UnstoredError {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byKey == nil {
		u.byKey = map[manifest.Key]unstoredState{}
	}
	u.byKey[key] = unstoredState{*left, cause}
	return u.byKey[key].asError(key)
}

// get returns nil if the Workspace has none.
func (u *unstoredStates) get(key manifest.Key) *Leftover {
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
func (h *heldLock) notStored(left *Leftover, err error) error {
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
	if r.heldLock.unstored.get(r.key) == nil {
		return err
	}
	r.heldLock.options.Logger.Error("a state can be neither stored nor kept on this machine: make room now, while it is tried again",
		"workspace", r.key, "for", rescuePatience, "error", err.Error()) // as text, which an outage does not silence
	ctx, cancel := context.WithTimeout(ctx, rescuePatience)
	defer cancel()
	for r.heldLock.unstored.get(r.key) != nil && ctx.Err() == nil {
		select {
		case <-time.After(rescueInterval):
		case <-ctx.Done():
		}
		err = try()
	}
	return err
}
