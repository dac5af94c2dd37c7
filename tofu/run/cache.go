package run

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"
)

// cache holds what runs share. Whatever is in it arrived by one rename and never
// changes until another takes it away, so it needs no lock and survives any kill.
//
// OpenTofu never writes here, as it would to a shared TF_PLUGIN_CACHE_DIR, over
// providers that other runs are executing. Each init gets a cache of its own,
// made of links, and what it downloads is moved here afterwards.
type cache struct{ dir string }

// packagePattern matches host/namespace/type/version/platform.
const packagePattern = "*/*/*/*/*"

const platform = runtime.GOOS + "_" + runtime.GOARCH

// checksums are kept beside a package.
type checksums struct {
	Own string // of the package itself
	// Published are those of every platform, which OpenTofu learns only as it downloads.
	Published []string
}

func (c *cache) packagePath(name string) string { return filepath.Join(c.dir, "providers", name) }

func (c *cache) checksums(name string) (sums checksums, ok bool) {
	data, _ := os.ReadFile(filepath.Join(c.packagePath(name), "checksums.json"))
	return sums, json.Unmarshal(data, &sums) == nil
}

func packagesIn(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), packagePattern) // the pattern is valid
	return slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) == ".lock" })
}

func addressOf(name string) string { return filepath.Dir(filepath.Dir(name)) }

// offer links the cached packages into dir. It leaves out one that the lock file
// would reject, or OpenTofu would install over it, through the link.
func (c *cache) offer(dir string, locked []lockEntry) error {
	if err := removeTree(dir); err != nil {
		return err
	}
	for _, name := range packagesIn(c.packagePath("")) {
		sums, ok := c.checksums(name)
		e, _ := findEntry(locked, addressOf(name))
		if !ok || len(e.Hashes) > 0 && !slices.Contains(e.Hashes, sums.Own) {
			continue
		}
		if err := link(filepath.Join(c.packagePath(name), "package"), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o700)
}

// collect moves the packages that an init downloaded into the cache, and notes in
// s where each provider now is. locked is what the init started from.
func (c *cache) collect(s *setup, r *Run, locked []lockEntry) error {
	moduleDir := r.moduleDir
	for _, name := range packagesIn(filepath.Join(moduleDir, providersLinks)) {
		path := filepath.Join(moduleDir, providersLinks, name)
		entries, err := parseLockFile(s.LockFile)
		if err != nil {
			return err
		}
		entry, ok := findEntry(entries, addressOf(name))
		if !ok || entry.Version != filepath.Base(filepath.Dir(name)) {
			continue
		}
		before, _ := findEntry(locked, entry.Address)
		pinned := len(before.Hashes) > 0 // an entry with a version alone takes any package
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		own := within(r.dir.path(pluginDir), target) || within(r.dir.path(r.layout.tree), target)
		if r.sandbox != nil && !own && !r.config.mirrors(target, name) && !within(c.packagePath(name), target) {
			return fmt.Errorf("%s leads out of the run's directory, and to no mirror", filepath.Join(providersLinks, name))
		}
		if own {
			published := entry.Hashes
			if pinned {
				published = nil // a module's own lock file may claim anything
			}
			download := target
			if target, ok = c.adopt(name, download, published); !ok {
				s.private = true
				continue
			}
			if pinned {
				c.noteAccepted(before, entry)
			}
			if err := removeTree(download); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if err := os.Symlink(target, path); err != nil {
			return err
		}
		s.Packages[name] = target
		if sums, ok := c.checksums(name); ok && !pinned && slices.Contains(entry.Hashes, sums.Own) {
			s.LockFile = withHashes(s.LockFile, entry, sums.Published)
		}
	}
	return nil
}

// adopt puts a package into the cache and returns its place there. It fails if
// it holds a link, or the cache is not writable or has another package by that name.
func (c *cache) adopt(name, from string, published []string) (string, bool) {
	if !onlyFiles(from) {
		return "", false
	}
	own, err := dirhash.HashDir(from, "", dirhash.Hash1)
	if err != nil {
		return "", false
	}
	err = c.publish(c.packagePath(name), func(dir string) error {
		data, err := json.Marshal(checksums{own, published})
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(dir, "checksums.json"), data); err != nil {
			return err
		}
		return shareTree(filepath.Join(dir, "package"), from)
	})
	sums, _ := c.checksums(name)
	return filepath.Join(c.packagePath(name), "package"), err == nil && sums.Own == own
}

// publish makes the directory at path appear whole, unless it is there already.
func (c *cache) publish(path string, fill func(dir string) error) error {
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(c.dir, "partial-")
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
		return flush(path)
	})
	if err == nil {
		err = os.Rename(dir, path)
	}
	if exists(path) {
		return nil
	}
	return err
}
