package run

// A lock file from another platform vouches for this platform's archive, but not for the unpacked
// package that the cache holds. Once OpenTofu has checked a download against such an entry, the
// cache remembers the checksums that the entry then had, as a checkout that is kept would.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

func lockedPackage(e lockEntry) string { return filepath.Join(e.Address, e.Version, platform) }

// acceptedPath lies beside the package, and so goes with it. The entry's name must be local.
func (c *cache) acceptedPath(e lockEntry) string {
	return filepath.Join(c.packagePath(lockedPackage(e)), "accepted-"+hashOf(slices.Sorted(slices.Values(e.Hashes)))+".json")
}

// noteAccepted records what an init that downloaded a package made of its entry.
func (c *cache) noteAccepted(before, after lockEntry) {
	if before.Version == after.Version {
		data, _ := json.Marshal(after.Hashes)
		_ = replaceFile(c.acceptedPath(before), data) // at worst the package is downloaded again
	}
}

// completed returns a lock file with the checksums that init has added to the same entries before.
func (c *cache) completed(lockFile []byte) []byte {
	entries, _ := parseLockFile(lockFile)        // OpenTofu explains a bad one
	for _, e := range slices.Backward(entries) { // an edit moves what follows it
		if !filepath.IsLocal(lockedPackage(e)) {
			continue
		}
		var hashes []string
		data, _ := os.ReadFile(c.acceptedPath(e))
		if json.Unmarshal(data, &hashes) == nil {
			lockFile = withHashes(lockFile, e, hashes)
		}
	}
	return lockFile
}
