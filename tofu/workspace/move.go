package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// A rename goes in steps, each of which can be repeated:
//
//  1. The former manifest gets MovingTo, and no longer runs.
//  2. The new one is stored with MovingFrom, and does nothing else until that is gone.
//  3. Under both locks, the states, the ledger and the history are copied.
//  4. The former Workspace is deleted, and MovingFrom cleared.

// formerName returns the name that ws is yet to be renamed from, if there is one.
func (v *view) formerName(ctx context.Context, ws *manifest.Workspace) (string, error) {
	key, from := ws.Metadata.Key(), ws.Spec.MovedFrom.Name
	former, err := v.desired(ctx, sibling(key, from))
	if former == nil || former.MovingTo == key.Name {
		if former == nil {
			from = ""
		}
		return from, err
	}
	// The name may since have gone to another Workspace.
	_, l, err := v.readLedger(ctx, key)
	if err != nil || l.MovedFrom == from {
		return "", err
	}
	return from, nil
}

// move completes the rename of a held Workspace.
func (h *heldLock) move(ctx context.Context, from manifest.Key, caller Caller) error {
	former, err := load[desired](ctx, h.store, workspaceRef(from))
	if err != nil {
		return err
	}
	if former != nil && former.MovingTo == h.key.Name {
		err = h.holding(ctx, from, caller, "rename", func(old *heldLock) error {
			if err := h.copyFrom(ctx, old); err != nil {
				return err
			}
			return old.remove(former, func(i *desired) bool { return i.MovingTo == h.key.Name }, func(context.Context) error { return nil })
		})
	}
	if err != nil {
		return err
	}
	return h.amend(ctx, h.key, h.by, func(i *desired) { i.MovingFrom = "" })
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
		blobs, err := h.store.Blobs(ctx, under(folder, old.key, ""), "", 0)
		if err == nil {
			err = all(ctx, blobs, func(ctx context.Context, blob state.BlobInfo) error {
				r, err := h.store.OpenBlob(ctx, blob.Name)
				if err != nil {
					return err
				}
				defer r.Close()
				return h.putBlob(ctx, under(folder, h.key, strings.TrimPrefix(blob.Name, under(folder, old.key, ""))), r)
			})
		}
		if err != nil {
			return err
		}
	}

	// The store adds no version if the history's copy has brought just this state and these files.
	change := state.Change{Parts: map[string][]byte{}}
	var errs [6]error
	if record.State != nil {
		copied := h.lock.Record().State
		change.Force = copied == nil || copied.SHA256 != record.State.SHA256
		change.State, errs[0] = record.ReadState(ctx)
		change.Files, errs[5] = orNoFiles(record.ReadFiles(ctx))
	}
	for i, part := range []string{partOutputs, partAttempt, partLockFile, partDiff} {
		change.Parts[part], errs[i+1] = record.Part(ctx, part)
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
	versions, err := h.store.History(ctx, stateRecord(from))
	if err != nil {
		return err
	}
	have, err := h.store.History(ctx, stateRecord(h.key))
	if err != nil {
		return err
	}
	for _, version := range slices.Backward(versions) {
		if slices.ContainsFunc(have, func(v state.StateInfo) bool { return v.SHA256 == version.SHA256 }) {
			continue
		}
		change := state.Change{Force: true, Author: version.Author, Run: version.Run}
		if change.State, err = h.store.ReadVersion(ctx, stateRecord(from), version.Version); err != nil {
			return err
		}
		if change.Files, err = orNoFiles(h.store.ReadFiles(ctx, stateRecord(from), version.Version)); err != nil {
			return err
		}
		if version.Side || aside {
			_, err = h.store.PutSide(ctx, stateRecord(h.key), change)
		} else {
			err = h.lock.Write(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
