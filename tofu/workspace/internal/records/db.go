package records

import (
	"context"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/journal"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// DB reads and writes the engine's records in a store. Every change of an object or a ledger
// goes through it, and so commits together with its transitions.
type DB struct {
	Store *state.Store
	// Lease is how long a lock outlasts its holder. It also bounds a write that nobody waits for.
	Lease  time.Duration
	Logger *slog.Logger

	clock     func() time.Time
	journal   *journal.Log[model.Transition]
	auditLog  *access.Audit
	listeners listeners
	// awaited shares, between watchers, the question whether the journal has a batch yet.
	awaited coalesce.Group[int64, bool]
	feed    *feed
	view    *view
	checks  gathered
	// sawLease, which only a view has, is told of each Workspace that is read while it has a leased lock.
	sawLease func(manifest.Key)
}

// New returns the records of a store.
func New(store *state.Store, clock func() time.Time, lease time.Duration, logger *slog.Logger) *DB {
	db := &DB{Store: store, Lease: lease, Logger: logger, clock: clock, auditLog: access.NewAudit(store, access.Options{Now: clock})}
	db.journal = journal.New(store, "journal/", db.Now, db.audit)
	db.feed = newFeed(db)
	db.view = newView(db)
	return db
}

// Now tells the engine's time, in UTC.
func (db *DB) Now() time.Time { return db.clock().UTC() }

// LoadDesired returns what is desired of a Workspace at this moment, or nil if it does not exist.
func (db *DB) LoadDesired(ctx context.Context, key manifest.Key) (*Desired, error) {
	return Load[Desired](ctx, db.Store, WorkspaceRef(key))
}

// ReadWorkspace returns all that is stored of a Workspace that must exist.
func (db *DB) ReadWorkspace(ctx context.Context, key manifest.Key) (*Desired, *state.Record, *Ledger, error) {
	i, err := db.LoadDesired(ctx, key)
	if err != nil {
		return nil, nil, nil, err
	}
	if i == nil {
		return nil, nil, nil, db.Missing(ctx, WorkspaceRef(key))
	}
	record, l, err := db.ReadLedger(ctx, key)
	return i, record, l, err
}

// StateOf returns the record of a Workspace's state, or nil.
func (db *DB) StateOf(ctx context.Context, key manifest.Key) (*state.Record, error) {
	if !key.Valid() {
		return nil, db.Missing(ctx, WorkspaceRef(key))
	}
	record, err := GetRecord(ctx, db.Store, StateRecord(key))
	if db.sawLease != nil && record != nil && record.Lock != nil && record.Lock.Lease > 0 {
		db.sawLease(key)
	}
	return record, err
}

// ReadLedger returns a Workspace's record, which is nil if it has none, and its ledger.
func (db *DB) ReadLedger(ctx context.Context, key manifest.Key) (*state.Record, *Ledger, error) {
	record, err := db.StateOf(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	l, err := LoadLedger(ctx, record)
	return record, l, err
}

// NoState is the error for a Workspace that has no state, or that does not exist.
func (db *DB) NoState(ctx context.Context, key manifest.Key) error {
	if _, _, _, err := db.ReadWorkspace(ctx, key); err != nil {
		return err
	}
	return phrase.NotFound("workspace %s has no state", key.Name)
}

// Keys lists the records in a folder, of one namespace or of all. Some may be deleted.
func (db *DB) Keys(ctx context.Context, folder, namespace string) ([]manifest.Key, error) {
	return db.KeysAfter(ctx, folder, namespace, "", 0)
}

// KeysAfter is keys for up to limit of them, or with 0 all, past a path within the folder.
func (db *DB) KeysAfter(ctx context.Context, folder, namespace, after string, limit int) ([]manifest.Key, error) {
	if after != "" {
		after = folder + "/" + after
	}
	names, err := db.lister(folder)(ctx, strings.TrimSuffix(folder+"/"+namespace, "/")+"/", after, limit)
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

// lister leaves out deleted objects. It keeps deleted states, since their runs and history remain.
func (db *DB) lister(folder string) func(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	if folder == "states" {
		return db.Store.Keys
	}
	return db.Store.LiveKeys
}

// Missing is the error for an object that does not exist, with the nearest that does.
func (db *DB) Missing(ctx context.Context, ref model.Ref) error {
	return phrase.MissingAmong(ref, db.NamesBeside(ctx, ref))
}

// NamesBeside lists the stored objects of ref's kind and namespace. They serve a hint, which is a
// courtesy: a failure to list them must not hide what is missing.
func (db *DB) NamesBeside(ctx context.Context, ref model.Ref) (names []string) {
	stored, _ := db.Keys(ctx, manifest.Plural(ref.Kind), ref.Key.Namespace)
	for _, key := range stored {
		names = append(names, key.Name)
	}
	return names
}
