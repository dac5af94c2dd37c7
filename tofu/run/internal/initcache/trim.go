package initcache

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// unusedLife is how long the cache keeps what no run uses. It far outlasts any run.
const unusedLife = 30 * 24 * time.Hour

// Renew notes a use of an entry, in its time of change, at most once a day.
func Renew(entry string) {
	if info, err := os.Stat(entry); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
		_ = os.Chtimes(entry, time.Time{}, time.Now()) // at worst it is made again
	}
}

// RenewSetup notes a use of all that a setup has in the cache.
func (c *Cache) RenewSetup(s *Setup) {
	for name := range s.Packages {
		Renew(c.PackagePath(name))
	}
	if s.ModulesDigest != "" {
		Renew(c.ModulesPath(s))
	}
}

// Trim removes the entries that have gone unused, each by one rename. What it
// cannot remove, or a kill leaves, is there for the next trim.
func (c *Cache) Trim() {
	for _, pattern := range []string{"partial-*", "setups/*", "modules/*", "providers/" + packagePattern} {
		names, _ := fs.Glob(os.DirFS(c.Dir), pattern) // the patterns are valid
		for _, name := range names {
			entry := filepath.Join(c.Dir, name)
			if info, err := os.Lstat(entry); err != nil || time.Since(info.ModTime()) < unusedLife {
				continue
			}
			if bin, err := os.MkdirTemp(c.Dir, "partial-"); err == nil {
				_ = os.Rename(entry, filepath.Join(bin, "unused"))
				_ = disk.RemoveTree(bin)
			}
		}
	}
}
