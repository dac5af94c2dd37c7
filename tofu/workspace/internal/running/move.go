package running

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// move completes the rename of a held Workspace.
func (rn *Runner) move(ctx context.Context, h *heldLock, from manifest.Key, caller model.Caller) error {
	former, err := h.db.LoadDesired(ctx, from)
	if err != nil {
		return err
	}
	if former != nil && former.MovingTo == h.key.Name {
		err = rn.holding(ctx, from, caller, "rename", func(old *heldLock) error {
			if err := h.copyFrom(ctx, old); err != nil {
				return err
			}
			return old.remove(former, func(i *records.Desired) bool { return i.MovingTo == h.key.Name }, func(context.Context) error { return nil })
		})
	}
	if err != nil {
		return err
	}
	return h.db.Amend(ctx, h.key, h.by, func(i *records.Desired) { i.MovingFrom = "" })
}

func (h *heldLock) copyFrom(ctx context.Context, old *heldLock) error {
	record := old.lock.Record()
	if record.Version == 0 { // it never ran, or an earlier try has copied and deleted it
		return nil
	}
	if err := h.copyStates(ctx, old.key, record.State == nil); err != nil {
		return err
	}
	for _, folder := range []string{"runs", "logs"} {
		blobs, err := h.db.Store.Blobs(ctx, records.Under(folder, old.key, ""), "", 0)
		if err == nil {
			err = async.All(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) error {
				r, err := h.db.Store.OpenBlob(ctx, blob.Name)
				if err != nil {
					return err
				}
				defer r.Close()
				return h.db.PutBlob(ctx, records.Under(folder, h.key, strings.TrimPrefix(blob.Name, records.Under(folder, old.key, ""))), r)
			})
		}
		if err != nil {
			return err
		}
	}

	// The store adds no version if the history's copy has brought just this state and these files.
	change := state.Change{Parts: map[string][]byte{}}
	var errs [7]error
	if record.State != nil {
		copied := h.lock.Record().State
		change.Force = copied == nil || copied.SHA256 != record.State.SHA256
		change.State, errs[0] = record.ReadState(ctx)
		change.Files, errs[1] = orNoFiles(record.ReadFiles(ctx))
	}
	for i, part := range []string{records.PartOutputs, records.PartAttempt, records.PartLockFile, records.PartDiff, records.PartChanges} {
		change.Parts[part], errs[i+2] = record.Part(ctx, part)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	*h.ledger = *old.ledger
	h.ledger.MovedFrom, h.ledger.Spec = old.key.Name, ""
	return h.save(change)
}

// orNoFiles makes what was read fit for a [state.Change], where nil would keep other files.
func orNoFiles(files []byte, err error) ([]byte, error) {
	if files == nil {
		files = []byte{}
	}
	return files, err
}

// copyStates adds the versions that the history lacks, oldest first. If they are all from
// before a deletion, they go aside, so that none becomes current.
func (h *heldLock) copyStates(ctx context.Context, from manifest.Key, aside bool) error {
	versions, err := h.db.Store.History(ctx, records.StateRecord(from))
	if err != nil {
		return err
	}
	have, err := h.db.Store.History(ctx, records.StateRecord(h.key))
	if err != nil {
		return err
	}
	for _, version := range slices.Backward(versions) {
		if slices.ContainsFunc(have, func(v state.StateInfo) bool { return v.SHA256 == version.SHA256 }) {
			continue
		}
		change := state.Change{Force: true, Author: version.Author, Run: version.Run}
		if change.State, err = h.db.Store.ReadVersion(ctx, records.StateRecord(from), version.Version); err != nil {
			return err
		}
		if change.Files, err = orNoFiles(h.db.Store.ReadFiles(ctx, records.StateRecord(from), version.Version)); err != nil {
			return err
		}
		if version.Side || aside {
			_, err = h.db.Store.PutSide(ctx, records.StateRecord(h.key), change)
		} else {
			err = h.lock.Write(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
