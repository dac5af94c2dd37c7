package state

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// The names of objects, as docs/store-format.md describes them. A comma ends a key: no key
// contains one, and it sorts before all that a key may contain.
const (
	markerPrefix = "store/"
	copyPrefix   = markerPrefix + "copy-of-"
	keyPrefix    = "keys/"
	keySuffix    = ",key"
	recordPrefix = "records/"
	blobPrefix   = "blobs/"

	maxSegment = 128
	maxName    = 640 // leaves room for a prefix within the 1,024 bytes that buckets allow

	// Numbered objects count down from here, so that the newest is listed first.
	countdown = 999_999_999_999
)

func logPrefix(key string) string     { return recordPrefix + key + ",log/" }
func dataPrefix(key string) string    { return recordPrefix + key + ",data/" }
func receiptPrefix(key string) string { return recordPrefix + key + ",copied/" }

func numberedName(prefix string, n int64) string {
	return fmt.Sprintf("%s%012d", prefix, countdown-n)
}

type numbered struct {
	Object
	n int64
}

// listNumbered returns the newest limit objects under prefix (0 for all), newest first.
// It passes over strays, such as what a file manager or an editor leaves behind.
func listNumbered(ctx context.Context, b Backend, prefix string, limit int) ([]numbered, error) {
	objects, err := list(ctx, b, prefix, "", limit)
	if err != nil {
		return nil, err
	}
	found := make([]numbered, 0, len(objects))
	for _, o := range objects {
		digits := strings.TrimPrefix(o.Name, prefix)
		if n, err := strconv.ParseUint(digits, 10, 63); err == nil && len(digits) == 12 && n < countdown {
			found = append(found, numbered{o, countdown - int64(n)})
		}
	}
	if len(objects) == limit && len(found) < limit {
		found, err = listNumbered(ctx, b, prefix, 0)
		return found[:min(limit, len(found))], err
	}
	return found, nil
}

func list(ctx context.Context, b Backend, prefix, after string, limit int) ([]Object, error) {
	objects, err := b.List(ctx, prefix, after, limit)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", prefix, err)
	}
	return objects, nil
}

// checkKey holds a record's key or a blob's name to the characters that mean
// the same on every file system and in every bucket.
func checkKey(key string) error {
	if len(key) > maxName {
		return fmt.Errorf("%w name %.40q...: it is longer than %d bytes", ErrInvalid, key, maxName)
	}
	for segment := range strings.SplitSeq(key, "/") {
		if segment == "" || segment == "." || segment == ".." || len(segment) > maxSegment || strings.ContainsFunc(segment, forbidden) {
			return fmt.Errorf("%w name %q: between slashes stand 1 to %d of a-z 0-9 - _ . (but not . or ..)", ErrInvalid, key, maxSegment)
		}
	}
	return nil
}

func forbidden(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
}

// checkPrefix accepts whatever some key starts with.
func checkPrefix(prefix string) error {
	if checkKey(prefix) != nil && checkKey(prefix+"a") != nil {
		return fmt.Errorf("%w prefix %.200q: no name can start with it", ErrInvalid, prefix)
	}
	return nil
}
