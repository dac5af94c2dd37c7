package running

// What an apply writes in and beside its module is stored with the state, as one archive.

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/internal/keptfiles"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
)

// WriteWithFiles is Write for a run whose files have changed.
func (h *heldLock) WriteWithFiles(ctx context.Context, doc, files []byte) error {
	return h.writeState(ctx, state.Change{State: doc, Files: files, Run: h.id})
}

func (h *heldLock) writeState(ctx context.Context, change state.Change) error {
	h.read.Store(nil)
	change.Author = h.by
	err := h.lock.Write(ctx, change)
	if err == nil && change.Files != nil {
		h.files.Store(&change.Files)
	}
	return err
}

// writeLeftover stores the state and the files that an apply left, whichever it has. Files that
// the store will not take cost a warning, and never the state.
func (h *heldLock) writeLeftover(ctx context.Context, left *driver.Leftover) (err error) {
	if left.Files != nil {
		doc := left.State
		if doc == nil {
			doc, err = h.Read(ctx)
		}
		if doc != nil {
			err = h.writeState(ctx, state.Change{State: doc, Files: left.Files, Run: left.RunID})
		}
		if err == nil {
			return nil
		}
	}
	if left.State != nil {
		if err := h.writeState(ctx, state.Change{State: left.State, Run: left.RunID}); err != nil {
			return err
		}
	}
	if err != nil {
		h.warnings = append(h.warnings, fmt.Sprintf("the files that run %s wrote are not kept: %v", left.RunID, err))
	}
	return nil
}

// tellOfFiles says where a Workspace's first files went, and names those that are not kept.
func (r *run) tellOfFiles() {
	archive := r.heldLock.files.Load()
	if archive == nil || r.Desired.Deleting != nil {
		return
	}
	files, _ := keptfiles.Decode(*archive) // an executor's own form is not for us to read
	var kept, omitted []string
	for _, f := range files {
		switch {
		case f.Omitted != "":
			omitted = append(omitted, fmt.Sprintf("%s (%s)", f.Path, f.Omitted))
		case !f.Mode.IsDir():
			kept = append(kept, f.Path)
		}
	}
	warn := func(text string) { r.result.Warnings = append(r.result.Warnings, r.session.Mask(text)) }
	if len(kept) > 0 && !r.Ledger.ToldOfFiles {
		r.Ledger.ToldOfFiles = true
		warn("the files that it wrote are kept with its state, not in your checkout: " + phrase.ListOf(kept))
		r.hint(manifest.HintFetchFiles, "")
	}
	if len(omitted) > 0 {
		warn("its next run will not find all that this one wrote: " + phrase.ListOf(omitted))
	}
}
