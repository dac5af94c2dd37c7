package catalog

import (
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Allows reports whether a namespace may use something of the operator's.
func (c *Catalog) Allows(patterns []string, name string) bool {
	return !c.Restrict || slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, name) })
}

// AllowsURL is allows for a URL.
func (c *Catalog) AllowsURL(rules manifest.NamespaceSpec, url string) bool {
	return !c.Restrict || urlAllowed(rules.Allow.URLs, url)
}

// OpenObject reads a URL outside the store, if a namespace with those rules may.
func (c *Catalog) OpenObject(ctx context.Context, rules manifest.NamespaceSpec, url string) (io.ReadCloser, error) {
	switch {
	case !c.AllowsURL(rules, url):
		return nil, ErrNotAllowed
	case c.Outside == nil:
		return nil, errors.New("this engine was given no way to reach buckets")
	}
	return c.Outside.Open(ctx, url)
}

// ErrNotAllowed is for a URL that a Namespace does not list.
var ErrNotAllowed = errors.New("its namespace does not allow that URL; an admin can add it to allow.urls")

// IsURL tells a URL from a path.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// urlAllowed reports whether a pattern covers the URL. A * in its host or its path stands
// for any text there. The scheme and the query must be the pattern's own, since a query
// can name another endpoint or prefix; only a region may be added.
func urlAllowed(patterns []string, address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || u.Opaque != "" || u.Path != "" && u.Path != path.Clean(u.Path) || strings.Contains(u.Path, `\`) {
		return false
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		p, err := url.Parse(pattern)
		if err != nil || p.Scheme != u.Scheme || !glob(p.Host, u.Host) || !glob(p.Path, u.Path) {
			return false
		}
		query := u.Query()
		if region := query["region"]; !p.Query().Has("region") && len(region) == 1 && isRegion(region[0]) {
			query.Del("region")
		}
		return query.Encode() == p.Query().Encode()
	})
}

// isRegion reports whether s is safe to become part of a host name.
func isRegion(s string) bool { return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" }

// glob is [auth.Match], but for a URL's host or path, which may be empty.
func glob(pattern, text string) bool {
	return auth.Match(pattern, text) || text == "" && strings.Trim(pattern, "*") == ""
}
