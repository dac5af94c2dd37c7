package state

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Marks lie beside a key in the index, so that a listing tells which records are deleted. A gone mark
// is made after the entry that deletes. A back mark is made before anything follows such an entry, and
// has that entry's number. So a crash can leave a deleted record listed, but never hide one that exists.
// Both sort before keySuffix, which in turn sorts before all that a key may hold.
const (
	backMark = ",back-"
	goneMark = ",gone-"
)

func markName(key, mark string, seq int64) string {
	return fmt.Sprintf("%s%s%s%012d", keyPrefix, key, mark, seq)
}

// deleted is true of a record that had content, and now has neither that nor a lock.
func (e *entry) deleted() bool { return e.Version == 0 && e.Lock == nil && !e.Changed.IsZero() }

// Keys returns, sorted, the first limit keys that start with prefix and sort after after.
// A limit of 0 means all. It includes keys that were deleted or only ever locked:
// [Store.Get] tells. Its cost does not depend on the records' history.
func (s *Store) Keys(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return s.keys(ctx, prefix, after, limit, true)
}

// LiveKeys is [Store.Keys] without the records that are known to be deleted, for the same requests.
// A few of those that it returns may be deleted all the same.
func (s *Store) LiveKeys(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return s.keys(ctx, prefix, after, limit, false)
}

func (s *Store) keys(ctx context.Context, prefix, after string, limit int, withDeleted bool) ([]string, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	keys, err := listKeysAfter(ctx, s.backend, prefix, after, limit, withDeleted)
	if err == nil && len(keys) == 0 {
		_, err = s.refresh(ctx)
	}
	return keys, err
}

func listKeys(ctx context.Context, b Backend, prefix string) ([]string, error) {
	return listKeysAfter(ctx, b, prefix, "", 0, true)
}

func listKeysAfter(ctx context.Context, b Backend, prefix, after string, limit int, withDeleted bool) (keys []string, _ error) {
	if after != "" {
		after = keyPrefix + after + keySuffix
	}
	marks := map[string]int64{} // the highest, by key and mark
	for page := limit; ; page = max(limit, 1000) {
		objects, err := list(ctx, b, keyPrefix+prefix, after, page)
		for _, o := range objects {
			after = o.Name
			name := o.Name[len(keyPrefix):]
			key, isKey := strings.CutSuffix(name, keySuffix)
			if !isKey {
				cut := strings.LastIndex(name, "-") + 1
				seq, _ := strconv.ParseInt(name[cut:], 10, 64)
				marks[name[:cut]] = max(marks[name[:cut]], seq)
			} else if checkKey(key) == nil && (withDeleted || marks[key+goneMark] <= marks[key+backMark]) {
				keys = append(keys, key)
			}
			if limit > 0 && len(keys) == limit {
				return keys, nil
			}
		}
		if err != nil || limit <= 0 || len(objects) < page {
			return keys, err
		}
	}
}

// markIfDeleted gives a deleted record the mark that a crash, a copy or an older release has left it
// without, and returns its newest entry. The mark gets an entry of its own, which outranks every back mark.
func (s *Store) markIfDeleted(ctx context.Context, key string, head *entry) (*entry, error) {
	if !head.deleted() {
		return head, nil
	}
	live, err := listKeysAfter(ctx, s.backend, key+",", "", 0, false)
	if err != nil || len(live) == 0 {
		return head, err
	}
	head, err = s.commit(ctx, key, head, idempotent, func(cur, _ *entry) error {
		if !cur.deleted() {
			return errUnchanged
		}
		return nil
	})
	if err != nil || !head.deleted() {
		return head, err
	}
	return head, createFlag(ctx, s.backend, markName(key, goneMark, head.Seq))
}
