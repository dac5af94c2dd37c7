package records

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
)

// A Match is a record of the collection's type, in any namespace.
type Match struct {
	*Record
	// Foreign is set if it is another namespace's.
	Foreign bool
}

// Named returns a collection whose records [Collection.Find] finds by the names of their objects.
func (c Collection) Named(names func(*tofu.Object) []string) Collection {
	c.names = names
	return c
}

func (c Collection) namesPath() string { return namesPrefix + c.provider + "/" + c.typeName + "/" }

// entries returns the blobs that lead from an object's names to its record.
func (c Collection) entries(record *Record) (blobs []string) {
	if c.names != nil {
		for _, name := range c.names(record.Object) {
			blobs = append(blobs, c.namesPath()+c.Digest(name)+"/"+c.Digest(record.Index))
		}
	}
	return blobs
}

func (c Collection) enter(ctx context.Context, key string, record *Record) error {
	for _, entry := range c.entries(record) {
		if err := c.store.PutBlob(ctx, entry, strings.NewReader(key)); err != nil && !errors.Is(err, state.ErrExists) {
			return err
		}
	}
	return nil
}

// leave ignores a failure, since an entry without its record is passed over.
func (c Collection) leave(ctx context.Context, record *Record) {
	for _, entry := range c.entries(record) {
		_ = c.store.DeleteBlob(ctx, entry)
	}
}

// Find returns the records, in all namespaces, of the objects that have one of these names.
func (c Collection) Find(ctx context.Context, names ...string) (matches []Match, err error) {
	if err := c.enterEarlier(ctx); err != nil {
		return nil, err
	}
	for _, name := range names {
		err := c.each(ctx, c.namesPath()+c.Digest(name)+"/", func(entry state.BlobInfo) error {
			key, err := c.readBlob(ctx, entry.Name)
			if err != nil {
				return err
			}
			record, err := c.get(ctx, string(key))
			if err == nil && slices.Contains(c.entries(record), entry.Name) {
				matches = append(matches, Match{record, !strings.HasPrefix(string(key), objectsPrefix+c.path)})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// enterEarlier enters the records of a store that was written without names, once for each type.
func (c Collection) enterEarlier(ctx context.Context) error {
	marker := c.namesPath() + "complete"
	if _, done := c.complete.Load(marker); done {
		return nil
	}
	_, err := c.readBlob(ctx, marker)
	if errors.Is(err, state.ErrNotFound) {
		if err = c.enterAll(ctx); err == nil {
			err = c.store.PutBlob(ctx, marker, strings.NewReader(""))
		}
	}
	if err != nil && !errors.Is(err, state.ErrExists) {
		return err
	}
	c.complete.Store(marker, true)
	return nil
}

func (c Collection) enterAll(ctx context.Context) error {
	prefix := indexPrefix + c.provider + "/"
	return c.each(ctx, prefix, func(blob state.BlobInfo) error {
		segments := strings.Split(strings.TrimPrefix(blob.Name, prefix), "/") // the namespace, the type and the entry
		if len(segments) != 3 || segments[1] != c.typeName {
			return nil
		}
		other := c
		other.path = c.provider + "/" + segments[0] + "/" + c.typeName + "/"
		record, err := other.listed(ctx, blob)
		if record == nil {
			return err
		}
		return c.enter(ctx, other.key(record.ID), record)
	})
}

// LockID keeps all namespaces from recording an object with the provider's ID until unlock is called.
func (c Collection) LockID(ctx context.Context, id, who string) (unlock func(), err error) {
	held, err := c.lock(ctx, c.namesPath()+c.Digest(id), who, func() error { return nil })
	if err != nil {
		return nil, err
	}
	return func() { held.Release(ctx) }, nil
}
