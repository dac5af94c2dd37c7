package install

import (
	"cmp"
	"fmt"

	"github.com/apparentlymart/go-versions/versions"

	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
)

const maxLockBytes = 1 << 20

// lock is a lock file's entry for one provider.
type lock struct {
	version versions.Version
	hashes  []string
}

// findLock returns a provider's entry, or nil if there is none.
func findLock(text []byte, a Address) (*lock, error) {
	if len(text) > maxLockBytes {
		return nil, fmt.Errorf("%w: the lock file is over 1 MiB", ErrTooLarge)
	}
	entries, err := lockfile.Parse(text)
	if err != nil {
		return nil, err
	}

	var found, inherited *lock
	for _, entry := range entries {
		other, err := ParseAddress(entry.Address)
		version, ok := parseVersion(entry.Version)
		switch line := entry.Line; {
		case err != nil:
			return nil, fmt.Errorf("%s:%d: %w", lockfile.Name, line, err)
		case ok && a.inherits(other):
			inherited = &lock{version: version} // the two registries' packages differ
		case other != a:
		case !ok:
			return nil, fmt.Errorf("%s:%d: %.80q is not a version", lockfile.Name, line, entry.Version)
		case found != nil:
			return nil, fmt.Errorf("%s:%d: the provider is locked twice", lockfile.Name, line)
		default:
			found = &lock{version, entry.Hashes}
		}
	}
	return cmp.Or(found, inherited), nil
}

// inherits reports whether OpenTofu gives a the version of other, if a lock file has no entry for a.
func (a Address) inherits(other Address) bool {
	return a == Address{"registry.opentofu.org", "hashicorp", other.Type} && other == Address{"registry.terraform.io", "hashicorp", a.Type}
}
