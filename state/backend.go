package state

import (
	"context"
	"io"
	"time"
)

// A Backend holds immutable objects by name. It must be safe for concurrent use, also
// by several processes, and strongly consistent: a call sees all that finished before
// it began. Package statetest checks an implementation.
//
// A name is a slash path of ASCII letters, digits and "-_.,". No segment is empty, "."
// or "..", the first does not start with a dot, and no name is the directory of another.
type Backend interface {
	// Create stores content under name, durably and all or nothing. If the name is
	// taken, it returns [ErrExists]: of any number of racing calls, one succeeds.
	Create(ctx context.Context, name string, content io.Reader) error

	// Open reads an object, or returns [ErrNotFound]. It describes the object as List does.
	Open(ctx context.Context, name string) (io.ReadCloser, Object, error)

	// List returns, in byte order, the first limit objects whose names start with prefix
	// and sort after after. A limit of 0 means all. It never returns [ErrNotFound].
	List(ctx context.Context, prefix, after string, limit int) ([]Object, error)

	// Delete removes an object. It is no error if there is none.
	Delete(ctx context.Context, name string) error
}

// An Object describes what a [Backend] holds under one name.
type Object struct {
	Name string
	Size int64
	Time time.Time // of its creation, by the backend's own clock
}

// same tells an object from a later one of the same name.
func (o Object) same(other Object) bool {
	return o.Name == other.Name && o.Size == other.Size && o.Time.Equal(other.Time)
}
