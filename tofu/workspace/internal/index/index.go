// Package index answers who owns a resource, and who uses a module or a provider, without reading a state.
//
// Each Workspace that has a state has one blob, whose name says which version of the state and of
// the ledger it was built from. So one listing tells a reader which of those in its memory are still
// current, whichever process wrote them. The index is derived: if a blob is missing or stale, as after
// a crash or an upgrade, [Index.Repair] builds it again.
package index

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

const folder = "index"

// Index is one engine's access to the index. It is safe for concurrent use.
type Index struct {
	DB *records.DB

	mu       sync.Mutex
	repaired bool
	read     map[string]*entry // by the blob's name
	// unstored holds the entries that could not be written, as with credentials that may only read.
	unstored sync.Map // manifest.Key to *entry
}

// Stamp changes whenever a Workspace's entry would. It is empty if there is no state to index.
func Stamp(record *state.Record, l *records.Ledger) string {
	if records.StateVersion(record) == 0 {
		return ""
	}
	d := digest.New()
	d.Text(record.State.SHA256)
	d.JSON([]any{l.Uses, l.Providers})
	if l.Module != nil {
		d.JSON([]any{l.Module.Named, l.Module.Revision})
	}
	return fmt.Sprintf("%012d-%.16s", record.State.Version, d.Plain())
}

// Update brings a Workspace's entry in line with its record.
func (x *Index) Update(ctx context.Context, key manifest.Key) error {
	// The listing comes first, so that no blob is removed which is newer than the record that is read.
	blobs, err := x.DB.Store.Blobs(ctx, records.Under(folder, key, ""), "", 0)
	if err != nil {
		return err
	}
	return x.update(ctx, key, blobs)
}

func (x *Index) update(ctx context.Context, key manifest.Key, blobs []state.BlobInfo) error {
	record, l, err := x.DB.ReadLedger(ctx, key)
	if err != nil {
		return err
	}
	stamp := Stamp(record, l)
	name := records.Under(folder, key, stamp)
	stale := sets.Filter(blobs, func(b state.BlobInfo) bool { return b.Name != name })
	if stamp != "" && len(stale) == len(blobs) {
		e, err := build(ctx, record, l)
		if err != nil {
			return err
		}
		if err := x.DB.PutJSON(ctx, name, e); err != nil {
			x.unstored.Store(key, e.prepared(key))
			return unwritten{err}
		}
	}
	x.unstored.Delete(key)
	for _, blob := range stale {
		if err := x.DB.Store.DeleteBlob(ctx, blob.Name); err != nil && !errors.Is(err, state.ErrNotFound) {
			return unwritten{err}
		}
	}
	return nil
}

// unwritten is the failure to store an entry, which keeps no search from being answered.
type unwritten struct{ error }

// Repair updates every Workspace's entry. It reads a state only if that is not indexed yet.
func (x *Index) Repair(ctx context.Context) error {
	blobs, err := list(ctx, x.DB.Store)
	if err != nil {
		return err
	}
	keys, err := x.DB.Keys(ctx, "states", "")
	if err != nil {
		return err
	}
	// A state may be large, so few are read at once.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, key := range keys {
		group.Go(func() error {
			err := x.update(ctx, key, blobs[key])
			if _, minor := errors.AsType[unwritten](err); minor {
				x.DB.Logger.Debug("an entry of the index is not stored", "workspace", key, "error", err)
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

func list(ctx context.Context, from *state.Store) (map[manifest.Key][]state.BlobInfo, error) {
	blobs, err := from.Blobs(ctx, folder+"/", "", 0)
	byKey := map[manifest.Key][]state.BlobInfo{}
	for _, blob := range blobs {
		if parts := strings.Split(blob.Name, "/"); len(parts) == 4 {
			key := manifest.Key{Namespace: parts[1], Name: parts[2]}
			byKey[key] = append(byKey[key], blob)
		}
	}
	return byKey, err
}

// current returns every Workspace's entry. The first call repairs the index.
func (x *Index) current(ctx context.Context, from *state.Store) (map[manifest.Key]*entry, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.repaired {
		if err := x.Repair(ctx); err != nil {
			return nil, err
		}
		x.repaired = true
	}
	for attempt := 1; ; attempt++ {
		entries, err := x.load(ctx, from)
		if !errors.Is(err, state.ErrNotFound) || attempt == 5 { // a run has replaced a blob since the listing
			return entries, err
		}
		from = x.DB.Store
	}
}

func (x *Index) load(ctx context.Context, from *state.Store) (map[manifest.Key]*entry, error) {
	blobs, err := list(ctx, from)
	if err != nil {
		return nil, err
	}
	keys := slices.Collect(maps.Keys(blobs))
	newest := func(key manifest.Key) string { return blobs[key][len(blobs[key])-1].Name }
	loaded, err := async.Each(ctx, keys, func(ctx context.Context, key manifest.Key) (*entry, error) {
		if e := x.read[newest(key)]; e != nil {
			return e, nil
		}
		e, err := records.GetJSON[entry](ctx, x.DB.Store, newest(key))
		if err != nil {
			return nil, err
		}
		return e.prepared(key), nil
	})
	if err != nil {
		return nil, err
	}
	entries := map[manifest.Key]*entry{}
	x.read = map[string]*entry{}
	for i, key := range keys {
		entries[key], x.read[newest(key)] = loaded[i], loaded[i]
	}
	for key, e := range x.unstored.Range {
		entries[key.(manifest.Key)] = e.(*entry)
	}
	return entries, nil
}

// prepared fills in what is not stored.
func (e *entry) prepared(key manifest.Key) *entry {
	for i := range e.Resources {
		r := &e.Resources[i]
		r.Workspace, r.text = key, strings.ToLower("\n"+r.ID+"\n"+r.ARN+"\n"+r.Name+"\n"+r.Address+"\n")
	}
	for i := range e.Uses {
		e.Uses[i].Workspace = key
	}
	return e
}
