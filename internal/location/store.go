package location

import (
	"context"
	"errors"
	"io"

	"github.com/nigari-dev/nigari/state"
)

// Store opens the store at a location with the key at keyURL, which may be empty.
func Store(ctx context.Context, location, keyURL string, create bool) (*state.Store, io.Closer, error) {
	return StoreOf(ctx, location, keyURL, nil, state.Options{Create: create})
}

// StoreOf is [Store] for a caller that may have the backend or the key already, and goes on owning them.
func StoreOf(ctx context.Context, location, keyURL string, backend state.Backend, o state.Options) (_ *state.Store, _ io.Closer, err error) {
	var open closers
	if o.Keeper == nil {
		if o.Keeper, err = Key(ctx, keyURL); err != nil {
			return nil, nil, err
		}
		open = append(open, o.Keeper)
	}
	if backend == nil {
		if backend, err = Backend(ctx, location); err != nil {
			return nil, nil, errors.Join(err, open.Close())
		}
		open = append(open, backend)
	}
	store, err := state.Open(ctx, backend, o)
	if err != nil {
		return nil, nil, errors.Join(err, open.Close())
	}
	return store, open, nil
}

// CheckKeyInUse returns [state.ErrWrongKey] unless the store at a location is under the very key
// that keeper encrypts with. That it opens the store does not prove it: an alias still does after
// it was moved to another key.
func CheckKeyInUse(ctx context.Context, location string, keeper state.Keeper) error {
	backend, err := Backend(ctx, location)
	if err != nil {
		return err
	}
	// The wrapper hides the methods by which a store would make that allowance.
	_, err = state.Open(ctx, backend, state.Options{Keeper: struct{ state.Keeper }{keeper}})
	return errors.Join(err, closers{backend}.Close())
}

// closers closes those of its elements that need it.
type closers []any

func (cs closers) Close() (err error) {
	for _, c := range cs {
		if closer, ok := c.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}
