package running

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// recover settles an apply whose end is not on record. Until what it left on this machine
// is in the store, it fails, so that no run starts from a stale state.
func (h *heldLock) recover() error {
	left, err := h.leftover()
	if err != nil {
		return err
	}
	l := h.ledger
	if left == nil && l.Applying == nil {
		return nil
	}
	ctx, cancel := h.writing()
	defer cancel()

	whole := false
	if left != nil {
		if whole, err = h.rescue(ctx, left); err != nil {
			return err
		}
	}
	if whole && l.Uncertain != nil && l.Uncertain.Run.ID == left.RunID {
		l.Uncertain = nil
	}
	if open := l.Applying; open != nil {
		if !whole || left.RunID != open.Run.ID {
			l.Uncertain = open
		}
		if err := h.closeInterrupted(ctx, open, left); err != nil {
			return err
		}
	}
	if err := h.save(state.Change{}); err != nil {
		return err
	}
	return h.site.Settle()
}

// leftover returns what the last apply here left. What this engine holds in memory is newer
// than what the site has of the same run.
func (h *heldLock) leftover() (*driver.Leftover, error) {
	left, err := h.site.Leftover()
	held := h.unstored.get(h.key)
	switch {
	case err != nil || held == nil:
		return left, err
	case left == nil || left.RunID == held.RunID:
		return held, nil
	}
	// Another process on this machine has applied since.
	ctx, cancel := h.writing()
	defer cancel()
	return left, h.keepAside(ctx, held)
}

// closeApply stores any state that OpenTofu could not, and notes whether it was killed.
func (r *run) closeApply(ctx context.Context) error { return r.insist(ctx, r.tryCloseApply) }

func (r *run) tryCloseApply() error {
	h, l := r.heldLock, r.Ledger
	left, err := h.site.Leftover()
	if err != nil {
		return err
	}
	if left != nil {
		ctx, cancel := h.writing()
		defer cancel()
		whole, err := h.rescue(ctx, left)
		if errors.Is(err, state.ErrLockLost) {
			// The leftover stays: if nobody has written since, the next run here makes it current.
			return errors.Join(fmt.Errorf("run %s: %w", h.id, state.ErrLockLost), h.keepAside(ctx, left))
		}
		if err != nil {
			return err
		}
		if !whole {
			l.Uncertain = l.Applying
			r.result.Warnings = append(r.result.Warnings, l.Uncertainty())
		}
	}
	l.Applying = nil
	return nil
}

// rescue stores the state that an apply left, and reports whether the current state now
// records all that this apply did.
func (h *heldLock) rescue(ctx context.Context, left *driver.Leftover) (whole bool, err error) {
	// A state may follow only the one that its run started from, or one that this run wrote.
	record := h.lock.Record()
	follows := slices.ContainsFunc([]*records.OpenApply{h.ledger.Applying, h.ledger.Uncertain}, func(open *records.OpenApply) bool {
		return open != nil && open.Run.ID == left.RunID &&
			(records.StateVersion(record) == open.Inputs.State || record.State != nil && record.State.Run == left.RunID)
	})
	if left.State == nil {
		if follows {
			err = h.writeLeftover(ctx, left)
		}
		return follows && left.Complete, err
	}
	if follows {
		err := h.writeLeftover(ctx, left)
		if err == nil {
			h.unstored.drop(h.key, left.RunID)
			h.warnings = append(h.warnings, "rescued the state that run "+left.RunID+" could not store")
			return left.Complete, nil
		}
		if !refusedState(err) {
			return false, h.notStored(left, err)
		}
	}
	return false, h.keepAside(ctx, left)
}

// refusedState reports whether the store will never take that state as the next one.
func refusedState(err error) bool {
	return errors.Is(err, state.ErrStale) || errors.Is(err, state.ErrInvalid)
}

// keepAside puts a state that came late into the history, once. It needs no lock.
func (h *heldLock) keepAside(ctx context.Context, left *driver.Leftover) error {
	history, err := h.db.Store.History(ctx, records.StateRecord(h.key))
	if err != nil {
		return h.notStored(left, err)
	}
	sum := sha256.Sum256(left.State)
	if slices.ContainsFunc(history, func(v state.StateInfo) bool { return v.SHA256 == hex.EncodeToString(sum[:]) }) {
		h.unstored.drop(h.key, left.RunID)
		return nil
	}
	change := state.Change{State: left.State, Files: left.Files, Author: h.by, Run: left.RunID}
	side, err := h.db.Store.PutSide(ctx, records.StateRecord(h.key), change)
	if err != nil && change.Files != nil { // the state matters more
		change.Files = nil
		side, err = h.db.Store.PutSide(ctx, records.StateRecord(h.key), change)
	}
	if err != nil {
		return h.notStored(left, err)
	}
	h.unstored.drop(h.key, left.RunID)
	h.warnings = append(h.warnings, fmt.Sprintf("the state of run %s came after its lock was lost, and is kept as a side version; restoring version %d makes it current",
		left.RunID, side.Version))
	h.hints = append(h.hints, manifest.Hint{Action: manifest.HintRestoreState, Argument: strconv.FormatInt(side.Version, 10)})
	return nil
}

// closeInterrupted records the end of an apply that could not record it itself.
func (h *heldLock) closeInterrupted(ctx context.Context, open *records.OpenApply, left *driver.Leftover) error {
	now, run := h.db.Now(), open.Run
	run.End, run.Outcome, run.Reason = now, model.Interrupted, manifest.ReasonInterrupted
	run.Message = "run " + run.ID + " ended in the middle of an apply"

	l := h.ledger
	l.Applying = nil
	l.Last = &records.Verdict{Inputs: open.Inputs, Reason: run.Reason, Message: run.Message}
	l.Last.Inputs.State = records.StateVersion(h.lock.Record())
	l.LastApply = &manifest.ApplyStatus{Time: now, Result: manifest.ApplyInterrupted}
	l.Backoff = records.Backoff{Failures: l.Failures + 1, RetryAt: now}

	if left != nil && left.RunID == run.ID && len(left.Log) > 0 {
		text := append([]byte("\nThe output of the apply, as it was recovered:\n"), left.Log...)
		if err := h.db.Store.PutBlob(ctx, records.LogChunk(h.key, run.ID, records.LastChunk), bytes.NewReader(text)); err != nil && !errors.Is(err, state.ErrExists) {
			return err
		}
	}
	h.announce(records.RunEnded(run, true))
	return h.db.PutRun(ctx, h.key, run, true)
}
