package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// unusedLife is how long the cache keeps what no run uses. It far outlasts any run.
const unusedLife = 30 * 24 * time.Hour

// renew notes a use of an entry, in its time of change, at most once a day.
func renew(entry string) {
	if info, err := os.Stat(entry); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
		_ = os.Chtimes(entry, time.Time{}, time.Now()) // at worst it is made again
	}
}

// renewSetup notes a use of all that a setup has in the cache.
func (c *cache) renewSetup(s *setup) {
	for name := range s.Packages {
		renew(c.packagePath(name))
	}
	if s.ModulesDigest != "" {
		renew(c.modulesPath(s))
	}
}

// trim removes the entries that have gone unused, each by one rename. What it
// cannot remove, or a kill leaves, is there for the next trim.
func (c *cache) trim() {
	for _, pattern := range []string{"partial-*", "setups/*", "modules/*", "providers/" + packagePattern} {
		names, _ := fs.Glob(os.DirFS(c.dir), pattern) // the patterns are valid
		for _, name := range names {
			entry := filepath.Join(c.dir, name)
			if info, err := os.Lstat(entry); err != nil || time.Since(info.ModTime()) < unusedLife {
				continue
			}
			if bin, err := os.MkdirTemp(c.dir, "partial-"); err == nil {
				_ = os.Rename(entry, filepath.Join(bin, "unused"))
				_ = removeTree(bin)
			}
		}
	}
}
