package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Copy copies a store to a place that is empty or holds an earlier copy of it. Progress may be nil.
//
// It copies objects as they are, so it needs no key, and the copy opens with the same one. It
// does not verify them: [Store.Check] does. It skips what is there, so calling it again resumes an
// interrupted copy or brings a backup up to date, and it deletes nothing that the source has
// dropped. Until the first Copy finishes, the place does not open as a store.
//
// The source may be in use: each record is then copied as it was at one moment. Copy refuses a
// destination in which a record was written, or whose key is no longer the source's.
func Copy(ctx context.Context, from, to Backend, progress func(Progress)) error {
	m, err := readMarker(ctx, from)
	if err != nil {
		return fmt.Errorf("the source: %w", err)
	} else if m.Rekeying {
		return errors.New("the source has an unfinished rekey: finish it first")
	}
	c := copier{from, to}
	flag := fmt.Sprintf("%s%s-%d", copyPrefix, m.ID, m.n)
	if err := c.begin(ctx, m, flag); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	keys, err := allKeys(ctx, from)
	if err != nil {
		return err
	}
	t := tally{Progress: Progress{Total: len(keys)}, report: progress}
	// Blobs come before the records that may name them, and again for those written meanwhile.
	if err := c.blobs(ctx, &t, m); err != nil {
		return err
	}
	if err := t.each(ctx, keys, c.record); err != nil {
		return err
	}
	if err := c.blobs(ctx, &t, m); err != nil {
		return err
	}
	now, err := readMarker(ctx, from)
	if err != nil {
		return fmt.Errorf("the source: %w", err)
	} else if !bytes.Equal(now.Keyring, m.Keyring) {
		return errors.New("the source was rekeyed during the copy: copy it to an empty place")
	}
	if err := c.object(ctx, now.Name); err != nil {
		return err
	}
	return deleteObject(ctx, to, flag)
}

type copier struct{ from, to Backend }

// begin claims the destination for this store, or finds that it is this store's.
func (c copier) begin(ctx context.Context, source *marker, flag string) error {
	m, err := readMarker(ctx, c.to)
	switch {
	case err == nil && m.ID != source.ID:
		return errors.New("it holds another store")
	case err == nil && !bytes.Equal(m.Keyring, source.Keyring):
		return errors.New("it or the source was rekeyed since the last copy: copy to an empty place")
	case !errors.Is(err, ErrNoStore):
		return err
	}
	flags, err := list(ctx, c.to, copyPrefix, "", 0)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(flags, func(o Object) bool { return o.Name != flag }) {
		return errors.New("it holds an unfinished copy of another store, or of this one under another key")
	}
	if len(flags) == 0 {
		if _, err := create(ctx, c.to, Options{}); !errors.Is(err, ErrNoStore) {
			return errors.Join(errors.New("it is not empty"), err)
		}
	}
	if err := createFlag(ctx, c.to, flag); err != nil {
		return err
	}
	return probe(ctx, c.to, flag, nil)
}

// absent returns the names of the source's objects under prefix that the destination lacks.
func (c copier) absent(ctx context.Context, prefix string) ([]string, error) {
	source, err := list(ctx, c.from, prefix, "", 0)
	if err != nil {
		return nil, err
	}
	have, err := list(ctx, c.to, prefix, "", 0)
	var names []string
	for _, o := range source {
		if _, found := slices.BinarySearchFunc(have, o.Name, func(o Object, name string) int { return strings.Compare(o.Name, name) }); !found {
			names = append(names, o.Name)
		}
	}
	return names, err
}

func (c copier) blobs(ctx context.Context, t *tally, m *marker) error {
	objects, err := c.absent(ctx, blobPrefix)
	if err != nil {
		return err
	}
	var names []string
	for _, object := range objects {
		if name, key, ok := parseBlobObject(object); ok && key == m.Key {
			names = append(names, name)
		}
	}
	t.Total += len(names)
	return t.each(ctx, names, func(ctx context.Context, name string) error {
		if err := c.object(ctx, blobObject(name, dataKey{Number: m.Key})); !errors.Is(err, errAbsent) {
			return err
		}
		return nil // deleted meanwhile
	})
}

func (c copier) object(ctx context.Context, name string) error {
	r, _, err := openRaw(ctx, c.from, name)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := c.to.Create(ctx, name, r); err != nil && !errors.Is(err, ErrExists) {
		return fmt.Errorf("copying %s: %w", name, err)
	}
	return nil
}

// record copies one record. It cannot read entries, so it knows that it has all that the newest
// refers to when the newest stayed so throughout: whatever removes an object first adds an entry.
func (c copier) record(ctx context.Context, key string) error {
	if err := createFlag(ctx, c.to, keyPrefix+key+keySuffix); err != nil {
		return err
	}
	for range maxAttempts {
		source, err := listNumbered(ctx, c.from, logPrefix(key), 0)
		if err != nil || len(source) == 0 {
			return err
		}
		if err := c.follows(ctx, key, source); err != nil {
			return err
		}
		if done, err := c.snapshot(ctx, key, source); done || err != nil {
			return err
		}
	}
	return errBusy(key)
}

// follows makes sure that the destination's newest entry is one that the source had.
func (c copier) follows(ctx context.Context, key string, source []numbered) error {
	newest, err := listNumbered(ctx, c.to, logPrefix(key), 1)
	if err != nil || len(newest) == 0 {
		return err
	}
	head := newest[0]
	ours, err := readRaw(ctx, c.to, head.Name, int64(headerSize))
	if err != nil {
		return err
	}
	theirs, err := readRaw(ctx, c.from, head.Name, int64(headerSize))
	if err != nil && !errors.Is(err, errAbsent) || bytes.Equal(ours, theirs) {
		return err
	}
	if head.n < source[0].n || err != nil && head.n == source[0].n { // the source may have pruned it
		if _, err := readRaw(ctx, c.to, numberedName(receiptPrefix(key), head.n), 0); !errors.Is(err, errAbsent) {
			return err
		}
	}
	return fmt.Errorf("%s was %w in the destination: copy to an empty place", key, ErrConflict)
}

func (c copier) snapshot(ctx context.Context, key string, source []numbered) (done bool, err error) {
	head := source[0]
	data, err := readRaw(ctx, c.from, head.Name, 2*maxEntry)
	if errors.Is(err, errAbsent) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	bodies, err := c.absent(ctx, dataPrefix(key))
	if err != nil {
		return false, err
	}
	if err := c.objects(ctx, bodies); err != nil {
		return false, err
	}
	if now, err := listNumbered(ctx, c.from, logPrefix(key), 1); err != nil || len(now) == 0 || now[0].n != head.n {
		return false, err
	}
	// The receipt shows a later Copy that this entry is the source's, even once the source has pruned it.
	if err := createFlag(ctx, c.to, numberedName(receiptPrefix(key), head.n)); err != nil {
		return false, err
	}
	if err := c.to.Create(ctx, head.Name, bytes.NewReader(data)); err != nil && !errors.Is(err, ErrExists) {
		return false, fmt.Errorf("copying %s: %w", head.Name, err)
	}
	entries, err := c.absent(ctx, logPrefix(key))
	if err != nil {
		return false, err
	}
	if err := c.objects(ctx, slices.DeleteFunc(entries, func(name string) bool { return name < head.Name })); err != nil {
		return false, err
	}
	// If the source has pruned older entries meanwhile, the history may lack some.
	now, err := listNumbered(ctx, c.from, logPrefix(key), 0)
	now = slices.DeleteFunc(now, func(e numbered) bool { return e.n > head.n })
	return err == nil && len(now) == len(source), err
}

// objects copies those of the named objects that still exist.
func (c copier) objects(ctx context.Context, names []string) error {
	return each(ctx, len(names), func(ctx context.Context, i int) error {
		if err := c.object(ctx, names[i]); !errors.Is(err, errAbsent) {
			return err
		}
		return nil
	})
}
