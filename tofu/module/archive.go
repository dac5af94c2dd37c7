package module

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// anyFormat is that of an archive whose name does not tell.
const anyFormat = "archive"

func (f *Fetcher) limits() unpack.Limits { return unpack.Limits(f.options.Limits) }

// fetchTree puts the files of an archive or of a bucket into the cache, and returns their key there.
func (r *retrieval) fetchTree(ctx context.Context, at *location) (string, error) {
	if at.Kind == modsource.Bucket {
		if _, err := r.bucketRequest(at); err != nil {
			return "", err
		}
	}
	asked := r.question(at.Base+"?"+at.Query, at.version)
	if at.version != "" {
		if key := r.treeKey(at); r.hasTree(ctx, key) {
			return key, nil
		}
		asked = r.question(r.root.Base, at.version)
	}
	return r.trees.Do(ctx, asked, r.options.TagAge, func() (string, error) {
		switch key := r.treeKey(at); {
		case at.version != "" && r.hasTree(ctx, key): // Another has fetched it meanwhile.
			return key, nil
		case at.Kind == modsource.Bucket:
			return r.downloadBucket(ctx, at)
		}
		return r.downloadArchive(ctx, at)
	})
}

// treeKey names the files at a location, where stamps change whenever they do. A registry's version
// needs none: it is published once, though its URL may be signed anew for each request.
// Tenants share no tree, since a stamp proves no right to what it stands for.
func (r *retrieval) treeKey(at *location, stamps ...string) string {
	name := append([]string{at.Base, at.Query}, stamps...)
	if at.version != "" {
		name = []string{r.root.Base, at.version}
	}
	return fmt.Sprintf("tree %q %x", r.ref.Tenant, sha256.Sum256(fmt.Appendf(nil, "%q", name)))
}

func (r *retrieval) hasTree(ctx context.Context, key string) bool {
	entry, err := r.gate.Cache.Get(ctx, key, nil)
	if err == nil {
		entry.Release() // It stays for ten minutes more.
	}
	return err == nil
}

// makeTree has fill write the files of a tree, unless it is cached.
func (r *retrieval) makeTree(ctx context.Context, key string, fill func(*unpack.Tree) error) error {
	entry, err := r.gate.Cache.Get(ctx, key, func(e *dircache.Entry, _ string) error {
		err := unpack.Into(e.Path, r.limits(), func(tree *unpack.Tree) error {
			tree.Skip = filetree.NeverTaken
			return fill(tree)
		})
		if err != nil {
			return err
		}
		digest, err := filetree.Digest(e.Path)
		if err != nil {
			return err
		}
		return e.SetNote("digest", digest)
	})
	if err == nil {
		entry.Release()
	}
	return err
}

// unpackArchive goes by the file's first bytes, since a server may name an archive anything.
func (r *retrieval) unpackArchive(ctx context.Context, key string, at *location, file *os.File) error {
	if at.Checksum.New != nil {
		sum, err := sumOf(file, at.Checksum.New)
		if err != nil {
			return err
		}
		if sum != at.Checksum.Hex {
			return fmt.Errorf("%s has the checksum %s, not %s", download.Shown(at.URL), sum, at.Checksum.Hex)
		}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return r.makeTree(ctx, key, func(tree *unpack.Tree) error {
		if err := unpackAny(tree, io.NewSectionReader(file, 0, info.Size())); err != nil {
			return fmt.Errorf("%s: %w", download.Shown(at.URL), err)
		}
		return nil
	})
}

func unpackAny(tree *unpack.Tree, archive *io.SectionReader) error {
	const tarMagicAt = 257
	start := make([]byte, 512)
	_, _ = archive.ReadAt(start, 0) // A shorter file is none of these, or fails below.
	switch {
	case bytes.HasPrefix(start[tarMagicAt:], []byte("ustar")), bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return tree.Tar(archive)
	case bytes.HasPrefix(start, []byte("PK")):
		return tree.Zip(archive, archive.Size())
	case bytes.HasPrefix(start, []byte("BZh")):
		return tree.Tar(bzip2.NewReader(archive))
	case bytes.HasPrefix(start, []byte("\xfd7zXZ")):
		expanded, err := xz.NewReader(bufio.NewReader(archive))
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		return tree.Tar(expanded)
	}
	return errors.New("it is no zip or tar archive; a server may have sent its page for signing in instead")
}

// sumOf returns a file's checksum in hexadecimal digits.
func sumOf(file *os.File, newHash func() hash.Hash) (string, error) {
	h := newHash()
	_, err := io.Copy(h, io.NewSectionReader(file, 0, math.MaxInt64))
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

// openTree holds a cached tree. dir may be a pattern that matches one directory, as "*" does
// the one that a forge's archive wraps all its files in.
func (r *retrieval) openTree(ctx context.Context, key, dir string) (*Module, func(), error) {
	entry, err := r.gate.Cache.Get(ctx, key, nil)
	if err != nil {
		return nil, nil, err
	}
	digest, _ := entry.Note("digest")
	dir, err = expandDir(entry.Path, cmp.Or(dir, "."))
	if digest == "" {
		err = damaged(entry)
	}
	if err != nil {
		entry.Release()
		return nil, nil, err
	}
	return &Module{Root: entry.Path, Dir: dir, Digest: digest, Pinned: Ref{Digest: digest}}, entry.Release, nil
}

func expandDir(root, pattern string) (string, error) {
	if !strings.ContainsAny(pattern, "*[") || isDir(filepath.Join(root, pattern)) {
		return pattern, nil
	}
	matches, _ := fs.Glob(os.DirFS(root), pattern) // A malformed one matches nothing.
	if len(matches) != 1 {
		return "", fmt.Errorf("//%.80s must match one directory, and matches %d", pattern, len(matches))
	}
	return matches[0], nil
}
