// Package register keeps the list of a cluster's workers in its store.
package register

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// The values of a [api.Worker]'s Status.
const (
	Ready    = "Ready"
	Draining = "Draining"
	Lost     = "Lost"
)

const (
	// A worker's entries are workers/ID/TIME, and the last one counts.
	registerFolder = "workers/"
	entryLayout    = "20060102-150405.000000"
	// lostKept is how long a worker that did not sign off is listed.
	lostKept = time.Hour
)

// Register is the list of a store's workers. It is safe for concurrent use.
type Register struct {
	store *state.Store

	mu   sync.Mutex
	read map[string]api.Worker // by entry, which never changes
}

// New returns the register in a store.
func New(store *state.Store) *Register { return &Register{store: store} }

// Workers lists the workers by host and ID.
func (r *Register) Workers(ctx context.Context) ([]api.Worker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, err := r.store.Blobs(ctx, registerFolder, "", 0)
	if err != nil {
		return nil, fmt.Errorf("listing the workers: %w", err)
	}
	latest := map[string]string{}
	for _, entry := range entries {
		latest[path.Dir(entry.Name)] = entry.Name
	}
	names := slices.Collect(maps.Values(latest))
	found := make([]api.Worker, len(names))
	var g errgroup.Group
	g.SetLimit(16)
	for i, name := range names {
		found[i] = r.read[name]
		if found[i].ID == "" {
			g.Go(func() error { return r.open(ctx, name, &found[i]) })
		}
	}
	if err := g.Wait(); err != nil {
		return nil, fmt.Errorf("listing the workers: %w", err)
	}

	r.read = map[string]api.Worker{}
	workers := []api.Worker{}
	for i, w := range found {
		r.read[names[i]] = w
		silence := time.Since(w.LastSeen)
		if silence > time.Duration(w.Lease) {
			w.Status, w.Running = Lost, 0
		}
		if w.ID != "" && silence < time.Duration(w.Lease)+lostKept {
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b api.Worker) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}

// open leaves w empty if its worker has just signed off.
func (r *Register) open(ctx context.Context, name string, w *api.Worker) error {
	content, err := r.store.OpenBlob(ctx, name)
	if errors.Is(err, state.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(w); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Sign adds an entry for a worker.
func (r *Register) Sign(ctx context.Context, w api.Worker) error {
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	folder := registerFolder + w.ID + "/"
	if err := r.store.PutBlob(ctx, folder+w.LastSeen.UTC().Format(entryLayout), bytes.NewReader(data)); err != nil {
		return err
	}
	// The entry before stays, for a reader that has listed it.
	return r.remove(ctx, folder, func(_ string, fromEnd int) bool { return fromEnd > 2 })
}

// SignOff removes a worker from the list.
func (r *Register) SignOff(ctx context.Context, id string) error {
	return r.remove(ctx, registerFolder+id+"/", func(string, int) bool { return true })
}

// Prune removes the entries of workers that have been lost for long.
func (r *Register) Prune(ctx context.Context) error {
	horizon := time.Now().UTC().Add(-24 * time.Hour).Format(entryLayout)
	return r.remove(ctx, registerFolder, func(name string, _ int) bool { return path.Base(name) < horizon })
}

func (r *Register) remove(ctx context.Context, folder string, doomed func(name string, fromEnd int) bool) error {
	entries, err := r.store.Blobs(ctx, folder, "", 0)
	for i, entry := range entries {
		if doomed(entry.Name, len(entries)-i) {
			err = errors.Join(err, r.store.DeleteBlob(ctx, entry.Name))
		}
	}
	return err
}

// PoolsOf returns the pools that a worker serves.
func PoolsOf(w api.Worker) []string {
	if len(w.Pools) == 0 {
		return []string{""}
	}
	return w.Pools
}
