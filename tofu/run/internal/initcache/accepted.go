package initcache

// A lock file from another platform vouches for this platform's archive, but not for the unpacked
// package that the cache holds. Once OpenTofu has checked a download against such an entry, the
// cache remembers the checksums that the entry then had, as a checkout that is kept would.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

func lockedPackage(e lockfile.Entry) string { return filepath.Join(e.Address, e.Version, Platform) }

// acceptedPath lies beside the package, and so goes with it. The entry's name must be local.
func (c *Cache) acceptedPath(e lockfile.Entry) string {
	return filepath.Join(c.PackagePath(lockedPackage(e)), "accepted-"+disk.HashOf(slices.Sorted(slices.Values(e.Hashes)))+".json")
}

// NoteAccepted records what an init that downloaded a package made of its entry.
func (c *Cache) NoteAccepted(before, after lockfile.Entry) {
	if before.Version == after.Version {
		data, _ := json.Marshal(after.Hashes)
		_ = disk.ReplaceFile(c.acceptedPath(before), data) // at worst the package is downloaded again
	}
}

// Completed returns a lock file with the checksums that init has added to the same entries before.
func (c *Cache) Completed(lockFile []byte) []byte {
	entries, _ := lockfile.Parse(lockFile)       // OpenTofu explains a bad one
	for _, e := range slices.Backward(entries) { // an edit moves what follows it
		if !filepath.IsLocal(lockedPackage(e)) {
			continue
		}
		var hashes []string
		data, _ := os.ReadFile(c.acceptedPath(e))
		if json.Unmarshal(data, &hashes) == nil {
			lockFile = lockfile.WithHashes(lockFile, e, hashes)
		}
	}
	return lockFile
}
