package workspace

import (
	"context"
	"errors"
)

// The authors of a change outlast the object that it was made to, in a record of their own. So
// to delete an object and store it again does not free an author to approve their own change.

func formerAuthors(ref Ref) string { return "authors/" + objectRecord(ref) }

// formerEdits returns the edits that an object of that name had when it was deleted, and those
// made to its state since.
func (e *Engine) formerEdits(ctx context.Context, ref Ref) (edits, error) {
	former, err := loadRecord[edits](ctx, e.store, formerAuthors(ref))
	if former == nil {
		return nil, err
	}
	return *former, nil
}

// keepEdits replaces the former edits of an object with what change makes of them.
func (e *Engine) keepEdits(ctx context.Context, ref Ref, by string, change func(former edits) edits) error {
	return updateRecord(ctx, e.store, formerAuthors(ref), by, func(former *edits) (*edits, error) {
		if former == nil {
			former = new(edits)
		}
		return new(change(*former)), nil
	})
}

// keepAuthors keeps those whose changes to a Workspace that is about to go were not applied.
func (h *heldLock) keepAuthors(ctx context.Context, i *desired) error {
	pending := i.Edits.after(h.ledger.Applied[ownEdits])
	for _, author := range h.ledger.Authors {
		pending = pending.merged(edits{{author, i.Deleting.Time}})
	}
	return h.keepEdits(ctx, workspaceRef(h.key), h.by, func(former edits) edits {
		// Earlier ones came into the manifest when it was stored. Only those of an earlier try count.
		return pending.merged(former.after(i.Deleting.Time.Add(-1)))
	})
}

// edited notes the caller as an author of the Workspace's next plan.
func (h *heldLock) edited(ctx context.Context, caller Caller) {
	err := h.amend(ctx, h.key, h.by, func(i *desired) { i.Edits = i.Edits.with(caller, h.now()) })
	if errors.Is(err, ErrNotFound) {
		err = h.keepEdits(ctx, workspaceRef(h.key), h.by, func(former edits) edits { return former.with(caller, h.now()) })
	}
	if err != nil {
		h.options.Logger.Warn("the author of a change is not recorded", "workspace", h.key, "error", err)
	}
}

// editsOf returns the edits of a stored object of any kind.
func (e *Engine) editsOf(ctx context.Context, ref Ref) (edits, error) {
	stored, err := load[struct{ Edits edits }](ctx, e.store, ref)
	if stored == nil {
		return nil, err
	}
	return stored.Edits, nil
}

// lastEditor names whoever changed an object last, for a message.
func (e *Engine) lastEditor(ctx context.Context, ref Ref) string {
	if es, _ := e.editsOf(ctx, ref); len(es) > 0 && es[len(es)-1].Name != "" {
		return es[len(es)-1].Name
	}
	return "somebody"
}
