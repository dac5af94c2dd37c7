package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
)

// collect moves the packages that an init downloaded into the cache, and notes in
// s where each provider now is. locked is what the init started from.
func (r *Run) collect(c *initcache.Cache, s *initcache.Setup, locked []lockfile.Entry) error {
	moduleDir := r.moduleDir
	for _, name := range initcache.PackagesIn(filepath.Join(moduleDir, disk.ProvidersLinks)) {
		path := filepath.Join(moduleDir, disk.ProvidersLinks, name)
		entries, err := lockfile.Parse(s.LockFile)
		if err != nil {
			return err
		}
		entry, ok := lockfile.Find(entries, initcache.AddressOf(name))
		if !ok || entry.Version != filepath.Base(filepath.Dir(name)) {
			continue
		}
		before, _ := lockfile.Find(locked, entry.Address)
		pinned := len(before.Hashes) > 0 // an entry with a version alone takes any package
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		own := disk.Within(r.dir.path(pluginDir), target) || disk.Within(r.dir.path(r.layout.tree), target)
		if r.sandbox != nil && !own && !r.config.Mirrors(target, name) && !disk.Within(c.PackagePath(name), target) {
			return fmt.Errorf("%s leads out of the run's directory, and to no mirror", filepath.Join(disk.ProvidersLinks, name))
		}
		if own {
			published := entry.Hashes
			if pinned {
				published = nil // a module's own lock file may claim anything
			}
			download := target
			if target, ok = c.Adopt(name, download, published); !ok {
				s.Private = true
				continue
			}
			if pinned {
				c.NoteAccepted(before, entry)
			}
			if err := disk.RemoveTree(download); err != nil {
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
		if sums, ok := c.Checksums(name); ok && !pinned && slices.Contains(entry.Hashes, sums.Own) {
			s.LockFile = lockfile.WithHashes(s.LockFile, entry, sums.Published)
		}
	}
	return nil
}

// choiceLife is how long the versions that one init chose pass for the newest.
const choiceLife = 10 * time.Minute

// setupKey names all that the result of init depends on, or is empty if that is not known.
func (r *Run) setupKey(p *lockfile.Pins) (string, error) {
	m := r.spec.Module
	binary, err := identity(r.tofu.Binary)
	if err != nil || m.Digest == "" {
		return "", err
	}
	var named, stateOnly []string
	for _, required := range m.Declared.Providers {
		named = append(named, generate.ShortSource(required.Source))
	}
	for _, address := range r.stored.providers {
		if !slices.Contains(named, generate.ShortSource(address)) && !strings.HasPrefix(address, "terraform.io/builtin/") {
			stateOnly = append(stateOnly, address)
		}
	}
	required, err := json.Marshal(r.files.Override.Terraform)
	tenant := ""
	if len(m.Declared.RemoteModules) > 0 {
		tenant = m.Pinned.Tenant // another may lack the credentials to download them
	}
	return disk.HashOf(binary, m.Digest, m.Dir, tenant, string(required), stateOnly, r.builtinAddresses(), string(p.File())), err
}

// share offers the run's init to others: under its key, and under the key of the
// runs that will bring the lock file that it made.
func (r *Run) share(c *initcache.Cache, key string, p *lockfile.Pins) error {
	s := *r.setup
	if key == "" || s.Private || bytes.Contains(s.Backend, []byte(r.backend.secret)) {
		return nil
	}
	if s.ModulesDigest != "" {
		err := c.Publish(c.ModulesPath(&s), func(dir string) error { return disk.CopyTree(dir, filepath.Join(r.moduleDir, disk.ModulesDir)) })
		if err != nil {
			return err
		}
	}
	save := func(key string) error {
		data, err := json.Marshal(s)
		if err != nil {
			return err
		}
		return disk.ReplaceFile(c.SetupPath(key), data)
	}
	next, err := lockfile.NewPins(p.Own, s.LockFile)
	if err != nil {
		return err
	}
	nextKey, err := r.setupKey(next)
	if err == nil {
		err = save(nextKey)
	}
	if err != nil || nextKey == key {
		return err
	}
	before, _ := lockfile.Parse(p.File())
	if slices.ContainsFunc(r.Providers(), func(v ProviderVersion) bool {
		_, pinned := lockfile.Find(before, v.Address)
		return !pinned
	}) {
		s.Expires = time.Now().Add(choiceLife)
	}
	return save(key)
}

// reuse sets the directory up from the cache, and reports whether it could.
// OpenTofu checks the providers against the lock file whenever it starts.
func (r *Run) reuse(c *initcache.Cache, key string) bool {
	if key == "" || r.spec.Upgrade {
		return false
	}
	data, _ := os.ReadFile(c.SetupPath(key))
	s := new(initcache.Setup)
	if json.Unmarshal(data, s) != nil || s.Release.Version == "" || !s.Expires.IsZero() && time.Now().After(s.Expires) {
		return false
	}
	initcache.Renew(c.SetupPath(key))
	c.RenewSetup(s)
	if err := r.restore(c, s); err != nil {
		r.dir.runner.o.Logger.Debug("cannot reuse the result of init", "error", err)
		os.RemoveAll(filepath.Join(r.moduleDir, disk.DataDir))
		return false
	}
	r.setup, r.reused = s, true
	r.tofu.Assume(s.Release)
	return true
}

func (r *Run) restore(c *initcache.Cache, s *initcache.Setup) error {
	in := func(name string) string { return filepath.Join(r.moduleDir, name) }
	if err := os.MkdirAll(in(disk.DataDir), 0o700); err != nil {
		return err
	}
	if s.Modules != nil {
		if err := os.MkdirAll(in(disk.ModulesDir), 0o700); err != nil {
			return err
		}
	}
	if s.ModulesDigest != "" {
		if err := disk.CopyTree(in(disk.ModulesDir), c.ModulesPath(s)); err != nil {
			return err
		}
	}
	for name, target := range s.Packages {
		if _, err := os.Stat(target); err != nil {
			return err
		}
		if err := disk.Link(target, filepath.Join(in(disk.ProvidersLinks), name)); err != nil {
			return err
		}
	}
	for name, data := range map[string][]byte{disk.BackendRecord: s.Backend, disk.ModulesRecord: s.Modules} {
		if data != nil {
			if err := disk.WriteFile(in(name), data); err != nil {
				return err
			}
		}
	}
	return r.writeLockFile(s.LockFile)
}
