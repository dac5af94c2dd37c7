package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/oci"
)

func (f *Fetcher) fetchArtifact(ctx context.Context, ref Ref) (*Module, func(), error) {
	address, err := oci.ParseReference(ref.Source)
	if err != nil {
		return nil, nil, err
	}
	if address.Tag+address.Digest != "" && ref.Tag+ref.Digest+ref.Version != "" {
		return nil, nil, errors.New("the source already has a tag or digest; give only one tag, digest or version")
	}
	address.Tag, address.Digest = cmp.Or(address.Tag, ref.Tag), cmp.Or(address.Digest, ref.Digest)
	client := f.registry.As(ref.Tenant, ref.PullSecret)
	if ref.Version != "" {
		constraints, err := parseConstraint(ref.Version)
		if err != nil {
			return nil, nil, err
		}
		tags, err := client.Tags(ctx, address)
		if err != nil {
			return nil, nil, err
		}
		if address.Tag, err = highest(tags, constraints); err != nil {
			return nil, nil, err
		}
	}
	if address.Digest == "" {
		address.Tag = cmp.Or(address.Tag, "latest")
	}
	artifact, err := client.Fetch(ctx, address)
	if err != nil {
		return nil, nil, err
	}
	bare := oci.Reference{Registry: address.Registry, Repository: address.Repository, Dir: address.Dir}
	return &Module{
		Root:     artifact.Root,
		Dir:      cmp.Or(address.Dir, "."),
		Digest:   artifact.Digest,
		Revision: address.Tag,
		Pinned:   Ref{Source: bare.String(), Tag: address.Tag, Digest: artifact.Digest},
	}, artifact.Release, nil
}

// Push is [oci.Client.Push] for a directory that holds all that its module
// uses. It refuses one whose module would break for whoever pulls it, because it
// calls a local module or reads a file outside.
func Push(ctx context.Context, client *oci.Client, dir string, ref oci.Reference) (digest string, err error) {
	if top, err := filetree.Real(dir); err == nil {
		_, err := follower{list: &filetree.List{Top: top, Flatten: true}, dir: top}.collectFixed()
		if outside, ok := errors.AsType[*filetree.OutsideError](err); ok {
			name, _ := filepath.Rel(top, outside.Path)
			return "", fmt.Errorf("%s uses %s, which lies outside it; push a directory that holds both, and name the module as oci://HOST/REPOSITORY//DIR", dir, name)
		}
	}
	return client.Push(ctx, dir, ref)
}
