package install

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// The largest providers unpack to over a gigabyte.
func packageLimits() unpack.Limits { return unpack.Limits{Bytes: 4 << 30, Files: 10_000, Depth: 32} }

// An offer is a package as a source describes it.
type offer struct {
	dir       string                                // an unpacked package, which is used where it lies
	save      func(context.Context, *os.File) error // or else, what writes its zip
	hashes    []string                              // of which it must have one, if there are any
	published []string                              // a registry's, for every platform
}

// The notes of a cached package hold hashes, a line each.
const (
	ownNote       = "own"      // all that it has, its h1 first
	recordingNote = "recorded" // those for a lock file
)

func (i *Installer) accept(ctx context.Context, w *wish, version string, from source, o *offer) (*Provider, error) {
	if o.dir != "" {
		return w.inPlace(ctx, version, o.dir)
	}
	key := fmt.Sprint(w.address, " ", version, " ", platform, " ", from, o.hashes)
	entry, err := i.cache.get(ctx, key, func(e *dircache.Entry, scratch string) error {
		i.o.Logger.Info("installing a provider", "provider", w.address.String(), "version", version, "from", from.String())
		return w.unpack(ctx, o, e, scratch)
	})
	if err != nil {
		return nil, err
	}
	p, err := w.cached(version, entry)
	if err == nil {
		i.cache.remember(w.shelf, version, key)
	}
	return p, err
}

func (w *wish) inPlace(ctx context.Context, version, dir string) (*Provider, error) {
	path, err := executable(dir, w.address)
	if err != nil {
		return nil, err
	}
	h1, err := hashDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := w.checkLock([]string{h1}); err != nil {
		return nil, err
	}
	return &Provider{Address: w.address, Version: version, Path: path, Hashes: []string{h1}}, nil
}

// unpack fills a cache entry, which is discarded if it fails.
func (w *wish) unpack(ctx context.Context, o *offer, e *dircache.Entry, scratch string) error {
	file, err := os.Create(filepath.Join(scratch, "package.zip"))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := o.save(ctx, file); err != nil {
		return err
	}
	zh, size, err := hashArchive(file)
	if err != nil {
		return err
	}
	// Where it can be judged unopened, a false archive is never opened.
	if !slices.ContainsFunc(o.hashes, func(h string) bool { return strings.HasPrefix(h, "h1:") }) {
		if err := checkHashes([]string{zh}, o.hashes, "its source"); err != nil {
			return err
		}
	}
	if err := unpack.Into(e.Path, packageLimits(), func(t *unpack.Tree) error { return t.Zip(file, size) }); err != nil {
		return err
	}
	h1, err := hashDir(ctx, e.Path)
	if err != nil {
		return err
	}
	own := []string{h1, zh}
	// Hashed as a zip, a package's directories count. Mirrors publish that hash.
	if archive, err := zip.NewReader(file, size); err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Mode().IsDir() }) {
		packed, err := dirhash.HashZip(file.Name(), dirhash.Hash1)
		if err != nil {
			return err
		}
		own = append(own, packed)
	}
	if err := checkHashes(own, o.hashes, "its source"); err != nil {
		return err
	}
	if err := w.checkLock(own); err != nil {
		return err
	}
	path, err := executable(e.Path, w.address)
	if err != nil {
		return err
	}
	recorded := slices.Compact(slices.Sorted(slices.Values(append([]string{h1, zh}, o.published...))))
	// A zip that was made on Windows has no run bits.
	return errors.Join(os.Chmod(path, 0o755), e.SetNote(ownNote, strings.Join(own, "\n")), e.SetNote(recordingNote, strings.Join(recorded, "\n")))
}

func (w *wish) cached(version string, e *dircache.Entry) (*Provider, error) {
	own, _ := e.Note(ownNote)
	recorded, _ := e.Note(recordingNote)
	if own == "" || recorded == "" {
		return nil, fmt.Errorf("the cache has lost the package's hashes; delete %s", filepath.Dir(e.Path))
	}
	if err := w.checkLock(strings.Fields(own)); err != nil {
		return nil, err
	}
	path, err := executable(e.Path, w.address)
	if err != nil {
		return nil, err
	}
	return &Provider{Address: w.address, Version: version, Path: path, Hashes: strings.Fields(recorded)}, nil
}

// recall returns the newest cached package that the same sources once served and that will do, or nil.
func (i *Installer) recall(ctx context.Context, w *wish) *Provider {
	for version, entry := range i.cache.recall(ctx, w.shelf, w.allowed.Has) {
		if p, err := w.cached(version, entry); err == nil {
			return p
		}
	}
	return nil
}

func (w *wish) checkLock(own []string) error {
	if err := checkHashes(own, w.locked, "the lock file"); err != nil {
		return fmt.Errorf("%w; if that was made on another platform, run `tofu providers lock -platform=%s`", err, platform)
	}
	return nil
}

// executable finds a package's program by OpenTofu's rule.
func executable(dir string, a Address) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	name := "terraform-provider-" + a.Type
	var others []string
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), name)
		if ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return filepath.Join(dir, entry.Name()), nil
		}
		others = append(others, entry.Name())
	}
	return "", fmt.Errorf("the package has no program named %s, only [%s]", name, download.Printable(strings.Join(others, ", ")))
}
