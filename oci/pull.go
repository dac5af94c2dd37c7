package oci

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/grant"
)

// Pull unpacks the artifact at ref into dir, which must be empty or absent, and
// returns its digest. It unpacks all of it, whatever ref.Dir says, since a
// module may call its neighbours. It uses no cache, and leaves nothing if it fails.
func (c *Client) Pull(ctx context.Context, ref Reference, dir string) (digest string, err error) {
	r, err := c.open(ref, transport.PullScope)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return "", err
	}
	if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; pull into a new directory", dir)
	}
	if digest, err = r.resolve(ctx); err != nil {
		return "", err
	}
	if err := r.pull(ctx, digest, dir); err != nil {
		if absent {
			_ = os.Remove(dir)
		}
		return "", err
	}
	return digest, nil
}

// pull shows no file in dir until all are verified.
func (r *repository) pull(ctx context.Context, digest, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, ".pulling-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	tree := filepath.Join(scratch, "tree")
	if err := os.Mkdir(tree, 0o755); err != nil {
		return err
	}
	if err := r.download(ctx, digest, tree, scratch); err != nil {
		return err
	}
	entries, err := os.ReadDir(tree)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(tree, entry.Name()), filepath.Join(dir, entry.Name())))
	}
	return err
}

// An Artifact is an unpacked artifact in the cache.
type Artifact struct {
	// Root is its top directory. Treat it as read-only.
	Root string
	// Digest is that of the manifest, or the index, that the reference named.
	Digest string

	entry *dircache.Entry
}

// Release lets the cache evict the artifact, ten minutes later at the soonest.
func (a *Artifact) Release() { a.entry.Release() }

// Fetch returns the artifact at ref from the cache, and downloads it if it is
// not there: once, however many goroutines and processes ask.
//
// Fetch asks the registry even for a cached digest, so that the cache serves
// nobody whom the registry would refuse. While the registry is down, a digest is
// served to a tenant that has fetched it with the same credentials, and has not
// been refused since.
func (c *Client) Fetch(ctx context.Context, ref Reference) (*Artifact, error) {
	r, err := c.open(ref, transport.PullScope)
	if err != nil {
		return nil, err
	}
	entry, digest, err := c.gate.Get(ctx, grant.Request{
		Tenant:      c.tenant,
		Origin:      "oci://" + ref.repository(),
		Credentials: r.credentials,
		Pinned:      ref.Digest,
		Resolve:     r.resolve,
		Judge:       judge,
		Fill: func(digest string, e *dircache.Entry, scratch string) error {
			return r.download(ctx, digest, e.Path, scratch)
		},
	})
	if err != nil {
		return nil, err
	}
	return &Artifact{Root: entry.Path, Digest: digest, entry: entry}, nil
}

func judge(err error) grant.Verdict {
	switch {
	case errors.Is(err, ErrUnauthorized), errors.Is(err, ErrForbidden):
		return grant.Denied
	case errors.Is(err, ErrNotFound):
		return grant.Gone
	}
	return grant.Unreachable
}
