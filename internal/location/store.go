package location

import (
	"context"
	"errors"
	"io"

	"github.com/nigari-dev/nigari/state"
)

// Store opens the store at a location with the key at keyURL, which may be empty.
func Store(ctx context.Context, location, keyURL string, create bool) (*state.Store, io.Closer, error) {
	keeper, err := Key(ctx, keyURL)
	if err != nil {
		return nil, nil, err
	}
	backend, err := Backend(ctx, location)
	open := closers{keeper, backend}
	if err != nil {
		return nil, nil, errors.Join(err, open.Close())
	}
	store, err := state.Open(ctx, backend, state.Options{Create: create, Keeper: keeper})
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
