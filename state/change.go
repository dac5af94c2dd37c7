package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

const (
	maxParts      = 1000
	maxPartName   = 256
	maxText       = 16 << 10 // of an author, a lineage, a lock's description and the like
	maxInlinePart = 32 << 10
	maxInline     = 128 << 10 // of all of an entry's parts
)

// A Change is one write to a record. All of it takes effect, or none.
type Change struct {
	// State becomes the current state; nil keeps the one there is. It must be an OpenTofu or
	// Terraform state, encrypted by OpenTofu or not. One equal to the current adds no version.
	State []byte
	// Files are bytes that go with State, in the history too: an archive of the files that it speaks
	// of. Nil keeps those of the current state, and an empty slice means none. Without State they
	// are [ErrInvalid]. An equal State with other files adds a version.
	Files []byte
	// Force accepts a State with another lineage or a lower serial, which is otherwise [ErrStale].
	Force bool
	// Parts sets the named parts and keeps the others. A nil value removes one. A record has up
	// to 1,000, with names of up to 256 bytes.
	Parts map[string][]byte
	// Delete drops the parts and the state, after storing State if there is one. The history stays.
	Delete bool
	// Author and Run are recorded with State.
	Author, Run string
	// IfVersion, if set, must be the record's [Record.Version], or the write is [ErrConflict].
	// So 0 means that the record must not exist.
	IfVersion *int64
}

// Put changes a record that is not locked. If it is, Put returns a [*LockedError]. A lock
// whose lease has ended is broken.
func (s *Store) Put(ctx context.Context, key string, c Change) (*Record, error) {
	return s.put(ctx, key, nil, c)
}

// Update is [Store.Put] with the record's own version as [Change.IfVersion]. It makes one request
// fewer if nothing was written since the record was read.
func (r *Record) Update(ctx context.Context, c Change) (*Record, error) {
	c.IfVersion = new(r.Version)
	return r.store.put(ctx, r.Key, r.entry, c)
}

func (s *Store) put(ctx context.Context, key string, known *entry, c Change) (*Record, error) {
	d, err := s.draft(key, c)
	if err != nil {
		return nil, err
	}
	e, err := s.commit(ctx, key, known, once, func(cur, next *entry) error {
		if cur.Lock.live(next.Time) {
			return &LockedError{key, cur.Lock.info()}
		}
		next.Lock = nil
		if c.Delete && c.State == nil && cur.Seq == 0 && d.check(cur) == nil {
			return errUnchanged
		}
		return d.apply(ctx, cur, next)
	})
	if err != nil {
		return nil, d.abandon(ctx, err)
	}
	return s.record(key, e), nil
}

// A draft is a change on its way into the log. It remembers the bodies
// that it has written, so that losing a race does not repeat the upload.
type draft struct {
	Change
	store  *Store
	key    string
	state  *version
	files  *body
	bodies map[string]*body // of parts
}

func (s *Store) draft(key string, c Change) (*draft, error) {
	d := &draft{Change: c, store: s, key: key, bodies: map[string]*body{}}
	if err := errors.Join(checkKey(key), checkText("author", c.Author), checkText("run", c.Run)); err != nil {
		return nil, err
	}
	for name, data := range c.Parts {
		switch {
		case name == "" || len(name) > maxPartName || !utf8.ValidString(name):
			return nil, fmt.Errorf("%s: %w part name %.40q: it must be 1 to %d bytes of UTF-8", key, ErrInvalid, name, maxPartName)
		case int64(len(data)) > s.maxSize:
			return nil, s.tooLarge(fmt.Sprintf("%s: part %q", key, name), int64(len(data)))
		case c.Delete && data != nil:
			return nil, fmt.Errorf("%s: %w change: it deletes the record and sets part %q", key, ErrInvalid, name)
		}
	}
	switch {
	case c.State == nil && c.Files != nil:
		return nil, fmt.Errorf("%s: %w change: it has files and no state", key, ErrInvalid)
	case c.State == nil:
		return d, nil
	case int64(len(c.Files)) > s.maxSize:
		return nil, s.tooLarge(key+": the archive of files", int64(len(c.Files)))
	case len(c.Files) > 0:
		d.files = new(describe(c.Files))
	}
	if int64(len(c.State)) > s.maxSize {
		return nil, s.tooLarge(key+": the state", int64(len(c.State)))
	}
	d.State = bytes.TrimPrefix(c.State, []byte("\ufeff"))
	doc, err := parseDocument(d.State)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	d.state = &version{body: describe(d.State), Serial: doc.serial, Lineage: doc.lineage, Author: c.Author, Run: c.Run}
	return d, nil
}

func checkText(what, text string) error {
	if len(text) > maxText {
		return fmt.Errorf("the %s is %w: %d bytes, and the limit is %d", what, ErrTooLarge, len(text), maxText)
	}
	return nil
}

// check says whether the change may follow cur.
func (d *draft) check(cur *entry) error {
	if d.IfVersion != nil && *d.IfVersion != cur.Version {
		return fmt.Errorf("%s was %w: it is at version %d, not %d", d.key, ErrConflict, cur.Version, *d.IfVersion)
	}
	switch old := cur.State; {
	case d.state == nil || old == nil || d.Force:
	case d.state.Lineage != old.Lineage && old.Lineage != "":
		return fmt.Errorf("%s: %w: its lineage is %q, not %q; force the write to replace it", d.key, ErrStale, d.state.Lineage, old.Lineage)
	case d.state.Serial < old.Serial:
		return fmt.Errorf("%s: %w: its serial is %d, below %d; force the write to replace it", d.key, ErrStale, d.state.Serial, old.Serial)
	}
	return nil
}

// apply writes the bodies that the change needs and makes it in next.
func (d *draft) apply(ctx context.Context, cur, next *entry) error {
	if err := d.check(cur); err != nil {
		return err
	}
	// Force also stores an equal state again, which mends a damaged copy.
	newState := d.state != nil && (d.Force || cur.State == nil || cur.State.SHA256 != d.state.SHA256 || d.changesFiles(cur))
	if newState {
		var err error
		if next.State, err = d.addState(ctx, cur, next); err != nil {
			return err
		}
	}
	switch {
	case d.Delete:
		if next.State != nil {
			next.Retired = new(*next.State)
			next.Retired.Final = true
		}
		next.State, next.Parts, next.Version, next.Changed = nil, nil, 0, next.Time
	case newState || len(d.Parts) > 0:
		next.Version, next.Changed = next.Seq, next.Time
		return d.setParts(ctx, cur, next)
	}
	return nil
}

func (d *draft) addState(ctx context.Context, cur, next *entry) (*version, error) {
	if err := d.store.writeBody(ctx, d.key, cur, &d.state.body, d.State); err != nil {
		return nil, err
	}
	files, err := d.addFiles(ctx, cur)
	if err != nil {
		return nil, err
	}
	v := *d.state
	v.Version, v.Time, v.Files = next.Seq, next.Time, files
	next.MaxSerial = max(next.MaxSerial, v.Serial)
	return &v, nil
}

func (d *draft) setParts(ctx context.Context, cur, next *entry) error {
	if next.Parts == nil {
		next.Parts = map[string]part{}
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(d.Parts)) {
		delete(next.Parts, name)
		if d.Parts[name] != nil {
			names = append(names, name)
		}
	}
	if n := len(next.Parts) + len(names); n > maxParts {
		return fmt.Errorf("%s is %w: %d parts, and the limit is %d", d.key, ErrTooLarge, n, maxParts)
	}
	room := maxInline
	for _, p := range next.Parts {
		room -= len(p.Data)
	}
	for _, name := range names {
		data := d.Parts[name]
		if len(data) <= min(room, maxInlinePart) {
			room -= len(data)
			next.Parts[name] = part{Data: bytes.Clone(data)}
			continue
		}
		if d.bodies[name] == nil {
			d.bodies[name] = new(describe(data))
		}
		b := d.bodies[name]
		if old := cur.Parts[name].Body; old != nil && old.SHA256 == b.SHA256 {
			b = old
		} else if err := d.store.writeBody(ctx, d.key, cur, b, data); err != nil {
			return err
		}
		next.Parts[name] = part{Body: new(*b)}
	}
	return nil
}

// abandon removes the bodies of a change that certainly failed with err, and returns err.
func (d *draft) abandon(ctx context.Context, err error) error {
	if errors.Is(err, ErrUncertain) {
		return err
	}
	bodies := slices.Collect(maps.Values(d.bodies))
	if d.state != nil {
		bodies = append(bodies, &d.state.body)
	}
	if d.files != nil {
		bodies = append(bodies, d.files)
	}
	for _, b := range bodies {
		if b.Object != "" {
			_ = d.store.backend.Delete(ctx, dataPrefix(d.key)+b.Object) // else a prune will
		}
	}
	return err
}
