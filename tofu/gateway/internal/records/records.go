// Package records keeps the gateway's objects and operations in a store that several gateways may share.
//
//	gateway/objects/PROVIDER/NAMESPACE/TYPE/MAC        a record for each object, by its ID
//	gateway/index/PROVIDER/NAMESPACE/TYPE/TIME-…-MAC   a blob for each, in the order of lists
//	gateway/names/PROVIDER/TYPE/MAC/MAC                a blob for each ID and name, which leads to a record in any namespace
//	gateway/operations/ID.begin, ID.end                blobs for each keyed or asynchronous request
//	gateway/touched/HOUR/MAC                           a blob for each record that is due for pruning
package records

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
)

const (
	objectsPrefix    = "gateway/objects/"
	indexPrefix      = "gateway/index/"
	namesPrefix      = "gateway/names/"
	operationsPrefix = "gateway/operations/"
	touchedPrefix    = "gateway/touched/"
	part             = "object"
)

// Records is safe for concurrent use.
type Records struct {
	store    *state.Store
	complete sync.Map // the types whose records are known to be entered under their names
}

// New makes no request.
func New(store *state.Store) *Records { return &Records{store: store} }

// A Collection is the objects of one type in one namespace.
type Collection struct {
	*Records
	path, provider, typeName string
	names                    func(*tofu.Object) []string // nil unless it is Named
}

// A Record is all that is kept of an object.
type Record struct {
	ID     string       `json:"id"`
	Object *tofu.Object `json:"object"`
	// Spec is what the caller last sent, less what is write-only.
	Spec json.RawMessage `json:"spec"`
	// Revision is new with each write.
	Revision string `json:"revision"`
	// Index names its blob in the index.
	Index string `json:"index"`
}

var plainSegment = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,99}$`)

// Collection makes no request.
func (r *Records) Collection(provider, namespace, typeName string) Collection {
	segment := func(name string) string {
		if !plainSegment.MatchString(name) {
			return "_" + r.Digest(name)
		}
		return name
	}
	c := Collection{Records: r, provider: segment(provider), typeName: segment(typeName)}
	c.path = c.provider + "/" + segment(namespace) + "/" + c.typeName + "/"
	return c
}

// Digest names a list of texts without revealing them, in 32 hexadecimal digits.
func (r *Records) Digest(texts ...string) string {
	return hex.EncodeToString(r.store.MAC(fmt.Appendf(nil, "gateway %q", texts))[:16])
}

// Nonce returns 16 random hexadecimal digits.
func Nonce() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return hex.EncodeToString(random[:])
}

func (c Collection) key(id string) string { return objectsPrefix + c.path + c.Digest(id) }

// Get returns [state.ErrNotFound] if there is no such object.
func (c Collection) Get(ctx context.Context, id string) (*Record, error) {
	return c.get(ctx, c.key(id))
}

func (r *Records) get(ctx context.Context, key string) (*Record, error) {
	stored, err := r.store.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return decode(ctx, stored)
}

func decode(ctx context.Context, stored *state.Record) (*Record, error) {
	data, err := stored.Part(ctx, part)
	if err != nil {
		return nil, err
	} else if data == nil {
		return nil, state.ErrNotFound
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil || record.Object == nil {
		return nil, errors.Join(fmt.Errorf("%s holds no object", stored.Key), err)
	}
	return &record, nil
}

func change(record *Record) (state.Change, error) {
	data, err := json.Marshal(record)
	return state.Change{Parts: map[string][]byte{part: data}}, err
}

// Insert stores a new record, or returns [state.ErrExists] if its ID is taken.
// After any other error it may be called again with the same record.
func (c Collection) Insert(ctx context.Context, record *Record) error {
	if record.Index == "" {
		record.Revision = Nonce()
		record.Index = fmt.Sprintf("%016x-%s-%s", time.Now().UnixNano(), record.Revision, c.Digest(record.ID))
	}
	write, err := change(record)
	if err != nil {
		return err
	}
	// The index comes first: an entry with no record is passed over, but a record with none would never be listed.
	index := indexPrefix + c.path + record.Index
	if err := c.store.PutBlob(ctx, index, strings.NewReader("")); err != nil && !errors.Is(err, state.ErrExists) {
		return err
	}
	if err := c.enter(ctx, c.key(record.ID), record); err != nil {
		return err
	}
	write.IfVersion = new(int64)
	_, err = c.store.Put(ctx, c.key(record.ID), write)
	if _, locked := errors.AsType[*state.LockedError](err); !locked && !errors.Is(err, state.ErrConflict) {
		return err
	}
	if there, err := c.Get(ctx, record.ID); err == nil && there.Index == record.Index {
		return nil
	} else if err != nil && !errors.Is(err, state.ErrNotFound) {
		return err
	}
	_ = c.store.DeleteBlob(ctx, index) // one that stays is passed over
	c.leave(ctx, record)
	return state.ErrExists
}

func (r *Records) readBlob(ctx context.Context, name string) ([]byte, error) {
	blob, err := r.store.OpenBlob(ctx, name)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return io.ReadAll(blob)
}
