package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// An opened object yields its verified payload.
type opened struct {
	*unsealer
	io.Closer
	Object
	format int
}

type keyFinder func(ctx context.Context, number int, object string) (dataKey, error)

func openRaw(ctx context.Context, b Backend, name string) (io.ReadCloser, Object, error) {
	r, o, err := b.Open(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return nil, o, fmt.Errorf("object %s %w", name, errAbsent)
	} else if err != nil {
		return nil, o, fmt.Errorf("reading %s: %w", name, err)
	}
	return r, o, nil
}

func openObject(ctx context.Context, b Backend, name string, find keyFinder) (_ *opened, err error) {
	r, o, err := openRaw(ctx, b, name)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	h, err := readHeader(r, o)
	if err != nil {
		return nil, err
	}
	key, err := find(ctx, h.key, name)
	if err != nil {
		return nil, err
	}
	u, err := unseal(key, h, o, r)
	if err != nil {
		return nil, err
	}
	return &opened{u, r, o, h.format}, nil
}

func readObject(ctx context.Context, b Backend, name string, find keyFinder, limit int64) ([]byte, Object, error) {
	o, err := openObject(ctx, b, name, find)
	if err != nil {
		return nil, Object{}, err
	}
	defer o.Close()
	data, err := o.all(limit)
	return data, o.Object, err
}

// createObject returns ErrExists only if another writer has the name. A client that repeats
// a request after losing the answer is told "exists" about its own object, so the nonce decides.
func createObject(ctx context.Context, b Backend, name string, key dataKey, h header, payload io.Reader) error {
	err := b.Create(ctx, name, seal(key, h, name, payload))
	if err == nil {
		return nil
	} else if !errors.Is(err, ErrExists) {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	r, o, err := openRaw(ctx, b, name)
	if err != nil {
		return err
	}
	defer r.Close()
	found, err := readHeader(r, o)
	if err != nil && damage(err, "") == nil {
		return err
	}
	if found != h {
		return ErrExists
	}
	return nil
}

// createFlag makes sure of an object whose name is all that it says.
func createFlag(ctx context.Context, b Backend, name string) error {
	err := b.Create(ctx, name, strings.NewReader(fmt.Sprintf("%s%d\n", magic, format)))
	if err != nil && !errors.Is(err, ErrExists) {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

func deleteObject(ctx context.Context, b Backend, name string) error {
	if err := b.Delete(ctx, name); err != nil {
		return fmt.Errorf("deleting %s: %w", name, err)
	}
	return nil
}
