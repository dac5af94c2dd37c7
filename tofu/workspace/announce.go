package workspace

// This file takes transitions from the record that commits them to the journal, and from there to
// the audit log. Package journal explains why a crash loses and repeats none.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/journal"
)

// transitionsKept is how long the journal keeps a transition. The audit log keeps its own for ever.
const transitionsKept = 7 * 24 * time.Hour

type journalEntries = []journal.Entry[Transition]

// commitWith makes a change to a record, which may be nil, together with its transitions.
func (e *Engine) commitWith(ctx context.Context, record *state.Record, change state.Change, about Ref, transitions []Transition, write func(state.Change) error) error {
	if len(transitions) == 0 {
		return write(change)
	}
	for i := range transitions {
		t := &transitions[i]
		t.Time, t.Object, t.By, t.Message = e.now(), about, cmp.Or(t.By, change.Author), clipTo(t.Message, 2<<10)
	}
	// The new entries take the place of the record's former ones.
	if err := e.publishFrom(ctx, record); err != nil {
		return err
	}
	entries, err := e.journal.Prepare(ctx, transitions)
	if err != nil {
		return err
	}
	if change.Parts[partTransitions], err = json.Marshal(entries); err != nil {
		return err
	}
	if err := write(change); err != nil {
		return err
	}
	for _, entry := range entries {
		entry.Value.ID = entry.ID
		e.listeners.happened(entry.Value)
	}
	publish := func() {
		if err := e.publish(ctx, entries); err != nil {
			e.options.Logger.Warn("a change is stored, and reaches the journal and the audit log later", "object", objectRecord(about), "error", err)
		}
	}
	// A process that dies between this commit and the apply's start leaves its Workspace uncertain,
	// so the apply does not wait. The commit that ends the run does.
	if transitions[len(transitions)-1].Type == ApplyStarted {
		go publish()
	} else {
		publish()
	}
	return nil
}

func (e *Engine) publish(ctx context.Context, entries journalEntries) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), e.options.Lease)
	defer cancel()
	return e.journal.Publish(ctx, entries)
}

// publishFrom makes sure that the journal has the transitions of a record, which may be nil.
func (e *Engine) publishFrom(ctx context.Context, record *state.Record) error {
	entries, err := decodePart[journalEntries](ctx, record, partTransitions)
	if entries == nil {
		return err
	}
	return e.publish(ctx, *entries)
}

// finishRemoval deletes a record that holds only the transitions of its object's deletion.
func (e *Engine) finishRemoval(ctx context.Context, record *state.Record, by string) error {
	if err := e.publishFrom(ctx, record); err != nil {
		return err
	}
	_, err := e.store.Put(ctx, record.Key, state.Change{Author: by, IfVersion: &record.Version, Delete: true})
	if errors.Is(err, state.ErrConflict) { // it was stored again, or another was quicker
		return nil
	}
	return err
}

// CatchUp brings into the journal and the audit log every transition whose process died just after
// it was committed. The next change to the same object does that too, and so do [Engine.Prune] and
// a scheduler. It reads every object.
func (e *Engine) CatchUp(ctx context.Context) error {
	folders := []string{"states"}
	for _, kind := range manifest.Kinds() {
		folders = append(folders, manifest.Plural(kind))
	}
	for _, name := range folders {
		keys, err := e.store.Keys(ctx, name+"/", "", 0)
		if err != nil {
			return err
		}
		err = all(ctx, keys, func(ctx context.Context, key string) error {
			record, err := getRecord(ctx, e.store, key)
			switch {
			case record == nil:
				return err
			case name != "states" && !slices.Contains(record.Parts(), partObject):
				return e.finishRemoval(ctx, record, "")
			}
			return e.publishFrom(ctx, record)
		})
		if err != nil {
			return err
		}
	}
	return e.journal.MirrorHead(ctx)
}

func (e *Engine) pruneJournal(ctx context.Context) (removed int, err error) {
	if err := e.CatchUp(ctx); err != nil {
		return 0, err
	}
	return e.journal.Prune(ctx, e.now().Add(-transitionsKept))
}

// audit writes the audit log's entries for a batch of the journal.
func (e *Engine) audit(ctx context.Context, batch journal.Batch[Transition]) error {
	var entries []access.Entry
	for _, entry := range batch.Entries {
		if audited, ok := auditEntry(entry.Value); ok {
			entries = append(entries, audited)
		}
	}
	return e.auditLog.AppendOnce(ctx, batch.Time, batch.Number, entries)
}

// auditEntry is false for a transition that changes nothing, such as a plan that only looked.
func auditEntry(t Transition) (access.Entry, bool) {
	entry := access.Entry{
		Time: t.Time, Who: t.By, Action: string(t.Type), Outcome: access.Succeeded,
		Namespace: t.Object.Namespace(), Object: manifest.Plural(t.Object.Kind) + "/" + t.Object.Key.Name,
	}
	var detail []string
	switch t.Type {
	case WorkspaceReady, WorkspaceFailed, WorkspaceRecovered, WorkspaceDrifted, WorkspaceAwaitingApproval:
		return entry, false
	case RunEnded:
		if !t.Applied {
			return entry, false
		}
		detail = append(detail, strings.ToLower(string(t.Outcome)))
		if t.Outcome == Failed || t.Outcome == Interrupted {
			entry.Outcome = access.Failed
		}
	default:
	}
	if t.RunID != "" {
		detail = append(detail, "run "+t.RunID)
	}
	if t.Plan != nil && t.Plan.ID != "" {
		detail = append(detail, "plan "+t.Plan.ID)
	}
	if t.Approval != nil && t.Type == ApplyStarted {
		detail = append(detail, fmt.Sprintf("approved by %s", t.Approval.By))
	}
	entry.Detail = strings.Join(detail, " ")
	return entry, true
}
