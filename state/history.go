package state

import (
	"context"
	"fmt"
	"math"
)

// History returns the states that a record has had and that are not pruned, newest first,
// with its side versions. It answers for a deleted record too, and with nothing for an
// unknown key. It passes over damaged entries, which [Store.Check] reports.
func (s *Store) History(ctx context.Context, key string) ([]StateInfo, error) {
	v, err := s.survey(ctx, key)
	if err != nil {
		return nil, err
	}
	var history []StateInfo
	for _, state := range v.versions {
		history = append(history, state.info())
	}
	return history, nil
}

// ReadVersion returns a state that [Store.History] lists, verified, or [ErrNotFound].
func (s *Store) ReadVersion(ctx context.Context, key string, version int64) ([]byte, error) {
	record, v, err := s.findVersion(ctx, key, version)
	if err != nil {
		return nil, err
	}
	return record.readState(ctx, v)
}

// findVersion returns a state of the history, and the record as it now is.
func (s *Store) findVersion(ctx context.Context, key string, number int64) (*Record, *version, error) {
	v, err := s.survey(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	for _, state := range v.versions {
		if state.Version == number {
			return s.record(key, v.head), &state, nil
		}
	}
	if broken := append(v.damaged, v.missing...); len(broken) > 0 {
		return nil, nil, broken[0]
	}
	return nil, nil, fmt.Errorf("%s: state version %d: %w", key, number, ErrNotFound)
}

// PutSide keeps c.State in the history without making it current. It is for a state that a run
// brings after losing its lock, so it needs none, disturbs none, and accepts any lineage and
// serial. Of c it uses State, Files, Author and Run.
func (s *Store) PutSide(ctx context.Context, key string, c Change) (StateInfo, error) {
	if c.State == nil || len(c.Parts) > 0 || c.Delete || c.IfVersion != nil {
		return StateInfo{}, fmt.Errorf("%s: %w side version: it takes a state and no other change", key, ErrInvalid)
	}
	d, err := s.draft(key, c)
	if err != nil {
		return StateInfo{}, err
	}
	d.state.Side = true
	e, err := s.commit(ctx, key, nil, idempotent, func(cur, next *entry) (err error) {
		next.Retired, err = d.addState(ctx, cur, next)
		return err
	})
	if err != nil {
		return StateInfo{}, d.abandon(ctx, err)
	}
	return e.Retired.info(), nil
}

// Restore stores a state from the history as the newest, with its files, also after a deletion, and loses none.
// It gets a serial above all that the record has seen, unless OpenTofu encrypted it: then the
// serial that counts is out of reach, and it is stored as it is.
func (l *Lock) Restore(ctx context.Context, version int64, author string) error {
	record, v, err := l.store.findVersion(ctx, l.key, version)
	if err != nil {
		return err
	}
	data, err := record.readState(ctx, v)
	if err != nil {
		return err
	}
	files, err := record.readFiles(ctx, v)
	if err != nil {
		return err
	}
	if files == nil {
		files = []byte{}
	}
	head := record.entry
	doc, err := parseDocument(data)
	if err == nil && !doc.encrypted && head.MaxSerial < math.MaxUint64 {
		data, err = withSerial(data, head.MaxSerial+1)
	}
	if err != nil {
		return fmt.Errorf("%s: version %d: %w", l.key, version, err)
	}
	return l.Write(ctx, Change{State: data, Files: files, Force: true, Author: author})
}
