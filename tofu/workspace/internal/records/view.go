package records

import (
	"context"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/memo"
)

const (
	// leasedAge is how long the record of a Workspace with a leased lock is believed. The feed tells
	// neither of a renewal, nor of the steps of a run.
	leasedAge = 2 * time.Second
	// viewTrusted is how long a view is believed if [DB.CatchUp] does not compare it with the store.
	viewTrusted = 2 * time.Hour
)

// view is the records as they were last read. It forgets an object when the feed names that.
type view struct {
	db     *DB
	memo   *memo.Backend
	leased sync.Map // of the manifest.Key that are soon to be forgotten

	mu      sync.Mutex
	checked time.Time
	waiting map[chan struct{}]func(namespace string) bool
}

func newView(source *DB) *view {
	v := &view{waiting: map[chan struct{}]func(string) bool{}}
	v.db = &DB{Lease: source.Lease, Logger: source.Logger, clock: source.clock, sawLease: v.forgetSoon}
	v.db.Store = source.Store.Through(func(b state.Backend) state.Backend {
		v.memo = memo.New(b)
		return v.memo
	})
	source.feed.follow(v.hear)
	return v
}

func (v *view) hear(n note) {
	switch {
	case n == note{}:
		v.memo.ForgetAll()
	case n.Ref.Kind == "":
	case n.Minor:
		v.memo.Forget(path.Join(n.Ref.Key.Namespace, n.Ref.Key.Name))
	default:
		v.memo.Forget(path.Join(n.Ref.Key.Namespace, n.Ref.Key.Name), memo.Shared)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for wake, reaches := range v.waiting {
		if n.Ref.Kind == "" || reaches(n.Ref.Namespace()) {
			select {
			case wake <- struct{}{}:
			default:
			}
		}
	}
}

func (v *view) forgetSoon(key manifest.Key) {
	if _, already := v.leased.LoadOrStore(key, nil); !already {
		time.AfterFunc(leasedAge, func() {
			v.leased.Delete(key)
			v.hear(note{Ref: WorkspaceRef(key), Minor: true})
		})
	}
}

// verify forgets a record that differs from the store's, as when its writer died before it left a note.
func (v *view) verify(ctx context.Context, key string, stored *state.Record) {
	folder, owner, _ := strings.Cut(key, "/")
	differs := stored != nil && folder == manifest.Plural(manifest.KindWorkspace) // it may be new to the view
	if v.memo.Holds(owner) {
		seen, err := GetRecord(ctx, v.db.Store, key)
		differs = err != nil || VersionOf(seen) != VersionOf(stored) || lockOf(seen) != lockOf(stored)
	}
	if differs {
		namespace, name := path.Split(owner)
		v.hear(note{Ref: WorkspaceRef(manifest.Key{Namespace: strings.TrimSuffix(namespace, "/"), Name: name})})
	}
}

func lockOf(record *state.Record) string {
	if record == nil || record.Lock == nil {
		return ""
	}
	return record.Lock.ID
}

// verified follows a call of verify for every record. That leaves the listings of which there are.
func (v *view) verified() {
	v.mu.Lock()
	v.checked = time.Now()
	v.mu.Unlock()
	v.memo.Forget(memo.Shared)
}

// View returns the records as they were last read. They cannot be written. Call [DB.RefreshView] before each use.
func (db *DB) View() *DB { return db.view.db }

// RefreshView has the view forget what is known to have changed.
func (db *DB) RefreshView(ctx context.Context) error {
	v := db.view
	v.mu.Lock()
	old := time.Since(v.checked) > viewTrusted
	if old {
		v.checked = time.Now()
	}
	v.mu.Unlock()
	if old {
		v.hear(note{})
	}
	return db.feed.read(ctx, feedLag)
}

// FollowView calls changed once it is following, and then after each change in a namespace that
// reaches allows, at most twice a second. It returns the first error.
func (db *DB) FollowView(ctx context.Context, reaches func(namespace string) bool, changed func() error) error {
	v, wake := db.view, make(chan struct{}, 1)
	wake <- struct{}{}
	v.mu.Lock()
	v.waiting[wake] = reaches
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.waiting, wake)
	}()
	for {
		if err := db.RefreshView(ctx); err != nil {
			return err
		}
		select {
		case <-wake:
			if err := changed(); err != nil {
				return err
			}
		default:
		}
		if err := async.Pause(ctx); err != nil {
			return err
		}
	}
}
