package state

import "context"

// ReadFiles returns the files that go with the current state, verified, or nil if there are
// none. See [Change.Files].
func (r *Record) ReadFiles(ctx context.Context) ([]byte, error) {
	return r.readFiles(ctx, r.entry.State)
}

// ReadFiles is [Record.ReadFiles] for a state that [Store.History] lists, or [ErrNotFound].
func (s *Store) ReadFiles(ctx context.Context, key string, version int64) ([]byte, error) {
	record, v, err := s.findVersion(ctx, key, version)
	if err != nil {
		return nil, err
	}
	return record.readFiles(ctx, v)
}

func (r *Record) readFiles(ctx context.Context, v *version) ([]byte, error) {
	if v == nil || v.Files == nil {
		return nil, nil
	}
	data, err := r.store.readBody(ctx, r.Key, *v.Files)
	if err != nil {
		return nil, r.explain(ctx, *v.Files, err)
	}
	return data, nil
}

// changesFiles reports whether the change brings other files than the current state has.
func (d *draft) changesFiles(cur *entry) bool {
	switch {
	case d.Files == nil:
		return false
	case cur.State == nil || cur.State.Files == nil:
		return d.files != nil
	}
	return d.files == nil || d.files.SHA256 != cur.State.Files.SHA256
}

// addFiles returns the files of the change's state. Successive states share a body for as long
// as their files are the same.
func (d *draft) addFiles(ctx context.Context, cur *entry) (*body, error) {
	switch {
	case !d.changesFiles(cur) && cur.State != nil:
		return cur.State.Files, nil
	case d.files == nil:
		return nil, nil
	}
	if err := d.store.writeBody(ctx, d.key, cur, d.files, d.Files); err != nil {
		return nil, err
	}
	return new(*d.files), nil
}
