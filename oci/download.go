package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// download unpacks the artifact at digest into the empty directory dir.
func (r *repository) download(ctx context.Context, digest, dir, scratch string) error {
	m, err := r.manifest(ctx, digest)
	if err != nil {
		return err
	}
	parts, err := m.parts()
	if err != nil {
		return err
	}
	var total int64
	for _, p := range parts {
		if !digestPattern.MatchString(p.Digest) || p.Size < 0 {
			return fmt.Errorf("%w: the layer %.80q has no valid SHA-256 digest and size", ErrNotModule, p.Digest)
		}
		if p.Size > r.limits().ArchiveBytes()-total {
			return fmt.Errorf("%w: its layers are over %s", ErrTooLarge, unpack.Size(r.limits().Bytes))
		}
		total += p.Size
	}

	progress := r.newMeter(total)
	var names []string
	hasConfig := false
	err = unpack.Into(dir, r.limits(), func(tree *unpack.Tree) error {
		// `oras push DIR` takes along whatever a run left in the directory.
		tree.Skip = func(name string) bool {
			if filetree.NeverTaken(name) {
				return true
			}
			hasConfig = hasConfig || filetree.IsConfig(path.Base(name))
			if !hasConfig && name != "." {
				names = append(names, name)
			}
			return false
		}
		for _, p := range parts {
			if err := p.unpack(tree, r.openBlob(ctx, p.descriptor, progress), scratch); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && !hasConfig {
		return fmt.Errorf("%w: it has no .tf or .tofu files, only [%s]", ErrNotModule, list(names))
	}
	return err
}

func (p part) unpack(tree *unpack.Tree, blob *blobReader, scratch string) error {
	defer blob.close()
	tree.Strip = p.strip
	switch p.format {
	case plainFile:
		return tree.File(p.title(), p.Size, false, blob)
	case tarArchive:
		err := tree.Tar(blob)
		if errors.Is(err, ErrUnsafe) || errors.Is(err, ErrTooLarge) {
			return err
		}
		// An archive that makes no sense is best explained by its digest.
		if _, cause := io.Copy(io.Discard, blob); cause != nil {
			return cause
		}
		return err
	}
	// A zip's list of files is at its end.
	file, err := os.CreateTemp(scratch, "layer")
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.CopyBuffer(struct{ io.Writer }{file}, blob, make([]byte, min(p.Size+1, 256<<10))); err != nil {
		return err
	}
	return tree.Zip(file, p.Size)
}
