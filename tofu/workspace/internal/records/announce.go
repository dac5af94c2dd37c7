package records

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
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/journal"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// transitionsKept is how long the journal keeps a transition. The audit log keeps its own for ever.
const transitionsKept = 7 * 24 * time.Hour

type journalEntries = []journal.Entry[model.Transition]

// CommitWith makes a change to a record, which may be nil, together with its transitions.
func (db *DB) CommitWith(ctx context.Context, record *state.Record, change state.Change, about model.Ref, transitions []model.Transition, write func(state.Change) error) error {
	defer db.feed.tell(note{Ref: about, Minor: true})
	if len(transitions) == 0 {
		return write(change)
	}
	for i := range transitions {
		t := &transitions[i]
		t.Time, t.Object, t.By, t.Message = db.Now(), about, cmp.Or(t.By, change.Author), phrase.ClipTo(t.Message, 2<<10)
	}
	// The new entries take the place of the record's former ones.
	if err := db.PublishFrom(ctx, record); err != nil {
		return err
	}
	entries, err := db.journal.Prepare(ctx, transitions)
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
		db.listeners.happened(entry.Value)
	}
	publish := func() {
		if err := db.publish(ctx, entries); err != nil {
			db.Logger.Warn("a change is stored, and reaches the journal and the audit log later", "object", ObjectRecord(about), "error", err)
		}
	}
	// A process that dies between this commit and the apply's start leaves its Workspace uncertain,
	// so the apply does not wait. The commit that ends the run does.
	if transitions[len(transitions)-1].Type == model.ApplyStarted {
		go publish()
	} else {
		publish()
	}
	return nil
}

// Foretell publishes a transition for a change that the caller is about to make, and that cannot carry
// one. So a crash may leave the transition without its change, and never the change without it.
func (db *DB) Foretell(ctx context.Context, key manifest.Key, t model.Transition) error {
	t.Time, t.Object = db.Now(), WorkspaceRef(key)
	entries, err := db.journal.Prepare(ctx, []model.Transition{t})
	if err == nil {
		err = db.publish(ctx, entries)
	}
	if err == nil {
		t.ID = entries[0].ID
		db.listeners.happened(t)
	}
	return err
}

func (db *DB) publish(ctx context.Context, entries journalEntries) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.Lease)
	defer cancel()
	return db.journal.Publish(ctx, entries)
}

// PublishFrom makes sure that the journal has the transitions of a record, which may be nil.
func (db *DB) PublishFrom(ctx context.Context, record *state.Record) error {
	entries, err := DecodePart[journalEntries](ctx, record, partTransitions)
	if entries == nil {
		return err
	}
	return db.publish(ctx, *entries)
}

// finishRemoval deletes a record that holds only the transitions of its object's deletion.
func (db *DB) finishRemoval(ctx context.Context, record *state.Record, by string) error {
	if err := db.PublishFrom(ctx, record); err != nil {
		return err
	}
	_, err := db.Store.Put(ctx, record.Key, state.Change{Author: by, IfVersion: &record.Version, Delete: true})
	if errors.Is(err, state.ErrConflict) { // it was stored again, or another was quicker
		return nil
	}
	return err
}

// CatchUp carries out the engine's method of that name, whose comment has the contract.
func (db *DB) CatchUp(ctx context.Context) error {
	folders := []string{"states"}
	for _, kind := range manifest.Kinds() {
		folders = append(folders, manifest.Plural(kind))
	}
	for _, name := range folders {
		keys, err := db.Store.LiveKeys(ctx, name+"/", "", 0)
		if err != nil {
			return err
		}
		err = async.All(ctx, keys, func(ctx context.Context, key string) error {
			record, err := GetRecord(ctx, db.Store, key)
			if err == nil {
				db.view.verify(ctx, key, record)
			}
			switch {
			case record == nil:
				return err
			case name != "states" && !slices.Contains(record.Parts(), partObject):
				return db.finishRemoval(ctx, record, "")
			}
			return db.PublishFrom(ctx, record)
		})
		if err != nil {
			return err
		}
	}
	db.view.verified()
	return db.journal.MirrorHead(ctx)
}

// PruneJournal removes the transitions that are older than a week, once none can be waiting to be
// copied.
func (db *DB) PruneJournal(ctx context.Context) (removed int, err error) {
	if err := db.CatchUp(ctx); err != nil {
		return 0, err
	}
	return db.journal.Prune(ctx, db.Now().Add(-transitionsKept))
}

// audit writes the audit log's entries for a batch of the journal.
func (db *DB) audit(ctx context.Context, batch journal.Batch[model.Transition]) error {
	var entries []access.Entry
	for _, entry := range batch.Entries {
		if audited, ok := auditEntry(entry.Value); ok {
			entries = append(entries, audited)
		}
	}
	return db.auditLog.AppendOnce(ctx, batch.Time, batch.Number, entries)
}

// auditEntry is false for a transition that changes nothing, such as a plan that only looked.
func auditEntry(t model.Transition) (access.Entry, bool) {
	entry := access.Entry{
		Time: t.Time, Who: t.By, Action: string(t.Type), Outcome: access.Succeeded,
		Namespace: t.Object.Namespace(), Object: manifest.Plural(t.Object.Kind) + "/" + t.Object.Key.Name,
	}
	var detail []string
	switch t.Type {
	case model.WorkspaceReady, model.WorkspaceFailed, model.WorkspaceRecovered, model.WorkspaceDrifted, model.WorkspaceAwaitingApproval,
		model.WorkspaceChecksFailed, model.WorkspaceChecksPassed, model.SyncRequested:
		return entry, false
	case model.StateRestoring, model.LockBreaking:
		detail = append(detail, t.Message)
	case model.RunEnded:
		if !t.Applied {
			return entry, false
		}
		detail = append(detail, strings.ToLower(string(t.Outcome)))
		if t.Outcome == model.Failed || t.Outcome == model.Interrupted {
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
	if t.Approval != nil && t.Type == model.ApplyStarted {
		detail = append(detail, fmt.Sprintf("approved by %s", t.Approval.By))
	}
	entry.Detail = strings.Join(detail, " ")
	return entry, true
}
