// Package memo remembers a backend's answers, until it is told that their owner has changed.
//
// An owner is an object's key, such as "prod/app". It has the records and the blobs of that key in every
// folder. docs/store-format.md describes the names by which this package knows them.
package memo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/state"
)

// Shared owns all that is not of one object, such as the listing of all keys.
const Shared = ""

const (
	maxObject = 1 << 20   // the bytes of the largest object that is remembered
	maxTotal  = 256 << 20 // at which all is forgotten
	// overhead is about what an answer, or an object in a listing, takes beside its text.
	overhead = 200
)

var errReadOnly = errors.New("a view of the store cannot be written")

// Backend is a [state.Backend] that can only be read. It is safe for concurrent use.
type Backend struct {
	source state.Backend

	mu     sync.Mutex
	owners map[string]*owned
	size   int
}

type owned struct {
	answers map[request]answer
	size    int
}

// A request opens the object of that name, or lists by that prefix.
type request struct {
	listing     bool
	name, after string
	limit       int
}

type answer struct {
	objects []state.Object // for an object that is opened, that one if it exists
	data    []byte
}

// New returns a backend that remembers nothing yet.
func New(source state.Backend) *Backend { return &Backend{source: source, owners: map[string]*owned{}} }

func ownerOf(name string) string {
	parts := strings.Split(name, "/")
	switch {
	case parts[0] == "records" && len(parts) > 2:
		owner, _, _ := strings.Cut(strings.Join(parts[2:], "/"), ",")
		return owner
	case parts[0] == "blobs" && len(parts) > 4:
		return parts[2] + "/" + parts[3]
	}
	return Shared
}

// recall returns an answer if there is one, and otherwise the means to keep one. An answer that was
// under way while its owner was forgotten is not kept.
func (b *Backend) recall(r request) (known answer, keep func(answer)) {
	owner := ownerOf(r.name)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size > maxTotal {
		b.owners, b.size = map[string]*owned{}, 0
	}
	o := b.owners[owner]
	if o == nil {
		o = &owned{answers: map[request]answer{}}
		b.owners[owner] = o
	}
	if a, found := o.answers[r]; found {
		return a, nil
	}
	return answer{}, func(a answer) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.owners[owner] == o {
			size := len(r.name) + len(r.after) + len(a.data) + overhead*(1+len(a.objects))
			o.answers[r], o.size, b.size = a, o.size+size, b.size+size
		}
	}
}

// Forget drops all that is remembered of some owners.
func (b *Backend) Forget(owners ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, owner := range owners {
		if o := b.owners[owner]; o != nil {
			b.size -= o.size
			delete(b.owners, owner)
		}
	}
}

// ForgetAll drops all that is remembered.
func (b *Backend) ForgetAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.owners, b.size = map[string]*owned{}, 0
}

// Holds reports whether anything was asked of an owner since it was last forgotten.
func (b *Backend) Holds(owner string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.owners[owner] != nil
}

// List implements [state.Backend].
func (b *Backend) List(ctx context.Context, prefix, after string, limit int) (_ []state.Object, err error) {
	a, keep := b.recall(request{true, prefix, after, limit})
	if keep != nil {
		if a.objects, err = b.source.List(ctx, prefix, after, limit); err != nil {
			return nil, err
		}
		keep(a)
	}
	return slices.Clone(a.objects), nil
}

// Open implements [state.Backend].
func (b *Backend) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	a, keep := b.recall(request{name: name})
	if keep != nil {
		r, o, err := b.source.Open(ctx, name)
		if errors.Is(err, state.ErrNotFound) && !strings.HasPrefix(name, "store/") {
			b.Forget(ownerOf(name), Shared) // it was listed once, and has been pruned or rekeyed since
			return nil, o, err
		} else if errors.Is(err, state.ErrNotFound) {
			keep(answer{})
		}
		if err != nil || o.Size > maxObject {
			return r, o, err
		}
		defer r.Close()
		if a.data, err = io.ReadAll(r); err != nil {
			return nil, o, err
		}
		a.objects = []state.Object{o}
		keep(a)
	}
	if len(a.objects) == 0 {
		return nil, state.Object{}, state.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(a.data)), a.objects[0], nil
}

// Create refuses, since a write must not rest on what may be out of date.
func (*Backend) Create(context.Context, string, io.Reader) error { return errReadOnly }

// Delete refuses, as Create does.
func (*Backend) Delete(context.Context, string) error { return errReadOnly }
