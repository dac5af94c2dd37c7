package blobstate

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"gocloud.dev/blob"

	"github.com/nigari-dev/nigari/state"
)

const pageSize = 1000

// List implements [state.Backend].
//
// Servers that keep a tree, as SeaweedFS does, list the directory "a/" before "a-b" and
// not after it. So List begins early enough and ends late enough for both orders, and sorts.
func (b *Backend) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	size := pageSize
	if limit > 0 && after == "" {
		size = min(limit, size)
	}
	found, err := b.list(ctx, prefix, size, selection{prefix, after, limit})
	if errors.Is(err, errCannotResume) && size < pageSize {
		found, err = b.list(ctx, prefix, pageSize, selection{prefix, after, limit})
	}
	if errors.Is(err, errCannotResume) {
		dir, _ := path.Split(prefix)
		found, err = b.list(ctx, dir, pageSize, selection{prefix, after, limit})
	}
	return found, err
}

type selection struct {
	prefix, after string
	limit         int
}

// errCannotResume avoids a request that SeaweedFS answers with too little and no error.
var errCannotResume = errors.New("a page of a prefix that is not a directory ended in a subdirectory")

// list picks the selection from the names under prefix, asking for size of them at first.
func (b *Backend) list(ctx context.Context, prefix string, size int, want selection) ([]state.Object, error) {
	after, limit := want.after, want.limit
	opts := &blob.ListOptions{Prefix: b.prefix + prefix}
	if start := earliest(prefix, after); start != "" && b.opts.StartAfter != nil {
		opts.BeforeList = func(as func(any) bool) error {
			b.opts.StartAfter(as, b.prefix+start)
			return nil
		}
	}
	var found []state.Object
	for token := blob.FirstPageToken; len(token) > 0; size = pageSize {
		page, next, err := b.bucket.ListPage(ctx, token, size, opts)
		if err != nil {
			return nil, err
		}
		token = next
		var name string
		for _, o := range page {
			// Consoles show folders as objects.
			name = strings.TrimPrefix(o.Key, b.prefix)
			if name > after && strings.HasPrefix(name, want.prefix) && !strings.HasSuffix(name, "/") {
				found = append(found, object(name, o.Size, o.ModTime))
			}
		}
		if limit > 0 && len(found) >= limit {
			found = sorted(found)[:limit]
			if found[limit-1].Name <= settled(prefix, name) {
				break
			}
		}
		if _, partial := path.Split(prefix); len(token) > 0 && partial != "" && strings.Contains(strings.TrimPrefix(name, prefix), "/") {
			return nil, errCannotResume
		}
	}
	return sorted(found), nil
}

func sorted(objects []state.Object) []state.Object {
	slices.SortFunc(objects, func(a, b state.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects
}

// earliest returns a name that comes, in both orders, before all that sort after after. It may be empty.
func earliest(prefix, after string) string {
	rest, ok := strings.CutPrefix(after, prefix)
	if i := strings.IndexAny(rest, ",-./"); i >= 0 {
		rest = rest[:max(0, i-1)]
	} else if rest != "" {
		rest = rest[:len(rest)-1]
	}
	if !ok || rest == "" {
		return ""
	}
	return prefix + rest
}

// settled returns a name that sorts before all that are listed after last, in both orders.
func settled(prefix, last string) string {
	rest, ok := strings.CutPrefix(last, prefix)
	if !ok {
		return ""
	}
	dir, _, _ := strings.Cut(rest, "/")
	return prefix + dir
}
