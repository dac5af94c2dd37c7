package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Ref names a stored object of any kind. The Key of a Namespace has only a Name.
type Ref struct {
	Kind string       `json:"kind"`
	Key  manifest.Key `json:"key"`
}

// String returns the object as messages name it: "workspace app".
func (r Ref) String() string { return strings.ToLower(r.Kind) + " " + r.Key.Name }

// RefOf names an object.
func RefOf(o manifest.Object) Ref {
	h := manifest.HeaderOf(o)
	return Ref{h.Kind, h.Metadata.Key()}
}

// Namespace returns the namespace that the object is in or, for a Namespace, that it is.
func (r Ref) Namespace() string {
	if r.Kind == manifest.KindNamespace {
		return r.Key.Name
	}
	return r.Key.Namespace
}

// objectRecord is the key of an object's log, such as "workspaces/prod/app".
func objectRecord(r Ref) string {
	return path.Join(manifest.Plural(r.Kind), r.Key.Namespace, r.Key.Name)
}

// Valid reports whether an object could have that name. The engine finds no object under any other.
func (r Ref) Valid() bool {
	if r.Kind == manifest.KindNamespace {
		return r.Key.Namespace == "" && manifest.Key{Namespace: r.Key.Name, Name: r.Key.Name}.Valid()
	}
	return r.Key.Valid()
}

func workspaceRef(key manifest.Key) Ref { return Ref{manifest.KindWorkspace, key} }
func namespaceRef(name string) Ref      { return Ref{manifest.KindNamespace, manifest.Key{Name: name}} }
func secretRef(key manifest.Key) Ref    { return Ref{manifest.KindSecret, key} }

// under names what belongs to a Workspace in one of the store's folders.
func under(folder string, key manifest.Key, rest ...string) string {
	return strings.Join(append([]string{folder, key.Namespace, key.Name}, rest...), "/")
}

// stateRecord is the key of the one fenced log that holds a Workspace's state, its
// ledger and all else that a run decides.
func stateRecord(key manifest.Key) string { return under("states", key) }

// The parts of records.
const (
	partTransitions = "transitions" // of any record: those of its last change that had any
	partObject      = "object"      // of an object's own record
	partLedger      = "ledger"      // the rest, of a state's
	partOutputs     = "outputs"     // as published
	partAttempt     = "attempt"     // the inputs of the last apply
	partLockFile    = "lockfile"    // the provider versions in use
	partDiff        = "diff"        // the last plan, for people
	partReviewed    = "reviewed"    // the fingerprint of a reviewed plan whose apply has not succeeded
)

// readers bounds the requests that one call has under way, enough to hide a bucket's latency.
const readers = 64

// desired is what people have asked of a Workspace. It has a log of its own, so it can be
// written while a run holds the state's lock.
type desired struct {
	Workspace *manifest.Workspace `json:"workspace"`
	// Spec is a digest of all in the spec that makes a run due.
	Spec string `json:"spec"`
	// Files holds no state: StateFile identifies that, and it is kept as a blob.
	Files     Files   `json:"files,omitzero"`
	StateFile *source `json:"stateFile,omitempty"`
	// LocalStates are those of [Files]. They make no run due.
	LocalStates []string `json:"localStates,omitempty"`
	// Reads are the parents that its module names.
	Reads  []manifest.Key `json:"reads,omitempty"`
	Source string         `json:"source,omitempty"`
	Edits  edits          `json:"edits,omitempty"`
	// Terms are those of a review whose change is not applied yet.
	Terms *terms `json:"terms,omitempty"`
	// ManifestTerms keeps them while a deletion has terms of its own, in case that is called off.
	ManifestTerms *terms `json:"manifestTerms,omitempty"`
	// MovingFrom and MovingTo are set on the two sides of a rename until it is complete.
	MovingFrom string `json:"movingFrom,omitempty"`
	MovingTo   string `json:"movingTo,omitempty"`

	Requests  []queued           `json:"requests,omitempty"`
	Suspended *manifest.Decision `json:"suspended,omitempty"`
	Deleting  *manifest.Decision `json:"deleting,omitempty"`
	Cancel    *cancellation      `json:"cancel,omitempty"`
	// LockedOut is the third party's lock that last kept an apply from starting. It stands
	// here because that lock also keeps the ledger from being written.
	LockedOut *lockout `json:"lockedOut,omitempty"`
}

func (i *desired) suspended() bool { return i.Suspended != nil || i.Workspace.Spec.Suspend }

// callOffDeletion goes back to the manifest, and its terms, if the Workspace was to be deleted.
func (i *desired) callOffDeletion() {
	if i.Deleting != nil {
		i.Deleting, i.Terms, i.ManifestTerms = nil, i.ManifestTerms, nil
	}
}

type cancellation struct {
	Run string `json:"run"`
	By  string `json:"by"`
}

type lockout struct {
	Lock string    `json:"lock"`
	Time time.Time `json:"time"`
}

// storedSecret is a user's Secret, or a Workspace's claim on the name for its outputs.
// One record holds either, so that neither can overwrite the other.
type storedSecret struct {
	Secret *manifest.Secret `json:"secret,omitempty"`
	Owner  string           `json:"owner,omitempty"`
	Edits  edits            `json:"edits,omitempty"`
}

// holds reports whether s, which may be nil, has a value for a key.
func (s *storedSecret) holds(key string) bool {
	if s == nil || s.Secret == nil {
		return false
	}
	_, held := s.Secret.Data[key]
	return held
}

// filling returns a Secret with the values of s, which may be nil, for the keys that come with none.
func (s *storedSecret) filling(given *manifest.Secret) *manifest.Secret {
	filled := *given
	filled.Data = maps.Clone(given.Data)
	for key, value := range given.Data {
		if value == nil && s.holds(key) {
			filled.Data[key] = s.Secret.Data[key]
		}
	}
	return &filled
}

type storedProvider struct {
	Provider *manifest.Provider `json:"provider"`
	Edits    edits              `json:"edits,omitempty"`
}

// getRecord returns nil if there is no such record.
func getRecord(ctx context.Context, store *state.Store, key string) (*state.Record, error) {
	record, err := store.Get(ctx, key)
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	}
	return record, err
}

// decodePart returns nil if there is no such record or part.
func decodePart[T any](ctx context.Context, record *state.Record, part string) (*T, error) {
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

// load returns nil if there is no such object.
func load[T any](ctx context.Context, store *state.Store, ref Ref) (*T, error) {
	if !ref.Valid() {
		return nil, nil
	}
	return loadRecord[T](ctx, store, objectRecord(ref))
}

// loadRecord is load for any record that holds one value.
func loadRecord[T any](ctx context.Context, store *state.Store, key string) (*T, error) {
	record, err := getRecord(ctx, store, key)
	if err != nil {
		return nil, err
	}
	return decodePart[T](ctx, record, partObject)
}

// update replaces an object with what edit makes of it; nil, either way, is no object.
// edit is called again if another writer came between. An equal object is not written.
func update[T any](ctx context.Context, e *Engine, ref Ref, by string, edit func(*T) (*T, error)) error {
	if !ref.Valid() {
		return e.missing(ctx, ref)
	}
	var transitions []Transition
	compare := func(old *T) (*T, error) {
		before := e.factsOfObject(old) // edit may change old in place
		edited, err := edit(old)
		transitions = objectTransitions(before, e.factsOfObject(edited))
		return edited, err
	}
	return editRecord(ctx, e.store, objectRecord(ref), by, compare, func(record *state.Record, change state.Change) error {
		// A deleted record could not hold its transitions, so it is emptied first.
		removing := change.Delete
		if removing {
			change.Delete, change.Parts = false, map[string][]byte{partObject: nil}
		}
		var written *state.Record
		err := e.commitWith(ctx, record, change, ref, transitions, func(change state.Change) (err error) {
			written, err = e.store.Put(ctx, objectRecord(ref), change)
			return err
		})
		if err == nil && removing {
			return e.finishRemoval(ctx, written, by)
		}
		return err
	})
}

// updateRecord is update for a record that holds one value, which is no object and has no transitions.
func updateRecord[T any](ctx context.Context, store *state.Store, key, by string, edit func(*T) (*T, error)) error {
	return editRecord(ctx, store, key, by, edit, func(_ *state.Record, change state.Change) error {
		_, err := store.Put(ctx, key, change)
		return err
	})
}

func editRecord[T any](ctx context.Context, store *state.Store, key, by string, edit func(*T) (*T, error), put func(*state.Record, state.Change) error) error {
	for {
		record, err := getRecord(ctx, store, key)
		if err != nil {
			return err
		}
		old, err := decodePart[T](ctx, record, partObject)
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
		change := state.Change{Author: by, IfVersion: new(versionOf(record)), Delete: edited == nil}
		if edited != nil {
			change.Parts = map[string][]byte{partObject: after}
		}
		if err := put(record, change); !errors.Is(err, state.ErrConflict) {
			return err
		}
	}
}

// amend edits the desired state of a Workspace that must exist.
func (e *Engine) amend(ctx context.Context, key manifest.Key, by string, edit func(*desired)) error {
	return update(ctx, e, workspaceRef(key), by, func(i *desired) (*desired, error) {
		if i == nil {
			return nil, e.missing(ctx, workspaceRef(key))
		}
		edit(i)
		return i, nil
	})
}

func versionOf(record *state.Record) int64 {
	if record == nil {
		return 0
	}
	return record.Version
}

// keys lists the records in a folder, of one namespace or of all. Some may be deleted.
func (e *Engine) keys(ctx context.Context, folder, namespace string) ([]manifest.Key, error) {
	return e.keysAfter(ctx, folder, namespace, "", 0)
}

// keysAfter is keys for up to limit of them, or with 0 all, past a path within the folder.
func (e *Engine) keysAfter(ctx context.Context, folder, namespace, after string, limit int) ([]manifest.Key, error) {
	if after != "" {
		after = folder + "/" + after
	}
	names, err := e.store.Keys(ctx, strings.TrimSuffix(folder+"/"+namespace, "/")+"/", after, limit)
	if err != nil {
		return nil, err
	}
	keys := make([]manifest.Key, len(names))
	for i, name := range names {
		dir, base := path.Split(strings.TrimPrefix(name, folder+"/"))
		keys[i] = manifest.Key{Namespace: strings.TrimSuffix(dir, "/"), Name: base}
	}
	return keys, nil
}

// each calls do for all items at once, within the bound on readers, and returns their
// results in order.
func each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// all is [each] with no results.
func all[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	_, err := each(ctx, items, func(ctx context.Context, item T) (struct{}, error) { return struct{}{}, do(ctx, item) })
	return err
}
