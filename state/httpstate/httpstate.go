// Package httpstate serves states to OpenTofu and Terraform, as their "http" backend.
//
// One address serves for address, lock_address and unlock_address. The handler does no
// authentication: wrap it in your own.
package httpstate

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/nigari-dev/nigari/state"
)

// Options configure [New].
type Options struct {
	// Prefix is put before a request's path to make the key, such as "states/".
	Prefix string
	// Author names who a request's write is from. If it is nil or
	// returns "", the author is whoever the client says holds the lock.
	Author func(*http.Request) string
}

// New returns a handler that serves the record whose key is the URL's path.
func New(store *state.Store, o Options) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		author := ""
		if o.Author != nil {
			author = o.Author(r)
		}
		Serve(w, r, Record(store, o.Prefix+strings.TrimPrefix(r.URL.Path, "/"), author))
	})
}

// A Document is one state and its lock. Clients repeat requests, so every method must be
// idempotent. [Serve] gives the errors of package state their status codes, and sends
// the text of every error to the client.
//
// A Document with a method MaxSize() int64 sets the size of the largest state that
// Serve reads. For any other it is [state.DefaultMaxSize].
type Document interface {
	// Read returns the state. Nil with no error means that there is none, upon which
	// the client creates everything anew: never answer so for a fault.
	Read(ctx context.Context) ([]byte, error)
	// Write stores the state. The lockID is empty if the client does not lock.
	Write(ctx context.Context, lockID string, doc []byte) error
	// Lock takes the lock, or returns a [*state.LockedError].
	Lock(ctx context.Context, info state.LockInfo) error
	// Unlock releases the lock. The lockID is empty for Terraform's force-unlock.
	Unlock(ctx context.Context, lockID string) error
}

// Record returns the state of one record as a [Document].
//
// Its clients cannot use or end a lock that has a lease: that is a live
// program's, which [state.Store.Break] can stop.
func Record(store *state.Store, key, author string) Document {
	return record{store, key, author}
}

type record struct {
	store       *state.Store
	key, author string
}

func (d record) MaxSize() int64 { return d.store.MaxSize() }

func (d record) Read(ctx context.Context) ([]byte, error) {
	r, err := d.store.Get(ctx, d.key)
	if errors.Is(err, state.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.ReadState(ctx)
}

func (d record) Write(ctx context.Context, lockID string, doc []byte) error {
	change := state.Change{State: doc, Author: d.author}
	if lockID == "" {
		_, err := d.store.Put(ctx, d.key, change)
		return err
	}
	lock, err := d.store.Held(ctx, d.key, lockID)
	if err != nil {
		return err
	} else if err := d.leased(lock.Info()); err != nil {
		return err
	}
	if change.Author == "" {
		change.Author = lock.Info().Who
	}
	return lock.Write(ctx, change)
}

func (d record) leased(holder state.LockInfo) error {
	if holder.Lease > 0 {
		return &state.LockedError{Key: d.key, Holder: holder}
	}
	return nil
}

func (d record) Lock(ctx context.Context, info state.LockInfo) error {
	info.Lease = 0
	lock, err := d.store.Lock(ctx, d.key, info)
	if err != nil {
		return err
	}
	return d.leased(lock.Info())
}

func (d record) Unlock(ctx context.Context, lockID string) error {
	r, err := d.store.Get(ctx, d.key)
	switch {
	case errors.Is(err, state.ErrNotFound):
		return nil
	case err != nil || r.Lock == nil:
		return err
	case r.Lock.Lease > 0 || lockID != "" && lockID != r.Lock.ID:
		return &state.LockedError{Key: d.key, Holder: *r.Lock}
	}
	if err := d.store.Break(ctx, d.key, r.Lock.ID); !errors.Is(err, state.ErrNotLocked) {
		return err
	}
	return nil
}
