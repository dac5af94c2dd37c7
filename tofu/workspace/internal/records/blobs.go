package records

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/state"
)

// PutJSON writes a blob, unless there is one of that name.
func (db *DB) PutJSON(ctx context.Context, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return db.PutBlob(ctx, name, bytes.NewReader(data))
}

// GetJSON reads a blob that [DB.PutJSON] wrote.
func GetJSON[T any](ctx context.Context, store *state.Store, name string) (*T, error) {
	var data bytes.Buffer
	if err := copyBlob(ctx, store, &data, name); err != nil {
		return nil, err
	}
	v := new(T)
	if err := json.Unmarshal(data.Bytes(), v); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return v, nil
}

// HasBlob reports whether a blob exists, without reading it.
func (db *DB) HasBlob(ctx context.Context, name string) (bool, error) {
	blobs, err := db.Store.Blobs(ctx, name, "", 1)
	return len(blobs) > 0 && blobs[0].Name == name, err
}

// PutBlob writes a blob, unless there is one of that name.
func (db *DB) PutBlob(ctx context.Context, name string, content io.Reader) error {
	if err := db.Store.PutBlob(ctx, name, content); !errors.Is(err, state.ErrExists) {
		return err
	}
	return nil
}

func copyBlob(ctx context.Context, store *state.Store, w io.Writer, name string) error {
	r, err := store.OpenBlob(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}
