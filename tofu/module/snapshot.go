package module

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// A snapshot is a tar archive, compressed with gzip. Its first entry is the
// root module's directory; files, links and empty directories follow by name.
// The digest is taken over the entries rather than the archive, so that it
// outlives any change to how they are encoded.

type snapshotSum struct{ hash.Hash }

func newSnapshotSum() snapshotSum {
	sum := snapshotSum{sha256.New()}
	fmt.Fprint(sum, "nigari module 1\x00")
	return sum
}

// entry starts an entry. Its content is to be written next.
func (s snapshotSum) entry(h *tar.Header) {
	fmt.Fprintf(s, "%c %t %d %s\x00%s\x00", h.Typeflag, h.Mode&0o100 != 0, h.Size, h.Name, h.Linkname)
}

func (s snapshotSum) digest() string { return fmt.Sprintf("sha256:%x", s.Sum(nil)) }

func writeSnapshot(w io.Writer, dir string, files []filetree.File) (string, error) {
	sum := newSnapshotSum()
	content, finish := io.Writer(sum), func() error { return nil }
	begin := func(h *tar.Header) error { sum.entry(h); return nil }
	if w != io.Discard {
		compressed := gzip.NewWriter(w)
		archive := tar.NewWriter(compressed)
		content = io.MultiWriter(sum, archive)
		begin = func(h *tar.Header) error { sum.entry(h); return archive.WriteHeader(h) }
		finish = func() error { return errors.Join(archive.Close(), compressed.Close()) }
	}
	if err := begin(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755}); err != nil {
		return "", err
	}
	for _, f := range files {
		h := &tar.Header{Typeflag: tar.TypeReg, Name: f.Name, Size: f.Size, Mode: 0o644}
		switch {
		case f.Dir:
			h.Typeflag, h.Mode = tar.TypeDir, 0o755
		case f.Link != "":
			h.Typeflag, h.Linkname = tar.TypeSymlink, f.Link
		case f.Executable:
			h.Mode = 0o755
		}
		err := begin(h)
		if err == nil && h.Typeflag == tar.TypeReg {
			err = f.CopyTo(content)
		}
		if err != nil {
			return "", err
		}
	}
	return sum.digest(), finish()
}

// readSnapshot unpacks a snapshot that must have the given digest, and returns its root module's directory.
func readSnapshot(r io.Reader, digest string, tree *unpack.Tree, limits unpack.Limits) (dir string, err error) {
	expanded, err := gzip.NewReader(r)
	if err != nil {
		return "", fmt.Errorf("not a snapshot: %w", err)
	}
	archive, sum := tar.NewReader(io.LimitReader(expanded, limits.ArchiveBytes())), newSnapshotSum()
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", fmt.Errorf("reading the snapshot: %w", err)
		}
		if dir == "" {
			if h.Typeflag != tar.TypeDir {
				return "", errors.New("not a snapshot: it names no root module")
			}
			dir = h.Name
		}
		sum.entry(h)
		if err := tree.TarEntry(h, io.TeeReader(archive, sum)); err != nil {
			return "", err
		}
	}
	if got := sum.digest(); got != digest {
		return "", fmt.Errorf("the snapshot has the digest %s, not %s", got, digest)
	}
	return dir, nil
}
