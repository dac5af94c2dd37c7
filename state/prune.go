package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	keptEntries = 8         // below the newest, for readers and writers that are a little behind
	pruneBatch  = 32        // entries that make a prune worth its own
	quietTime   = time.Hour // after which a record's leftovers are taken to be nobody's
)

// Retention says which old states [Store.Prune] keeps. A state stays if any rule keeps it.
// The current state always stays, and so does the last one before each deletion.
type Retention struct {
	// Versions keeps this many of the newest states. Zero means 100; a negative number, none.
	Versions int
	// Days keeps, for this many days, each day's last state and every side version.
	// Zero means 30; a negative number, none.
	Days int
}

func (r Retention) versions() int { return cmp.Or(r.Versions, 100) }

func (r Retention) keep(v *survey, now time.Time) []version {
	var kept []version
	days := cmp.Or(r.Days, 30)
	seen := map[string]bool{}
	for i, state := range v.versions {
		day := state.Time.UTC().Format(time.DateOnly)
		recent := days > 0 && state.Time.After(now.AddDate(0, 0, -days))
		current := v.head.State != nil && v.head.State.Version == state.Version
		if current || state.Final || i < r.versions() || recent && (state.Side || !seen[day]) {
			kept = append(kept, state)
		}
		seen[day] = seen[day] || !state.Side
	}
	return kept
}

// Prune removes a record's old entries, the states that r does not keep, and what crashed
// writers left. It needs no lock, is safe beside any reader, writer or other Prune, and
// finishes the work of one that was interrupted. It refuses a damaged record.
//
// It lets a little work gather first, and until then costs three or four requests.
// Of a record that was deleted over an hour ago it leaves only states.
func (s *Store) Prune(ctx context.Context, key string, r Retention) error {
	head, err := s.find(ctx, key)
	if err != nil {
		return err
	}
	if head, err = s.markIfDeleted(ctx, key, head); err != nil {
		return err
	}
	entries, bodies, err := s.inventory(ctx, key)
	if err != nil {
		return err
	}
	now := s.now()
	deleted := head.Version == 0 && !head.Changed.IsZero() && now.Sub(head.Changed) > quietTime && head.Pruned.Floor < head.Seq-1
	longLog := len(entries) >= keptEntries+pruneBatch || len(entries) > 0 && entries[len(entries)-1].n <= head.Pruned.Floor
	spareBodies := len(bodies) > max(0, r.versions()) || len(bodies) > 0 && now.Sub(head.Time) > quietTime
	if !deleted && !longLog && !spareBodies {
		return nil
	}
	v, err := s.soundSurvey(ctx, key)
	if err != nil {
		return err
	}
	kept := r.keep(v, now)
	p := v.head.Pruned
	p.Floor = max(p.Floor, v.head.Seq-keptEntries)
	if deleted && v.head.Seq == head.Seq {
		p.Floor = head.Seq
	}
	abandoned := slices.ContainsFunc(v.unused(key, bodies), func(o Object) bool {
		seq, _ := writtenAfter(strings.TrimPrefix(o.Name, dataPrefix(key)))
		return seq >= p.At && now.Sub(o.Time) > quietTime
	})
	if deleted || abandoned || len(kept) < len(v.versions) || p.Floor-v.head.Pruned.Floor >= pruneBatch {
		if err := s.archive(ctx, key, v.head, p, kept, nil); err != nil && !errors.Is(err, errOutdated) {
			return err
		}
		if v, err = s.soundSurvey(ctx, key); err != nil {
			return err
		}
	}
	return s.sweep(ctx, key, v, false)
}

// soundSurvey is a survey that misses nothing that could still be mended.
func (s *Store) soundSurvey(ctx context.Context, key string) (*survey, error) {
	v, err := s.survey(ctx, key)
	if err != nil {
		return nil, err
	} else if len(v.damaged) > 0 {
		return nil, v.damaged[0]
	} else if len(v.missing) == 0 {
		return v, nil
	}
	// A backend may call an object missing that it only refuses to show.
	entries, bodies, err := s.inventory(ctx, key)
	for _, e := range entries {
		bodies = append(bodies, e.Object)
	}
	for _, missing := range v.missing {
		if slices.ContainsFunc(bodies, func(o Object) bool { return o.Name == missing.Object }) {
			return nil, missing
		}
	}
	return v, err
}

func (s *Store) inventory(ctx context.Context, key string) (entries []numbered, bodies []Object, err error) {
	if entries, err = listNumbered(ctx, s.backend, logPrefix(key), 0); err == nil {
		bodies, err = list(ctx, s.backend, dataPrefix(key), "", 0)
	}
	return entries, bodies, err
}

var errOutdated = errors.New("the record changed since it was surveyed")

// archive commits p, with kept as the history up to the surveyed entry. Nothing
// is deleted before an entry says that it may be.
func (s *Store) archive(ctx context.Context, key string, surveyed *entry, p pruning, kept []version, also step) error {
	data, err := json.Marshal(kept)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	b := describe(data)
	_, err = s.commit(ctx, key, nil, idempotent, func(cur, next *entry) error {
		if cur.Pruned.At != surveyed.Pruned.At {
			return errOutdated
		}
		if also != nil {
			if err := also(cur, next); err != nil {
				return err
			}
		}
		p.At, p.Archived, p.Archive = next.Seq, surveyed.Seq, nil
		if len(kept) > 0 {
			if err := s.writeBody(ctx, key, cur, &b, data); err != nil {
				return err
			}
			p.Archive = new(b)
		}
		next.Pruned = p
		return nil
	})
	return err
}

// unused returns those of the record's bodies that nothing refers to.
func (v *survey) unused(key string, bodies []Object) []Object {
	used := map[string]bool{}
	for _, state := range v.versions {
		used[state.Object] = true
		if state.Files != nil {
			used[state.Files.Object] = true
		}
	}
	if archive := v.head.Pruned.Archive; archive != nil {
		used[archive.Object] = true
	}
	return slices.DeleteFunc(slices.Clone(bodies), func(o Object) bool {
		object := strings.TrimPrefix(o.Name, dataPrefix(key))
		_, ours := writtenAfter(object)
		_, part := v.parts[object]
		return !ours || part || used[object]
	})
}

// sweep deletes what the surveyed entry allows to be deleted. No later entry can take that back.
//
// Unless it must be thorough, it spares entries that are no older than the newest by the
// backend's coarse clock: a reader tells an entry from a later one of its number by that time.
func (s *Store) sweep(ctx context.Context, key string, v *survey, thorough bool) error {
	entries, bodies, err := s.inventory(ctx, key)
	if err != nil {
		return err
	}
	var doomed []string
	for _, e := range entries {
		if e.n <= v.head.Pruned.Floor && (thorough || e.Time.Before(entries[0].Time)) {
			doomed = append(doomed, e.Name)
		}
	}
	for _, o := range v.unused(key, bodies) {
		if seq, _ := writtenAfter(strings.TrimPrefix(o.Name, dataPrefix(key))); seq < v.head.Pruned.At {
			doomed = append(doomed, o.Name)
		}
	}
	return each(ctx, len(doomed), func(ctx context.Context, i int) error {
		return deleteObject(ctx, s.backend, doomed[i])
	})
}
