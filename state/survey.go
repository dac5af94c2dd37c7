package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
)

// A survey is all that a record's log and archive refer to.
type survey struct {
	head     *entry
	versions []version       // newest first
	parts    map[string]body // by object, of every entry above the floor
	damaged  []*CorruptError // entries and the archive; what they refer to is unknown
	missing  []*CorruptError // likewise, and gone for good
}

func (s *Store) survey(ctx context.Context, key string) (*survey, error) {
	head, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	} else if head.Seq == 0 {
		return &survey{head: head}, nil
	}
	for range maxAttempts {
		v, err := s.surveyFrom(ctx, key, head)
		if err != nil {
			return nil, err
		}
		// Only a prune removes entries, or lets a stalled writer put its own in their place.
		if head, err = s.head(ctx, key); err != nil {
			return nil, err
		} else if head.Pruned.At == v.head.Pruned.At {
			return v, nil
		}
	}
	return nil, errBusy(key)
}

func (s *Store) surveyFrom(ctx context.Context, key string, head *entry) (*survey, error) {
	v := &survey{head: head, parts: map[string]body{}}
	versions := map[int64]version{}
	note := func(state *version) {
		found := *state
		found.Final = found.Final || versions[found.Version].Final
		versions[found.Version] = found
	}
	if head.State != nil {
		note(head.State)
	}
	if b := head.Pruned.Archive; b != nil {
		var archive []version
		data, err := s.loadBody(ctx, key, *b)
		if err == nil && json.Unmarshal(data, &archive) != nil {
			err = b.mismatch(key)
		}
		if err := v.tolerate(key, dataPrefix(key)+b.Object, err); err != nil {
			return nil, err
		}
		for _, state := range archive {
			note(&state)
		}
	}
	var mu sync.Mutex
	err := each(ctx, int(head.Seq-head.Pruned.Floor), func(ctx context.Context, i int) error {
		seq := head.Seq - int64(i)
		e, _, err := s.readEntry(ctx, key, seq)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			return v.tolerate(key, numberedName(logPrefix(key), seq), err)
		}
		for _, p := range e.Parts {
			if p.Body != nil {
				v.parts[p.Body.Object] = *p.Body
			}
		}
		for _, state := range []*version{e.State, e.Retired} {
			if state != nil && seq > head.Pruned.Archived {
				note(state)
			}
		}
		return nil
	})
	v.versions = slices.SortedFunc(maps.Values(versions), func(a, b version) int { return cmp.Compare(b.Version, a.Version) })
	return v, err
}

// tolerate notes an error from reading an object if it is damage, and returns any other.
func (v *survey) tolerate(key, object string, err error) error {
	if errors.Is(err, errAbsent) {
		v.missing = append(v.missing, &CorruptError{Name: key, Object: object, Reason: "is missing or may not be read"})
	} else if corrupt := damage(err, key); corrupt != nil {
		v.damaged = append(v.damaged, corrupt)
	} else {
		return err
	}
	return nil
}

// lastGoodEntry returns the version of the newest intact entry below seq, or 0.
func (s *Store) lastGoodEntry(ctx context.Context, key string, seq int64) int64 {
	entries, _ := listNumbered(ctx, s.backend, logPrefix(key), 100)
	for _, o := range entries {
		if o.n < seq {
			if e, _, err := s.readEntry(ctx, key, o.n); err == nil {
				return e.Version
			}
		}
	}
	return 0
}

// lastGoodState returns the newest intact state that was once current, or 0.
func (s *Store) lastGoodState(ctx context.Context, key string) int64 {
	if v, err := s.survey(ctx, key); err == nil {
		for _, state := range v.versions {
			if !state.Side && s.verifyBody(ctx, key, state.body) == nil {
				return state.Version
			}
		}
	}
	return 0
}
