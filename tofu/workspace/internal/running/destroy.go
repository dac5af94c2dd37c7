package running

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// orphaned is the result of a deletion that destroys nothing.
func (h *heldLock) orphaned() model.Result {
	result := model.Result{Key: h.key, Outcome: model.Deleted, Message: "it had no state", Warnings: h.warnings}
	if version := records.StateVersion(h.lock.Record()); version != 0 {
		result.Message = fmt.Sprintf("its resources are left as they are; to manage them again, restore version %d of its state and apply its manifest", version)
		result.Details = phrase.WithHint(nil, manifest.HintRestoreState, strconv.FormatInt(version, 10))
	}
	if uncertainty := h.ledger.Uncertainty(); uncertainty != "" {
		result.Warnings = append(result.Warnings, uncertainty)
	}
	return result
}

// finishDeletion ends a Workspace whose resources are destroyed, or are to be left.
func (rn *Runner) finishDeletion(h *heldLock, a *deciding.Assessment, result model.Result) (model.Result, error) {
	ctx, cancel := h.writing()
	defer cancel()
	if err := h.keepAuthors(ctx, a.Desired); err != nil {
		return result, err
	}
	defer rn.Catalog.FinishCleanups(ctx)
	return result, h.remove(a.Desired, func(i *records.Desired) bool { return i.Deleting != nil }, func(ctx context.Context) error {
		if a.Request.Queued != nil {
			return a.Request.Finish(ctx, result)
		}
		return nil
	})
}

// remove deletes the Workspace's record, whose history stays. Its manifest goes last, so that
// a deletion that is cut short is taken up again, and only if it is still meant to. Its
// requests go with it, so each gets its result first.
func (h *heldLock) remove(old *records.Desired, meant func(*records.Desired) bool, finish func(context.Context) error) error {
	ctx, cancel := h.writing()
	defer cancel()
	// The record's transitions would go with it, so they are published first. The ledger is not
	// saved with them: after a crash here, it must still show the deletion as unfinished.
	if len(h.happened) > 0 {
		if err := h.commitParts(h.lock.Write, state.Change{Parts: map[string][]byte{}}); err != nil {
			return err
		}
	}
	if err := h.db.PublishFrom(ctx, h.lock.Record()); err != nil {
		return err
	}
	if err := h.lock.Write(ctx, state.Change{Delete: true, Author: h.by, Run: h.id}); err != nil {
		return err
	}
	gone := false
	err := records.Update(ctx, h.db, records.WorkspaceRef(h.key), h.by, func(i *records.Desired) (*records.Desired, error) {
		gone = i == nil || meant(i)
		if !gone {
			return i, nil
		}
		return nil, errors.Join(finish(ctx), h.endRequests(ctx, i))
	})
	if err != nil || !gone {
		return err
	}
	return records.Update(ctx, h.db, records.SecretRef(records.OutputsSecret(old.Workspace)), h.by, func(s *records.Secret) (*records.Secret, error) {
		if s != nil && s.Owner == h.key.Name {
			return nil, nil
		}
		return s, nil
	})
}

// endRequests gives a result to the other operations' requests, which go with the manifest.
func (h *heldLock) endRequests(ctx context.Context, i *records.Desired) error {
	if i == nil {
		return nil
	}
	return async.All(ctx, i.Requests, func(ctx context.Context, q records.QueuedRequest) error {
		if q.Operation == h.id {
			return nil
		}
		return h.db.PutResult(ctx, q, nil, model.Result{Key: h.key, Outcome: model.Deleted, Message: "it was deleted or renamed meanwhile"})
	})
}
