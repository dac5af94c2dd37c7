package initcache

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// Cache holds what runs share. Whatever is in it arrived by one rename and never
// changes until another takes it away, so it needs no lock and survives any kill.
//
// OpenTofu never writes here, as it would to a shared TF_PLUGIN_CACHE_DIR, over
// providers that other runs are executing. Each init gets a cache of its own,
// made of links, and what it downloads is moved here afterwards.
type Cache struct{ Dir string }

// packagePattern matches host/namespace/type/version/platform.
const packagePattern = "*/*/*/*/*"

// Platform names this machine in the paths of packages.
const Platform = runtime.GOOS + "_" + runtime.GOARCH

// Checksums are kept beside a package.
type Checksums struct {
	Own string // of the package itself
	// Published are those of every platform, which OpenTofu learns only as it downloads.
	Published []string
}

// PackagePath returns the place of a package, named as host/namespace/type/version/platform.
func (c *Cache) PackagePath(name string) string { return filepath.Join(c.Dir, "providers", name) }

// Checksums returns those of a package, if the cache has it.
func (c *Cache) Checksums(name string) (sums Checksums, ok bool) {
	data, _ := os.ReadFile(filepath.Join(c.PackagePath(name), "checksums.json"))
	return sums, json.Unmarshal(data, &sums) == nil
}

// PackagesIn names the packages below a folder.
func PackagesIn(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), packagePattern) // the pattern is valid
	return slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) == ".lock" })
}

// AddressOf returns the provider that a package is of.
func AddressOf(name string) string { return filepath.Dir(filepath.Dir(name)) }

// Offer links the cached packages into dir. It leaves out one that the lock file
// would reject, or OpenTofu would install over it, through the link.
func (c *Cache) Offer(dir string, locked []lockfile.Entry) error {
	if err := disk.RemoveTree(dir); err != nil {
		return err
	}
	for _, name := range PackagesIn(c.PackagePath("")) {
		sums, ok := c.Checksums(name)
		e, _ := lockfile.Find(locked, AddressOf(name))
		if !ok || len(e.Hashes) > 0 && !slices.Contains(e.Hashes, sums.Own) {
			continue
		}
		if err := disk.Link(filepath.Join(c.PackagePath(name), "package"), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o700)
}

// Adopt puts a package into the cache and returns its place there. It fails if
// it holds a link, or the cache is not writable or has another package by that name.
func (c *Cache) Adopt(name, from string, published []string) (string, bool) {
	if !disk.OnlyFiles(from) {
		return "", false
	}
	own, err := dirhash.HashDir(from, "", dirhash.Hash1)
	if err != nil {
		return "", false
	}
	err = c.Publish(c.PackagePath(name), func(dir string) error {
		data, err := json.Marshal(Checksums{own, published})
		if err != nil {
			return err
		}
		if err := disk.WriteFile(filepath.Join(dir, "checksums.json"), data); err != nil {
			return err
		}
		return disk.ShareTree(filepath.Join(dir, "package"), from)
	})
	sums, _ := c.Checksums(name)
	return filepath.Join(c.PackagePath(name), "package"), err == nil && sums.Own == own
}

// Publish makes the directory at path appear whole, unless it is there already.
func (c *Cache) Publish(path string, fill func(dir string) error) error {
	if disk.Exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(c.Dir, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := fill(dir); err != nil {
		return err
	}
	err = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		return disk.Flush(path)
	})
	if err == nil {
		err = os.Rename(dir, path)
	}
	if disk.Exists(path) {
		return nil
	}
	return err
}
