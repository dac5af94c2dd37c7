package records

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
)

// ErrBusy means that another request was changing the object for as long as this one could wait.
var ErrBusy = errors.New("the object is being changed")

const (
	lease   = time.Minute
	maxWait = 30 * time.Second
)

// Held is a record that no one else can change until it is released.
type Held struct {
	*Record
	collection Collection
	lock       *state.Lock
	stop       func()
}

// Hold locks an existing record, and waits up to 30 seconds to do so.
func (c Collection) Hold(ctx context.Context, id, who string) (*Held, error) {
	h, err := c.lock(ctx, c.key(id), who, func() error {
		_, err := c.Get(ctx, id) // locking writes, so an ID that was made up must not get that far
		return err
	})
	if err != nil {
		return nil, err
	}
	if h.Record, err = decode(ctx, h.lock.Record()); err != nil {
		h.Release(ctx)
		return nil, err
	}
	return h, nil
}

// lock waits for a key for as long as wanted returns no error.
func (c Collection) lock(ctx context.Context, key, who string, wanted func() error) (*Held, error) {
	info, giveUp := state.LockInfo{ID: Nonce(), Who: who, Operation: "gateway", Lease: lease}, time.Now().Add(maxWait)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		if err := wanted(); err != nil {
			return nil, err
		}
		lock, err := c.store.Lock(ctx, key, info)
		if err == nil {
			h := &Held{collection: c, lock: lock}
			_, h.stop = lock.Keep(ctx)
			return h, nil
		}
		if _, locked := errors.AsType[*state.LockedError](err); !locked {
			return nil, err
		}
		if time.Now().After(giveUp) || sleep.For(ctx, pause) != nil {
			return nil, ErrBusy
		}
	}
}

// Save stores the record as it now is, under a new revision, and unlocks it.
func (h *Held) Save(ctx context.Context) error {
	h.Revision = Nonce()
	write, err := change(h.Record)
	if err != nil {
		return err
	}
	return h.lock.Release(ctx, write)
}

// Remove deletes the record, and unlocks it.
func (h *Held) Remove(ctx context.Context) error {
	if err := h.lock.Release(ctx, state.Change{Delete: true}); err != nil {
		return err
	}
	_ = h.collection.store.DeleteBlob(ctx, indexPrefix+h.collection.path+h.Index) // one that stays is passed over
	h.collection.leave(ctx, h.Record)
	return nil
}

// Release unlocks the record if it is still locked, and notes it for pruning. Call it once.
// If the store fails, the lock ends with its lease.
func (h *Held) Release(ctx context.Context) {
	h.stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxWait)
	defer cancel()
	_ = h.lock.Unlock(ctx)
	key := h.lock.Record().Key
	_ = h.collection.store.PutBlob(ctx, touchedPrefix+time.Now().UTC().Format("2006010215/")+h.collection.Digest(key), strings.NewReader(key))
}
