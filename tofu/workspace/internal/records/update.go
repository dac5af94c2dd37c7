package records

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// GetRecord returns nil if there is no such record.
func GetRecord(ctx context.Context, store *state.Store, key string) (*state.Record, error) {
	record, err := store.Get(ctx, key)
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	}
	return record, err
}

// DecodePart returns nil if there is no such record or part.
func DecodePart[T any](ctx context.Context, record *state.Record, part string) (*T, error) {
	if record == nil {
		return nil, nil
	}
	data, err := record.Part(ctx, part)
	if err != nil || data == nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("record %s: %s: %w", record.Key, part, err)
	}
	return value, nil
}

// Load returns nil if there is no such object.
func Load[T any](ctx context.Context, store *state.Store, ref model.Ref) (*T, error) {
	if !ref.Valid() {
		return nil, nil
	}
	return LoadRecord[T](ctx, store, ObjectRecord(ref))
}

// LoadRecord is load for any record that holds one value.
func LoadRecord[T any](ctx context.Context, store *state.Store, key string) (*T, error) {
	record, err := GetRecord(ctx, store, key)
	if err != nil {
		return nil, err
	}
	return DecodePart[T](ctx, record, partObject)
}

// Update replaces an object with what edit makes of it; nil, either way, is no object.
// edit is called again if another writer came between. An equal object is not written.
func Update[T any](ctx context.Context, db *DB, ref model.Ref, by string, edit func(*T) (*T, error)) error {
	if !ref.Valid() {
		return db.Missing(ctx, ref)
	}
	var transitions []model.Transition
	compare := func(old *T) (*T, error) {
		before := db.factsOfObject(old) // edit may change old in place
		edited, err := edit(old)
		transitions = objectTransitions(before, db.factsOfObject(edited))
		return edited, err
	}
	return editRecord(ctx, db.Store, ObjectRecord(ref), by, compare, func(record *state.Record, change state.Change) error {
		// A deleted record could not hold its transitions, so it is emptied first.
		removing := change.Delete
		if removing {
			change.Delete, change.Parts = false, map[string][]byte{partObject: nil}
		}
		var written *state.Record
		err := db.CommitWith(ctx, record, change, ref, transitions, func(change state.Change) (err error) {
			written, err = db.Store.Put(ctx, ObjectRecord(ref), change)
			return err
		})
		if err == nil && removing {
			return db.finishRemoval(ctx, written, by)
		}
		return err
	})
}

// UpdateRecord is update for a record that holds one value, which is no object and has no transitions.
func UpdateRecord[T any](ctx context.Context, store *state.Store, key, by string, edit func(*T) (*T, error)) error {
	return editRecord(ctx, store, key, by, edit, func(_ *state.Record, change state.Change) error {
		_, err := store.Put(ctx, key, change)
		return err
	})
}

func editRecord[T any](ctx context.Context, store *state.Store, key, by string, edit func(*T) (*T, error), put func(*state.Record, state.Change) error) error {
	for {
		record, err := GetRecord(ctx, store, key)
		if err != nil {
			return err
		}
		old, err := DecodePart[T](ctx, record, partObject)
		if err != nil {
			return err
		}
		before, err := json.Marshal(old)
		if err != nil {
			return err
		}
		edited, err := edit(old)
		if err != nil {
			return err
		}
		after, err := json.Marshal(edited)
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		change := state.Change{Author: by, IfVersion: new(VersionOf(record)), Delete: edited == nil}
		if edited != nil {
			change.Parts = map[string][]byte{partObject: after}
		}
		if err := put(record, change); !errors.Is(err, state.ErrConflict) {
			return err
		}
	}
}

// Amend edits the desired state of a Workspace that must exist.
func (db *DB) Amend(ctx context.Context, key manifest.Key, by string, edit func(*Desired)) error {
	return Update(ctx, db, WorkspaceRef(key), by, func(i *Desired) (*Desired, error) {
		if i == nil {
			return nil, db.Missing(ctx, WorkspaceRef(key))
		}
		edit(i)
		return i, nil
	})
}

// VersionOf returns a record's version, which is 0 if the record is nil.
func VersionOf(record *state.Record) int64 {
	if record == nil {
		return 0
	}
	return record.Version
}
