package catalog

import (
	"context"
	"path"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Catalog is the stored objects of every kind, and the sources outside the store that they may name.
type Catalog struct {
	DB      *records.DB
	Modules driver.Modules
	// Secrets and outside may be nil.
	Secrets driver.Secrets
	Outside driver.Objects
	// Restrict refuses every URL, helper and pool that a Namespace does not allow.
	Restrict bool

	producers coalesce.Group[readerOf, *Producer]
}

// Page carries out the engine's method of that name, whose comment has the contract.
func (c *Catalog) Page(ctx context.Context, kind, namespace string, selector manifest.Selector, after string, limit int) (set *manifest.Set, next string, err error) {
	if kind == manifest.KindNamespace {
		namespace = ""
	}
	set, next = &manifest.Set{}, after
	var keys []manifest.Key // listed, and not yet read
	for found, more := 0, true; ; {
		if len(keys) == 0 && more {
			// One more than a page tells whether another follows.
			most := max(limit, 0) + min(max(limit, 0), 1)
			if keys, err = c.DB.KeysAfter(ctx, manifest.Plural(kind), namespace, next, most); err != nil {
				return nil, "", err
			}
			more = most > 0 && len(keys) == most
		}
		n := len(keys)
		if limit > 0 {
			n = min(n, limit-found)
		}
		batch, err := c.Read(ctx, kind, keys[:n], selector)
		switch {
		case err != nil:
			return nil, "", err
		case len(keys) == 0:
			return set, "", nil
		case n == 0:
			return set, next, nil
		}
		set.Add(batch...)
		found, next, keys = found+len(batch), path.Join(keys[n-1].Namespace, keys[n-1].Name), keys[n:]
	}
}

// Read returns those of some objects that exist and match the selector.
func (c *Catalog) Read(ctx context.Context, kindName string, keys []manifest.Key, selector manifest.Selector) ([]manifest.Object, error) {
	k, err := kindNamed(kindName)
	if err != nil {
		return nil, err
	}
	v := c.View()
	objects, err := async.Each(ctx, keys, func(ctx context.Context, key manifest.Key) (manifest.Object, error) {
		return k.shown(ctx, v, model.Ref{Kind: kindName, Key: key}, selector)
	})
	return sets.Filter(objects, func(o manifest.Object) bool { return o != nil }), err
}
