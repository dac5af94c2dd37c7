package location

import (
	"context"
	"errors"
	"io"

	"github.com/nigari-dev/nigari/state"
)

// Store opens the store at a location with the key at keyURL, which may be empty.
func Store(ctx context.Context, location, keyURL string, create bool) (*state.Store, io.Closer, error) {
	return Parts{Location: location, KeyURL: keyURL, Create: create}.Open(ctx)
}

// Parts are what a store is opened from.
type Parts struct {
	Location, KeyURL string
	// Backend and Keeper, if set, take the place of those, and stay the caller's to close.
	Backend state.Backend
	Keeper  state.Keeper
	Create  bool
	// Wrap, if set, is put round the backend.
	Wrap func(state.Backend) state.Backend
}

// Open returns the store, and what closes all that was opened for it.
func (p Parts) Open(ctx context.Context) (_ *state.Store, _ io.Closer, err error) {
	var open closers
	if p.Keeper == nil {
		if p.Keeper, err = Key(ctx, p.KeyURL); err != nil {
			return nil, nil, err
		}
		open = append(open, p.Keeper)
	}
	if p.Backend == nil {
		if p.Backend, err = Backend(ctx, p.Location); err != nil {
			return nil, nil, errors.Join(err, open.Close())
		}
		open = append(open, p.Backend)
	}
	if p.Wrap != nil {
		p.Backend = p.Wrap(p.Backend)
	}
	store, err := state.Open(ctx, p.Backend, state.Options{Create: p.Create, Keeper: p.Keeper})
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
